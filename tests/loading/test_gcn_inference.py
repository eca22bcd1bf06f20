"""GCN code without its registers, descriptors or fetch shader."""

import pytest
from containers.gcn_files import orbis, sb

from shaderlift import Source, compile, load
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.report import Report
from shaderlift.gcn.isa.assembler import assemble

POSITION = "exp pos0 v4, v5, v6, v7 done"
FETCHING = assemble(f"s_swappc_b64 s[0:1], s[0:1]\n{POSITION}\nexp param0 v12, v13, off, off\ns_endpgm")
COLOUR = "exp mrt0 v4, v4, v4, v4 done vm"


def reflection(text, **assume):
    (shader,) = load(assemble(f"{text}\ns_endpgm"), assume=assume)
    return compile(shader).reflection


def vertex_buffers(shader):
    return [buffer.address for buffer in compile(shader).reflection.storage_buffers]


@pytest.mark.parametrize(
    ("text", "stage"), [(POSITION, "vertex"), (COLOUR, "fragment"), ("s_nop 0", "compute")]
)
def test_exports_tell_the_stage(text, stage):
    assert reflection(text).stage == stage


def test_a_shadps4_dump_has_no_trailer_and_finds_its_fetch_shader(tmp_path):
    fetch = """
        s_load_dwordx4 s[8:11], s[6:7], 0x20
        buffer_load_format_xyzw v[4:7], v0, s[8:11], 0 idxen
        s_setpc_b64 s[0:1]
    """
    (tmp_path / "vs_0x00c0ffee_0.bin").write_bytes(orbis(FETCHING, 1)[:-28])
    (tmp_path / "vs_0x00c0ffee.fetch.bin").write_bytes(assemble(fetch))
    (tmp_path / "vs_0x00c0ffee_0.spv").write_bytes(b"\3\2\x23\7")
    ((path, _),) = find_inputs([tmp_path], Report())
    (shader,) = load(path)
    assert (vertex_buffers(shader), shader.assumptions) == ([Source(0, 24, (0x80,))], ())


def test_a_missing_fetch_shader_is_made_up():
    assert vertex_buffers(load(FETCHING)[0]) == [Source(0, 8, (0,)), Source(0, 8, (32,))]
    assert vertex_buffers(load(FETCHING, assume={"vertex_table": 4})[0])[0] == Source(0, 16, (0,))


def test_semantics_describe_the_fetch_shader():
    semantics = bytes([1, 4, 4, 0, 5, 12, 2, 0, 17, 0])
    data = sb(FETCHING, 1, [16, 0, 4, 0, 2 | 1 << 8], slots=[(0x12, 0), (0x17, 6)], semantics=semantics)
    (shader,) = load(data)
    assert vertex_buffers(shader) == [Source(0, 24, (16,)), Source(0, 24, (80,))]
    assert shader.names == {"out0": "semantic17"}


def test_semantics_make_a_pixel_input_flat():
    code = assemble(f"v_interp_p1_f32 v4, v0, attr1.x\nv_interp_p2_f32 v4, v1, attr1.x\n{COLOUR}\ns_endpgm")
    (shader,) = load(
        sb(code, 0, [0, 0, 9, 2, 2, 2, 0, 0, 15, 2], slots=[(0, 0)], semantics=bytes([15, 0, 16, 4]))
    )
    (varying,) = compile(shader).reflection.inputs
    assert (varying.location, varying.interpolation, shader.names["in1"]) == (1, "flat", "semantic16")


def test_a_compute_header_gives_the_launch():
    (shader,) = load(sb(assemble("s_endpgm"), 4, [2 << 15], threads=(8, 8, 1)))
    assert (shader.group_size, shader.shared_bytes) == ((8, 8, 1), 1024)


def test_group_ids_follow_the_user_sgprs():
    found = reflection(
        "v_add_i32 v0, vcc, s5, v0\nv_mov_b32 v1, s4\nbuffer_store_dword v1, v0, s[0:3], 0 idxen"
    )
    assert "the group ids follow 5 user SGPRs (user_sgprs=5)" in found.assumptions
    assert "group_id" in found.builtin_inputs


def test_pixel_inputs_and_position_exports():
    assert reflection(f"v_add_f32 v4, v2, v3\n{COLOUR}").builtin_inputs == ("frag_coord",)
    assert "front_facing" in reflection(f"v_mov_b32 v4, v2\n{COLOUR}", SPI_PS_INPUT_ENA=0x1002).builtin_inputs
    found = reflection(f"exp pos1 v0, off, off, off\nexp pos2 v0, v0, off, off\n{POSITION}")
    assert set(found.builtin_outputs) == {"position", "point_size", "clip_distance"}


SAMPLE = (
    f"s_load_dwordx8 s[8:15], s[0:1], 0x8\nimage_sample v4, v[4:6], s[8:15], s[4:7] dmask:0x1 da\n{COLOUR}"
)
CENTRED = "v_mov_b32 v7, s2\nv_madak_f32 v4, v7, v7, 1.5\nv_madak_f32 v5, v7, v4, 1.5\n"


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        (SAMPLE, None, ("2d_array", "float")),
        (CENTRED + SAMPLE, None, ("cube", "float")),
        (SAMPLE, "3d,sint", ("3d", "sint")),
        (SAMPLE, "cube_array", ("cube_array", "float")),
        (SAMPLE, "0,0x10000000,0,0x80000fac", ("1d_array", "uint")),
    ],
)
def test_an_image_without_its_descriptor(text, given, expected):
    found = reflection(text, **({"c[0x0][0x0][0x20]": given} if given else {}))
    assert (found.textures[0].type, found.textures[0].number_type) == expected
    assert any("descriptor at c[0x0][0x0][0x20]" in each for each in found.assumptions) == (given is None)


def test_words_that_are_given_lead_to_a_descriptor():
    text = "s_load_dwordx4 s[4:7], s[0:1], s2\nbuffer_store_dword v0, off, s[4:7], 0"
    (buffer,) = reflection(text, user_sgprs=3, **{"c[0][8]": "0x40"}).storage_buffers
    assert buffer.address == Source(0, 0, (0x40,))
