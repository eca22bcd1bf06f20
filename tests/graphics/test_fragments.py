"""Interpolation, derivatives, killing, samples and the fixed-function tests."""

import operator
from dataclasses import replace

import pytest
from graphics.draws import (
    COVER,
    LINEAR,
    PERSPECTIVE,
    WHITE,
    draw,
    fragment,
    load,
    near,
    pixels,
    reds,
    validated,
    vertex,
)
from guest import rows, words

from shaderlift import Profile, ShaderError
from shaderlift.runtime import compile_pipeline

XY = "IPA.PASS R4, a[0x70], RZ; IPA.PASS R5, a[0x74], RZ"
W = "IPA.PASS R7, a[0x7c], RZ; MUFU.RCP R7, R7"
KILL_LEFT = f"{XY}; FSETP.LT.AND P0, PT, R4, 1, PT; @P0 KIL"
COUNT = load(1, first=10) + "MOV R8, c[0x0][0x0]; MOV R9, c[0x0][0x4]; RED.E.ADD [R8], R10"
COUNTER = {"bank": words(0x1000, 1), "buffers": {"count": {"data": bytes(16), "address": 0x1_0000_1000}}}


def slanted(shader):
    """Location 0 is 0 at the left edge, where w is 1, and 1 at twice the width, where w is 3."""
    positions = [COVER[0], tuple(3 * part for part in COVER[1]), COVER[2]]
    values = [(0.0,) * 4, (1.0,) * 4, (0.0,) * 4]
    return draw(vertex("ALD R4, a[0x90]; AST a[0x80], R4"), shader, positions=positions, values=values)


def corrected(x):
    return x / 12 / (1 - x / 4 + x / 12)


@pytest.mark.parametrize(
    "code", ["IPA R0, a[0x80], R7", "IPA.PASS R0, a[0x80], RZ; FMUL R0, R7, R0"], ids=["ipa", "fmul"]
)
def test_the_multiply_by_w_is_folded_away(device, code):
    job = slanted(fragment(f"{W}; {code}", {0x80: PERSPECTIVE}))
    assert reds(device, job)[:2] == near([corrected(0.5), corrected(1.5)])
    for mode in ("fast", "exact"):
        text, reflection = validated(job, Profile(float_mode=mode))
        assert "OpFMul" not in text and not reflection.builtin_inputs


@pytest.mark.parametrize(
    ("code", "mode", "expected"),
    [
        ("IPA.PASS R0, a[0x80], RZ", PERSPECTIVE, lambda x: x / 12),
        ("IPA.PASS R0, a[0x80], RZ", LINEAR, lambda x: x / 4),
        (f"{W}; IPA.CENTROID R0, a[0x80], R7", PERSPECTIVE, corrected),
        ("MOV32I R1, 0x400; IPA.PASS.OFFSET R0, a[0x80], RZ, R1", LINEAR, lambda x: (x + 0.25) / 4),
    ],
    ids=["over-w", "linear", "centroid", "offset"],
)
def test_interpolation(drawing, code, mode, expected):
    assert reds(drawing, slanted(fragment(code, {0x80: mode})))[:2] == near([expected(0.5), expected(1.5)])


def difference(distance, signs, result=0):
    return f"SHFL.BFLY PT, R7, R6, {distance:#x}, 0x1c03; FSWZADD R{result}, R7, R6, {signs}\n"


PRODUCT = f"{XY}; FMUL R6, R4, R5\n"
GRADIENT = difference(1, "PNNPPNNP") + difference(2, "PNPNNPNP", 1)
NEGATED = difference(1, "NPPNNPPN", 2) + difference(2, "NPNPPNPN", 3)


def test_derivative_patterns(drawing):
    job = draw(vertex(), fragment(PRODUCT + GRADIENT + NEGATED))
    assert pixels(drawing, job) == [[y, x, -y, -x] for y in (0.5, 1.5) for x in (0.5, 1.5)]


def test_derivatives_need_no_subgroups_and_may_be_coarse():
    job = draw(vertex(), fragment(PRODUCT + GRADIENT))
    text, reflection = validated(job)
    assert "OpDPdxFine" in text and "OpDPdyFine" in text and reflection.features == ("derivative_control",)
    text, reflection = validated(job, Profile.preset("minimal"))
    assert "OpDPdx " in text and "DerivativeControl" not in text
    assert "coarse" in reflection.assumptions[0]


def test_a_general_swizzled_add(drawing):
    job = draw(vertex(), fragment(load(8.0, 1.0) + "FSWZADD R0, R0, R1, PPNPPNZP"))
    assert reds(drawing, job) == [9, -7, 7, 1]


def test_another_shuffle_needs_subgroups():
    job = draw(vertex(), fragment(PRODUCT + difference(3, "PPPPPPPP")))
    with pytest.raises(ShaderError, match=r"SHFL.*no subgroup operations"):
        compile_pipeline(job, profile=Profile.preset("minimal"))


@pytest.mark.parametrize("native", [True, False], ids=["native", "fallback"])
def test_a_killed_fragment_helps_its_quad_and_writes_nothing(drawing, native):
    helpers = "S2R R6, SR_THREAD_KILL; I2F.F32.S32 R6, R6\n" + difference(1, "PNNPPNNP", 1)
    shader = fragment(f"{KILL_LEFT}\n{PRODUCT}{difference(1, 'PNNPPNNP')}{helpers}{COUNT}", targets=[3])
    profile = replace(drawing.profile, demote=native and drawing.profile.demote)
    results = drawing.run(draw(vertex(), shader, **COUNTER), profile)
    assert [pixel[:2] for pixel in rows(results["colour"], "f")] == [[-1, -1], [0.5, 1], [-1, -1], [1.5, 1]]
    assert results["count"] == words(2, 0, 0, 0)


def test_lanes_outside_the_primitive_are_helpers(device):
    shader = fragment("S2R R6, SR_THREAD_KILL; I2F.F32.S32 R6, R6\n" + difference(1, "PNNPPNNP"))
    corner = [COVER[0], (0.5, -1.0, 0.5, 1.0), (-1.0, 0.5, 0.5, 1.0)]
    assert pixels(device, draw(vertex(), shader, positions=corner))[0] == [-1, 0, 0, 0]


COMPARISONS = {"less": operator.lt, "equal": operator.eq, "lequal": operator.le, "greater": operator.gt}
COMPARISONS |= {"notequal": operator.ne, "gequal": operator.ge}
COMPARISONS |= {"never": lambda *_: False, "always": lambda *_: True}
RAMP = fragment(f"{load(1.0)}{XY}; FMUL R3, R4, 0.25")


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_alpha_test(device, comparison):
    job = draw(vertex(), RAMP, size=[3, 1], alpha_test={"comparison": comparison, "reference": 0.375})
    expected = [1 if COMPARISONS[comparison](x, 1) else -1 for x in range(3)]
    assert reds(device, job) == expected


def test_alpha_test_without_demotion(device):
    job = draw(vertex(), RAMP, size=[3, 1], alpha_test={"comparison": "less", "reference": 0.375})
    assert reds(device, job, replace(device.profile, demote=False)) == [1, -1, -1]


@pytest.mark.parametrize(("negated", "expected"), [(False, 1), (True, -1)])
def test_y_direction(device, negated, expected):
    job = draw(vertex(), fragment("S2R R1, SR_Y_DIRECTION"), y_negated=negated)
    assert pixels(device, job)[0][:2] == [0, expected]


@pytest.mark.parametrize(("early", "expected"), [(False, 4), (True, 0)])
def test_early_tests_come_before_side_effects(drawing, early, expected):
    job = draw(
        vertex(), fragment(COUNT), depth={"name": "depth", "clear": 0.25}, early_tests=early, **COUNTER
    )
    assert drawing.run(job)["count"] == words(expected, 0, 0, 0)


def test_targets_of_each_type_and_depth(drawing):
    shader = fragment(
        load(1.0, 2.0, 0, 0, -3, 0, 0, 0, 0, 9, 0, 0, 0, 0.125), targets=[3, 0, 1, 2], depth=True
    )
    formats = {"colour": "rgba32f", "skipped": "r32u", "signed": "r32i", "unsigned": "rg32u"}
    targets = [{"name": name, "format": format, "clear": [5] * 4} for name, format in formats.items()]
    results = drawing.run(draw(vertex(), shader, size=[1, 1], targets=targets, depth={"name": "depth"}))
    expected = words(1.0, 2.0, 5.0, 5.0), words(5), words(-3), words(5, 9), words(0.125)
    assert tuple(results[name] for name in (*formats, "depth")) == expected


def test_sample_id(drawing):
    shader = fragment("PIXLD.MY_INDEX R0, [RZ]; I2F.F32.U32 R0, R0")
    assert reds(drawing, draw(vertex(), shader, samples=4)) == [1.5] * 4


def test_coverage_in_and_sample_mask_out(drawing):
    body = "PIXLD.COVMASK R0, [RZ]; I2F.F32.U32 R0, R0; PIXLD.COVERED RZ, P0, [0x2]; @P0 MOV32I R4, 0x4"
    job = draw(vertex(), fragment(body, sample_mask=True), samples=4)
    # Clipping may split the triangle along the diagonal.
    assert reds(drawing, job)[1:3] == [(0b1111 - 3) / 4] * 2


def test_what_is_not_known_is_refused_only_if_used(device):
    assert reds(device, draw(vertex(), fragment("PIXLD.OFFSET R9, [RZ]\n" + load(1.0)))) == reds(
        device, draw(vertex(), WHITE)
    )
    with pytest.raises(ShaderError, match=r"PIXLD\.OFFSET.*not known"):
        compile_pipeline(draw(vertex(), fragment("PIXLD.OFFSET R0, [RZ]")))
