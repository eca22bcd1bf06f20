"""Runs single IR instructions on a device, and compares each result with the opcode table's own."""

import random
import struct
from functools import cache
from itertools import product
from typing import NamedTuple

from containers.files import CODE, compute_job

import shaderlift
from shaderlift.ir import attributes as attr
from shaderlift.ir import floats, types
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE
from shaderlift.ir.types import BOOL, F32, F64, U32, U64
from shaderlift.ir.verify import verify
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.passes.order import PASSES
from shaderlift.runtime import load_job

ROWS, GROUP, ROW_BYTES = 1024, 64, 256
_DATA = 0x1_0000_0000

# The guest finds its row, and stores to it. `_plant` puts the instructions under test in that store's place.
_GUEST = assemble("""
    S2R R0, SR_TID.X; S2R R1, SR_CTAID.X; ISCADD R0, R1, R0, 0x6
    ISCADD R2.CC, R0, c[0x0][0x0], 0x8; IADD.X R3, RZ, c[0x0][0x4]
    STG.E [R2], R0; EXIT
""")


class Case(NamedTuple):
    opcode: int
    type: int
    mode: int = 0
    operands: tuple[int, ...] = ()
    """Columns of a row; by default the first ones."""

    def columns(self):
        return self.operands or range(op.TABLE[self.opcode].arity)

    def build(self, ir, row):
        return ir.build(self.opcode, self.type, self.mode, *(row[column] for column in self.columns()))

    def expected(self, row, column_types):
        a, b, c, d = [*(row[column] for column in self.columns()), 0, 0, 0][:4]
        widths = types.width_of(column_types[self.columns()[0]]), types.width_of(self.type)
        return op.TABLE[self.opcode].fold(op.Constants(a, b, c, d, *widths, self.mode)) % (1 << widths[1])

    def __repr__(self):
        return f"{op.TABLE[self.opcode].name}[{self.mode}] {list(self.columns())} -> {types.NAMES[self.type]}"


def _plant(program, column_types, cases):
    fn = program.fn
    (store,) = fn.find(op.MEMORY)
    ir = Builder(fn)
    ir.at(store)
    imm = fn.imm(store)

    def address(offset):
        return ir.iadd(fn.arg(store, 0), ir.u32(offset)), fn.arg(store, 1)

    row = []
    for column, type in enumerate(column_types):
        low, high = (ir.build(op.LOAD, U32, imm, *address(8 * column + part)) for part in (0, 4))
        row.append(ir.pack(type, low, high) if type in (U64, F64) else ir.bitcast(type, low))
    for column, case in enumerate(cases, len(row)):
        value = case.build(ir, row)
        if case.type in (U64, F64):
            ir.effect(op.STORE, imm, *address(8 * column + 4), ir.high(value))
            value = ir.low(value)
        value = ir.one_if(value) if case.type == BOOL else ir.bitcast(U32, value)
        ir.effect(op.STORE, imm, *address(8 * column), value)
    fn.remove(store)


def _flush_like_a_gpu(program):
    """lavapipe keeps denormals in compute shaders. This takes them from every operation on singles."""
    fn = program.fn
    ir = Builder(fn)

    def flushed(value):
        if value == NONE or fn.type(value) != F32:
            return value
        bits = ir.bitcast(U32, value)
        return ir.bitcast(F32, ir.select(ir.any_bits(bits, 0x7F80_0000), bits, ir.mask(bits, 1 << 31)))

    for value in fn.find(op.FLOAT_MODES):
        ir.at(value)
        operands = [flushed(fn.arg(value, index)) for index in range(fn.arg_count(value))]
        fn.replace(value, flushed(ir.build(fn.opcode(value), fn.type(value), fn.imm(value), *operands)))


def _canonical(case, bits):
    """All NaNs are alike."""
    if case.opcode == op.PACK_HALVES:
        return [half if half & 0x7FFF <= 0x7C00 else "nan" for half in (bits & 0xFFFF, bits >> 16)]
    is_nan = types.is_float(case.type) and str(floats.to_python(bits, types.width_of(case.type))) == "nan"
    return "nan" if is_nan else bits


def check(device, profile, column_types, rows, cases, *, flushing_host=False):
    """Each case must give the table's result on each row."""
    assert len(rows) % GROUP == 0 and 8 * (len(column_types) + len(cases)) <= ROW_BYTES
    data = b"".join(struct.pack(f"<{len(row)}Q", *row).ljust(ROW_BYTES, b"\0") for row in rows)
    job = load_job(
        compute_job(
            shaders=[{"code": _GUEST + CODE, "stage": "compute", "constant_banks": {"0": "bank"}}],
            buffers={"bank": {"data": struct.pack("<Q", _DATA)}, "rows": {"data": data, "address": _DATA}},
            dispatch={"grid": [len(rows) // GROUP, 1, 1], "block": [GROUP, 1, 1]},
        )
    )
    names = [run.__name__ for run in PASSES]
    start, end = names.index("soften_doubles"), names.index("lower_int64") + 1
    passes = [
        *PASSES[:start],
        lambda program: _plant(program, column_types, cases),
        *PASSES[start:end],
        lambda program: verify(program.fn),
        *([_flush_like_a_gpu] if flushing_host else []),
        *PASSES[end:],
    ]
    output = shaderlift.compile(
        job.shaders[0], device.target, dialect=device.dialect, profile=profile, passes=passes
    )
    assert all(getattr(profile, feature) for feature in output.reflection.features)
    results = device.execute(job, [output])["rows"]
    wrong = {}
    for row, result in zip(rows, struct.iter_unpack(f"<{ROW_BYTES // 8}Q", results), strict=True):
        for case, got in zip(cases, result[len(row) :], strict=False):
            expected = case.expected(row, column_types)
            if got != expected and _canonical(case, got) != _canonical(case, expected):
                wrong.setdefault(case, f"{case} of {list(map(hex, row))} is {got:#x}, not {expected:#x}")
    assert not wrong, "\n".join(wrong.values())


def integer(rng, width):
    """Runs of equal bits make carries, ties and limits likely."""
    if rng.random() < 0.25:
        return rng.getrandbits(width) >> rng.choice((0, rng.randrange(width)))
    bits = rng.choice((0, 0, 1, -1))
    for _ in range(rng.randrange(4)):
        bits ^= rng.choice((1, -1)) << rng.choice((rng.randrange(width), width - 1, width // 2))
    return bits % (1 << width)


def number(rng, width):
    """Often near the limits of its own format, of a narrower one, or of the integers."""
    fraction_bits, bias = {32: (23, 127), 64: (52, 1023)}[width]
    near = rng.choice(
        (-bias, -bias, bias, -bias // 2, bias // 2, 0, 0, -149, -126, 127, -24, -14, 15, 31, 63)
    )
    spread = rng.choice((1, 2, fraction_bits + 3))
    field = min(max(bias + near + rng.randint(-spread, spread), 0), 2 * bias + 1)
    return rng.getrandbits(1) << width - 1 | field << fraction_bits | integer(rng, fraction_bits)


@cache
def float_rows(width):
    """Triples: the special ones, then random ones, many of which nearly cancel in a sum or a multiply-add."""
    rng, sign = random.Random(width), 1 << width - 1
    one, infinity, nan = (floats.from_python(float(text), width) for text in ("1", "inf", "nan"))
    special = (0, sign, 1, one | sign, infinity - 1, infinity, nan)
    rows = [list(row) for row in product(special, repeat=3)]
    while len(rows) < ROWS:
        a, b, c = (number(rng, width) for _ in range(3))
        nudge = rng.choice((0, sign, sign, sign)) + rng.choice((0, 0, 1, -1, integer(rng, width - 5)))
        if rng.random() < 0.25:
            b = (a + nudge) % (1 << width)
        if rng.random() < 0.5:
            c = (floats.multiply(a, b, width, attr.NEAREST) + nudge) % (1 << width)
        rows.append([a, b, c])
    return rows
