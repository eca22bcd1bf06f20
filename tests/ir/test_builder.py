"""Folding, sharing, the rules and known bits."""

import itertools
import math
import random

import pytest
from ir.programs import WORD, parse, read, run, write
from passes.operations import Case

from shaderlift.interp import Leeway
from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg, floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function
from shaderlift.ir.known_bits import possible_bits
from shaderlift.ir.patterns import ANY, Variable
from shaderlift.ir.program import Program
from shaderlift.ir.rules import RULES
from shaderlift.ir.types import BOOL, F32, F64, U32, U64
from shaderlift.ir.verify import verify

LANES = 40
CLASSES = {
    "I": (U32, U64),
    "i": (U32, U64),
    "F": (F32, F64),
    "L": (BOOL, U32, U64),
    "T": (BOOL, U32, U64, F32),
    "t": (U64, F64),
}


@pytest.fixture
def ir():
    return Builder(Function())


def word(ir, number):
    return ir.build(op.LOAD_CONSTANT, U32, 0, ir.u32(4 * number))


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


def test_a_builder_may_reconsider_what_it_has_made(ir):
    total = ir.iadd(word(ir, 0), word(ir, 1))
    ir.reconsider(total)
    assert total in list(ir.fn.instructions())
    assert ir.iadd(word(ir, 1), word(ir, 0)) == total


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


def as_written(ir, opcode, type, *operands):
    """No rule is applied."""
    value = ir.fn.create(opcode, type, 0, len(operands), -1)
    for index, operand in enumerate(operands):
        ir.fn.set_arg(value, index, operand)
    ir.fn.insert(value, ir.block, 0)
    return value


def simplified(ir, opcode, type, *operands):
    return ir.build(opcode, type, 0, *operands)


def built(make, ir, tree, constants):
    """Variable n is read from the words 2n and 2n + 1."""
    pattern, type, operands = tree
    if isinstance(pattern, Variable):
        if pattern.constant:
            return ir.integer(type, constants[pattern])
        low, high = read(ir, 2 * pattern.number), read(ir, 2 * pattern.number + 1)
        if types.width_of(type) == 64:
            return ir.bitcast(type, ir.or_(ir.pack(U64, low, ir.u32(0)), ir.pack(U64, ir.u32(0), high)))
        return ir.ult(ir.u32(0), low) if type == BOOL else ir.bitcast(type, low)
    if not isinstance(pattern, tuple):
        return ir.integer(type, pattern)
    if not operands:
        return ir.fn.undefined(type)
    return make(ir, pattern[0], type, *(built(make, ir, operand, constants) for operand in operands))


def behind_a_phi(ir, type):
    following = ir.fn.add_block()
    ir.fn.jump(ir.block, following)
    cfg.normalise(ir.fn)
    ir.at_end(following)
    return ir.fn.add_phi(following, type)


def canonical(words, type):
    bits = words[0] | words[1] << 32
    is_nan = types.is_float(type) and math.isnan(floats.to_python(bits, types.width_of(type)))
    return "NaN" if is_nan else bits


def trials(rule, rng):
    """Each typing of the pattern in turn, with constants that the rule accepts."""
    trees = [typed for type in (BOOL, U32, U64, F32, F64) for typed in typings(rule.pattern, type, {})]
    trees = [(tree, variables) for tree, variables in trees if rule.type in (ANY, tree[2][0][1])]
    for tree, variables in itertools.islice(itertools.cycle(trees), 5000):
        constants = {v: sample(rng, type) for v, type in sorted(variables.items()) if v.constant}
        if not rule.where or rule.where(*constants.values()):
            yield tree, variables, constants


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: op.TABLE[rule.pattern[0]].name)
def test_a_rule_keeps_the_value(rule):
    """The interpreter runs the pattern as it is written, and the code that the builder makes of it."""
    rng, checked = random.Random(0), 0
    for tree, variables, constants in trials(rule, rng):
        program = Program.empty("gcn", "compute")
        program.wave_size, ir = 64, Builder(program.fn)
        result = built(simplified, ir, tree, constants)
        assert ir.fn.type(result) == tree[1]
        write(ir, 0, result)
        # A phi keeps the rules that `write` applies away from it.
        written, phi = built(as_written, ir, tree, constants), behind_a_phi(ir, tree[1])
        ir.fn.set_arg(phi, 0, written)
        write(ir, 2, phi)
        verify(ir.fn)
        inputs = [[0] * 8 for _ in range(LANES)]
        for row, (variable, type) in itertools.product(inputs, variables.items()):
            if not variable.constant:
                row[2 * variable.number + 1], row[2 * variable.number] = divmod(sample(rng, type), 1 << 32)
        runs = [run(program, inputs, 4, leeway=Leeway(garbage)) for garbage in (0, 0x1234_5679)]
        values = [
            [(canonical(row[:2], tree[1]), canonical(row[2:], tree[1])) for row in rows] for rows in runs
        ]
        defined = [pairs for pairs in zip(*values, strict=True) if pairs[0][1] == pairs[1][1]]
        assert all(got == wanted for pairs in defined for got, wanted in pairs), (constants, inputs)
        checked += bool(defined)
        if checked == (12 if constants else 4):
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
        program, bank = Program.empty("maxwell", "compute"), [sample(rng, U32), rng.getrandbits(32)]
        ir = Builder(program.fn)
        known = [(word(ir, 0), bank[0]), (word(ir, 1), bank[1])]
        for step in range(16):
            opcode = rng.choice(opcodes)
            number = rng.randrange(17) if opcode in (op.SHL, op.SHR, op.UBFE) else sample(rng, U32)
            constant = ir.u32(number), number
            second = (
                constant if opcode in (op.SHL, op.SHR, op.UBFE) else rng.choice((constant, rng.choice(known)))
            )
            operands = [rng.choice(known[-3:]), second, constant][: op.TABLE[opcode].arity]
            value = ir.apply(opcode, *(value for value, _ in operands))
            known.append((value, Case(opcode, U32).expected([bits for _, bits in operands], [U32])))
            write(ir, step, value)
        assert run(program, [bank], 16) == [[bits for _, bits in known[2:]]]
        assert not any(bits & ~possible_bits(ir.fn, value) for value, bits in known)


def test_known_bits_prove_alignment_and_range(ir):
    index = ir.mask(word(ir, 0), 0xFF)
    assert possible_bits(ir.fn, ir.shl(index, ir.u32(4))) == 0xFF0
    assert possible_bits(ir.fn, ir.iadd(ir.imul(index, ir.u32(12)), ir.u32(8))) == 0x1FFC
    assert possible_bits(ir.fn, ir.apply(op.UMIN, word(ir, 0), ir.u32(20))) == 31
    assert possible_bits(ir.fn, word(ir, 0)) == WORD
