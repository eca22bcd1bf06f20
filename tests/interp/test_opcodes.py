"""Each opcode has a function, and each function gives the opcode table's value."""

import itertools
import math
import random

import pytest
from ir.programs import WORD, parse, read, run, write
from passes.operations import Case, float_rows, integer

from shaderlift import ShaderError
from shaderlift.interp import Launch, atomics, interpret
from shaderlift.interp.table import HANDLERS
from shaderlift.ir import attributes as attr
from shaderlift.ir import floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.program import Program
from shaderlift.ir.types import BOOL, F32, F64, U32, U64

NOT_INSTRUCTIONS = {"nothing", "constant", "undefined", "alias"}
IN_THE_PLAN = {"phi", "barrier"}
GRAPHICS_ONLY = {
    *("output", "set_output", "at_centroid", "at_offset", "emit_vertex", "end_primitive", "texture_lod"),
    *("derivative", "demote", "demote_unless", "is_helper", "kill", "weight", "interpolate"),
    *("ring_place", "ring_load", "ring_store"),
}
CLASSES = {"I": (U32, U64), "i": (U32, U64), "F": (F32, F64), "f": (F32, F64), "L": (BOOL, U32, U64)}
MOVES = {op.SELECT, op.BITCAST, op.PACK, op.LOW, op.HIGH}  # every other test goes through these


def test_every_opcode_of_compute_code_is_interpreted():
    missing = {row.name for opcode, row in enumerate(op.TABLE) if opcode not in HANDLERS}
    assert missing == NOT_INSTRUCTIONS | IN_THE_PLAN | GRAPHICS_ONLY


def test_every_atomic_operation_is_interpreted():
    (operation,) = (field for field in attr.OF_MEMORY if field.name == "operation")
    assert set(atomics.OPERATIONS) == {
        number << operation.shift for number in range(len(operation.spellings))
    }


def test_an_opcode_of_graphics_is_refused():
    with pytest.raises(ShaderError, match="a compute shader has no `demote`"):
        interpret(parse("b0:; demote; return"), Launch())


def typings(row):
    """Each as the operands' types, and then the result's."""
    names = [name + str(at) * (name in "if") for at, name in enumerate((*row.operands, row.result))]
    free = sorted({name for name in names if name[0] in CLASSES and name not in types.NAMES})
    for choice in itertools.product(*(CLASSES[name[0]] for name in free)):
        yield [choice[free.index(name)] if name in free else types.NAMES.index(name) for name in names]


def modes_of(opcode):
    if opcode in (op.FADD, op.FMUL, op.FFMA):
        return [*range(4), attr.FTZ, attr.FTZ | attr.DOWN, attr.FMZ, attr.FMZ | attr.FTZ | attr.UP]
    return [*range(4), attr.FTZ, attr.FTZ | attr.UP] if op.TABLE[opcode].attributes else [0]


def operand_rows(operands):
    if types.is_float(operands[0]):
        return [row[: len(operands)] for row in float_rows(types.width_of(operands[0]))[:640]]
    rng = random.Random(0)
    return [
        [rng.choice((integer(rng, 64), rng.randrange(40))) % (1 << types.width_of(type)) for type in operands]
        for _ in range(256)
    ]


def interpreted(operands, rows, cases):
    """For each row, the value of each case."""
    program = Program.empty("maxwell", "compute")
    ir = Builder(program.fn)
    values = [
        ir.pack(type, read(ir, 2 * at), read(ir, 2 * at + 1))
        if types.width_of(type) == 64
        else ir.ine(read(ir, 2 * at), ir.u32(0))
        if type == BOOL
        else ir.bitcast(type, read(ir, 2 * at))
        for at, type in enumerate(operands)
    ]
    for at, case in enumerate(cases):
        write(ir, 2 * at, case.build(ir, values))
    inputs = [[word for bits in row for word in (bits & WORD, bits >> 32)] for row in rows]
    outputs = run(program, inputs, 2 * len(cases))
    return [[low | high << 32 for low, high in zip(row[::2], row[1::2], strict=True)] for row in outputs]


FOLDED = [opcode for opcode, row in enumerate(op.TABLE) if row.fold and opcode not in MOVES]


@pytest.mark.parametrize("opcode", FOLDED, ids=lambda opcode: op.TABLE[opcode].name)
def test_an_opcode_has_the_value_that_folding_gives(opcode):
    for *operands, result in typings(op.TABLE[opcode]):
        if opcode == op.FCONVERT and operands == [result]:
            continue
        rows, cases = operand_rows(operands), [Case(opcode, result, mode) for mode in modes_of(opcode)]
        for row, results in zip(rows, interpreted(operands, rows, cases), strict=True):
            expected = [case.expected(row, operands) for case in cases]
            assert results == expected, list(map(hex, row))


def test_double_multiply_add_of_ordinary_numbers():
    """These take the quick way. Most sums nearly cancel, or lie beside a tie."""
    rng, rows = random.Random(0), []
    for _ in range(1000):
        a, b = (floats.from_python(1.0, 64) + integer(rng, 53) for _ in range(2))
        scale = rng.choice((-1.0, -1.0, 2.0**53, -(2.0**53), 2.0**-54, -(2.0**-106)))
        c = floats.from_python(floats.to_python(a, 64) * floats.to_python(b, 64) * scale, 64)
        rows.append([a, b, c + rng.choice((0, 1, -1))])
    case = Case(op.FFMA, F64)
    assert interpreted([F64] * 3, rows, [case]) == [[case.expected(row, [F64] * 3)] for row in rows]


@pytest.mark.parametrize(
    ("opcode", "pairs"),
    [
        (op.RCP, [(4.0, 0.25), (-0.0, -math.inf), (3.0, 1 / 3)]),
        (op.RSQ, [(4.0, 0.5), (0.0, math.inf), (-1.0, math.nan)]),
        (op.SQRT, [(2.0, math.sqrt(2)), (-0.0, -0.0)]),
        (op.EXP2, [(0.5, math.sqrt(2)), (-math.inf, 0.0), (128.0, math.inf)]),
        (op.LOG2, [(8.0, 3.0), (0.0, -math.inf)]),
        (op.SIN, [(1.0, math.sin(1)), (math.inf, math.nan)]),
        (op.COS, [(1.0, math.cos(1))]),
    ],
)
def test_a_hardware_function_is_rounded_once(opcode, pairs):
    rows, expected = ([[floats.from_python(x, 32)] for x in column] for column in zip(*pairs, strict=True))
    assert interpreted([F32], rows, [Case(opcode, F32)]) == expected
