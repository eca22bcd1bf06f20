"""Small files that ask for a great deal."""

import struct

import pytest
from containers.files import CODE, cubin
from containers.switch_files import bnsh, fatbin, nvn, ryujinx_cache

from shaderlift import ShaderError, assemble, compile, load
from shaderlift.model.limits import MAX_CODE_BYTES


def with_word(data, offset, word):
    return data[:offset] + struct.pack("<I", word) + data[offset + 4 :]


@pytest.mark.parametrize(
    "make",
    [
        lambda: CODE + bytes(MAX_CODE_BYTES),
        lambda: with_word(bnsh({"vertex": [nvn("vertex")]}), 0x7C, 1 << 20),
        lambda: with_word(fatbin((53, cubin({"k": []}), "zstd")), 16 + 56, 1 << 30),
        lambda: cubin({"k": []}, {".nv.global": (1 << 30, 4)}),
        lambda: cubin({"k": []}, {".nv.constant3": (1 << 20, 4)}),
    ],
    ids=["code", "shaders", "decompressed", "module", "bank"],
)
def test_a_file_past_a_limit(make):
    with pytest.raises(ShaderError, match="past the limit"):
        load(make())


def test_a_cache_is_measured_before_it_is_decompressed(tmp_path):
    contents, data = ryujinx_cache((CODE, b"", 1))
    (tmp_path / "guest.toc").write_bytes(contents[:32] + struct.pack("<4I", 0, MAX_CODE_BYTES, 0, 0) * 64)
    (tmp_path / "guest.data").write_bytes(data)
    with pytest.raises(ShaderError, match="unpacks to 1073741824 bytes"):
        load(tmp_path / "guest.toc", on_error=str)


def test_calls_that_double_at_each_level():
    levels = "".join(f"f{n}: CAL f{n + 1}; CAL f{n + 1}; RET\n" for n in range(40))
    (shader,) = load(assemble(f"CAL f0; EXIT\n{levels} f40: {'NOP;' * 50} RET", "maxwell"))
    with pytest.raises(ShaderError, match="with calls inlined, the code passes the limit"):
        compile(shader)


def test_calls_that_nest_too_deeply():
    call = """
        s_getpc_b64 s[0:1]
        s_add_u32 s0, s0, 16
        s_addc_u32 s1, s1, 0
        s_swappc_b64 s[2:3], s[0:1]
        s_endpgm
    """
    with pytest.raises(ShaderError, match="nested past the limit of 256"):
        compile(load(assemble(call * 300, "gcn"))[0])
