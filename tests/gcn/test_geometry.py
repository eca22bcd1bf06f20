"""The ES, the geometry shader and its copy shader."""

from dataclasses import replace

import pytest
from gcn.pipelines import CLEAR, RING, RING_OFFSET, WIDTH, lines, pipeline, reds, shader, vertex_words

import shaderlift
from shaderlift import RuntimeInfo, ShaderError
from shaderlift.passes.order import PASSES

ES = vertex_words(lambda k: f"buffer_store_dword v4, off, {RING}, {RING_OFFSET} offset:{4 * k} glc slc", 6)

# A vertex has two words, its column and its red, and each has room for eight vertices.
COPY = f"""
    v_lshlrev_b32 v0, 2, v0
    buffer_load_dword v1, v0, {RING}, 0 offen glc slc
    s_movk_i32 s20, 500
    buffer_load_dword v2, v0, {RING}, s20 offen offset:12 glc slc
    v_add_f32 v1, 0.5, v1
    v_mov_b32 v4, 1.0
    v_mul_f32 v1, {2 / WIDTH}, v1
    v_sub_f32 v1, v1, v4
    v_mov_b32 v3, 0
    exp pos0 v1, v3, v3, v4 done
    exp param0 v2, v3, v3, v3
"""
EMIT, CUT, EMIT_CUT = (f"s_sendmsg sendmsg(MSG_GS, GS_OP_{verb}, 0)" for verb in ("EMIT", "CUT", "EMIT_CUT"))
PLACES = ("v0", "v1", "v3", "v4", "v5", "v6")
POINTS, LINE_STRIP = 0, 1


def load(place, word):
    """Into v11."""
    return f"""
        v_lshlrev_b32 v20, 2, {place}
        s_movk_i32 s20, {256 * word}
        buffer_load_dword v11, v20, {RING}, s20 offen glc slc
    """


def store(vertex=0, computed=None):
    """The column in v10 and the red in v11."""
    address, mode = (computed, "offen") if computed else ("off", "")
    start = f"{address}, {RING}, {RING_OFFSET} {mode}"
    return lines(
        lambda k: f"buffer_store_dword v{10 + k}, {start} offset:{32 * k + 4 * vertex} glc slc", (0, 1)
    )


def point(vertex, column, message=EMIT):
    return f"v_mov_b32 v10, {column}.0\n{store(vertex)}\n{message}"


def geometry(body, *, topology="triangles", vertices=3, es=ES, copy=COPY, uniforms=(), **registers):
    registers = {
        "VGT_GS_OUT_PRIM_TYPE": POINTS,
        "VGT_GS_INSTANCE_CNT": 0,
        "VGT_GS_MAX_VERT_OUT": 20,
        "VGT_ESGS_RING_ITEMSIZE": 6,
    } | registers
    gs = shader("geometry", "GS", f"{body}\ns_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)", **registers)
    gs["copy_shader"] = shader(None, "VS", copy)
    return pipeline([shader("vertex", "ES", es), gs], uniforms, topology=topology, vertices=vertices)


def padded(*values):
    return [*values, *[CLEAR] * (WIDTH - len(values))]


def keeps_its_ring(job):
    return "space=local" in shaderlift.compile(job.shaders[1], "ir", passes=PASSES).code


@pytest.mark.parametrize(
    ("topology", "count"), [("points", 1), ("lines", 2), ("lines_adjacency", 4), ("triangles_adjacency", 6)]
)
def test_each_input_primitive_has_its_vertices(drawing, topology, count):
    body = lines(lambda n: f"{load(PLACES[n], 5 - n)}\n{point(n, n)}", range(count))
    job = geometry(body, topology=topology, vertices=count)
    assert reds(drawing, job) == padded(*(100 * n + 5 - n for n in range(count)))
    assert not keeps_its_ring(job)


def test_glasm_names_lines_adjacency_as_the_extension_does():
    job = geometry(point(0, 0), topology="lines_adjacency", vertices=4)
    assert "PRIMITIVE_IN LINES_ADJACENCY;" in shaderlift.compile(job.shaders[1], "glasm").code


def test_the_registers_alone_describe_the_stage():
    gs = geometry(point(0, 0), VGT_PRIMITIVE_TYPE=0xB, VGT_GS_OUT_PRIM_TYPE=LINE_STRIP).shaders[1]
    code = shaderlift.compile(gs, "glsl", runtime=RuntimeInfo()).code
    assert "layout(lines_adjacency) in;" in code and "layout(line_strip, max_vertices = 8) out;" in code


def test_instances_and_primitives_are_numbered(drawing):
    body = f"v_mad_u32_u24 v10, v2, 3, v7\nv_cvt_f32_u32 v10, v10\n{load('v0', 0)}\n{store()}\n{EMIT}"
    job = geometry(body, vertices=6, VGT_GS_INSTANCE_CNT=3 << 2 | 1)
    assert reds(drawing, job) == padded(0, 0, 0, 300, 300, 300)


def test_a_vertex_and_a_word_may_be_chosen_at_run_time(drawing):
    body = f"""
        s_buffer_load_dwordx2 s[16:17], s[8:11], 0
        v_cmp_eq_u32 vcc, s16, v2
        v_cndmask_b32 v20, v1, v3, vcc
        v_lshlrev_b32 v20, 2, v20
        s_lshl_b32 s17, s17, 8
        buffer_load_dword v11, v20, {RING}, s17 offen glc slc
        v_cvt_f32_u32 v10, v2
        {store()}
        {EMIT}
    """
    assert reds(drawing, geometry(body, vertices=6, uniforms=[1, 4])) == padded(104, 504)


def test_a_part_of_a_word_may_be_loaded(device):
    body = f"""
        v_lshlrev_b32 v20, 2, v1
        buffer_load_ushort v11, v20, {RING}, 0 offen offset:2 glc slc
        v_cvt_f32_u32 v11, v11
        {point(0, 0)}
    """
    assert reds(device, geometry(body)) == padded(0x42C8)  # of 100.0


def test_the_es_may_store_in_a_loop(drawing):
    es = f"""
        s_mov_b32 s20, 0
    again:
        v_mov_b32 v4, s20
        v_cvt_f32_u32 v5, s20
        buffer_store_dword v5, v4, {RING}, {RING_OFFSET} offen glc slc
        s_add_i32 s20, s20, 4
        s_cmp_lt_u32 s20, 24
        s_cbranch_scc1 again
    """
    body = lines(lambda n: f"{load('v0', 2 * n + 1)}\n{point(n, n)}", range(3))
    assert reds(drawing, geometry(body, es=es)) == padded(4, 12, 20)


def test_a_count_is_followed_through_loops_and_branches(drawing):
    """A point for each bit of a uniform, with the vertex's number as its red."""
    body = f"""
        s_buffer_load_dword s16, s[8:11], 0
        s_mov_b32 s17, 0
        v_mov_b32 v21, 0
    again:
        v_mov_b32 v22, s16
        v_lshrrev_b32 v22, s17, v22
        v_xor_b32 v22, v22, v2
        v_and_b32 v22, 1, v22
        v_cmp_eq_u32 vcc, 1, v22
        s_and_saveexec_b64 s[18:19], vcc
        s_cbranch_execz skip
        v_cvt_f32_u32 v10, s17
        v_cvt_f32_u32 v11, v21
        v_lshlrev_b32 v22, 2, v21
        v_add_i32 v21, vcc, 1, v21
        {store(computed="v22")}
        {EMIT}
    skip:
        s_or_b64 exec, exec, s[18:19]
        s_add_i32 s17, s17, 1
        s_cmp_lt_u32 s17, 8
        s_cbranch_scc1 again
    """
    job = geometry(body, uniforms=[0b1010_0110])
    assert reds(drawing, job) == [CLEAR, 0, 1, CLEAR, CLEAR, 2, CLEAR, 3]
    assert not keeps_its_ring(job)


def dashes(stored_first):
    """Two lines, from column 0 to 2 and from 5 to 7."""
    stores = [f"v_mov_b32 v11, {n // 2}.0\n{point(n, column, '')}" for n, column in enumerate((0, 2, 5, 7))]
    messages = [EMIT, EMIT_CUT, EMIT, f"{EMIT}\n{CUT}"]
    steps = stores[::-1] + messages if stored_first else map("\n".join, zip(stores, messages, strict=True))
    return geometry("\n".join(steps), VGT_GS_OUT_PRIM_TYPE=LINE_STRIP)


@pytest.mark.parametrize("stored_first", [False, True])
def test_a_cut_parts_strips_whenever_their_vertices_were_stored(drawing, stored_first):
    job = dashes(stored_first)
    found = reds(drawing, job)
    assert [found[column] for column in (1, 3, 4, 6)] == [0, CLEAR, CLEAR, 1]
    assert keeps_its_ring(job) == stored_first


def test_a_vertex_may_be_stored_at_an_offset_from_memory(drawing):
    body = f"""
        s_buffer_load_dword s16, s[8:11], 0
        v_mov_b32 v11, 4.0
        {point(0, 1)}
        v_mov_b32 v22, s16
        v_mov_b32 v10, 4.0
        {store(computed="v22")}
    """
    assert reds(drawing, geometry(body, uniforms=[0])) == padded(CLEAR, CLEAR, CLEAR, CLEAR, 4)


def test_the_copy_shader_may_choose_the_layer(device):
    copy = f"{COPY}\nv_cvt_u32_f32 v2, v2\nexp pos1 off, off, v2, off"
    gs = shader("geometry", "GS", f"v_mov_b32 v11, 1.0\n{point(0, 0)}", VGT_GS_OUT_PRIM_TYPE=POINTS)
    gs["copy_shader"] = shader(None, "VS", copy, PA_CL_VS_OUT_CNTL=1 << 21 | 1 << 18)
    job = pipeline([shader("vertex", "ES", ES), gs], topology="points", vertices=1, layers=2)
    assert reds(device, job) == padded() + padded(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"body": "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)"}, "s_sendmsg.*streams other than 0"),
        ({"body": "s_sendmsg sendmsg(MSG_INTERRUPT)"}, "only a geometry shader's messages"),
        ({"body": f"{load('v0', 6)}\n{point(0, 0)}"}, "buffer_load_dword.*outside the invocation's vertices"),
        ({"body": f"ds_read_b32 v11, v2\n{point(0, 0)}"}, "ds_read_b32.*no such use for LDS"),
        ({"VGT_GS_MODE": 3 << 21 | 3}, "on-chip geometry"),
        ({"copy": f"{COPY}\nbuffer_store_dword v2, off, s[8:11], 0"}, "copy shader.*stream-out"),
        ({"es": "exp pos0 v0, v0, v0, v0 done"}, "runs as ES cannot export"),
    ],
)
def test_what_a_host_cannot_do_is_refused_by_name(device, changes, message):
    with pytest.raises(ShaderError, match=message):
        device.run(geometry(**{"body": point(0, 0)} | changes))


def test_a_geometry_shader_needs_its_copy_shader():
    with pytest.raises(ShaderError, match="without its copy shader"):
        shaderlift.compile(replace(geometry(point(0, 0)).shaders[1], copy_shader=None))
