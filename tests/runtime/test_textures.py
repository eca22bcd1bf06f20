import struct

import numpy as np
import pytest
from containers.files import CODE, compute_job
from runtime.glsl import glsl

from shaderlift.model import Image, ShaderError, Source, StorageBuffer, Texture
from shaderlift.runtime import load_job

OUT = StorageBuffer(binding=0, address=Source(0, 0), size=None, written=True)
FIRST_HANDLE = 8


def job_of(textures, words=None):
    """The textures get the handles 1, 2 and so on, which bank 0 lists unless `words` are given."""
    words = words or range(1, len(textures) + 1)
    bank = struct.pack(f"<Q{len(words)}I", 0x1000, *words)
    job = compute_job(
        shaders=[{"code": CODE, "constant_banks": {"0": "bank"}}],
        buffers={"bank": {"data": bank}, "out": {"data": {"zeros": 256}, "address": 0x1000}},
        textures={f"t{index}": texture | {"handle": index + 1} for index, texture in enumerate(textures)},
    )
    return load_job(job)


def counting(kind, size, texels, format="r32f", **rest):
    """A texture whose channels hold 0, 1, 2 and so on."""
    element = {"32f": "<f4", "16f": "<f2", "32u": "<u4", "32i": "<i4", "8": "u1"}[format.lstrip("rgbad")]
    return {
        "type": kind,
        "size": size,
        "format": format,
        "data": np.arange(texels, dtype=element).tobytes(),
    } | rest


def texture(index, kind, **rest):
    declaration = {"number_type": "float", "shadow": False, "multisample": False} | rest
    return Texture(binding=index + 1, type=kind, handle=Source(0, FIRST_HANDLE + 4 * index), **declaration)


def image(index, kind, format, number_type):
    handle = Source(0, FIRST_HANDLE + 4 * index)
    return Image(
        binding=index + 1,
        type=kind,
        number_type=number_type,
        format=format,
        read=True,
        written=True,
        handle=handle,
    )


def reader(declarations, reads):
    """Each read is a GLSL type and an expression of `T`. The results go to `out`."""
    source = "layout(binding = 0) buffer Out { float results[]; };\n"
    source += "".join(
        f"layout(binding = {i + 1}) uniform {kind} T{i};\n" for i, (kind, _) in enumerate(reads)
    )
    body = "".join(
        f"results[{i}] = float({text.replace('T', f'T{i}')});\n" for i, (_, text) in enumerate(reads)
    )
    return glsl(
        "compute", f"{source}void main() {{ {body} }}", storage_buffers=(OUT,), textures=tuple(declarations)
    )


def test_every_type_format_and_sampler(device):
    linear, mips = {"filter": "linear", "wrap": "repeat"}, {"mip": "linear"}
    shadow = counting("2d", [2, 1, 1], 2, "d32f", sampler={"compare": "less"})
    cases = [
        (counting("1d", [4, 1, 1], 4, sampler=linear), {}, "sampler1D", "textureLod(T, 0, 0)", 1.5),
        (counting("1d", [4, 1, 1], 4), {}, "sampler1D", "textureLod(T, 1.1, 0)", 3),
        (counting("1d", [2, 1, 1], 3, levels=2, sampler=mips), {}, "sampler1D", "textureLod(T, 0, 0.5)", 1),
        (counting("1d", [2, 1, 1], 3, levels=2), {}, "sampler1D", "textureLod(T, 0, 1)", 0),
        (
            counting("1d_array", [2, 1, 3], 9, levels=2),
            {},
            "sampler1DArray",
            "texelFetch(T, ivec2(0, 2), 1)",
            8,
        ),
        (
            counting("2d", [3, 2, 1], 14, "rg8", levels=2),
            {},
            "sampler2D",
            "texelFetch(T, ivec2(0), 1).g * 255",
            13,
        ),
        (
            counting("2d_array", [1, 1, 3], 12, "rgba16f"),
            {},
            "sampler2DArray",
            "texelFetch(T, ivec3(0, 0, 2), 0)",
            8,
        ),
        (counting("3d", [2, 2, 4], 18, levels=2), {}, "sampler3D", "texelFetch(T, ivec3(0, 0, 1), 1)", 17),
        (counting("cube", [1, 1, 6], 6), {}, "samplerCube", "textureLod(T, vec3(0, -1, 0), 0)", 3),
        (
            counting("cube_array", [1, 1, 12], 12),
            {},
            "samplerCubeArray",
            "textureLod(T, vec4(0, 0, 1, 1), 0)",
            10,
        ),
        (
            counting("buffer", [5, 1, 1], 10, "rg32i"),
            {"number_type": "sint"},
            "isamplerBuffer",
            "texelFetch(T, 4).g",
            9,
        ),
        (
            counting("2d_array", [2, 1, 2], 16, samples=4),
            {"multisample": True},
            "sampler2DMSArray",
            "texelFetch(T, ivec3(1, 0, 1), 2)",
            13,
        ),
        (shadow, {"shadow": True}, "sampler2DShadow", "textureLod(T, vec3(0.9, 0, 0.5), 0)", 1),
        (shadow, {"shadow": True}, "sampler2DShadow", "textureLod(T, vec3(0.1, 0, 0.5), 0)", 0),
    ]
    declarations = [texture(index, data["type"], **rest) for index, (data, rest, *_) in enumerate(cases)]
    shader = reader(declarations, [case[2:4] for case in cases])
    results = np.frombuffer(device.execute(job_of([case[0] for case in cases]), [shader])["out"], "<f4")
    assert list(results[: len(cases)]) == pytest.approx([case[4] for case in cases], abs=0.02)


def test_array_with_a_separate_sampler_word_and_an_unused_element(device):
    textures = [counting("2d", [width, 1, 1], width) for width in (5, 6, 7)]
    array = texture(0, "2d", count=3, stride=8, sampler=Source(0, FIRST_HANDLE + 4))
    source = """
        layout(binding = 0) buffer Out { ivec2 widths; };
        layout(binding = 1) uniform sampler2D all[3];
        void main() { widths = ivec2(textureSize(all[0], 0).x, textureSize(all[2], 0).x); }"""
    shader = glsl("compute", source, storage_buffers=(OUT,), textures=(array,))
    assert device.execute(job_of(textures, [2, 1, 0x70, 0, 0]), [shader])["out"][:8] == struct.pack(
        "<2i", 7, 5
    )


def test_storage_images_are_viewed_in_the_format_asked_for(device):
    source = """
        layout(binding = 1, r32ui) uniform uimage2DArray packed_cube;
        layout(binding = 2, r32i) uniform iimageBuffer counters;
        void main() {
            imageAtomicAdd(packed_cube, ivec3(0, 0, 5), 0x100u);
            imageAtomicAdd(counters, 2, -5);
        }"""
    textures = [
        counting("cube", [1, 1, 6], 24, "rgba8", storage=True),
        counting("buffer", [3, 1, 1], 3, "r32i", storage=True),
        counting("1d", [2, 1, 1], 2, "r8", storage=True),
    ]
    images = (image(0, "2d_array", "r32u", "uint"), image(1, "buffer", None, "sint"))
    results = device.execute(job_of(textures), [glsl("compute", source, images=images)])
    assert results["t0"] == bytes([*range(21), 22, 22, 23])
    assert results["t1"] == struct.pack("<3i", 0, 1, -3)
    assert results["t2"] == b"\0\1"


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [
        (texture(0, "3d"), "'t0' is 2d, but the shader uses it as 3d"),
        (texture(0, "2d", number_type="uint"), "expects uint"),
        (texture(0, "2d", shadow=True), "depth comparison"),
        (texture(1, "2d"), "handle 0x0, which no texture has"),
        (image(0, "2d", "rg32u", "uint"), "uses it as rg32u"),
        (image(0, "2d", None, "float"), "not marked as storage"),
    ],
)
def test_texture_that_does_not_fit_is_refused(device, wanted, complaint):
    shader = glsl(
        "compute", "void main() {}", **{"images" if isinstance(wanted, Image) else "textures": (wanted,)}
    )
    with pytest.raises(ShaderError, match=complaint):
        device.execute(job_of([counting("2d", [1, 1, 1], 1)]), [shader])
