import struct

import pytest
from containers.files import CODE, as_text, attribute, compute_job, cubin, dksh, draw_job, program

from shaderlift import load
from shaderlift.containers.job import load_job
from shaderlift.model import AlphaTest, Capture, ShaderError, Tessellation, TextureInfo

LAUNCH = {"grid": [4, 5, 6], "block": [1, 2, 3]}
TEXTURE = {"type": "2d", "format": "r32u", "size": [2, 1, 1], "data": {"zeros": 8}, "handle": 7}


def kernel_job(arguments, address="0x1234567800"):
    sections = {".nv.shared.k": (64, 16), ".nv.info": attribute(0x12, "<2I", 1, 32)}
    code = cubin({"other": [], "k": [8, 4, 3]}, sections, symbols=[("k", ".text.k", 0)])
    return compute_job(
        shaders=[{"code": code, "format": "cubin", "entry": "k"}],
        buffers={"out": {"data": b"data", "address": address}},
        dispatch=LAUNCH | {"args": arguments, "shared_bytes": 100},
    )


ARGUMENTS = [{"buffer": "out"}, {"i32": -2}, {"bytes": b"abc"}]


def test_kernel_launch_fills_bank_zero():
    job = load_job(kernel_job(ARGUMENTS))
    (shader,), bank = job.shaders, job.banks[0][0]
    assert (shader.name, shader.group_size, shader.shared_bytes) == ("k", (1, 2, 3), 164)
    assert struct.unpack_from("<7I", bank, 8) == (1, 2, 3, 4, 5, 6, 32)
    assert struct.unpack_from("<Qi4x3s", bank, 0x140) == (0x12_3456_7800, -2, b"abc")
    shared, local = (
        shader.environment.read_constant(0, high) << 32 | shader.environment.read_constant(0, low)
        for low, high in (shader.abi.shared_window, shader.abi.local_window)
    )
    assert shared % (1 << 24) == local % (1 << 24) == 0 < abs(shared - local)
    assert shader.environment.read_memory(0x12_3456_7801, 2) == b"at"


def test_raw_shader_takes_its_state_from_the_job():
    entry = {"code": program("vertex"), "vertex_a": program("vertex", CODE * 2), "texture_bank": 2}
    entry |= {"constant_banks": {"2": "handles"}, "storage_descriptors": {"offset": "0x110", "count": 2}}
    job = draw_job(shaders=[entry], buffers={"handles": {"data": b"\7"}}, textures={"t": TEXTURE})
    (shader,) = load_job(job).shaders
    assert (shader.abi.texture_bank, list(shader.abi.storage_descriptors)) == (2, [0x110, 0x120])
    assert shader.vertex_a.code == program("vertex", CODE * 2)
    for state in (shader.environment, shader.vertex_a.environment):
        assert state.texture(state.read_constant(2, 0)) == TextureInfo("2d", "uint", format="r32u")


def test_draw_state_reaches_the_stage_that_applies_it():
    capture = {"location": "position", "component": 1, "buffer": "b", "offset": 4, "stride": 8}
    draw = {
        "topology": "patches",
        "patch_vertices": 3,
        "tessellation": {"domain": "isolines"},
        "attributes": [{"location": 2, "buffer": "b", "format": "r32i"}],
        "targets": [{"name": "c", "format": "r32u"}],
        "alpha_test": {"comparison": "greater", "reference": 0.5},
        "captures": [capture],
        "point_size": 2,
        "early_tests": True,
    }
    stages = ["vertex", "tess_control", "tess_eval", "geometry", "fragment"]
    job = load_job(draw_job(stages, draw, buffers={"b": {"data": {"zeros": 12}}}))
    vertex, _, evaluation, geometry, fragment = (shader.runtime for shader in job.shaders)
    assert (vertex.attribute_types, vertex.last_before_raster, vertex.point_size) == (
        {2: "sint"},
        False,
        None,
    )
    assert (evaluation.tessellation, evaluation.last_before_raster) == (Tessellation("isolines"), False)
    assert (geometry.input_primitive, geometry.last_before_raster, geometry.point_size) == ("lines", True, 2)
    assert geometry.captures == (Capture("position", 1, 0, 4, 8),)
    assert (fragment.target_types, fragment.early_tests) == ({0: "uint"}, True)
    assert fragment.alpha_test == AlphaTest("greater", 0.5)


def test_stage_picks_the_program_of_a_container():
    code = dksh(("fragment", b"", [0x100]), ("vertex", b"", []))
    job = load_job(draw_job(shaders=[{"code": code, "stage": stage} for stage in ("vertex", "fragment")]))
    assert [(s.name, s.runtime.early_tests) for s in job.shaders] == [("program1", False), ("program0", True)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_job_as_people_save_it(encoding):
    job = compute_job(buffers={"größe": {"data": b"x", "address": "0XAB00"}}, expect={}, tags=["a"])
    saved = ("\n" + as_text(job)).replace("\n", "\r\n").encode(encoding)
    assert load(saved) == list(load_job(job).shaders)


def test_file_blob_stays_within_the_folder(tmp_path):
    folder = tmp_path / "my jöbs"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "code.bin").write_bytes(CODE)
    (tmp_path / "outside.bin").write_bytes(CODE)
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")

    def code_from(file):
        (folder / "job.json").write_text(as_text(compute_job(shaders=[{"code": {"file": file}}])))
        return load(folder / "job.json")[0].code

    assert code_from("data/code.bin") == CODE
    for file in ("../outside.bin", str(tmp_path / "outside.bin"), "link.bin"):
        with pytest.raises(ShaderError, match="outside the job's folder"):
            code_from(file)
        assert load_job(folder / "job.json", outside_files=True).shaders[0].code == CODE
    (folder / "data" / "co\u0301de 2.bin").write_bytes(CODE)
    assert code_from("data\\c\u00f3de 2.bin") == CODE
    with pytest.raises(ShaderError, match="outside the job's folder"):
        code_from("..\\outside.bin")
    with pytest.raises(ShaderError, match="not a plain file"):
        code_from("data")
    with pytest.raises(ShaderError, match=r"'absent\.bin': cannot read"):
        code_from("absent.bin")


def with_buffer(name="b", **buffer):
    return compute_job(buffers={name: {"data": b"1234"} | buffer})


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        (compute_job(version=2, novelty=1), "only version 1"),
        (compute_job(arch="MAXWELL"), "did you mean 'maxwell'"),
        (compute_job(bufers={}), "unknown key 'bufers'; did you mean 'buffers'"),
        (compute_job(dispatch={"block": [1, 1, 1]}), "dispatch: the key 'grid' is missing"),
        (compute_job(dispatch=LAUNCH | {"block": [64, 64, 1]}), "at most 1024 threads"),
        (compute_job(dispatch=LAUNCH | {"grid": [1, True, 1]}), r"grid\[1\]: expected an integer"),
        (compute_job(dispatch=LAUNCH | {"args": [{"u32": 1}]}), "only a cubin"),
        (compute_job(dispatch=None), "exactly one of the keys 'dispatch' and 'draw'"),
        (compute_job(name=".."), "not only dots"),
        (compute_job(name="a/b"), "a job's name"),
        (compute_job(name="a\n"), "a job's name"),
        (compute_job(shaders=[{"code": CODE, "format": "dksh"}]), "given as dksh"),
        (compute_job(shaders=[{"code": CODE, "constant_banks": {"0": "b"}}]), "unknown buffer 'b'"),
        (compute_job(shaders=[{"code": dksh(("compute", b"", [2, 1, 1]))}]), r"compiled for \(2, 1, 1\)"),
        (compute_job(shaders=[{"code": cubin({"a": [], "b": []})}]), "'entry' is missing; choose from a, b"),
        (compute_job(textures={"t": TEXTURE | {"levels": 2}}), "takes 12 bytes, not 8"),
        (compute_job(textures={"t": TEXTURE | {"levels": 3}}), "levels: expected 1 to 2"),
        (compute_job(textures={"t": TEXTURE, "u": TEXTURE}), "same handle"),
        (with_buffer("../b"), "cannot be the name of a file"),
        (with_buffer(data={"zeros": 1 << 40}), "zeros: expected 0 to"),
        (with_buffer(data={"base64": "AA*A"}), "not valid base64"),
        (with_buffer(data={"file": "b.bin"}), "not itself a file"),
        (compute_job(buffers={n: {"data": b"12", "address": 16 + len(n)} for n in ("a", "bb")}), "overlap"),
        (kernel_job(ARGUMENTS[:2]), "args: expected 3 elements, not 2"),
        (kernel_job([{"u32": 1}, *ARGUMENTS[1:]]), "takes 8 bytes, not 4"),
        (kernel_job(ARGUMENTS, address=None), "'out' has no address"),
        (draw_job(["fragment", "vertex"]), "in that order"),
        (draw_job(draw={"topology": "patches"}), "go together"),
        (draw_job(draw={"topology": "triangels"}), "did you mean 'triangles'"),
        (draw_job(buffers={"colour": {"data": b""}}), "two results would have the name 'colour'"),
        (draw_job(shaders=[{"code": program("geometry"), "stage": "vertex"}]), "that of a geometry shader"),
        (
            draw_job(
                draw={"attributes": [{"location": 0, "buffer": "b", "format": "r32f"}]},
                buffers={"b": {"data": bytes(11)}},
            ),
            "reads up to byte 12",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_job_is_refused(job, complaint):
    with pytest.raises(ShaderError, match=complaint):
        load_job(job)
