"""NVN's containers, fatbins, and files that come in two halves."""

import pytest
from containers.files import CODE, cubin, dksh, program
from containers.switch_files import bfsha, bnsh, epicsh, fatbin, imgui, nvn

from shaderlift import ShaderError, load
from shaderlift.cli.inputs import find_inputs
from shaderlift.cli.report import Report

TABLE = b"constant" * 2
VERTEX, FRAGMENT = nvn("vertex"), nvn("fragment", constants=TABLE, early=True)


def is_the_fragment(shader):
    abi = shader.abi.texture_bank, shader.abi.storage_descriptors
    found = shader.code, shader.constants, shader.runtime.early_tests, abi, shader.assumptions
    return found == (program("fragment"), {1: TABLE}, True, (2, range(0x510, 0x610, 16)), ())


@pytest.mark.parametrize(
    "data",
    [epicsh(*FRAGMENT), imgui(VERTEX, FRAGMENT), b"".join(FRAGMENT), b"".join(reversed(FRAGMENT))],
    ids=["epicsh", "imgui", "joined", "control first"],
)
def test_nvn_bundles(data):
    assert is_the_fragment(load(data)[-1])


@pytest.mark.parametrize("names", [("a.code", "a.ctrl"), ("Bytecode 1.bin", "Control 1.bin")])
def test_either_half_finds_the_other_and_a_folder_has_them_once(names, tmp_path):
    for name, half in zip(names, FRAGMENT, strict=True):
        (tmp_path / name).write_bytes(half)
    assert all(is_the_fragment(load(tmp_path / name)[0]) for name in names)
    assert [found.path.name for found in find_inputs([tmp_path], Report())] == [names[0]]


def test_a_name_alone_does_not_make_a_file_a_control_section(tmp_path):
    for name in ("control_flow.bin", "data_flow.bin"):
        (tmp_path / name).write_bytes(CODE)
    assert len(find_inputs([tmp_path], Report())) == 2


def test_dksh_in_two_files_with_a_short_control_section(tmp_path):
    whole = dksh(("fragment", TABLE, []))
    (tmp_path / "sky_control.bin").write_bytes(whole[:84])
    (tmp_path / "sky_code.bin").write_bytes(whole[0x200:])
    (expected,) = load(whole)
    for path in tmp_path.iterdir():
        (shader,) = load(path)
        assert (shader.code, shader.constants) == (expected.code, {1: TABLE})


def test_bytecode_alone_has_its_constants_inferred():
    (shader,) = load(FRAGMENT[0])
    assert (shader.stage, shader.constants[1][:16], shader.abi.texture_bank) == ("fragment", TABLE, 2)
    assert "from byte 0x100" in shader.assumptions[0]


def test_nvn_compute():
    (shader,) = load(epicsh(*nvn("compute", launch=(8, 4, 2, 512, 16, 32))))
    assert (shader.code, shader.group_size, shader.shared_bytes, shader.local_bytes) == (
        CODE,
        (8, 4, 2),
        512,
        48,
    )


def test_uam_nvn_has_no_storage_descriptors_where_nvn_does():
    assert not load(epicsh(*nvn("vertex", version=5)))[0].abi.storage_descriptors


NAMED = {"uv": 1}, {"colour": 0}, {"unused": -1, "albedo": 2}, {"Material": 1}, {"Lights": 3}
ARCHIVE = bnsh({"vertex": [VERTEX], "fragment": [FRAGMENT, *NAMED]}, {"compute": [nvn("compute")]})


def test_bnsh():
    vertex, fragment, compute = load(ARCHIVE)
    assert (vertex.name, vertex.stage, vertex.names, compute.name) == (
        "variation0",
        "vertex",
        {},
        "variation1",
    )
    assert is_the_fragment(fragment)
    places = ["in1", "out0", "c[0x2][0x30]", "c[0x4]", "c[0x0][0x540]"]
    assert fragment.names == dict(zip(places, ["uv", "colour", "albedo", "Material", "Lights"], strict=True))


@pytest.mark.parametrize("version", [4, 7, 8])
def test_bfsha(version):
    shaders = load(bfsha({"sky": bnsh({"vertex": [VERTEX]}), "water": ARCHIVE}, version))
    assert [shader.name for shader in shaders] == [
        "sky_variation0",
        *["water_variation0"] * 2,
        "water_variation1",
    ]
    assert is_the_fragment(shaders[2])


def test_a_damaged_variation_leaves_the_others():
    data, errors = bnsh({"vertex": [FRAGMENT]}, {}, {"vertex": [VERTEX]}), []
    assert [shader.name for shader in load(data, on_error=errors.append)] == ["variation2"]
    assert [error.message[:25] for error in errors] == [
        "variation0: the vertex st",
        "variation1: there is no c",
    ]
    with pytest.raises(ShaderError, match="variation0"):
        load(data)


@pytest.mark.parametrize("method", [None, "lz4", "zstd"])
def test_fatbin(method):
    data = fatbin(
        (52, ".version 8.0", method), (75, cubin({"k": []}, sm=75), None), (53, cubin({"k": []}), method)
    )
    assert [(shader.name, shader.code) for shader in load(data)] == [("k", CODE)]


def test_a_host_library_has_a_fatbin_for_each_source_file():
    parts = [
        fatbin((sm, cubin(kernels, sm=sm), None))
        for sm, kernels in ((50, {"a": []}), (50, {}), (52, {"a": []}))
    ]
    library = cubin({}, {".nv_fatbin": bytes(8).join(parts)}, machine=62)
    assert [shader.name for shader in load(library)] == ["a_sm50", "a_sm52"]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (FRAGMENT[1], "no bytecode lies beside it"),
        (dksh(("vertex", b"", []))[:0x200], "no code beside it"),
        (epicsh(VERTEX[0], FRAGMENT[1]), "not a fragment shader"),
        (ARCHIVE[:-200], "truncated"),
        (bnsh(), "holds no shader"),
        (b"FSHA\4\5\0\3" + bytes(200), "Wii U"),
        (fatbin((52, "ptx", None), (75, b"elf", None)), "only compute_52, sm_75"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, complaint):
    with pytest.raises(ShaderError, match=complaint):
        load(data)
