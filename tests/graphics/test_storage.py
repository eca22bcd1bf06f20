"""Surfaces, storage buffers and indexed banks, and what a host with fewer features makes of them."""

from dataclasses import replace

import pytest
from graphics.draws import load, validated
from guest import OUT, compute, compute_job, rows, words

import shaderlift
from shaderlift import Profile, ShaderError, Snapshot, Source
from shaderlift.runtime import compile_pipeline


def image(format, data, handle=1, size=(2, 1, 1), type="2d"):
    return {
        "type": type,
        "format": format,
        "size": list(size),
        "data": data,
        "handle": handle,
        "storage": True,
    }


def on_image(body, inputs, *details, **more):
    return compute_job(body, inputs, driver=words(1), textures={"image": image(*details, **more)})


def test_typed_loads_and_stores_convert(drawing):
    body = f"SULD.P.2D.IGN R0, [R8], 0x4; {load(1, first=8)}SUST.P.2D.IGN [R8], R0, 0x4"
    results = drawing.run(on_image(body, [[0]], "rgba8", bytes([255, 0, 255, 0, 1, 1, 1, 1])))
    assert rows(results["out"], "f") == [[1, 0, 1, 0]]
    assert results["image"] == bytes([255, 0] * 4)


def test_typeless_loads_and_stores_move_bits(drawing):
    body = f"SULD.D.2D.IGN R0, [R8], 0x4; {load(4, first=8)}SUST.D.BA.2D.IGN [R8], R0, 0x4"
    results = drawing.run(on_image(body, [[0]], "rgba8", words(0x04030201, 0)))
    assert rows(results["out"])[0][0] == 0x04030201
    assert results["image"] == words(0x04030201) * 2


def test_narrow_and_clamped_loads(device):
    job = on_image("SULD.D.2D.S16 R0, [R0], 0x4", [[-5], [7]], "r16i", words(0xFFFE_0003))
    assert [row[0] for row in rows(device.run(job)["out"], "i")] == [3, -2]


def test_a_typeless_access_that_is_not_one_texel_is_refused():
    with pytest.raises(ShaderError, match="8 bytes, which is not one texel of r32u"):
        compile_pipeline(on_image("SULD.D.2D.64.IGN R0, [R8], 0x4", [[0]], "r32u", bytes(8)))


def test_a_load_from_an_image_of_unknown_format():
    job = on_image("SULD.P.2D.IGN R0, [R8], 0x4", [[0]], "rgba8", bytes(8))
    job = replace(job, shaders=(replace(job.shaders[0], environment=Snapshot()),))
    text, reflection = validated(job)
    assert "StorageImageReadWithoutFormat" in text and reflection.images[0].format is None
    with pytest.raises(ShaderError, match="cannot load without one"):
        compile_pipeline(job, profile=Profile(typeless_image_loads=False))


@pytest.mark.parametrize(
    ("code", "format", "inputs", "before", "after"),
    [
        ("SUATOM.D.2D.ADD.IGN R0, [R8], R0, 0x4", "r32u", [[1], [2]], 4, 7),
        ("SUATOM.D.2D.MIN.S32.IGN R0, [R8], R0, 0x4", "r32i", [[-3], [2]], 4, -3),
        ("SUATOM.D.2D.CAS.IGN R0, [R8], R0, 0x4", "r32u", [[4, 9], [5, 6]], 4, 9),
        ("SURED.D.2D.INC.IGN [R8], R0, 0x4", "r32u", [[5], [5], [5]], 4, 1),
        ("SURED.D.2D.ADD.F32.FTZ.RN.IGN [R8], R0, 0x4", "r32f", [[0.5], [2.0]], 4.0, 6.5),
        ("SURED.P.2D.OR.IGN [R8], R0, 0x4", "r32u", [[1], [2]], 4, 7),
        ("SUATOM.P.2D.MAX.IGN R0, [R8], R0, 0x4", "r32i", [[-3], [6]], 4, 6),
        ("SURED.P.2D.ADD.IGN [R8], R0, 0x4", "r32f", [[0.5], [2.0]], 4.0, 6.5),
    ],
)
def test_atomics_on_images(device, code, format, inputs, before, after):
    assert device.run(on_image(code, inputs, format, words(before, 0)))["image"] == words(after, 0)


def test_an_atomic_gives_the_old_value(drawing):
    job = on_image(
        "SUATOM.D.1D_BUFFER.EXCH.IGN R0, [R0], R1, 0x4", [[1, 8]], "r32u", words(3, 4), type="buffer"
    )
    results = drawing.run(job)
    assert (rows(results["out"])[0][0], results["image"]) == (4, words(3, 8))


def test_an_indexed_array_of_images(drawing):
    body = "SHL R4, R0, 0x2; LDC R4, c[0x0][R4+0x10]; SURED.D.2D.ADD.IGN [R8], R1, R4"
    images = {f"image{handle}": image("r32u", bytes(8), handle) for handle in (1, 2)}
    job = compute_job(body, [[1, 5], [0, 6], [1, 7]], driver=words(1, 2), textures=images)
    results = drawing.run(job, replace(drawing.profile, descriptor_indexing=False))
    assert (results["image1"], results["image2"]) == (words(6, 0), words(12, 0))
    assert "OpCapability StorageImageArrayNonUniformIndexing" in validated(job)[0]


def test_a_storage_descriptor_gives_the_range(drawing):
    body = """
        IADD R4.CC, R0, c[0x0][0x10]; IADD.X R5, RZ, c[0x0][0x14]
        LDG.E R0, [R4]; MOV R1, c[0x0][0x18]
    """
    job = compute_job(
        body,
        [[0], [12]],
        driver=words(0x5100, 7, 16, 0),
        buffers={"pool": {"data": words(*range(128)), "address": 0x7_0000_5000}},
        storage_descriptors={"offset": 0x10, "count": 1},
    )
    assert [row[:2] for row in rows(drawing.run(job)["out"])] == [[64, 16], [67, 16]]
    buffers = {one.address: one for one in compile_pipeline(job)[0].reflection.storage_buffers}
    described = buffers[Source(0, 0x10)]
    assert (described.size, described.written, buffers[Source(0, 0)].size) == (Source(0, 0x18), False, None)


BANKS = {3: words(30, 31), 4: words(40, 41), 6: words(60, 61)}


@pytest.mark.parametrize(
    ("mode", "offset", "expected"), [(".IS", "+0x4", [31, 41, 0, 61, 0]), (".IL", "", [30, 40, 0, 60, 0])]
)
def test_indexed_banks(any_device, mode, offset, expected):
    inputs = [[bank << 16] for bank in (0, 1, 2, 3, 40)]
    results = compute(any_device, f"LDC{mode} R0, c[0x3][R0{offset}]", inputs, banks=BANKS)
    assert [row[0] for row in results] == expected


def test_indexed_banks_bind_only_those_that_the_guest_has():
    (shader,) = compute_job("LDC.IS R0, c[0x3][R0]", [[0]], banks=BANKS).shaders
    reflection = shaderlift.compile(shader).reflection
    assert [buffer.bank for buffer in reflection.constant_buffers if buffer.bank] == [3, 4, 6]
    assert "not bound" in reflection.assumptions[0]


def with_and_without(device, job, **lacking):
    """The results, which the fallback must give too, with none of those features."""
    profile = replace(device.profile, **lacking)
    assert not set(lacking) & set(validated(job, profile)[1].features)
    results = device.run(job, profile)
    assert results == device.run(job)
    return results


def test_without_64_bit_integers(device):
    job = compute_job("I2F.F32.S64 R2, R0; SHF.L.U64 R3, R0, 0x4, R1; F2I.S64.F32.TRUNC R0, R2", [[0, -2]])
    assert with_and_without(device, job, int64=False)["out"] == words(0, -2, -(2.0**33), -32)


def test_without_narrow_storage(device):
    body = "LDG.E.S8 R1, [R58+0x1]; STG.E.U8 [R58+0x6], R0; STG.E.U16 [R58+0xa], R0"
    results = with_and_without(device, compute_job(body, [[0x8001, -1, -1]]), narrow_storage=False)
    assert rows(results["out"], "i")[0][1] == -128
    assert results["data"] == words(0x8001, 0xFF01_FFFF, 0x8001_FFFF, 0)


def test_without_float_atomics(device):
    body = "MOV R4, c[0x0][0x0]; MOV R5, c[0x0][0x4]; RED.E.ADD.F32.FTZ.RN [R4+0x4], R0; MOV R1, RZ"
    job, fast = compute_job(body, [[0.5, 1.0], [2.0]]), replace(device.profile, float_mode="fast")
    for native in (fast.float_atomics, False):
        profile = replace(fast, float_atomics=native)
        assert ("OpAtomicFAddEXT" in validated(job, profile)[0]) == native
        assert rows(device.run(job, profile)["data"], "f")[0][1] == 3.5


def test_without_64_bit_atomics(device):
    job = compute_job("RED.E.ADD.U64 [R58+0x8], R0", [[-1, 0, 1, 0]])
    assert device.run(job)["data"] == words(-1, 0, 0, 1)
    with pytest.raises(ShaderError, match=r"RED.*no 64-bit atomics"):
        device.run(job, replace(device.profile, int64_atomics=False))


def test_the_minimal_profile_is_valid_for_vulkan_1_1(device):
    body = """
        LDG.E.U16 R1, [R58+0x2]; HADD2 R2, R0, R0; I2F.F32.U64 R3, R0
        ATOM.E.INC R4, [R58+0x4], R0; SULD.P.2D.R.IGN R0, [R8], 0x4
    """
    job, minimal = on_image(body, [[0x3C00_3C00]], "r32f", words(3.0, 4.0)), Profile.preset("minimal")
    text, reflection = validated(job, minimal)
    assert "; Version: 1.3" in text and "OpExtension" not in text and reflection.features == ()
    assert rows(device.run(job, device.restrict(minimal))["out"])[0][:3] == [0x4040_0000, 0x3C00, 0x4000_4000]


def test_opengl_gives_each_image_one_unit_when_there_are_too_few(opengl):
    texels = {
        "rgba8": (bytes([0, 255, 0, 255]), [0.0, 1.0, 0.0, 1.0]),
        "rg16f": (words(0xC000_3800), [0.5, -2.0, 0.0, 1.0]),
        "rgba8i": (bytes([255, 2, 128, 4]), [-1, 2, -128, 4]),
        "r32f": (words(3.5), [3.5, 0.0, 0.0, 1.0]),
        "rg16u": (words(0xFFFF_0007), [7, 0xFFFF, 0, 1]),
    }
    body, textures = load(0, 0, 1, 0, 2, 0, first=8), {}
    for n, (format, (texel, _)) in enumerate(texels.items()):
        textures[format] = image(format, texel + bytes(8), handle=n + 1, size=(3, 1, 1))
        body += f"""
            SULD.P.2D.IGN R0, [R8], {4 + n:#x}; SUST.P.2D.IGN [R10], R0, {4 + n:#x}
            SULD.D.2D.IGN R4, [R8], {4 + n:#x}; SUST.D.2D.IGN [R12], R4, {4 + n:#x}
            STG.E.128 [R60+{16 * n:#x}], R0
        """
    room = {"out": {"data": bytes(16 * len(texels)), "address": OUT}}
    job = compute_job(f"{body}\nEXIT", [[0]], driver=words(1, 2, 3, 4, 5), textures=textures, buffers=room)
    (output,) = compile_pipeline(job, "glsl", dialect="opengl")
    assert len(output.reflection.images) == len(texels)
    results = opengl.run(job)
    assert results["out"] == b"".join(words(*numbers) for _, numbers in texels.values())
    assert all(results[format] == texel * 3 for format, (texel, _) in texels.items())
