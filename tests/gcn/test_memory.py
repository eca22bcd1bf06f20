"""Scalar loads, buffers, flat memory and scratch, and the tracing of their descriptors."""

import struct
from dataclasses import replace

import pytest
from gcn.running import RAW_BUFFER, SCRATCH_DESCRIPTOR, buffer_descriptor, compute, compute_job
from guest import rows, words

import shaderlift
from shaderlift import ShaderError
from shaderlift.model import Abi, Source

TABLE, FIRST, SECOND = 0x21_0000_0000, 0x22_0000_0010, 0x23_FFFF_FFF0
THREADS = [(0,), (1,), (2,), (3,)]
COUNTING = {
    "first": {"data": words(*range(100, 132)), "address": FIRST},
    "second": {"data": words(*range(200, 232)), "address": SECOND},
}
UNORM, SNORM, USCALED, SSCALED, UINT, SINT, FLOAT = 0, 1, 2, 3, 4, 5, 7


def pointer(address):
    return [address & 0xFFFF_FFFF, address >> 32]


def records(address, stride, count, last=RAW_BUFFER):
    return [*pointer(address | stride << 48), count, last]


def typed(data_format, number_format, swizzle=0o7654):
    return data_format << 15 | number_format << 12 | swizzle


def with_table(*contents):
    return COUNTING | {"table": {"data": words(*contents), "address": TABLE}}


def firsts(device, body, **state):
    return [row[0] for row in compute(device, body, THREADS, **state)]


def reflection(body, **state):
    return shaderlift.compile(compute_job(body, THREADS, **state).shaders[0]).reflection


NESTED = """
    s_load_dwordx2 s[10:11], s[8:9], 0x0
    s_load_dwordx4 s[12:15], s[10:11], 0x2
    buffer_load_dword v0, v0, s[12:15], 0 idxen
"""
NESTED_STATE = {
    "user_data": pointer(TABLE),
    "buffers": with_table(*pointer(TABLE + 8), 0, 0, *records(FIRST + 4, 8, 3)),
}


def test_a_descriptor_in_nested_tables_gives_zeros_past_its_records(any_device):
    assert firsts(any_device, NESTED, **NESTED_STATE) == [101, 103, 105, 0]


def test_neither_the_base_nor_the_size_of_a_buffer_is_read():
    found = reflection(NESTED, **NESTED_STATE)
    assert Source(0, 32, (0, 8)) in [buffer.address for buffer in found.storage_buffers]
    asked = {read.arguments for read in found.reads if read.method == "read_memory"}
    assert asked == {(TABLE, 4), (TABLE + 4, 2), (TABLE + 22, 2), (TABLE + 28, 4)}


def test_each_word_is_checked_against_a_size_in_bytes(device):
    body = "buffer_load_dwordx4 v[0:3], v0, s[8:11], 4 offen"
    state = {"user_data": buffer_descriptor(FIRST, 16), "buffers": COUNTING}
    assert compute(device, body, [(0,), (8,)], **state) == [[101, 102, 103, 0], [103, 0, 0, 0]]


@pytest.fixture(params=[True, False], ids=["by the host", "by the code"])
def checking(request, device):
    assert device.profile.robust_buffers
    return replace(device.profile, robust_buffers=request.param)


@pytest.mark.parametrize(
    ("addressing", "stride", "count", "given", "expected"),
    [
        ("v0, s[8:11], 0 offen", 0, 12, [8, 12, -4, -8], [[104, 0], [0, 0], [0, 102], [0, 0]]),
        ("v0, s[8:11], 0 idxen", 8, 2, [1, 2, 1 << 29, -1], [[104, 105], [0, 0], [0, 0], [0, 0]]),
        ("v0, s[8:11], 8 idxen", 12, 2, [0, 1, 0x1555_5556, -1], [[104, 105], [107, 0], [0, 0], [0, 0]]),
        ("v0, s[8:11], 0 idxen", 0, 4, [0, 1, -1], [[102, 0]] * 3),
        ("v[0:1], s[8:11], 0 idxen offen", 8, 2, [1, 2, 1 << 29], [[104, 105], [0, 0], [0, 0]]),
        ("v0, s[8:11], 0 offen", 0, 0, [0, 4, -4, -16], [[0, 0]] * 4),
    ],
)
def test_no_address_wraps_into_range(device, checking, addressing, stride, count, given, expected):
    body = f"buffer_load_dwordx2 v[0:1], {addressing}"
    rows = [(number & 0xFFFF_FFFF, 0) for number in given]
    state = {"user_data": records(FIRST + 8, stride, count), "buffers": COUNTING}
    assert [row[:2] for row in compute(device, body, rows, profile=checking, **state)] == expected


@pytest.mark.parametrize("count", [0, 2])
def test_a_store_changes_nothing_around_its_range(device, checking, count):
    rows = [(index & 0xFFFF_FFFF, 7) for index in (1, 2, 3, -1, -2, 1 << 30)]
    state = {"user_data": records(FIRST + 8, 4, count), "buffers": COUNTING}
    job = compute_job("buffer_store_dword v1, v0, s[8:11], 0 idxen", rows, **state)
    assert device.run(job, checking)["first"] == words(100, 101, 102, 7 if count else 103, *range(104, 132))
    features = shaderlift.compile(job.shaders[0], profile=checking).reflection.features
    assert ("robust_buffers" in features) == checking.robust_buffers


def test_stores_and_atomics_past_the_records_are_dropped(device):
    body = """
        buffer_store_dword v0, v0, s[8:11], 0 idxen
        buffer_atomic_sub v0, v0, s[8:11], 0 idxen offset:4 glc
    """
    job = compute_job(body, THREADS, user_data=records(FIRST, 8, 2), buffers=COUNTING)
    results = device.run(job)
    assert results["first"][:24] == words(0, 101, 1, 102, 104, 105)
    assert struct.unpack("<16I", results["out"])[::4] == (101, 103, 0, 0)


TWO_BUFFERS = with_table(*records(FIRST, 4, 8), *records(SECOND, 4, 8))


def test_an_offset_from_user_data_chooses_the_descriptor(device):
    body = """
        s_lshl_b32 s10, s10, 4
        s_add_u32 s8, s8, s10
        s_addc_u32 s9, s9, 0
        s_load_dwordx4 s[12:15], s[8:9], 0x0
        buffer_load_dword v0, v0, s[12:15], 0 idxen
    """
    assert firsts(device, body, user_data=[*pointer(TABLE), 1], buffers=TWO_BUFFERS) == [200, 201, 202, 203]


def test_a_loop_over_an_array_of_descriptors(device):
    body = """
        s_mov_b32 s10, 0
    again:
        s_and_b32 s11, s10, 1
        s_lshl_b32 s11, s11, 4
        s_load_dwordx4 s[12:15], s[8:9], s11
        buffer_load_format_x v1, v63, s[12:15], 0 idxen
        s_buffer_load_dword s11, s[12:15], 0x1
        v_add_i32 v0, vcc, v0, v1
        v_add_i32 v0, vcc, s11, v0
        s_add_i32 s10, s10, 1
        s_cmp_lt_u32 s10, 3
        s_cbranch_scc1 again
    """
    assert firsts(device, body, user_data=pointer(TABLE), buffers=TWO_BUFFERS) == [803, 807, 811, 815]


@pytest.mark.parametrize(("flag", "expected"), [(0, 100), (1, 200)])
def test_a_descriptor_that_one_arm_overwrites(any_device, flag, expected):
    body = """
        s_load_dwordx4 s[12:15], s[8:9], 0x0
        s_cmp_eq_u32 s10, 0
        s_cbranch_scc1 join
        s_load_dwordx4 s[12:15], s[8:9], 0x4
    join:
        buffer_load_dword v0, v0, s[12:15], 0 idxen
    """
    assert firsts(any_device, body, user_data=[*pointer(TABLE), flag], buffers=TWO_BUFFERS)[0] == expected


def test_a_descriptor_loaded_while_no_lane_is_active(any_device):
    body = """
        s_and_saveexec_b64 s[10:11], 0
        v_mov_b32 v0, 7
        s_load_dwordx4 s[12:15], s[8:9], 0x4
        v_mov_b32 v0, 7
        s_mov_b64 exec, s[10:11]
        buffer_load_dword v0, v0, s[12:15], 0 idxen
    """
    assert firsts(any_device, body, user_data=pointer(TABLE), buffers=TWO_BUFFERS) == [200, 201, 202, 203]


def test_a_descriptor_built_from_a_pointer_needs_no_device_addresses(opengl):
    body = f"""
        s_or_b32 s9, s9, {8 << 16}
        s_mov_b32 s10, 3
        s_mov_b32 s11, {RAW_BUFFER}
        buffer_load_dword v0, v0, s[8:11], 0 idxen offset:4
    """
    assert firsts(opengl, body, user_data=pointer(SECOND), buffers=COUNTING) == [201, 203, 205, 0]


def test_an_hsa_kernel_may_add_an_index_of_bytes_to_a_pointer(device):
    body = """
        v_and_b32 v4, 3, v0
        v_mul_lo_u32 v4, v4, 9
        v_mov_b32 v5, s9
        v_add_i32 v4, vcc, s8, v4
        v_addc_u32 v5, vcc, 0, v5, vcc
        flat_load_dwordx2 v[0:1], v[4:5]
        flat_load_sshort v2, v[4:5]
        flat_store_dword v[4:5], v1
    """
    data = bytes(range(0x70, 0x94))
    job = compute_job(
        body, THREADS, user_data=pointer(FIRST), buffers={"first": {"data": data, "address": FIRST}}
    )
    job = replace(job, shaders=[replace(job.shaders[0], abi=Abi(user_sgprs=("arguments",)))])
    found, stored = device.run(job), bytearray(data)
    for row, at in zip(rows(found["out"], "i"), range(0, 36, 9), strict=True):
        assert row[:3] == [*struct.unpack_from("<2i", data, at), *struct.unpack_from("<h", data, at)]
        stored[at : at + 4] = data[at + 4 : at + 8]
    assert found["first"] == stored


def test_more_tables_than_a_host_has_uniform_buffers(any_device):
    body = "".join(
        f"s_load_dwordx4 s[12:15], s[8:9], {4 * n}\ns_buffer_load_dword s10, s[12:15], 0x1\n"
        "v_add_i32 v0, vcc, s10, v0\n"
        for n in range(14)
    )
    # The last is too short.
    table = [word for n in range(14) for word in buffer_descriptor(FIRST + 4 * n, 4 if n == 13 else 8)]
    found = firsts(any_device, body, user_data=pointer(TABLE), buffers=with_table(*table))
    assert found[0] == sum(range(101, 114))


def test_a_scalar_load_past_the_size_of_a_uniform_buffer(device):
    far = {"far": {"data": bytes(0x12340) + words(77), "address": FIRST}}
    body = "s_buffer_load_dword s12, s[8:11], s12\nv_mov_b32 v0, s12"
    assert firsts(device, body, user_data=[*buffer_descriptor(FIRST, 0x12344), 0x12340], buffers=far)[0] == 77


def test_interleaved_records(device):
    """Groups of eight, a word at a time."""
    descriptor = records(FIRST, 8 | 1 << 15, 8, RAW_BUFFER | 1 << 19)
    body = "buffer_load_dwordx2 v[0:1], v0, s[8:11], 0 idxen"
    assert compute(device, body, [(3,)], user_data=descriptor, buffers=COUNTING) == [[103, 111, 0, 0]]


@pytest.mark.parametrize(
    ("format", "element", "values"),
    [
        (typed(10, UNORM, 0o7456), b"\xff\x00\x00\xff", [0.0, 0.0, 1.0, 1.0]),
        (typed(5, SNORM), struct.pack("<2h", -32767, 32767), [-1.0, 1.0, 0.0, 1.0]),
        (typed(9, USCALED), words(1023 | 5 << 10 | 6 << 20 | 2 << 30), [1023.0, 5.0, 6.0, 2.0]),
        (typed(3, SSCALED, 0o1054), b"\xfe\x03", [-2.0, 3.0, 0.0, 1.0]),
        (typed(1, SINT), b"\x80", [-128, 0, 0, 1]),
        (typed(6, FLOAT), words(0x3C0 | 0x420 << 11 | 0x1C0 << 22), [1.0, 3.0, 0.5, 1.0]),
        (typed(12, FLOAT), struct.pack("<4e", 1.5, -2, 0, 65504), [1.5, -2.0, 0.0, 65504.0]),
    ],
)
def test_formats_load_and_store(device, format, element, values):
    body = "buffer_store_format_xyzw v[0:3], off, s[8:11], 8\nbuffer_load_format_xyzw v[0:3], off, s[8:11], 0"
    buffers = {"elements": {"data": element.ljust(16, b"\0"), "address": FIRST}}
    results = device.run(
        compute_job(body, [values], user_data=records(FIRST, 0, 16, format), buffers=buffers)
    )
    assert results["out"] == words(*values)
    assert results["elements"] == 2 * element.ljust(8, b"\0")


def test_flat_words_need_not_be_aligned_to_their_sum(device):
    body = "v_mov_b32 v4, s8\nv_mov_b32 v5, s9\nflat_load_dwordx4 v[0:3], v[4:5]"
    assert compute(device, body, [()], user_data=pointer(SECOND + 12), buffers=COUNTING) == [
        [203, 204, 205, 206]
    ]


WALK = """
again:
    s_load_dwordx8 s[16:23], s[8:9], 0x0
    image_load v0, v0, s[16:23] dmask:0x1
    s_add_u32 s8, s8, 32
    s_addc_u32 s9, s9, 0
    s_cmp_lt_u32 s8, s10
    s_cbranch_scc1 again
"""
SCRATCH = """
    s_movk_i32 s12, 0x100
    buffer_store_dwordx2 v[0:1], off, s[8:11], s12
    buffer_load_dword v0, v2, s[8:11], 0 offen offset:4
"""


@pytest.mark.parametrize(
    ("atomic", "expected"),
    [("add v0, v[0:1], v2", [1 << 31, 0x77, 0, 5]), ("add_x2 v[0:1], v[0:1], v[2:3]", [1 << 31, 5, 0, 11])],
)
def test_a_flat_atomic_may_reach_scratch(device, vulkan, atomic, expected):
    slot = "v[2:3], off, s[8:11], 0 offset:8"
    body = f"buffer_store_dwordx2 {slot}\nflat_atomic_{atomic} glc\nbuffer_load_dwordx2 {slot}"
    user_data = [*SCRATCH_DESCRIPTOR, 0x66, 0x77]
    job = compute_job(body, [[8, 0x77, 1 << 31, 5]], user_data=user_data, local_bytes=16)
    abi = Abi(apertures=(Source(0, 48), Source(0, 52)))
    job = replace(job, shaders=[replace(job.shaders[0], abi=abi)])
    for each in device, vulkan:
        assert rows(each.run(job)["out"]) == [expected]


@pytest.mark.parametrize(("size", "expected"), [("dword", 0x1280), ("ubyte", 0x80), ("sbyte", 0xFFFF_FF80)])
def test_a_load_may_go_straight_into_lds(any_device, size, expected):
    body = f"""
        s_mov_b32 m0, 0x20
        buffer_load_{size} v62, s[0:3], 0 offen offset:4 lds
        s_barrier
        s_mov_b32 m0, -1
        v_xor_b32 v2, 1, v63
        v_lshlrev_b32 v2, 2, v2
        ds_read_b32 v2, v2 offset:0x24
    """
    found = compute(any_device, body, [[7, 0x1280 + n] for n in range(4)], shared_bytes=64)
    assert [(row[0], row[2]) for row in found] == [(7, expected + (n ^ 1)) for n in range(4)]


@pytest.mark.parametrize(
    ("kind", "expected"), [(0, 0x81), (1, 0x9281), (2, 0x1234_9281), (4, 0xFFFF_FF81), (5, 0xFFFF_9281)]
)
def test_an_operand_may_come_straight_from_lds(device, kind, expected):
    body = """
        s_mov_b32 m0, -1
        v_lshlrev_b32 v2, 2, v63
        ds_write_b32 v2, v0
        s_barrier
        s_mov_b32 m0, s8
        v_add_i32 v0, vcc, src_lds_direct, v63
    """
    found = compute(device, body, [[0], [0x1234_9281]], shared_bytes=8, user_data=[kind << 16 | 4])
    assert [row[0] for row in found] == [expected, expected + 1]


def test_each_lane_has_its_own_scratch_memory(device):
    found = compute(device, SCRATCH, [(1, 2, 0), (3, 4, 4)], user_data=SCRATCH_DESCRIPTOR, local_bytes=16)
    assert [row[0] for row in found] == [1, 4]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("buffer_load_dword v0, off, s[20:23], 0", "buffer_load_dword.*buffer descriptor cannot be traced"),
        ("image_load v0, v0, s[20:27] dmask:0x1", "image_load.*image descriptor cannot be traced"),
        ("s_mov_b32 s20, src_lds_direct", "lds_direct can only"),
        (WALK, "image_load.*image descriptor cannot be traced"),
        (SCRATCH, "`local_bytes` is 0"),
    ],
)
def test_refusals(body, message):
    with pytest.raises(ShaderError, match=message):
        reflection(body, user_data=SCRATCH_DESCRIPTOR)
