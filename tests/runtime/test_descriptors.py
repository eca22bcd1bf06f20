"""The runner follows GCN's pointers and descriptors."""

import struct

import numpy as np
import pytest
from containers.gcn_files import gcn_job
from runtime.glsl import glsl

from shaderlift.model import ConstantBuffer, Image, Parameter, ShaderError, Source, StorageBuffer, Texture
from shaderlift.runtime import load_job

OUT, TABLE, DATA, PIXELS = 0x11_0000_0000, 0x22_0000_0000, 0x33_0000_0010, 0x44_0000_0000
RESULTS = StorageBuffer(binding=0, address=Source(0, 0), size=None, written=True)
IDENTITY, ALPHA_ZERO_ONE_RED = 0o7654, 0o4107


def in_table(offset):
    return Source(0, 8, (offset,))


def split(address):
    return [address & 0xFFFF_FFFF, address >> 32]


def buffer_words(base, stride, records):
    return [*split(base | stride << 48), records, 0]


def image_words(type, levels=(0, 15), layers=(0, 0), swizzle=IDENTITY, data_format=4, base=PIXELS):
    word3 = swizzle | levels[0] << 12 | levels[1] << 16 | type << 28
    return [base >> 8, data_format << 20 | 7 << 26, 0, word3, 0, layers[0] | layers[1] << 13, 0, 0]


def sampler_words(wrap=2, linear=False, mip=0, border=0, lods=(0, 15), bias=0, compare=0):
    filters = 0b0101 << 20 if linear else 0
    clamps = lods[0] << 8 | lods[1] << 20
    return [wrap * 0o111 | compare << 12, clamps, (bias << 8) % (1 << 14) | filters | mip << 26, border << 30]


def counting(kind, size, texels, format="r32f", **rest):
    data = np.arange(texels, dtype="<f4").tobytes()
    return {"t": {"type": kind, "size": size, "format": format, "data": data, "address": PIXELS} | rest}


def run(device, table, declarations, values, pixels=None, body="", **reflection):
    """User SGPRs point at the results and at a table. `DATA` holds the floats 0 to 15."""
    buffers = {
        "out": {"data": bytes(4 * len(values)), "address": OUT},
        "table": {"data": struct.pack(f"<{len(table)}I", *table), "address": TABLE},
        "data": {"data": np.arange(16, dtype="<f4").tobytes(), "address": DATA},
    }
    job = load_job(gcn_job({"user_data": split(OUT) + split(TABLE)}, buffers=buffers, textures=pixels))
    stores = "".join(f"results[{index}] = float({value});" for index, value in enumerate(values))
    source = f"layout(std430, binding = 0) buffer Out {{ float results[]; }};\n{declarations}\n"
    reflection["storage_buffers"] = (RESULTS, *reflection.get("storage_buffers", ()))
    results = device.execute(
        job, [glsl("compute", f"{source}void main() {{ {body}{stores} }}", **reflection)]
    )
    return np.frombuffer(results["out"], "<f4").tolist(), results


def sampled(device, table, pixels, kind, values, **rest):
    declared = {"number_type": "float", "shadow": False, "multisample": False, "sampler": in_table(32)} | rest
    texture = Texture(binding=1, type=kind, handle=in_table(0), **declared)
    name = kind.replace("d", "D").replace("_array", "Array") + "Shadow" * texture.shadow
    declaration = f"layout(binding = 1) uniform sampler{name} T;"
    return run(device, table, declaration, values, pixels, textures=(texture,))[0]


@pytest.mark.parametrize(
    ("table", "address", "descriptor", "expected"),
    [
        (buffer_words(DATA + 8, 4, 3), in_table(0), True, [2, 3, 4, 0]),
        (buffer_words(DATA + 8, 0, 8), in_table(0), True, [2, 3, 0, 0]),
        (buffer_words(DATA + 56, 4, 1), in_table(0), False, [14, 15, 0, 0]),
        ([*split(TABLE + 4), *split(DATA + 4)], Source(0, 8, (0, 4)), False, [1, 2, 3, 4]),
        ([0, *split(DATA)], Source(-1, TABLE + 4), False, [0, 1, 2, 3]),
    ],
)
def test_constants_come_from_memory(device, table, address, descriptor, expected):
    constants = ConstantBuffer(binding=1, bank=1, size=16, address=address, descriptor=descriptor)
    declaration = "layout(binding = 1) uniform C { vec4 c; };"
    values = [f"c[{n}]" for n in range(4)]
    assert run(device, table, declaration, values, constant_buffers=(constants,))[0] == expected


def test_unaligned_ranges_of_one_buffer_learn_where_they_start(device):
    declarations = """
    layout(std430, binding = 1) buffer A { float a[]; };
    layout(std430, binding = 2) buffer B { float b[]; };
    layout(binding = 3) uniform P { uvec4 start; };"""
    ranges = [
        StorageBuffer(binding=1 + n, address=in_table(16 * n), size=None, written=False, descriptor=True)
        for n in range(2)
    ]
    values, _ = run(
        device,
        buffer_words(DATA + 4, 4, 2) + buffer_words(DATA + 40, 4, 1000),
        declarations,
        ["a[(0x14u - start.x) / 4u]", "b[(0x38u - start.y) / 4u]", "start.y / 4u + uint(b.length())"],
        storage_buffers=ranges,
        parameters=(Parameter("buffer_start", 1), Parameter("buffer_start", 2)),
        parameter_binding=3,
    )
    assert values == [1, 10, (0x10 + 64) / 4]


def test_a_view_has_the_descriptors_levels_layers_and_swizzle(device):
    table = image_words(13, levels=(1, 1), layers=(1, 2), swizzle=ALPHA_ZERO_ONE_RED)
    pixels = counting("2d_array", [2, 2, 4], 20, levels=2)
    values = [f"texelFetch(T, ivec3(0, 0, 1), 0)[{n}]" for n in range(4)] + ["textureSize(T, 0).z"]
    assert sampled(device, table, pixels, "2d_array", values, sampler=None) == [1, 0, 1, 18, 2]


@pytest.mark.parametrize(
    ("sampler", "x", "lod", "expected"),
    [
        ({"wrap": 0}, 1.375, 0, 1),
        ({"wrap": 1}, 1.375, 0, 2),
        ({"wrap": 2}, 1.375, 0, 3),
        ({"wrap": 3}, -0.375, 0, 1),
        ({"wrap": 6, "border": 2}, -1, 0, 1),
        ({"linear": True}, 0.5, 0, 1.5),
        ({"mip": 0}, 0.1, 2, 0),
        ({"mip": 2}, 0.1, 1.5, 5),
        ({"mip": 1, "lods": (0, 1)}, 0.1, 2, 4),
        ({"mip": 1, "lods": (2, 15)}, 0.1, 0, 6),
        ({"mip": 1, "bias": -1}, 0.1, 2, 4),
    ],
)
def test_samplers(device, sampler, x, lod, expected):
    table = image_words(9) + sampler_words(**sampler)
    pixels = counting("2d", [4, 1, 1], 7, levels=3)
    assert sampled(device, table, pixels, "2d", [f"textureLod(T, vec2({x}, 0.5), {lod}).x"]) == [expected]


def test_a_comparing_sampler_that_the_code_builds(device):
    values = [f"textureLod(T, vec3({x}, 0.5, 0.5), 0.0)" for x in (0.25, 0.75)]
    built = {"shadow": True, "sampler": None, "sampler_words": tuple(sampler_words(compare=4))}
    assert sampled(device, image_words(9), counting("2d", [2, 1, 1], 2, "d32f"), "2d", values, **built) == [
        1,
        0,
    ]


def test_a_null_descriptor_reads_zeros(device):
    assert sampled(device, [0] * 12, None, "2d", ["textureLod(T, vec2(0), 0.0).w"]) == [0]


def test_a_storage_image_is_the_descriptors_level(device):
    image = Image(
        binding=1, type="2d", number_type="float", format="r32f", read=True, written=True, handle=in_table(0)
    )
    values, results = run(
        device,
        image_words(9, levels=(1, 1)),
        "layout(binding = 1, r32f) uniform image2D I;",
        ["imageSize(I).x"],
        counting("2d", [2, 1, 1], 3, levels=2, storage=True),
        "imageStore(I, ivec2(0), vec4(9));",
        images=(image,),
    )
    assert (values, results["t"]) == ([1], struct.pack("<3f", 0, 1, 9))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (image_words(9, base=0x100), r"c\[0x0\]\[0x8\]\[0x0\] describes an image at 0x100"),
        (image_words(9, data_format=5), "another format"),
        (image_words(9, levels=(1, 1)), "levels or layers"),
        (image_words(9) + sampler_words(wrap=4), "half a texel"),
        (image_words(9) + sampler_words(wrap=6, border=3), "from a table"),
    ],
)
def test_descriptors_that_do_not_fit_are_refused(vulkan, table, message):
    with pytest.raises(ShaderError, match=message):
        sampled(vulkan, table, counting("2d", [1, 1, 1], 1), "2d", ["0"])
