import random
import struct
from contextlib import suppress

import pytest
from containers.gcn_files import END, RODATA, RSRC1, TEXT, code_object, gcn_job, orbis

import shaderlift
from shaderlift import ShaderError
from shaderlift.runtime import load_job

NOP = struct.pack("<I", 0xBF800000)
DRAW = {"topology": "triangles", "vertices": 3, "size": [4, 4]}


@pytest.mark.parametrize("leading", [True, False])
def test_ps4_code_ends_where_its_trailer_says(leading):
    (shader,) = shaderlift.load(orbis(NOP + END, stage=0, leading=leading, tail=b"\xff" * 8))
    assert (shader.arch, shader.stage, shader.user_data) == ("gcn", "fragment", None)
    assert shaderlift.disassemble(shader).endswith("s_endpgm\n")
    assert len(shader.code) == 8 + 8 * leading
    assert shader.environment.read_memory(shader.address + len(shader.code), 8) == b"\xff" * 8


def test_the_leading_instruction_skips_a_false_trailer():
    (shader,) = shaderlift.load(orbis(END, stage=1, tail=b"OrbShdr\0" * 4))
    assert shader.stage == "vertex"


def test_a_whole_sb_file_gives_its_registers():
    header = bytes(0x24) + b"Shdr".ljust(0x18, b"\0") + struct.pack("<7I4x", 0x28, 0, 1, 2, 3, 4, 5)
    (shader,) = shaderlift.load(header + orbis(END, stage=1, leading=False))
    assert shader.code == END
    assert (shader.registers["SPI_SHADER_PGM_RSRC2_VS"], shader.registers["PA_CL_VS_OUT_CNTL"]) == (2, 5)


def test_a_code_object_is_loaded_and_relocated():
    kernels = {"a": {}, "b": {"code": NOP + END, "sgprs": 0b101011, "shared": 513, "local": 48}}
    a, b = shaderlift.load(code_object(kernels, relocations=[(RODATA + 128, 13, TEXT)]))
    assert (a.name, a.entry, b.name, b.entry) == ("a", 0, "b", 256)
    assert b.code[b.entry :].startswith(NOP + END)
    assert b.abi.user_sgprs == ("scratch_buffer", "dispatch", "arguments", "flat_scratch")
    assert b.registers == {"COMPUTE_PGM_RSRC1": RSRC1, "COMPUTE_PGM_RSRC2": 0x8C | 2 << 15}
    assert (b.local_bytes, b.group_size, b.user_data) == (48, None, None)
    pointer = b.environment.read_memory(b.address - TEXT + RODATA + 128, 8)
    assert pointer == struct.pack("<Q", b.address)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (orbis()[:-4], "truncated"),
        (orbis().replace(b"OrbShdr", b"OrbShdx"), "no OrbShdr trailer"),
        (orbis(stage=12), "unknown stage 12"),
        (orbis(NOP * 4, leading=False)[8:], "declares 16 bytes"),
        (code_object({"k": {}}, processor=0x2C), "not gfx700"),
        (code_object({"k": {}}, version=2), "version 4 and 5"),
        (code_object({"k": {}}, linked=False), "yet to be linked"),
        (code_object({}), "no kernel"),
        (code_object({"k": {}}).replace(b".symbol", b".cymbal"), "metadata is damaged"),
        (code_object({"k": {}}, relocations=[(RODATA, 10, 0)]), "cannot be resolved"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused(data, message):
    with pytest.raises(ShaderError, match=message):
        shaderlift.load(data)


@pytest.mark.parametrize(
    "good", [orbis(), code_object({"k": {"args": [("by_value", 4)]}})], ids=["ps4", "elf"]
)
def test_damage_raises_nothing_else(good):
    rng = random.Random(0)
    for _ in range(150):
        data = bytearray(good)
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.randrange(256)
        with suppress(ShaderError):
            assert all(shader.code for shader in shaderlift.load(data))


def test_a_kernel_launch_builds_its_packet_queue_and_arguments():
    arguments = [("by_value", 4), ("global_buffer", 8), ("hidden_none", 8), ("hidden_group_size_y", 2)]
    code = code_object({"k": {"args": arguments, "sgprs": 0b1110, "shared": 16, "local": 32}})
    dispatch = {"grid": [3, 2, 1], "block": [8, 4, 2], "shared_bytes": 1000}
    job = load_job(
        gcn_job(
            {"code": code},
            buffers={"out": {"data": bytes(4), "address": 0x12_0000_0000}},
            dispatch=dispatch | {"args": [{"i32": -1}, {"buffer": "out"}]},
        )
    )
    (shader,) = job.shaders
    assert [shader.environment.read_constant(0, 4 * n) for n in range(6)] == list(shader.user_data)
    packet, queue, block = struct.unpack("<3Q", job.banks[0][0])
    read = shader.environment.read_memory
    assert struct.unpack("<3H2x5I8xQ", read(packet + 4, 44)) == (8, 4, 2, 24, 8, 2, 32, 1016, block)
    assert struct.unpack("<2I", read(queue + 0x40, 8)) == (0x10000, 0x20000)
    assert struct.unpack("<i4x2QH", read(block, 26)) == (-1, 0x12_0000_0000, 0, 4)
    assert {packet, queue, block} <= job.module_data.keys()
    assert shader.shared_bytes == 1016


def test_each_stage_keeps_its_own_state():
    copy = {"code": orbis(stage=6), "user_data": [7]}
    shaders = [
        {"code": END, "stage": "vertex", "user_data": ["0x10"], "registers": {"VGT_GS_MODE": "0x33"}},
        {"code": orbis(stage=5), "user_data": [], "copy_shader": copy},
    ]
    vertex, geometry = load_job(gcn_job(shaders=shaders, dispatch=None, draw=DRAW)).shaders
    assert (vertex.user_data, vertex.registers, geometry.user_data) == ((16,), {"VGT_GS_MODE": 0x33}, ())
    assert geometry.copy_shader.environment.read_constant(0, 0) == 7
    for shader in (vertex, geometry, geometry.copy_shader):
        assert vertex.environment.read_memory(shader.address, len(shader.code)) == shader.code


TEXTURE = {"type": "2d", "format": "r32f", "size": [1, 1, 1], "data": bytes(4), "address": 0x100}


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (gcn_job({"stage": None}), "'stage' is missing"),
        (gcn_job({"code": END[:3]}), "truncated"),
        (gcn_job({"code": orbis(stage=0)}), "no compute shader"),
        (gcn_job({"format": "elf"}), "which this is not"),
        (gcn_job({"constant_banks": {}}), "unknown key"),
        (gcn_job({"user_data": [0] * 17}), "0 to 16"),
        (gcn_job({"copy_shader": {"code": END}}), "only a geometry shader"),
        (gcn_job({"code": code_object({"k": {}}), "user_data": []}), "its descriptor"),
        (gcn_job({"code": orbis()}, arch="maxwell"), "GCN code"),
        (gcn_job(textures={"a": TEXTURE, "b": TEXTURE}), "same address"),
        (gcn_job(textures={"a": TEXTURE | {"address": 0x180}}), "multiple of 256"),
        (gcn_job({"stage": "vertex"}, dispatch=None, draw=DRAW | {"attributes": [{}]}), "buffer descriptors"),
    ],
)
def test_bad_jobs_are_refused(job, message):
    with pytest.raises(ShaderError, match=message):
        load_job(job)
