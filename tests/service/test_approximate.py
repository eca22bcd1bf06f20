import random
import re
import struct
from dataclasses import replace

import pytest
from gcn import running as gcn
from gcn.pipelines import CLEAR, WIDTH
from gcn.test_geometry import COPY, geometry, point
from graphics.draws import FLAT, WHITE, draw, fragment, load, program, vertex
from guest import compute_job, rows, words
from service.shaders import EXAMPLES, compiled, kernel, mixture, refused

import shaderlift
from shaderlift import (
    Bindings,
    Cache,
    Capture,
    Profile,
    RuntimeInfo,
    Shader,
    ShaderError,
    Snapshot,
    approximate,
)
from shaderlift.approximate.in_ir import REWRITES
from shaderlift.gcn.isa.assembler import assemble as gcn_assemble
from shaderlift.runtime import compile_pipeline

SKIPPED, ENDS = "the instruction is skipped", "the shader ends here"
NULL, NOTHING = "it reads zeros and writes nothing", "the whole shader does nothing"
GARBAGE = struct.pack("<Q", 0xFFFF_FFFF_FFF7_FFFF)
TEXEL = {"type": "2d", "format": "r32u", "size": [1, 1, 1], "data": words(77), "handle": 1}
TEXTURED = {"driver": words(1), "textures": {"t": TEXEL}}


def listed(output):
    return [
        ((each.instruction or "").split(" ")[0], each.stand_in) for each in output.reflection.approximations
    ]


def run(device, job, result="out", kind="I", **lacking):
    """What a refused job gives with stand-ins, and those."""
    options = {"dialect": device.dialect, "profile": replace(device.profile, **lacking)}
    with pytest.raises(ShaderError):
        compile_pipeline(job, device.target, **options)
    outputs = compile_pipeline(job, device.target, approximate=True, **options)
    return rows(device.execute(job, outputs)[result], kind), [it for each in outputs for it in listed(each)]


def with_garbage(code, marker, count=1):
    """Overwrites instructions, from the `MOV32I` of a number on."""
    at = next(
        at for at in range(0, len(code), 8) if struct.unpack_from("<Q", code, at)[0] >> 20 & 0xFFFF == marker
    )
    return code[:at] + GARBAGE * count + code[at + 8 * count :]


@pytest.mark.parametrize("runner", ["device", "vulkan", "opengl", "glasm_evaluator"])
def test_several_stand_ins_leave_the_rest_of_a_shader_working(runner, request):
    body = """
        BPT.TRAP 0x1; IADD R0, R0, 0x1; MOV R8, RZ
        TLD.B.LZ R1, R8, R2, 0x0, 2D, 0x1; SUST.D.2D.32.IGN [R8], R0, R2
        GETLMEMBASE R4; IADD R3, R3, 0x1"""
    result, stand_ins = run(request.getfixturevalue(runner), compute_job(body, [[1, 2, 3, 4]]))
    assert result == [[2, 0, 3, 5]]
    assert [stand_in for _, stand_in in stand_ins] == [SKIPPED, NULL, NULL, SKIPPED]


@pytest.mark.parametrize(
    ("body", "lacking", "expected", "stand_in"),
    [
        ("TXD.LC R0, R8, R12, 0x4, 2D, 0x1", {"lod_clamp": False}, 77, "the level of detail is not clamped"),
        (
            "TLD.LZ P1, R1, R8, 0x4, 2D, 0x1; SEL R0, RZ, R1, P1",
            {"sparse_residency": False},
            77,
            "every texel is resident",
        ),
        ("CS2R R0, SR_CLOCKLO", {"shader_clock": False}, 0, NULL),
        ("ATOM.E.ADD.U64 R0, [R58], R2", {"int64_atomics": False}, 0, NULL),
        ("LDL R0, [R1]", {}, 0, NULL),
        ("BRX R1 -0x10; MOV R0, R3", {}, 4, SKIPPED),
        ("again: CAL again; MOV R0, R3", {}, 4, SKIPPED),
        ("STG.E [R60], R2; RET", {}, 3, ENDS),
    ],
)
def test_each_maxwell_stand_in_runs(device, body, lacking, expected, stand_in):
    result, stand_ins = run(device, compute_job(body, [[1, 2, 3, 4]], **TEXTURED), **lacking)
    assert result[0][0] == expected and [each for _, each in stand_ins] == [stand_in]


@pytest.mark.parametrize(
    ("body", "expected", "stand_in"),
    [
        ("s_rfe_b64 s[8:9]; v_mov_b32 v0, 9", [9, 2], SKIPPED),
        # Unknown opcodes, whose second words would be `v_mov_b32 v0, 0`.
        (".long 0xd3fe0000, 0x7e000280", [1, 2], SKIPPED),
        (".long 0x7e01feff, 0x7e000280", [1, 2], SKIPPED),
        ("v_readfirstlane_b32 s8, v1; image_load v[0:1], v[2:3], s[8:15] dmask:0x3", [0, 0], NULL),
        ("v_readfirstlane_b32 s8, v1; s_swappc_b64 s[10:11], s[8:9]; v_mov_b32 v0, 9", [9, 2], SKIPPED),
        ("buffer_store_dword v2, v62, s[4:7], 0 offen; s_setpc_b64 s[8:9]", [3, 0], ENDS),
    ],
)
def test_each_gcn_stand_in_runs(device, body, expected, stand_in):
    result, stand_ins = run(device, gcn.compute_job(body.replace(";", "\n"), [[1, 2, 3, 4]]))
    assert result[0][:2] == expected and [each for _, each in stand_ins] == [stand_in]


def test_a_draw_keeps_its_picture(device):
    body = "SHFL.BFLY PT, R2, R0, 0x4, 0x1f; TEX.B R1, R8, R9, 0x0, 2D, 0x1"
    colour = fragment(f"{load(0.0, 0.5, 0.75, 1.0)} IPA.CONSTANT R0, a[0x80], RZ; {body}", {0x80: FLAT})
    job = draw(vertex("AST a[0x80], R2"), colour)
    result, stand_ins = run(device, job, "colour", "f", subgroup_stages=frozenset())
    assert result == [[0.5, 0.0, 0.5, 1.0]] * 4
    assert stand_ins == [("SHFL.BFLY", "each lane reads its own value"), ("TEX.B", NULL)]


def test_an_output_that_the_host_lacks_is_dropped():
    shader = draw(vertex("MOV32I R4, 0x3; AST a[0x3a0], R4"), WHITE).shaders[0]
    output = shaderlift.compile(shader, approximate=True)
    assert listed(output) == [("AST", "its inputs are zeros and its outputs are dropped")]
    assert output.reflection.builtin_outputs == ("position",)


def test_an_offset_on_a_cube_is_ignored():
    shader = kernel("TEX.LZ.AOFFI R0, R8, R12, 0x4, CUBE, 0x1")
    output = shaderlift.compile(shader, approximate=True)
    assert listed(output) == [("TEX.LZ.AOFFI", "the texel offset is ignored")]
    assert output.code == shaderlift.compile(kernel("TEX.LZ R0, R8, 0x4, CUBE, 0x1")).code


def test_pipeline_state_that_the_host_lacks_is_ignored():
    shader = draw(vertex(), WHITE).shaders[0]
    runtime = RuntimeInfo(point_size=2.0, captures=(Capture("position", 0, 0, 0, 4),))
    profile = Profile(transform_feedback=False)
    output = shaderlift.compile(shader, runtime=runtime, profile=profile, approximate=True)
    assert listed(output) == [("", "RuntimeInfo.captures is ignored")]
    assert (
        output.code == shaderlift.compile(shader, runtime=RuntimeInfo(point_size=2.0), profile=profile).code
    )


def test_a_generated_stage_keeps_what_it_knows_of_its_neighbours():
    state = RuntimeInfo(primitive_list="quads", previous_outputs=())
    shader = Shader(arch="maxwell", stage="geometry", generated=True, runtime=state)
    runtime = replace(state, captures=(Capture("position", 0, 0, 0, 4),))
    profile = Profile(transform_feedback=False)
    output = shaderlift.compile(shader, runtime=runtime, profile=profile, approximate=True)
    assert listed(output) == [("", "RuntimeInfo.captures is ignored")]
    assert output.code == shaderlift.compile(shader, profile=profile).code


def test_an_integer_target_stays_one_without_its_second_source():
    shader, runtime = draw(vertex(), WHITE).shaders[1], RuntimeInfo(target_types={0: "uint"})
    output = shaderlift.compile(shader, runtime=replace(runtime, dual_source=True), approximate=True)
    assert listed(output) == [("", "RuntimeInfo.dual_source is ignored")]
    assert output.code == shaderlift.compile(shader, runtime=runtime).code


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize("size", [16, 12], ids=["whole", "halved"])
def test_code_that_is_cut_short_ends_at_its_last_instruction(size, in_memory):
    code = gcn_assemble("buffer_store_dword v0, off, s[0:3], 0\nv_mov_b32 v0, 0x12345")[:size]
    shader = Shader(arch="gcn", stage="compute", code=code, group_size=(1, 1, 1))
    if in_memory:
        shader = replace(shader, code=b"", address=0x4000, environment=Snapshot(memory={0x4000: code}))
    reflection = shaderlift.compile(shader, approximate=True).reflection
    assert [(each.address, each.stand_in) for each in reflection.approximations] == [(8, ENDS)]
    assert reflection.storage_buffers


@pytest.mark.parametrize("extra", ["buffer_store_dword v2, off, s[8:11], 0", "s_setvskip s0, s1"])
def test_a_refused_copy_shader_draws_nothing(device, extra):
    result, stand_ins = run(device, geometry(point(0, 0), copy=f"{COPY}\n{extra}"), "colour", "f")
    assert result == [[CLEAR] * 4] * WIDTH and stand_ins == [("", NOTHING)]


def test_vertex_a_is_patched_apart_from_the_program_after_it():
    def merged(first):
        second = draw(vertex(), WHITE).shaders[0]
        return replace(second, vertex_a=replace(second, code=first["code"]))

    output = shaderlift.compile(merged(program("vertex", "BPT.TRAP 0x1")), approximate=True)
    assert output.reflection.approximations[0].reason.startswith("in VertexA")
    assert output.code == shaderlift.compile(merged(program("vertex", "NOP"))).code


def test_live_memory_is_left_alone_and_keys_the_cache(tmp_path):
    def in_memory(shader):
        return replace(shader, code=b"", address=0x4000, environment=Snapshot(memory={0x4000: shader.code}))

    bad, good = in_memory(refused()), in_memory(kernel("MOV32I R0, 0x5"))
    with Cache(tmp_path) as cache:
        outputs = [cache.compile(shader, approximate=True) for shader in (bad, good, bad)]
    assert list(map(listed, outputs)) == [[("BPT.TRAP", SKIPPED)], [], [("BPT.TRAP", SKIPPED)]]
    assert all(
        bad.environment.read_memory(*read.arguments) == read.answer for read in outputs[0].reflection.reads
    )


def test_garbage_ends_the_shader():
    shader = kernel("MOV32I R0, 0x1234" + "; NOP" * 12)
    output = shaderlift.compile(replace(shader, code=with_garbage(shader.code, 0x1234, 12)), approximate=True)
    assert [stand_in for _, stand_in in listed(output)] == [SKIPPED] * 3 + [ENDS]


def test_past_the_limit_the_shader_does_nothing(monkeypatch):
    monkeypatch.setattr(approximate, "MAX_STAND_INS", 2)
    output = shaderlift.compile(kernel("BPT.TRAP 0x1; " * 3 + "NOP"), approximate=True)
    assert listed(output) == [("BPT.TRAP", NOTHING)] and not output.reflection.storage_buffers


def test_what_is_no_shader_is_still_refused():
    with pytest.raises(ShaderError, match=r"a\.bin: .*program header"):
        shaderlift.compile(
            Shader(arch="maxwell", stage="vertex", code=bytes(0x20), file="a.bin"), approximate=True
        )
    with pytest.raises(ShaderError, match="no target"):
        shaderlift.compile(refused(), "cobol", approximate=True)


def test_a_shader_that_needs_none_is_unchanged():
    for shader in mixture()[:-1]:
        assert compiled(shader, approximate=True) == compiled(shader)


def test_bindings_advance_once():
    bindings = Bindings()
    output = shaderlift.compile(refused(), approximate=True, bindings=bindings)
    assert bindings.descriptor == 3 and output.reflection.constant_buffers[0].binding == 0


def test_any_damaged_code_compiles():
    chance = random.Random(5)
    originals = [*gcn.compute_job("v_add_f32 v0, v1, v2", [[0]]).shaders, *compute_job("NOP", [[0]]).shaders]
    for _ in range(60):
        shader = chance.choice(originals)
        code = bytearray(shader.code)
        for _ in range(6):
            code[chance.randrange(len(code))] = chance.randrange(256)
        damaged, target = replace(shader, code=bytes(code)), chance.choice(["spirv", "glsl", "glasm"])
        was_refused = compiled(damaged, target)[0] is ShaderError
        assert bool(listed(shaderlift.compile(damaged, target, approximate=True))) == was_refused


def test_the_manual_lists_every_stand_in():
    page = (EXAMPLES.parent / "docs" / "approximate.md").read_text()
    assert {*REWRITES, SKIPPED, ENDS, NOTHING} < set(re.findall(r"^\| (.*?) \|", page, re.MULTILINE))
