"""The shader caches of emulators."""

import json

import pytest
from containers.files import CODE, program
from containers.switch_files import ryujinx_cache, yuzu_cache, yuzu_stage
from typer.testing import CliRunner

from shaderlift import ShaderError, compile, load
from shaderlift.cli import app
from shaderlift.maxwell.isa.assembler import assemble

DRAW = [yuzu_stage(stage) for stage in ("vertex_a", "vertex", "geometry", "fragment")]
DISPATCH = [yuzu_stage("compute", local_bytes=32)]


@pytest.mark.parametrize("key_bytes", [624, 1032, 1056, 1100])
def test_yuzu_cache_of_any_version(key_bytes):
    compute, vertex, geometry, fragment, *rest = load(
        yuzu_cache(DISPATCH, DRAW, DRAW, DISPATCH, key_bytes=key_bytes)
    )
    assert [shader.name for shader in (compute, fragment, *rest)] == [
        f"pipeline{n}" for n in (0, 1, 2, 2, 2, 3)
    ]
    assert (compute.group_size, compute.shared_bytes, compute.local_bytes) == ((8, 4, 1), 256, 32)
    assert vertex.vertex_a.code.startswith(program("vertex"))
    assert (vertex.runtime.last_before_raster, geometry.runtime.last_before_raster) == (False, True)
    assert (fragment.stage, fragment.address, fragment.abi.texture_bank) == ("fragment", 0x1030, 2)


@pytest.mark.parametrize(("viewport", "parameters"), [(1, set()), (0, {"target_size"})])
def test_yuzu_cache_says_when_positions_count_pixels(viewport, parameters):
    code = assemble("ALD.128 R0, a[0x80]; AST.128 a[0x70], R0; EXIT")
    (vertex,) = load(yuzu_cache([yuzu_stage("vertex", code, viewport=viewport)]))
    assert {parameter.kind for parameter in compile(vertex).reflection.parameters} == parameters


def test_yuzu_cache_gives_the_types_that_the_code_cannot_tell():
    code = assemble(
        "TLDS.LZ RZ, R0, R0, 0x8, 1D, R; TLD.LZ.MS R1, R0, R2, 0xa, 2D, 0x1; STG.64 [R2], R0; EXIT"
    )
    stage = yuzu_stage("compute", code, types={5: 7, 6: 2}, values={(2, 0x20): 5, (2, 0x28): 6})
    textures = compile(load(yuzu_cache([stage]))[0]).reflection.textures
    assert [(texture.type, texture.multisample) for texture in textures] == [("buffer", False), ("2d", True)]


def test_yuzu_cache_that_was_cut_short_keeps_its_whole_pipelines():
    data, errors = yuzu_cache(DRAW, DISPATCH, DRAW)[:-5], []
    assert len(load(data, on_error=errors.append)) == 4
    assert [error.message[:33] for error in errors] == ["pipeline2: the cache is truncated"]


def save_cache(folder, *entries):
    for name, data in zip(("guest.toc", "guest.data"), ryujinx_cache(*entries), strict=True):
        (folder / name).write_bytes(data)


@pytest.mark.parametrize("name", ["guest.toc", "guest.data"])
def test_ryujinx_cache(name, tmp_path):
    save_cache(tmp_path, (program("vertex"), b"", 0), (program("fragment"), b"abcd", 1), (CODE, b"", 2))
    shaders = load(tmp_path / name)
    assert [shader.code for shader in shaders] == [program("vertex"), program("fragment"), CODE]
    assert [shader.stage for shader in shaders] == ["vertex", "fragment", "compute"]
    state = shaders[1].environment
    assert (state.read_constant(1, 0), state.read_constant(1, 4), shaders[1].constants) == (
        0x64636261,
        None,
        {},
    )


def test_a_jump_table_ends_where_the_cache_stops_knowing_it(tmp_path):
    code = assemble("S2R R0, SR_TID.X; LDC R0, c[0x1][R0]; BRX R0 -0x20; STG [R2], R0; EXIT; EXIT")
    save_cache(tmp_path, (code, bytes([0x28, 0, 0, 0, 0x38, 0, 0, 0]), 0))
    reads = compile(load(tmp_path / "guest.toc")[0]).reflection.reads
    assert [read.answer for read in reads] == [0x28, 0x38, None]


def test_the_index_of_a_ryujinx_cache_alone_is_refused():
    with pytest.raises(ShaderError, match="must lie beside it"):
        load(ryujinx_cache((CODE, b"", 0))[0])


@pytest.mark.parametrize("filler", [0, 1 << 19], ids=["small", "large"])
@pytest.mark.parametrize("algorithm", [1, 2])
def test_a_cache_folder_compiles_past_a_damaged_entry(algorithm, filler, tmp_path):
    save_cache(tmp_path, (CODE, b"", algorithm), (program("vertex"), b"", algorithm))
    data = tmp_path / "guest.data"
    data.write_bytes(data.read_bytes()[:1] + b"\xff" * 4 + data.read_bytes()[5:] + bytes(filler))
    (tmp_path / "vulkan_nvidia.data").write_bytes(b"host code")
    result = CliRunner().invoke(app, ["compile", str(tmp_path), "-o", str(tmp_path / "out"), "--json", "-j1"])
    summary = json.loads(result.stdout)
    assert (result.exit_code, len(summary["failed"])) == (1, 1)
    assert "shader0: the compressed" in result.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.spv")] == ["guest.shader1.vert.spv"]
