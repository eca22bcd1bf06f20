import random
import struct
import subprocess
import sys

import pytest
from containers.files import (
    CODE,
    DKSH_STAGES,
    as_text,
    attribute,
    compute_job,
    cubin,
    dksh,
    draw_job,
    program,
)

from shaderlift import load
from shaderlift.model import ShaderError, Tessellation

TABLE = b"constant" * 2


def module(bits=64):
    stacks = attribute(0x11, "<2I", 2, 24) + attribute(0x11, "<2I", 3, 16) + attribute(0x12, "<2I", 2, 40)
    sections = {
        ".text.helper": CODE,
        ".nv.info": stacks,
        ".nv.constant2.first": TABLE,
        ".nv.constant3": b"user",
        ".nv.constant4": bytes(8),
        ".nv.shared.first": (100, 4),
        ".nv.shared.second": (64, 16),
        ".nv.global.init": b"skipdata",
    }
    return cubin(
        {"first": [], "second": []},
        sections,
        symbols=[("table", ".nv.global.init", 4), ("first", ".text.first", 0), ("callee", ".text.first", 16)],
        relocations=[(".nv.constant4", 0, bits // 32, 1)],
        bits=bits,
    )


@pytest.mark.parametrize("bits", [32, 64])
def test_cubin(bits):
    first, second = load(module(bits))
    assert (first.name, first.stage, first.code, first.group_size) == ("first", "compute", CODE, None)
    assert (first.constants, first.shared_bytes, first.local_bytes) == ({2: TABLE}, 100, 48)
    assert (second.constants, second.shared_bytes, second.local_bytes) == ({}, None, 0)
    state = first.environment
    assert state.read_constant(3, 0) == int.from_bytes(b"user", "little")
    assert state.read_constant(0, 0x140) is None
    assert state.read_memory(state.read_constant(4, 4) << 32 | state.read_constant(4, 0), 4) == b"data"


def test_dksh_with_several_programs():
    data = dksh(
        ("fragment", TABLE, [0x100]), ("tess_eval", b"", [0x322]), ("compute", b"", [8, 4, 2, 512, 32])
    )
    fragment, evaluation, compute = load(data)
    assert fragment.code == program("fragment").ljust(0xD0, b"\0")
    assert (fragment.constants, fragment.runtime.early_tests) == ({1: TABLE}, True)
    assert fragment.abi.storage_descriptors == range(0x730, 0x830, 16)
    assert evaluation.code == program("tess_eval").ljust(0xD0, b"\0")
    assert evaluation.runtime.tessellation == Tessellation("quads", "fractional_even", clockwise=True)
    assert (compute.name, compute.group_size) == ("program2", (8, 4, 2))
    assert (compute.shared_bytes, compute.local_bytes, compute.constants) == (512, 32, {})


@pytest.mark.parametrize("stage", DKSH_STAGES)
def test_raw_code_tells_its_stage(stage, tmp_path):
    path = tmp_path / "misleading.json"
    path.write_bytes(program(stage))
    (shader,) = load(path)
    assert (shader.stage, shader.code, shader.file) == (stage, program(stage), str(path))


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "empty"),
        (b"\1", "not a known kind"),
        (b"#version 450\nvoid main() {}\n    ", "not a known kind"),
        (bytes(256), "not a known kind"),
        (random.Random(0).randbytes(4096), "not a known kind"),
        (bytes.fromhex("8002007e8002007e8002007e"), "assume arch=maxwell or arch=gcn"),
        (b"\x03\x02\x23\x07" + bytes(16), "SPIR-V"),
        (b"Yaz0" + bytes(12) + CODE, "unpack it first"),
        (CODE[:-3], "truncated"),
        (module()[:10], "the ELF header ends"),
        (module()[:5] + b"\2" + module()[6:], "not little-endian"),
        (module()[:62] + b"\x70\0" + module()[64:], "a section or a symbol that is not there"),
        (module()[:62] + b"\0\0" + module()[64:], "a name lies outside"),
        (module()[:-1], "truncated"),
        (dksh(("vertex", b"", []))[:-1], "truncated"),
        (dksh(("compute", b"", [0, 1, 1])), "block size"),
        (cubin({"k": []}, sm=75), "sm_75"),
        (cubin({"k": []}, machine=62), "not a cubin"),
        (cubin({}), "no kernel"),
        (cubin({"k": []}, symbols=[("f", "", 0)], relocations=[(".text.k", 8, 5, 1)]), "linked to 'f'"),
        (b'{"version": 1,', "not valid JSON"),
        (b'{"name": 1, "name": 2}', "'name' twice"),
        (b'{"name": ' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_refused_by_name(data, complaint, tmp_path):
    path = tmp_path / "input"
    path.write_bytes(data)
    with pytest.raises(ShaderError, match=complaint) as refusal:
        load(path)
    assert refusal.value.file == str(path)


def test_section_0_holds_numbers_too_large_for_the_elf_header():
    data = bytearray(module())
    table, count, names = struct.unpack_from("<40xQ12x2H", data)
    struct.pack_into("<2H", data, 60, 0, 0xFFFF)
    struct.pack_into("<QI", data, table + 32, count, names)
    assert load(data) == load(module())


SOUND = {
    "cubin": module(),
    "dksh": dksh(("tess_eval", TABLE, [0x201]), ("compute", b"", [1, 1, 1])),
    "dispatch": as_text(compute_job()).encode(),
    "draw": as_text(draw_job()).encode(),
}


@pytest.mark.parametrize("kind", SOUND)
def test_damage_gives_shaders_or_an_error(kind):
    chance, refused = random.Random(1), 0
    for _ in range(100):
        data = bytearray(SOUND[kind])
        for _ in range(4 if kind == "cubin" else 1):
            at = chance.randrange(160 if kind == "dksh" else len(data) - 4)
            struct.pack_into("B", data, at, chance.choice([0, 1, 0x39, 0xFF, chance.randrange(256)]))
        try:
            assert load(data)
        except ShaderError:
            refused += 1
    assert refused


def test_readers_load_only_when_needed():
    code = "import sys, shaderlift.containers, shaderlift.runtime; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"shaderlift.containers.elf", "numpy", "vulkan", "PIL", "rich"} & set(loaded.split())
