"""Sampling and fetching, and the tracing of handles."""

from dataclasses import replace

import pytest
from graphics.draws import draw, fragment, load, pixels, reds, validated, vertex
from guest import compute, compute_job, words

from shaderlift import Profile, ShaderError, Source
from shaderlift.runtime import compile_pipeline


def texture(handle, *texels, size=(1, 1, 1), **details):
    return {
        "type": "2d",
        "format": "r32f",
        "size": list(size),
        "data": words(*texels),
        "handle": handle,
    } | details


# Three textures of one texel, whose handles lie at 0x10, 0x14 and 0x18.
TABLE = {"driver": words(1, 2, 3), "textures": {f"t{n}": texture(n, 10.0 * n) for n in (1, 2, 3)}}
SAMPLE = "TEX.B.LZ R0, R8, R4, 0x0, 2D, 0x1"
IS_SET = "ISETP.NE.AND P0, PT, R0, RZ, PT"


def sampled(device, body, selectors, **state):
    return [row[0] for row in compute(device, body, [[n] for n in selectors], kind="f", **(TABLE | state))]


def handles(body, profile=None, **state):
    textures = validated(compute_job(body, [[0]], **(TABLE | state)), profile)[1].textures
    return sorted((texture.handle.offset, texture.count) for texture in textures)


def test_a_handle_through_a_phi(device):
    body = f"""
        {IS_SET}; MOV R4, c[0x0][0x10]
        @!P0 BRA join
        MOV R4, c[0x0][0x18]; STG.E [R60], R4
        join: {SAMPLE}
    """
    assert sampled(device, body, [0, 1, 0]) == [10, 30, 10]


def test_an_arm_that_overwrites_a_handle_does_not_make_the_others_ambiguous(drawing):
    body = f"""
        {IS_SET}; MOV R4, c[0x0][0x10]
        @P0 BRA other
        LDG.E R4, [R58]; I2F.F32.U32 R0, R4; BRA join
        other: {SAMPLE}
        join: NOP
    """
    assert sampled(drawing, body, [0, 1]) == [0, 10]
    assert handles(body) == [(0x10, 1)]


@pytest.mark.parametrize("between", ["", "BRA next; next:"], ids=["adjacent", "apart"])
def test_a_handle_set_and_used_under_an_inverted_predicate(drawing, between):
    body = f"{IS_SET}; IADD R4, R0, 0x5; @!P0 MOV R4, c[0x0][0x14]; {between} MOV R0, RZ; @!P0 {SAMPLE}"
    assert sampled(drawing, body, [0, 1]) == [20, 0]
    assert handles(body) == [(0x14, 1)]


def test_a_handle_chosen_on_the_trip_before(device):
    """The predicate is false where it picks the third texture, and true a trip later, where that is used."""
    body = f"""
        MOV R4, c[0x0][0x10]; MOV R5, RZ
        again: ISETP.NE.AND P0, PT, R5, RZ, PT
        @!P0 BRA choose
        {SAMPLE}
        choose: MOV R4, c[0x0][0x14]; SEL R4, R4, c[0x0][0x18], P0
        IADD R5, R5, 0x1; ISETP.LT.AND P1, PT, R5, 0x2, PT
        @P1 BRA again
    """
    assert sampled(device, body, [0]) == [30]


def test_separate_sampler_words(device):
    body = f"""
        {load(1.25, first=8)}{IS_SET}
        MOV R4, c[0x0][0x14]; @P0 MOV R4, c[0x0][0x18]
        LOP.OR R4, R4, c[0x0][0x10]; {SAMPLE}
    """
    textures = {
        wrap: texture(7 | number << 20, 1.0, 2.0, size=(2, 1, 1), sampler={"wrap": wrap})
        for number, wrap in enumerate(("clamp", "repeat"), 1)
    }
    state = {"driver": words(7, 1 << 20, 2 << 20), "textures": textures}
    assert sampled(device, body, [0, 1], **state) == [2, 1]
    found = compile_pipeline(compute_job(body, [[0]], **state))[0].reflection.textures
    assert {frozenset((one.handle, one.sampler)) for one in found} == {
        frozenset((Source(0, 0x10), Source(0, sampler))) for sampler in (0x14, 0x18)
    }


@pytest.mark.parametrize(
    ("code", "sampler"),
    [("SHL R5, R5, 0x14", 0x7000_0002), ("LOP32I.AND R5, R5, 0xfff00000", 0x0020_0009)],
    ids=["shifted", "masked"],
)
@pytest.mark.parametrize("operands", ["R4, R5", "R5, R4"])
def test_separate_words_with_other_bits_in_them(device, code, sampler, operands):
    body = f"""
        {IS_SET}; MOV R4, c[0x0][0x10]; @P0 MOV R4, c[0x0][0x14]; MOV R5, c[0x0][0x18]
        LOP32I.AND R4, R4, 0xfffff; {code}; LOP.OR R4, {operands}; {SAMPLE}
    """
    textures = {f"t{n}": texture(2 << 20 | n, 10.0 * n) for n in (7, 8)}
    assert sampled(device, body, [1, 0], driver=words(0x0050_0007, 8, sampler), textures=textures) == [80, 70]


INDEXED = "SHL R4, R0, 0x2; LDC R4, c[0x0][R4+0x10]\n"


def test_an_indexed_array_falls_back_on_a_choice(drawing):
    profile = replace(drawing.profile, descriptor_indexing=False)
    assert sampled(drawing, INDEXED + SAMPLE, [2, 0, 1], profile=profile) == [30, 10, 20]


def test_an_indexed_array_with_a_hole(device):
    assert sampled(device, INDEXED + SAMPLE, [2, 0], driver=words(1, 0, 3)) == [30, 10]


@pytest.mark.parametrize("version", [(1, 3), (1, 5)])
def test_an_indexed_array_stays_one_where_the_host_can_index(version):
    text, reflection = validated(
        compute_job(INDEXED + SAMPLE, [[0]], **TABLE), Profile(spirv_version=version)
    )
    assert "OpCapability SampledImageArrayNonUniformIndexing" in text
    assert [(one.handle, one.count, one.stride) for one in reflection.textures] == [(Source(0, 0x10), 3, 4)]
    assert reflection.features == ("descriptor_indexing",)
    assert "has 3 elements" in reflection.assumptions[0]


def test_an_index_that_only_one_path_computes_is_not_used_after_the_join():
    body = f"{IS_SET}; @P0 BRA join; STG.E [R60], R0; {INDEXED} join: {SAMPLE}"
    assert handles(body) == [(0x10, 1), (0x14, 1), (0x18, 1)]


def test_a_computed_handle_is_refused():
    with pytest.raises(ShaderError, match=r"TEX\.B.*cannot be traced"):
        handles(f"IADD R4, R0, c[0x0][0x10]; {SAMPLE}")


def ramp(type, layers):
    """Two levels, of 4 by 2 and 2 by 1 texels, which count upward."""
    texels = map(float, range(10 * layers))
    ramp = texture(1, *texels, size=(4, 2, layers), type=type, levels=2, sampler={"mip": "nearest"})
    return {"driver": words(1), "textures": {"ramp": ramp}}


def test_a_texel_offset_in_a_register(drawing):
    body = load(0.3, 0.3, first=8) + "TEX.LL.AOFFI R0, R8, R0, 0x4, 2D, 0x1"
    inputs = [(0.0, 0x00), (0.0, 0x12), (0.0, 0x0F), (1.0, 0x01)]
    assert [row[0] for row in compute(drawing, body, inputs, kind="f", **ramp("2d", 1))] == [1, 7, 0, 9]


def test_a_texel_offset_in_a_register_on_an_array(drawing):
    body = load(1, 0.3, 0.3, first=8) + "TEX.LZ.AOFFI R0, R8, R0, 0x4, ARRAY_2D, 0x1"
    assert sampled(drawing, body, [0x00, 0x12], **ramp("2d_array", 2)) == [9, 15]


@pytest.mark.parametrize(
    "sample",
    [
        "TEX.AOFFI R0, R8, R10, 0x4, 2D, 0x1",
        "MOV R11, R10; MOV R10, RZ; TEX.LB.AOFFI R0, R8, R10, 0x4, 2D, 0x1",
        "SHL R10, R10, 0x10; TXD.AOFFI R0, R8, R12, 0x4, 2D, 0x1",
    ],
    ids=["implicit", "bias", "gradients"],
)
def test_a_texel_offset_in_a_register_with_a_computed_level(device, sample):
    """Each pixel is a step of two texels, which is level 1."""
    body = f"""
        IPA.PASS R8, a[0x70], RZ; FMUL R8, R8, 0.5; MOV R10, c[0x0][0x14]
        {load(0.5, first=12)}{sample}
    """
    job = draw(vertex(), fragment(body), bank=words(0, 0, 0, 0, 1, 0xF), textures=ramp("2d", 1)["textures"])
    assert reds(device, job) == [8] * 4
    job = draw(vertex(), fragment(body), bank=words(0, 0, 0, 0, 1, 0x1), textures=ramp("2d", 1)["textures"])
    assert reds(device, job) == [9] * 4


def test_gathers_with_offsets(drawing):
    body = load(0.25, 0.5, first=8) + "TLD4.R.AOFFI R0, R8, R0, 0x4, 2D, 0xf"
    assert compute(drawing, body, [[2]], kind="f", **ramp("2d", 1)) == [[6, 7, 3, 2]]
    body = body.replace("AOFFI", "PTP")
    assert compute(drawing, body, [[0x0103_0000, 0x0002_0101]], kind="f", **ramp("2d", 1)) == [[0, 7, 5, 2]]


def test_a_clamped_fetch(device):
    results = compute(device, "TLD.LZ.CL R0, R0, 0x4, 2D, 0x1", [[9, 9], [-1, 1]], kind="f", **ramp("2d", 1))
    assert [row[0] for row in results] == [7, 4]


def test_a_multisampled_fetch_and_its_queries(drawing):
    samples = texture(1, *map(float, range(8)), size=(2, 1, 1), samples=4)
    body = f"""
        {load(1, 0, 2, first=8)}
        TLD.LZ.MS R0, R8, R10, 0x0, 2D, 0x1
        TXQ R1, RZ, TEX_HEADER_TEXTURE_TYPE, 0x0, 0x4; I2F.F32.U32 R1, R1
        TXQ R2, RZ, TEX_HEADER_DIMENSION, 0x0, 0x9; I2F.F32.U32 R2, R2; I2F.F32.U32 R3, R3
    """
    job = draw(vertex(), fragment(body), bank=words(1), textures={"samples": samples})
    assert pixels(drawing, job)[0] == [5, 4, 2, 1]


def in_a_fragment(code):
    shader = fragment(f"MOV R8, c[0x0][0x0]; {code}; @P1 MOV32I R0, 0x1")
    return draw(vertex(), shader, bank=words(0, 0, 0, 0, 1), textures=ramp("2d", 1)["textures"])


SPARSE = {
    "TEX P1, R0, R8, 0x4, 2D, 0xf": "OpImageSparseSampleImplicitLod",
    "TEX.LZ.DC P1, R0, R8, R10, 0x4, 2D, 0x1": "OpImageSparseSampleDrefExplicitLod",
    "TXD P1, R0, R8, R12, 0x4, 2D, 0xf": "OpImageSparseSampleExplicitLod",
    "TLD.LZ P1, R0, R8, 0x4, 2D, 0xf": "OpImageSparseFetch",
    "TLD4.G P1, R0, R8, 0x4, 2D, 0xf": "OpImageSparseGather",
    "SULD.P.2D.IGN P1, R0, [R8], 0x4": "OpImageSparseRead",
}


@pytest.mark.parametrize("code", SPARSE)
def test_sparse_residency(code):
    text, reflection = validated(in_a_fragment(code))
    assert SPARSE[code] in text and "OpImageSparseTexelsResident" in text
    assert "OpCapability SparseResidency" in text and "sparse_residency" in reflection.features
    with pytest.raises(ShaderError, match="no sparse residency"):
        compile_pipeline(in_a_fragment(code), profile=Profile(sparse_residency=False))


def test_a_residency_predicate_that_nothing_reads_needs_no_feature():
    assert validated(in_a_fragment("TEX P2, R0, R8, 0x4, 2D, 0xf"), Profile(sparse_residency=False))[
        1
    ].textures


@pytest.mark.parametrize("code", ["TEX.LC R0, R8, 0x4, 2D, 0xf", "TXD.LC R0, R6, R12, 0x4, 2D, 0xf"])
def test_a_clamp_on_a_computed_level(code):
    text, reflection = validated(in_a_fragment(code))
    assert "OpCapability MinLod" in text and "lod_clamp" in reflection.features
    with pytest.raises(ShaderError, match="no clamp on the level"):
        compile_pipeline(in_a_fragment(code), profile=Profile(lod_clamp=False))


def test_a_clamp_on_a_given_level_needs_no_feature(device):
    body = "SHL R8, R0, 0x18; TEX.LZ.LC R0, R8, 0x4, 2D, 0x1"
    assert sampled(device, body, [0, 1], **ramp("2d", 1)) == [0, 8]


def test_results_packed_as_halves(device):
    colour = texture(1, 1.0, 2.0, -2.0, 0.5, format="rgba32f")
    body = "TEXS.F16.LZ R1, R0, R8, R9, 0x4, 2D, RGBA"
    assert compute(device, body, [[0]], textures={"colour": colour}, driver=words(1))[0][:2] == [
        0x4000_3C00,
        0x3800_C000,
    ]


@pytest.mark.parametrize("stage", ["vertex", "fragment"])
def test_every_form_on_every_shape_is_valid(stage):
    flat = ("1D", "ARRAY_1D", "2D", "ARRAY_2D", "3D")
    every, gathered = (*flat, "CUBE", "ARRAY_CUBE"), ("2D", "ARRAY_2D")
    compared = tuple(shape for shape in every if shape != "3D")
    forms = {
        "TEX TEX.LB TEX.LL TXD": every,
        "TEX.DC TEX.LZ.DC TEX.LB.DC": compared,
        "TEX.AOFFI TEX.LL.AOFFI TXD.AOFFI TLD.LL.AOFFI TLD.LZ.CL": flat,
        "TLD4.A TLD4.R.DC": (*gathered, "CUBE", "ARRAY_CUBE"),
        "TLD4.G.AOFFI TLD4.R.PTP.DC TLD.LZ.MS": gathered,
    }
    lines = [
        "LDC.64 R8, c[0x0][0x0]; LDC.64 R12, c[0x0][0x8]; LDC.64 R14, c[0x0][0x10]; MOV R10, R8; MOV R11, R8"
    ]
    for names, shapes in forms.items():
        for name in names.split():
            for shape in shapes:
                lines.append(f"{name} R4, R8, R12, {len(lines):#x}, {shape}, 0x1; FADD R0, R0, R4")
    body = "\n".join(lines)
    shaders = [vertex(body + "; AST a[0x80], R0")] if stage == "vertex" else [vertex(), fragment(body)]
    job = draw(*shaders)
    assert len(validated(job)[1].textures) == len(lines) - 1
