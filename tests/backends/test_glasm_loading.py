"""Programs that must load: in the checker, and on NVIDIA's driver where there is one."""

import json
import re
from dataclasses import replace

import glasm
import pytest

from shaderlift import Bindings, Output, Profile, RuntimeInfo, ShaderError
from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glasm import options
from shaderlift.backends.glasm.arithmetic import TEMPLATES
from shaderlift.backends.glasm.backend import emit_glasm
from shaderlift.backends.reflect import reflect
from shaderlift.backends.spirv.backend import emit_spirv
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Texture
from shaderlift.ir.text_parser import parse_program
from shaderlift.model import Capture, Tessellation
from shaderlift.passes.finish.collect_usage import collect_usage
from shaderlift.passes.state.expand_passthrough import expand_passthrough
from shaderlift.passes.state.finish_vertices import finish_vertices
from shaderlift.passes.structure.structure import structure
from shaderlift.runtime import open_device

NVIDIA = Profile.preset("nvidia")
STAGES = ["vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"]
# Values for the cases to use.
OPERANDS = """
    %u: u32 = load_constant[bank=1] 0; %f: f32 = bitcast %u; %b: bool = ieq %u, 1; %l: u64 = pack %u, %u
    %u2: u32x2 = vector %u, %u; %u3: u32x3 = vector %u, %u, %u; %o2: u32x2 = vector 1, 0xfffffffe
    %f2: f32x2 = vector %f, %f; %f3: f32x3 = vector %f, %f, %f; %f4: f32x4 = vector %f, %f, %f, %f
"""
BUFFER = ".buffers [[0, 0, true]];"


def program_of(stage, text, profile=NVIDIA, **runtime):
    lines = [line.strip() for line in re.split("[;\n]", text)]
    code = [*re.split("[;\n]", OPERANDS), *(line for line in lines if not line.startswith("."))]
    declarations = [line for line in lines if line.startswith(".")]
    program = parse_program(
        "\n".join([f"shaderlift-ir 1 maxwell {stage}", *declarations, "b0:", *code, "return"])
    )
    program.target, program.profile, program.runtime = "glasm", profile, RuntimeInfo(**runtime)
    for run in (expand_passthrough, finish_vertices, structure, collect_usage):
        run(program)
    return program


@pytest.fixture(scope="module")
def driver():
    try:
        device = open_device(target="glasm")
    except ShaderError:
        yield None
    else:
        with device:
            yield device


@pytest.fixture
def load(driver):
    def load(stage, text, profile=NVIDIA, bindings=None, **runtime):
        program = program_of(stage, text, profile, **runtime)
        numbers = BindingNumbers(program, bindings, False)
        output = Output(emit_glasm(program, numbers), reflect(program, numbers))
        if driver:
            driver.load([output])
        glasm.check(output.code)
        if bindings:
            numbers.advance(bindings)
        return output.code, output.reflection

    return load


def texture(shape, *, shadow=False, multisample=False, kind="float"):
    row = Texture(0, 0, attr.SHAPE_NAMES.index(shape), kind, shadow, multisample)
    return f".textures {json.dumps([row])};"


def image(shape, format, kind="uint"):
    return f".images {json.dumps([Texture(0, 0, attr.SHAPE_NAMES.index(shape), kind, format=format)])};"


def atomic(operation, type="u32"):
    value, size = ("%l", 8) if type == "u64" else ("%u", 4)
    return f"{BUFFER} %r: {type} = atomic[space=buffer size={size} operation={operation}] %u, _, {value}"


def read(variable, type="u32", vertex=""):
    return f"%{variable}: {type} = input[variable={variable}] {vertex};"


STORAGE, INTERNAL, GROUP = "NV_shader_storage_buffer", "NV_internal", "NV_shader_thread_group"
# A stage, some IR, and exactly the options that it needs.
CASES = [
    ("compute", "%d: f64 = bitcast %l; %r: f64 = fadd %d, 0.1d", "NV_gpu_program_fp64"),
    ("compute", "%r: u64 = iadd %l, 0x123456789l", ""),
    ("compute", "%a: u32 = ubfe %u, %u, 3; %c: u32 = sbfe %u, 1, 2; %d: u32 = bfi %u, %u, %u, %u", ""),
    ("compute", "%a: f32 = flush %f; %c: f32 = fround %f; %d: f32 = extract[element=1] %f2", ""),
    ("compute", BUFFER + "%r: u32x4 = load[space=buffer size=16] %u", STORAGE),
    ("compute", BUFFER + "store[space=buffer size=8 coherent] 0x80000000, _, %u2; fence; barrier", STORAGE),
    ("compute", "%r: u32 = load[space=device size=4] %u, %u; store[space=device size=4] 8, 1, 7", ""),
    ("compute", ".shared_bytes 6; %r: u32 = atomic[space=tally size=4] 4, _, 1", ""),
    ("compute", ".shared_bytes 8; store[space=shared size=4] 0x1000, _, 1", ""),
    ("vertex", ".local_bytes 8; store[space=local size=4] 0x1000, _, 1; fence", ""),
    ("compute", atomic("increment"), STORAGE),
    ("compute", atomic("smin", "u64"), f"{STORAGE} NV_shader_atomic_int64"),
    ("compute", atomic("float_add"), f"{STORAGE} NV_shader_atomic_float"),
    ("compute", atomic("float_add", "u64"), f"{STORAGE} NV_shader_atomic_float64 NV_gpu_program_fp64"),
    ("compute", atomic("halves_max"), f"{STORAGE} NV_shader_atomic_fp16_vector"),
    *((stage, "%r: u32x2 = clock", INTERNAL) for stage in STAGES),
    *((stage, read("host_lane") + "%r: u32x4 = host_ballot %b", GROUP) for stage in STAGES),
    ("compute", "%r: u32 = host_shuffle %u, 3", "NV_shader_thread_shuffle"),
    ("compute", "".join(map(read, ["local_id", "local_index", "group_id", "group_size"])), ""),
    ("vertex", read("vertex") + read("instance") + read("location3", "f32"), ""),
    ("vertex", "set_output[variable=clip_distance component=5] %f; %r: f32 = output[variable=position]", ""),
    ("vertex", "set_output[variable=layer] %u; set_output[variable=viewport] 1", "NV_viewport_array2"),
    ("tess_eval", "set_output[variable=viewport_mask] %u", "NV_viewport_array2"),
    ("tess_eval", read("tess_coord", "f32") + read("tess_inner", "f32") + read("patch2", "f32"), ""),
    ("tess_eval", read("clip_distance", "f32", "%u") + read("position", "f32", "31"), ""),
    ("tess_control", read("invocation") + read("patch_vertices") + read("location1", "f32", "%u"), ""),
    ("tess_control", "%a: f32 = output[variable=position] %u; %c: f32 = output[variable=position] 0", ""),
    ("tess_control", "%a: f32 = output[variable=tess_outer]; %c: f32 = output[variable=patch1]", ""),
    ("tess_control", "set_output[variable=tess_outer component=3] 1.0f; barrier", INTERNAL),
    ("geometry", "set_output[variable=layer] %u; set_output[variable=primitive] 1; emit_vertex", ""),
    ("geometry", "set_output[variable=viewport] %u; end_primitive", "ARB_viewport_array"),
    ("geometry", "emit_vertex[stream=2]; end_primitive[stream=2]", ""),
    ("geometry", ".passthrough [1, 64, 65]", "NV_geometry_shader_passthrough"),
    ("geometry", ".passthrough [64, 66]", ""),  # clip distances are copied
    ("geometry", '.passthrough [64]; .input_primitive "triangles_adjacency"', ""),
    ("fragment", read("front_facing", "bool") + read("sample_position", "f32") + read("sample_mask"), ""),
    ("fragment", read("point_coord", "f32") + read("clip_distance", "f32") + read("primitive"), ""),
    ("fragment", read("layer") + read("viewport"), "ARB_fragment_layer_viewport"),
    ("fragment", '.interpolation {"1": "flat"}; %a: f32 = at_centroid; %c: f32 = at_offset %f2', ""),
    ("fragment", "set_output[variable=depth] %f; set_output[variable=sample_mask] %u; kill", ""),
    ("fragment", "%r: f32 = derivative[along=y] %f", ""),
    ("fragment", "%r: f32 = derivative[fine] %f", "ARB_derivative_control"),
    ("fragment", "demote; %r: bool = is_helper", f"{INTERNAL} {GROUP}"),
    ("fragment", texture("2d", kind="sint") + "%r: f32x4 = sample _, %f2, _, _, %o2, %f2, %f2", ""),
    ("fragment", texture("2d") + "%r: f32x4 = gather[channel=3] _, %f2, _, _, %u2", ""),
    ("fragment", texture("1d", shadow=True) + "%r: f32x4 = sample[bias] _, 0.5f, %f, %f, 7", ""),
    ("fragment", texture("cube", shadow=True) + "%r: f32x4 = sample[bias] _, %f3, %f, %f", ""),
    ("fragment", texture("cube", shadow=True) + "%r: f32x4 = sample _, %f3, %f, %f", INTERNAL),
    ("fragment", texture("2d_array", shadow=True) + "%r: f32x4 = sample[bias] _, %f3, %f, %f", INTERNAL),
    ("fragment", texture("cube_array", shadow=True) + "%r: f32x4 = gather _, %f4, _, %f", ""),
    ("fragment", texture("cube_array") + "%r: f32x4 = sample _, %f4, %f", ""),
    ("fragment", texture("3d") + "%r: f32x4 = sample _, %f3, _, _, _, %f3, %f3, %f", "EXT_sparse_texture2"),
    (
        "fragment",
        texture("2d") + "%r: f32x4 = fetch[sparse] _, %u2, 1; %c: bool = resident %r",
        "EXT_sparse_texture2",
    ),
    ("fragment", texture("2d") + "%r: f32x2 = texture_lod _, %f2; %c: u32 = texture_levels", ""),
    ("vertex", texture("buffer") + "%r: f32x4 = fetch _, %u; %c: u32x3 = texture_size", ""),
    (
        "vertex",
        texture("2d_array", multisample=True) + "%r: f32x4 = fetch _, %u3, _, 1",
        "NV_texture_multisample",
    ),
    (
        "vertex",
        texture("2d", multisample=True) + "%r: u32 = texture_samples",
        "NV_texture_multisample ARB_shader_texture_image_samples",
    ),
    ("compute", image("2d", "rg32u") + "%r: f32x4 = image_load _, %u2; image_store _, %u2, %r", ""),
    ("compute", image("2d", "rgba8", "float") + "%r: f32x4 = image_load[raw size=4] _, %u2", ""),
    (
        "compute",
        image("1d", "rgba8", "float") + "%r: f32x4 = image_load _, 1",
        "EXT_shader_image_load_formatted",
    ),
    ("compute", image("3d", "r32u") + "%r: u32 = image_atomic[operation=compare_exchange] _, %u3, 1, %u", ""),
    ("compute", image("cube_array", "r32u") + "%r: u32x3 = image_size", "ARB_shader_image_size"),
]


def options_of(code):
    return set(re.findall(r"OPTION (\w+);", code))


@pytest.mark.parametrize(("stage", "text", "needed"), CASES)
def test_a_program_loads_and_names_only_the_options_that_it_needs(load, stage, text, needed):
    code, reflection = load(stage, text)
    assert options_of(code) == {*needed.split(), *["ARB_draw_buffers"] * (stage == "fragment")}
    assert all(getattr(NVIDIA, feature) for feature in reflection.features)


def test_two_blend_sources_load(load):
    code, _ = load("fragment", "set_output %f; set_output[variable=location1] %f", dual_source=True)
    assert options_of(code) == {"ARB_draw_buffers", "ARB_blend_func_extended"}


def test_the_cases_reach_every_option():
    reached = {option for _, _, needed in CASES for option in needed.split()}
    assert set(options.NAMES) - reached == {
        "ARB_draw_buffers",
        "NV_early_fragment_tests",
        "ARB_blend_func_extended",
    }


def test_every_opcode_that_spirv_takes_is_taken():
    """Those with a template are run by the tests of results, and so are phis."""
    programs = [program_of(stage, text) for stage, text, _ in CASES]
    taken = {program.fn.opcode(value) for program in programs for value in program.fn.instructions()}
    for opcode in range(op.PHI + 1, op.COUNT):
        if opcode not in taken and not TEMPLATES[opcode]:
            program = program_of("compute", "%r: u32 = iadd %u, %u")
            program.fn._head[program.fn.last(program.fn.entry)] ^= op.IADD ^ opcode
            is_check = op.flags_of(opcode) & op.JUMPS  # not code, and gone before any back end
            for emit in (emit_glasm,) if is_check else (emit_spirv, emit_glasm):
                with pytest.raises(ShaderError, match="no pass has lowered"):
                    emit(program, BindingNumbers(program, None, False))


@pytest.mark.parametrize(
    "primitive", ["points", "lines", "lines_adjacency", "triangles", "triangles_adjacency"]
)
def test_geometry_header(load, primitive):
    declared = f'.input_primitive "{primitive}"; .output_primitive "line_strip"; .output_vertices 5'
    code, _ = load("geometry", f"{declared}; .invocations 3; emit_vertex")
    assert glasm.check(code).declared == {
        "PRIMITIVE_IN": [primitive.upper()],
        "PRIMITIVE_OUT": ["LINE_STRIP"],
        "VERTICES_OUT": [5],
        "INVOCATIONS": [3],
    }


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (Tessellation(), "TRIANGLES EQUAL CCW"),
        (Tessellation("quads", "fractional_odd", clockwise=True), "QUADS FRACTIONAL_ODD CW"),
        (Tessellation("isolines", "fractional_even", points=True), "ISOLINES FRACTIONAL_EVEN CCW"),
    ],
)
def test_tessellation_headers(load, mode, expected):
    declared = glasm.check(load("tess_eval", "", tessellation=mode)[0]).declared
    assert [word for words in declared.values() for word in words] == expected.split()
    assert ("TESS_POINT_MODE" in declared) == mode.points
    assert glasm.check(load("tess_control", ".output_vertices 7")[0]).declared == {"VERTICES_OUT": [7]}


def test_compute_header(load):
    code, reflection = load(
        "compute", ".group_size [4, 3, 2]; .shared_bytes 64; store[space=shared size=4] 0, _, 1"
    )
    assert glasm.check(code).declared == {"GROUP_SIZE": [4, 3, 2], "SHARED_MEMORY": [64]}
    assert not reflection.assumptions


def test_unknown_sizes_get_stated_defaults(load):
    code, reflection = load("compute", ".shared_bytes null; store[space=shared size=4] 0, _, 1")
    assert (reflection.group_size, reflection.shared_bytes) == ((1, 1, 1), 49152)
    assert glasm.check(code).declared == {"GROUP_SIZE": [1, 1, 1], "SHARED_MEMORY": [49152]}
    assert len(reflection.assumptions) == 2


def test_a_fragment_program_declares_the_colours_that_it_does_not_write(load):
    code, reflection = load("fragment", "set_output %f", early_tests=True)
    assert options_of(code) == {"ARB_draw_buffers", "NV_early_fragment_tests"}
    assert re.findall(r"OUTPUT \w+ = result.color\[(\d)\];", code) == list("01234567")
    assert [output.location for output in reflection.outputs] == [0]


def test_banks_restart_in_each_stage_and_the_rest_go_on(load):
    text = BUFFER + texture("2d") + image("2d", "r32u")
    text += "%a: u32 = load[space=buffer size=4] 0; %c: u32 = texture_levels; %d: f32x4 = image_load _, %u2"
    bindings = Bindings()
    load("vertex", text, bindings=bindings)
    code, _ = load("fragment", text, bindings=bindings)
    assert all(name in code for name in ("program.buffer[0]", "program.storage[1]", "texture[1]", "image[1]"))
    assert bindings == Bindings(storage_buffer=2, texture_unit=2, image_unit=2)


def test_pointers_need_no_storage_option(load):
    code, reflection = load("compute", atomic("add"), replace(NVIDIA, storage_pointers=True))
    assert not options_of(code)
    assert "storage_pointers" in reflection.features


def test_a_point_size_passes_between_stages_where_the_driver_does_not_clamp_it(load):
    write = "set_output[variable=point_size] %f"
    assert "result.fogcoord.x" in load("vertex", write, last_before_raster=False)[0]
    assert "fogcoord" not in load("vertex", write)[0]
    assert "vertex[1].fogcoord.x" in load("tess_eval", read("point_size", "f32", "1"))[0]


def test_the_layer_of_a_1d_array_image_is_also_in_z(load):
    assert "MOV.U U.z, U.y;" in load("compute", image("1d_array", "r32u") + "image_store _, %u2, %f4")[0]


def test_each_run_of_captured_words_starts_an_output(load):
    captures = tuple(
        Capture(0, 0, buffer, offset, 32) for buffer, offset in [(0, 4), (1, 0), (0, 0), (0, 12)]
    )
    _, reflection = load("vertex", "set_output %f", captures=captures)
    assert reflection.capture_outputs == ((1, 1), (3, 0), (1, 0), (2, 0))


@pytest.mark.parametrize(
    ("stage", "text", "cause"),
    [
        ("vertex", texture("2d") + "%r: f32x2 = texture_lod _, %f2", "only a fragment program"),
        ("vertex", ".local_bytes 65536; store[space=local size=4] 0, _, 1", "local memory"),
        (
            "vertex",
            texture("cube_array", shadow=True) + "%r: f32x4 = sample _, %f4, _, %f, _, %f3, %f3",
            "cubes",
        ),
        ("compute", image("1d", "rgba8", "float") + "%r: f32x4 = image_load _, 1", "typeless"),
    ],
)
def test_what_glasm_lacks_is_refused(load, stage, text, cause):
    with pytest.raises(ShaderError, match=cause):
        load(stage, text, replace(NVIDIA, typeless_image_loads=False))
