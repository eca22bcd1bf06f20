"""Doubles on a host that has none."""

import math
import random
import struct
from dataclasses import replace

import pytest
from gcn import running as gcn
from guest import compute_job
from passes.operations import ROWS, Case, check, float_rows, integer

from shaderlift.ir import opcodes as op
from shaderlift.ir.attributes import DOWN, FMZ, FTZ, NEAREST, UP, ZERO
from shaderlift.ir.types import BOOL, F32, F64, U32, U64, width_of
from shaderlift.runtime import compile_pipeline

ROUNDINGS = (NEAREST, DOWN, UP, ZERO)


def without_doubles(device, **changes):
    return replace(device.profile, float64=False, **changes)


def test_arithmetic(device):
    cases = [Case(op.FADD, F64, mode) for mode in (NEAREST, DOWN)]
    cases += [Case(op.FMUL, F64, mode) for mode in (NEAREST, DOWN, FMZ | FTZ)]
    cases += [Case(op.FFMA, F64, mode) for mode in (NEAREST, UP, ZERO | FMZ)]
    check(device, without_doubles(device), [F64] * 3, float_rows(64), cases)


@pytest.mark.parametrize("int64", [True, False])
def test_order_rounding_and_conversions(device, int64):
    cases = [Case(opcode, BOOL) for opcode in (op.FEQ, op.FNE, op.FLT, op.FLE, op.IS_NAN)]
    cases += [Case(opcode, F64) for opcode in (op.FMIN, op.FMAX, op.SATURATE, op.FNEG, op.FABS)]
    cases += [Case(op.FROUND, F64, mode) for mode in ROUNDINGS]
    cases += [Case(op.FCONVERT, F32, mode) for mode in (*ROUNDINGS, FTZ | UP)]
    cases += [Case(opcode, type) for opcode in (op.F2U, op.F2S) for type in (U32, U64)]
    check(device, without_doubles(device, int64=int64), [F64] * 3, float_rows(64), cases)


def test_widening(device):
    check(device, without_doubles(device), [F32] * 3, float_rows(32), [Case(op.FCONVERT, F64)])


@pytest.mark.parametrize("source", [U32, U64])
def test_conversions_from_integers(device, source):
    rng = random.Random(source)
    rows = [[integer(rng, width_of(source))] for _ in range(ROWS)]
    cases = [Case(opcode, F64, mode) for opcode in (op.U2F, op.S2F) for mode in (NEAREST, DOWN)]
    check(device, without_doubles(device), [source], rows, cases)


def as_words(*doubles):
    return struct.unpack(f"<{2 * len(doubles)}I", struct.pack(f"<{len(doubles)}d", *doubles))


def as_doubles(data):
    return [list(row) for row in struct.iter_unpack("<2d", data)]


def test_reciprocals_and_roots(device):
    rng = random.Random(0)
    numbers = [math.ldexp(1 + rng.random(), rng.randint(-1020, 1020)) for _ in range(48)]
    numbers += [1.0, 4.0, 1.7e308, 1e-308, 3e-320]
    expected = {x: [1 / x, 1 / math.sqrt(x), math.sqrt(x)] for x in numbers}
    inf, nan = math.inf, math.nan
    special = [(0.0, [inf, inf, 0]), (-0.0, [-inf, -inf, 0]), (inf, [0, 0, inf]), (-inf, [0, nan, nan])]
    cases = [*expected.items(), *special, (-2.0, [-0.5, nan, nan]), (nan, [nan] * 3)]
    for column, name in enumerate(("rcp", "rsq", "sqrt")):
        job = gcn.compute_job(f"v_{name}_f64 v[0:1], v[0:1]", [as_words(x) for x, _ in cases])
        found = [row[0] for row in as_doubles(device.run(job, without_doubles(device))["out"])]
        assert found == pytest.approx([row[column] for _, row in cases], rel=2**-42, abs=0, nan_ok=True), name


def test_a_loop_of_doubles_on_every_target(any_device):
    """Each thread makes one trip more than its number, with neither doubles nor long integers."""
    body = """
        MOV R8, R63
        again: DFMA R0, R0, R2, R2; ISETP.NE.AND P0, PT, R8, RZ, PT; IADD R8, R8, -0x1
        @P0 BRA again
        DSETP.LT.AND P1, PT, R0, R2, PT; @P1 DMUL R2, R2, -R2
    """
    job = compute_job(body, [as_words(1 / 3, 0.7 - 0.4 * thread) for thread in range(4)])
    profile = without_doubles(any_device, int64=False)
    assert any_device.run(job, profile) == any_device.run(job)
    (output,) = compile_pipeline(job, any_device.target, profile, dialect=any_device.dialect)
    assert not {"float64", "int64"} & set(output.reflection.features)
