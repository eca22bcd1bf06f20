"""The code that steps round NVIDIA's bugs gives the same results on any driver."""

import struct
from dataclasses import replace

import pytest
from graphics.draws import draw, geometry, load, passthrough, pixels, program, show, validated, vertex
from guest import DATA, compute, compute_job, rows, words

from shaderlift import ShaderError
from shaderlift.model.profile import NVIDIA_BUGS
from shaderlift.runtime import compile_pipeline


def buggy(device):
    return replace(device.profile, **NVIDIA_BUGS)


def glsl(job, profile, dialect="opengl"):
    return "".join(output.code for output in compile_pipeline(job, "glsl", profile, dialect=dialect))


def test_a_control_shader_swaps_two_of_its_outputs(drawing):
    control = f"""
        {load(1.0, 1.0, 1.0, 1.0, 0.25, 0.75)}
        AST.P.128 a[0x0], R0; AST.P.64 a[0x10], R0; AST.P.64 a[0x20], R4
        ALD.O.P R4, a[0x20]; ALD.O.P R5, a[0x24]; AST.P a[0x20], R5; AST.P a[0x24], R4
    """
    evaluation = f"""
        S2R R8, SR_LANEID; ALD.O.64 R0, a[0x2f0], R8; {load(4.0, -1.0, first=6)}
        FFMA R0, R0, R6, R7; FFMA R1, R1, R6, R7; AST.64 a[0x70], R0
        ALD.P.64 R4, a[0x20]; AST.64 a[0x80], R4
    """
    stages = program("tess_control", control, fields=[(56, 12), (88, 3)]), program("tess_eval", evaluation)
    state = {"topology": "patches", "patch_vertices": 3, "tessellation": {"domain": "triangles"}}
    job = draw(vertex(), *stages, show(0x80), **state)
    assert pixels(drawing, job, buggy(drawing)) == [[0.75, 0.25, 0, 1]] * 4
    assert "gl_PatchVerticesIn" in glsl(job, buggy(drawing))


def test_local_memory_that_only_loads_index_is_initialised(any_device):
    body = "STL [0x8], R1; LDL R2, [R0]"
    assert compute(any_device, body, [[8, 77]], profile=buggy(any_device), local_bytes=16) == [[8, 77, 77, 0]]
    assert "OpConstantNull" in validated(compute_job(body, [[0]], local_bytes=16), buggy(any_device))[0]
    indexed = compute_job("STL [R3], R1; LDL R2, [R0]", [[0]], local_bytes=16)
    assert "OpConstantNull" not in validated(indexed, buggy(any_device))[0]


def showing_the_point_size(more=""):
    corner = "MOV32I R8, {0:#x}; ALD.128 R0, a[0x70], R8; ALD R4, a[0x6c], R8\n"
    corner += "AST.128 a[0x70], R0; AST a[0x80], R4; OUT.EMIT R9, R9, RZ\n"
    first = vertex(f"{load(-3.0, first=4)} AST a[0x6c], R4; {more}")
    return draw(first, geometry("".join(map(corner.format, range(3)))), show(0x80))


def test_the_point_size_travels_in_a_generic_location(opengl):
    job = showing_the_point_size()
    assert pixels(opengl, job, buggy(opengl)) == [[-3, 0, 0, 1]] * 4
    assert "location = 31" in glsl(job, buggy(opengl))
    with pytest.raises(ShaderError, match="needs the last location"):
        glsl(showing_the_point_size("AST a[0x270], R4"), buggy(opengl))


def test_64_bit_integers_become_pairs_of_words(opengl):
    job = compute_job("F2I.S64.F32.TRUNC R2, R0", [[-3.0 * 2**33], [float("nan")]])
    assert [row[2:] for row in rows(opengl.run(job, buggy(opengl))["out"], "i")] == [[0, -6], [0, -(2**31)]]
    assert "int64" not in glsl(job, buggy(opengl))


def test_64_bit_atomics_stay_whole(opengl):
    if not opengl.profile.int64_atomics:
        pytest.skip("the driver lacks NV_shader_atomic_int64")
    job = compute_job("ATOM.E.ADD.U64 R2, [R58], R0", [[0xFFFF_FFFF, 1]])
    results = opengl.run(job, buggy(opengl))
    assert results["out"] == words(0xFFFF_FFFF, 1, 0xFFFF_FFFF, 1)
    assert results["data"][:8] == words(0xFFFF_FFFE, 3)


def test_one_word_is_converted_with_and_without_sign(opengl):
    numbers = [0, 0xFFFF_FF80, 0xFB25_0481, 0x8000_0080, 0x0100_0003]
    body = "I2F.F32.U32 R1, R0; I2F.F32.S32 R2, R0"
    results = compute(opengl, body, [[n] for n in numbers], profile=buggy(opengl), kind="f")
    expected = [struct.unpack("<2f", words(float(n), float(n - (n >> 31 << 32)))) for n in numbers]
    assert [tuple(row[1:3]) for row in results] == expected
    assert "65536.0" in glsl(compute_job(body, [[0]]), buggy(opengl))


def test_a_loop_carries_its_flags_as_words(device):
    body = """ISETP.NE.AND P0, PT, R0, RZ, PT; ISETP.NE.AND P1, PT, R1, RZ, PT
        again:; PSETP.AND.AND P2, PT, P0, PT, PT; PSETP.AND.AND P0, PT, P1, PT, PT
        PSETP.AND.AND P1, PT, P2, PT, PT; @P0 IADD R3, R3, R2
        IADD32I R2, R2, -0x1; ISETP.NE.AND P3, PT, R2, RZ, PT; @P3 BRA again"""
    inputs = [[0, 1, 5, 0], [1, 0, 5, 0], [1, 1, 2, 0], [0, 0, 3, 0]]
    assert [row[3] for row in compute(device, body, inputs, profile=buggy(device))] == [9, 6, 3, 0]
    job = compute_job(body, inputs)
    assert "OpPhi %bool" in validated(job)[0]
    assert "OpPhi %bool" not in validated(job, buggy(device))[0]


def test_opengls_glsl_passes_through_by_hand(opengl):
    job = draw(vertex(load(0.5, 0.25, first=4) + "AST.64 a[0x80], R4"), passthrough(), show(0x80))
    profile = replace(buggy(opengl), geometry_passthrough=True)
    assert pixels(opengl, job, profile) == [[0.5, 0.25, 0, 1]] * 4
    assert "passthrough" in glsl(job, profile, "vulkan")


def test_glasm_orders_a_pointers_store_before_a_load_by_binding(glasm_evaluator):
    job = compute_job("STG.E [R0], R2; LDG.E R3, [R58+0xc]", [[DATA + 12, DATA >> 32, 7, 0]])
    assert rows(glasm_evaluator.run(job)["out"])[0][3] == 7
    code = compile_pipeline(job, "glasm")[0].code
    assert "STORE.U32.COH" in code and "LDB.U32 " not in code
    assert ".COH" not in compile_pipeline(compute_job("NOP", [[0]]), "glasm")[0].code
