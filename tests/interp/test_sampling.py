"""The interpreter's textures against a driver's, on random coordinates."""

import math
import random

import pytest
from gcn import running as gcn
from guest import compute_job, words

from shaderlift.verification import Host, verify

PIXELS = 0x44_0000_0000
SIZES = {"1d": [8, 1, 1], "2d": [8, 4, 1], "2d_array": [4, 4, 3], "3d": [4, 4, 4], "cube": [4, 4, 6]}


def texture(type, format="rgba32f", **rest):
    (width, height, depth), rng = SIZES[type], random.Random(type)
    levels = [(width >> n) * max(height >> n, 1) * (depth >> n if type == "3d" else depth) for n in range(3)]
    count = sum(levels) * (1 if format == "d32f" else 4)
    data = rng.randbytes(count) if format == "rgba8" else words(*(rng.random() for _ in range(count)))
    return {"t": {"type": type, "format": format, "size": SIZES[type], "levels": 3, "data": data} | rest}


def assert_agreed(device, job):
    findings = list(verify(job, [Host(device, device.profile)]))
    assert [finding.verdict for finding in findings] == ["agrees"] * 2, list(map(str, findings))
    assert not any("unspecified" in finding.detail for finding in findings)


def points(low, high):
    rng = random.Random(0)
    return [[rng.uniform(low, high) for _ in range(3)] + [rng.uniform(-0.5, 3)] for _ in range(64)]


FILTERED = {"filter": "linear", "mip": "linear", "wrap": "repeat"}


@pytest.mark.parametrize(
    ("code", "type", "format", "sampler"),
    [
        ("TEX.LL R0, R0, R3, 0x4, 1D, 0xf", "1d", "rgba32f", {"mip": "nearest"}),
        ("TEX.LL R0, R0, R3, 0x4, 2D, 0xf", "2d", "rgba8", FILTERED),
        ("TEX.LL R0, R0, R3, 0x4, 3D, 0xf", "3d", "rgba32f", FILTERED),
        ("TEX.LL R0, R0, R3, 0x4, CUBE, 0xf", "cube", "rgba32f", FILTERED),
        ("LOP.AND R0, R63, 0x3; TEX.LL R0, R0, R3, 0x4, ARRAY_2D, 0xf", "2d_array", "rgba32f", FILTERED),
        ("TEX.LZ.DC R0, R0, R2, 0x4, 2D, 0x1", "2d", "d32f", {"filter": "linear", "compare": "less"}),
        ("TLD4.G R0, R0, RZ, 0x4, 2D, 0xf", "2d", "rgba32f", {"wrap": "repeat"}),
        (
            "MOV R4, R2; MOV R5, RZ; MOV R6, RZ; MOV R7, RZ; TXD R0, R0, R4, 0x4, 2D, 0xf",
            "2d",
            "rgba32f",
            FILTERED,
        ),
    ],
)
def test_maxwell(device, code, type, format, sampler):
    textures = texture(type, format, handle=1, sampler=sampler)
    assert_agreed(device, compute_job(code, points(-1.25, 1.25), driver=words(1), textures=textures))


def gcn_job(code, inputs, type, number, wrap=2, border=0):
    descriptor = [
        PIXELS >> 8,
        14 << 20 | 7 << 26,
        0,
        0o4156 | 1 << 12 | 2 << 16 | number << 28,
        0,
        5 << 13,
        0,
        0,
    ]
    sampler = [wrap * 0o111, 0xFFF << 12, 1 << 20 | 1 << 22 | 2 << 26, border << 30]
    moves = "".join(f"s_mov_b32 s{16 + at}, {word}\n" for at, word in enumerate(sampler))
    return gcn.compute_job(moves + code, inputs, user_data=descriptor, textures=texture(type, address=PIXELS))


@pytest.mark.parametrize("wrap", [0, 1, 2, 3, 6])
def test_gcn_wraps_swizzles_and_starts_at_a_level(device, wrap):
    code = "image_sample_l v[0:3], v[0:3], s[8:15], s[16:19] dmask:0xf"
    assert_agreed(device, gcn_job(code, points(-1.5, 2.5), "2d", 9, wrap, border=2))


def test_gcn_cubes(device):
    inputs = [[s, t, float(math.floor(face * 6 - 6)), level] for s, t, face, level in points(1, 2)]
    code = "image_sample_l v[0:3], v[0:3], s[8:15], s[16:19] dmask:0xf da"
    assert_agreed(device, gcn_job(code, inputs, "cube", 11))
