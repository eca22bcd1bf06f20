"""Folding, sharing, the rules and known bits."""

import itertools
import math
import random

import pytest
from ir.evaluator import WORD, compute, evaluate, parse

from shaderlift.ir import attributes as attr
from shaderlift.ir import floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.patterns import ANY, Variable
from shaderlift.ir.rules import RULES
from shaderlift.ir.types import BOOL, F32, F64, U32, U64
from shaderlift.ir.verify import verify

CLASSES = {
    "I": (U32, U64),
    "i": (U32, U64),
    "F": (F32, F64),
    "L": (BOOL, U32, U64),
    "T": (BOOL, U32, U64, F32),
    "t": (U64, F64),
}

# The wave's operations, as lane 5 sees them.
WAVE = {op.BALLOT: lambda truth: truth << 5 | 0x41, op.LANE_BIT: lambda mask: mask >> 5 & 1}


@pytest.fixture
def ir():
    return Builder(Function())


def word(ir, number):
    return ir.build(op.LOAD_CONSTANT, U32, 0, ir.u32(4 * number))


def store(ir, value):
    ir.effect(op.STORE, attr.LOCAL | attr.size_field(4), ir.u32(0), 0, value)


@pytest.mark.parametrize(
    ("opcode", "type", "operands", "expected"),
    [
        (op.IADD, U32, (WORD, 2), 1),
        (op.IADD, U64, (2**63 - 1, 1), 2**63),
        (op.IMUL, U64, (2**64 - 1, 2**64 - 1), 1),
        (op.IABS, U32, (2**31,), 2**31),
        (op.SMIN, U64, (2**63, 5), 2**63),
        (op.UMIN, U64, (2**63, 5), 5),
        (op.SMUL_HIGH, U32, (WORD, 2), WORD),
        (op.UMUL_HIGH, U32, (WORD, 2), 1),
        (op.SAR, U32, (2**31, 31), WORD),
        (op.SBFE, U32, (0x80, 4, 4), WORD - 7),
        (op.SBFE, U32, (WORD, 4, 0), 0),
        (op.BFI, U32, (WORD, 0x12, 8, 4), 0xFFFF_F2FF),
        (op.FIND_MSB, U32, (0,), WORD),
        (op.BIT_REVERSE, U32, (6,), 0x6000_0000),
        (op.NOT, BOOL, (1,), 0),
        (op.FADD, F32, (0x3F80_0000, 0x4000_0000), 0x4040_0000),
    ],
)
def test_constants_fold(ir, opcode, type, operands, expected):
    assert ir.apply(opcode, *(ir.integer(type, bits) for bits in operands)) == ir.integer(type, expected)
    assert not len(ir.fn.instructions())


def test_equal_instructions_are_one_value(ir):
    a, b = word(ir, 0), word(ir, 1)
    assert ir.iadd(a, b) == ir.iadd(b, word(ir, 0))
    assert ir.isub(a, b) != ir.isub(b, a)
    x = ir.bitcast(F32, a)
    assert ir.fadd(x, x) != ir.fadd(x, x, attr.FTZ)
    many = [ir.xor(a, ir.u32(n)) for n in range(1, 500)]
    assert many == [ir.xor(a, ir.u32(n)) for n in range(1, 500)]


def test_loads_are_not_shared(ir):
    imm = attr.SHARED | attr.size_field(4)
    assert ir.build(op.LOAD, U32, imm, ir.u32(0)) != ir.build(op.LOAD, U32, imm, ir.u32(0))


def test_values_are_shared_only_from_dominators():
    fn = parse("b0:; branch undefined.bool, b1, b2; b1:; jump b2; b2:; return").fn
    ir = Builder(fn)
    made = []
    for block, numbers in zip(fn.order, ([0], [0, 1], [0, 1]), strict=True):
        ir.at_end(block)
        made.append([word(ir, number) for number in numbers])
    assert made[0][0] == made[1][0] == made[2][0]
    assert made[1][1] != made[2][1]


# The rules.


def typings(pattern, result, bound):
    """Each way to type a pattern: a tree of (pattern, type, operands), and the variables' types."""
    if isinstance(pattern, Variable):
        if bound.get(pattern, result) == result:
            yield (pattern, result, ()), bound | {pattern: result}
        return
    if not isinstance(pattern, tuple) or pattern[0] == op.UNDEFINED:
        yield (pattern, result, ()), bound
        return
    row = op.TABLE[pattern[0]]
    letter = next((name for name in (*row.operands, row.result) if name in CLASSES), None)
    for chosen in CLASSES.get(letter, [None]):
        *wanted, gives = (
            chosen if n == letter else types.NAMES.index(n) for n in (*row.operands, row.result)
        )
        if gives == result:
            partial = [((), bound)]
            for operand, type in zip(pattern[1:], wanted, strict=True):
                partial = [
                    ((*done, t), b) for done, known in partial for t, b in typings(operand, type, known)
                ]
            yield from (((pattern, result, operands), known) for operands, known in partial)


def sample(rng, type):
    width = types.width_of(type)
    if types.is_float(type):
        numbers = (0.0, -0.0, 1.0, -2.5, 0.3, 1e-40, -1e-40, math.inf, -math.inf, math.nan)
        return floats.from_python(rng.choice(numbers), width)
    edges = (0, 1, -1, 8, 16, 24, 31, 32, 0xFF, 0xFFFF, -0x10000, 1 << width - 1)
    return rng.choice((rng.choice(edges), rng.choice(edges), rng.getrandbits(width))) % (1 << width)


def value_of(tree, bits):
    """By the table's folds alone. None is garbage."""
    pattern, type, operands = tree
    if isinstance(pattern, Variable):
        return bits[pattern]
    if not isinstance(pattern, tuple):
        return pattern % (1 << types.width_of(type))
    if not operands:
        return None
    args, width = [value_of(operand, bits) for operand in operands], types.width_of(operands[0][1])
    if pattern[0] == op.SELECT:
        return args[1] if args[0] else args[2]
    if None in args or (pattern[0] in (op.SHL, op.SHR, op.SAR) and args[1] >= width):
        return None
    if pattern[0] in (op.UBFE, op.SBFE, op.BFI) and sum(args[-2:]) > 32:
        return None
    if pattern[0] in WAVE:
        return WAVE[pattern[0]](*args)
    return compute(pattern[0], args, width, types.width_of(type))


def built(ir, tree, bits):
    """Variable n is read from words 2n and 2n + 1 of bank 0."""
    pattern, type, operands = tree
    if isinstance(pattern, Variable):
        if pattern.constant:
            return ir.integer(type, bits[pattern])
        low, high = word(ir, 2 * pattern.number), word(ir, 2 * pattern.number + 1)
        if types.width_of(type) == 64:
            return ir.bitcast(type, ir.or_(ir.pack(U64, low, ir.u32(0)), ir.pack(U64, ir.u32(0), high)))
        return ir.ult(ir.u32(0), low) if type == BOOL else ir.bitcast(type, low)
    if not isinstance(pattern, tuple):
        return ir.integer(type, pattern)
    if not operands:
        return ir.fn.undefined(type)
    return ir.build(pattern[0], type, 0, *(built(ir, operand, bits) for operand in operands))


def canonical(bits, type):
    is_nan = types.is_float(type) and math.isnan(floats.to_python(bits, types.width_of(type)))
    return "NaN" if is_nan else bits


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: op.TABLE[rule.pattern[0]].name)
def test_a_rule_keeps_the_value(rule):
    """The pattern, evaluated as it is written, against the code that the builder makes of it."""
    rng = random.Random(0)
    trees = [typed for type in (BOOL, U32, U64, F32, F64) for typed in typings(rule.pattern, type, {})]
    trees = [(tree, variables) for tree, variables in trees if rule.type in (ANY, tree[2][0][1])]
    checked = 0
    for tree, variables in itertools.islice(itertools.cycle(trees), 5000):
        bits = {variable: sample(rng, type) for variable, type in variables.items()}
        expected = value_of(tree, bits)
        if expected is None or (
            rule.where and not rule.where(*(bits[v] for v in sorted(bits) if v.constant))
        ):
            continue
        ir = Builder(Function())
        result = built(ir, tree, bits)
        store(ir, result)
        verify(ir.fn)
        bank = [0] * 16
        for variable, number in bits.items():
            bank[2 * variable.number : 2 * variable.number + 2] = number & WORD, number >> 32
        assert ir.fn.type(result) == tree[1]
        assert canonical(evaluate(ir.fn, bank, WAVE)[0][1], tree[1]) == canonical(expected, tree[1]), bits
        if (checked := checked + 1) == 24:
            return
    pytest.fail("too few operands fit the rule")


def test_random_expressions_keep_their_values_and_known_bits():
    rng = random.Random(1)
    opcodes = (
        op.IADD,
        op.ISUB,
        op.IMUL,
        op.AND,
        op.AND,
        op.OR,
        op.XOR,
        op.UMIN,
        op.SHL,
        op.SHR,
        op.UBFE,
        op.NOT,
    )
    for _ in range(100):
        ir, bank = Builder(Function()), [sample(rng, U32), rng.getrandbits(32)]
        known = [(word(ir, 0), bank[0]), (word(ir, 1), bank[1])]
        for _ in range(16):
            opcode = rng.choice(opcodes)
            number = rng.randrange(17) if opcode in (op.SHL, op.SHR, op.UBFE) else sample(rng, U32)
            constant = ir.u32(number), number
            second = (
                constant if opcode in (op.SHL, op.SHR, op.UBFE) else rng.choice((constant, rng.choice(known)))
            )
            operands = [rng.choice(known[-3:]), second, constant][: op.TABLE[opcode].arity]
            value = ir.apply(opcode, *(value for value, _ in operands))
            known.append((value, compute(opcode, [bits for _, bits in operands], 32, 32)))
            store(ir, value)
        assert [bits for _, bits in evaluate(ir.fn, bank)] == [bits for _, bits in known[2:]]
        assert not any(bits & ~possible_bits(ir.fn, value) for value, bits in known)


def test_known_bits_prove_alignment_and_range(ir):
    index = ir.mask(word(ir, 0), 0xFF)
    assert possible_bits(ir.fn, ir.shl(index, ir.u32(4))) == 0xFF0
    assert possible_bits(ir.fn, ir.iadd(ir.imul(index, ir.u32(12)), ir.u32(8))) == 0x1FFC
    assert possible_bits(ir.fn, ir.apply(op.UMIN, word(ir, 0), ir.u32(20))) == 31
    assert possible_bits(ir.fn, word(ir, 0)) == WORD
