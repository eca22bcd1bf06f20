import random
from dataclasses import replace

import pytest
from guest import compute_job
from passes.operations import ROWS, Case, check, float_rows, integer, number

import shaderlift
from shaderlift.ir import floats
from shaderlift.ir import opcodes as op
from shaderlift.ir.attributes import DOWN, FMZ, FTZ, NEAREST, UP, ZERO
from shaderlift.ir.text_parser import parse_program
from shaderlift.ir.types import BOOL, F32, F64, U32, U64, width_of
from shaderlift.model import Profile
from shaderlift.passes.floats.lower import lower_floats
from shaderlift.passes.order import PASSES
from shaderlift.runtime import open_device

DIRECTED = (DOWN, UP, ZERO)
ROUNDINGS = (NEAREST, *DIRECTED)
ARITHMETIC = (op.FADD, op.FMUL, op.FFMA)


@pytest.fixture(scope="module")
def device():
    with open_device() as opened:
        yield opened


def check_floats(device, type, cases, *, rows=ROWS, **changes):
    profile = replace(device.profile, **changes)
    flushing = profile.float_mode == "exact"
    check(device, profile, [type] * 3, float_rows(width_of(type))[:rows], cases, flushing_host=flushing)


@pytest.mark.parametrize("opcode", ARITHMETIC, ids=lambda opcode: op.TABLE[opcode].name)
@pytest.mark.parametrize("float64", [True, False])
def test_single_arithmetic(device, opcode, float64):
    modes = [*ROUNDINGS, FTZ, FTZ | DOWN, FMZ, FMZ | FTZ, FMZ | FTZ | UP]
    check_floats(device, F32, [Case(opcode, F32, mode) for mode in modes], float64=float64, int64=False)


@pytest.mark.parametrize("opcode", ARITHMETIC, ids=lambda opcode: op.TABLE[opcode].name)
def test_double_arithmetic(device, opcode):
    check_floats(device, F64, [Case(opcode, F64, mode) for mode in ROUNDINGS])


def test_double_multiply_add_without_int64(device):
    check_floats(device, F64, [Case(op.FFMA, F64, mode) for mode in (NEAREST, DOWN)], int64=False)


class WithConstant(Case):
    """Column 3 is a constant, which the builder and the driver may fold."""

    def build(self, ir, row):
        return super().build(ir, [*row, ir.number(self.type, self.constant)])

    def expected(self, row, column_types):
        bits = floats.from_python(self.constant, width_of(self.type))
        return super().expected([*row, bits], [*column_types, self.type])

    def at(self, constant):
        self.constant = constant
        return self


@pytest.mark.parametrize(("type", "float64"), [(F32, True), (F32, False), (F64, True)])
@pytest.mark.parametrize("constant", [0.0, -0.0, -1.0])
def test_constant_operands(device, type, float64, constant):
    places = [(op.FADD, (0, 3)), (op.FMUL, (0, 3)), (op.FFMA, (0, 3, 2)), (op.FFMA, (0, 1, 3))]
    modes = (NEAREST, DOWN, FTZ, FTZ | FMZ) if type == F32 else (NEAREST, DOWN)
    cases = [WithConstant(opcode, type, mode, operands) for opcode, operands in places for mode in modes]
    cases += [WithConstant(opcode, type, 0, (0, 3)) for opcode in (op.FMIN, op.FMAX)]
    check_floats(device, type, [case.at(constant) for case in cases], rows=384, float64=float64)


def test_multiply_add_is_rounded_once(device):
    """Each sum lies so near the middle of two singles that a double takes it for a tie."""
    rows = [
        [floats.from_python(value, 32) for value in (sign * (1 + step), (1 - step) * 2**-24, addend)]
        for step in (2**-23, 2**-22, 2**-20, 2**-16)
        for sign in (1, -1)
        for addend in (1 + 2**-23, 1 + 2**-22, 1.5, 2 - 2**-23, -1 - 2**-23, -1 - 2**-22, -1.5, 2**-23 - 2)
    ]
    check(device, device.profile, [F32] * 3, rows, [Case(op.FFMA, F32, mode) for mode in (NEAREST, FTZ)])


def to_integers():
    return [Case(opcode, type) for opcode in (op.F2U, op.F2S) for type in (U32, U64)]


@pytest.mark.parametrize("type", [F32, F64])
@pytest.mark.parametrize("int64", [True, False])
def test_everything_else_on_floats(device, type, int64):
    cases = [Case(opcode, BOOL) for opcode in (op.FEQ, op.FNE, op.FLT, op.FLE)]
    cases += [Case(opcode, type) for opcode in (op.FMIN, op.FMAX, op.SATURATE, op.FNEG, op.FABS)]
    cases += [Case(op.FROUND, type, mode) for mode in ROUNDINGS]
    if type == F32:
        cases += [Case(op.FLUSH, F32), Case(op.FCONVERT, F64)]
    else:
        cases += [Case(op.FCONVERT, F32, mode) for mode in (*ROUNDINGS, FTZ, FTZ | UP)]
    check_floats(device, type, cases + to_integers(), int64=int64)


@pytest.mark.parametrize("float_mode", ["exact", "fast"])
def test_doubles_are_rounded_by_way_of_the_floor(drawing, float_mode):
    ties = [
        sign * (whole + 0.5) for sign in (1, -1) for whole in (0, 1, 2, 3, 2**24, 2**31 + 1, 2**52 - 1, 2**51)
    ]
    rows = [[floats.from_python(tie, 64) + step] for tie in ties for step in (-1, 0, 1, 2)]
    rows += [row[:1] for row in float_rows(64)[: ROWS - len(rows)]]
    profile = replace(drawing.profile, float_mode=float_mode, double_rounding_fails=True)
    check(drawing, profile, [F64], rows, [Case(op.FROUND, F64, mode) for mode in (NEAREST, ZERO)])


def test_conversions_to_integers_for_glsl(opengl):
    check_floats(opengl, F32, to_integers(), float_mode="fast")


@pytest.mark.parametrize("int64", [True, False])
@pytest.mark.parametrize("source", [U32, U64])
def test_conversions_from_integers(device, source, int64):
    rng = random.Random(source)
    rows = [[integer(rng, width_of(source))] for _ in range(ROWS)]
    cases = [Case(each, type, mode) for each in (op.U2F, op.S2F) for type in (F32, F64) for mode in ROUNDINGS]
    check(device, replace(device.profile, int64=int64), [source], rows, cases)


def test_halves(device):
    rng = random.Random(16)
    rows = [
        [number(rng, 32), number(rng, 32), integer(rng, 16) | rng.getrandbits(16) << 16] for _ in range(ROWS)
    ]
    cases = [Case(op.PACK_HALVES, U32, mode) for mode in (*ROUNDINGS, FTZ, FTZ | UP)]
    cases.append(Case(op.FROM_HALF, F32, operands=(2,)))
    check(device, device.profile, [F32, F32, U32], rows, cases, flushing_host=True)


def test_fast_mode_keeps_directions_fmz_and_ranges(device):
    cases = [Case(opcode, F32, mode) for opcode in ARITHMETIC for mode in DIRECTED]
    cases += [Case(op.FMUL, F32, FMZ), Case(op.FFMA, F32, FMZ | UP), Case(op.PACK_HALVES, U32, ZERO)]
    check_floats(device, F32, [*cases, Case(op.SATURATE, F32), *to_integers()], float_mode="fast")


@pytest.mark.parametrize("target", ["vulkan", "opengl", "glasm_evaluator"])
@pytest.mark.parametrize("type", [F32, F64])
def test_each_kind_of_lowering_on_the_other_targets(request, target, type):
    modes = (NEAREST, UP, FTZ | FMZ) if type == F32 else (NEAREST,)
    cases = [Case(op.FFMA, type, mode) for mode in modes] + [
        Case(op.FROUND, type, mode) for mode in ROUNDINGS
    ]
    cases += [Case(op.FMIN, type), Case(op.SATURATE, type), Case(op.FLT, BOOL), Case(op.F2S, U32)]
    cases.append(Case(op.PACK_HALVES, U32, DOWN) if type == F32 else Case(op.FCONVERT, F32, ZERO))
    check_floats(request.getfixturevalue(target), type, cases, rows=448)


def test_fast_mode_keeps_directions_on_opengl(opengl):
    cases = [Case(opcode, F32, DOWN) for opcode in ARITHMETIC]
    check_floats(opengl, F32, cases, rows=448, float_mode="fast")


def compiled(body, **changes):
    return shaderlift.compile(
        compute_job(body, [[0]]).shaders[0], "ir", profile=Profile(**changes), passes=PASSES
    )


def test_fast_mode_says_what_it_leaves_to_the_host():
    def mentions(body, mode):
        return sum("denormals" in each for each in compiled(body, float_mode=mode).reflection.assumptions)

    assert mentions("FADD.FTZ R0, R0, R1; FMUL R1, R0, R1", "fast") == 1
    assert mentions("FSET.LT.FTZ.AND R0, R0, R1, PT", "fast") == 1
    assert mentions("FADD.FTZ R0, R0, R1", "exact") == 0
    assert mentions("IADD R0, R0, R1", "fast") == 0


def test_fast_glsl_says_that_nan_is_left_out():
    program = parse_program(
        "shaderlift-ir 1 maxwell compute\nb0:\n%x: f32 = load_constant 0\n%y: f32 = saturate %x\nreturn"
    )
    program.target = "glsl"
    lower_floats(program)
    assert any("NaN" in each for each in program.assumptions)


def test_a_value_is_flushed_once():
    code = compiled("FADD.FTZ R0, R0, R1; FMUL.FTZ R0, R1, -R0; FMUL.FTZ R0, R0, 2", float_mode="exact").code
    assert code.count("= select") == 2 + 3  # the inputs, and each result
