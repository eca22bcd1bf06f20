"""What an emulator gets wrong is named, and never translated as something else."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from service.shaders import numbered, textured

import shaderlift
from shaderlift import (
    Abi,
    AlphaTest,
    Bindings,
    Capture,
    Profile,
    RuntimeInfo,
    Shader,
    ShaderError,
    Source,
    Tessellation,
    TextureInfo,
    Varying,
)

kernel = partial(Shader, arch="maxwell", stage="compute")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: kernel(arch="kepler"), "arch is one of maxwell, gcn, not 'kepler'"),
        (lambda: kernel(stage="pixel"), "stage is one of"),
        (lambda: kernel(group_size=(0, 1, 1)), "0 x 1 x 1 is not 1 to 1024 threads"),
        (lambda: kernel(group_size=(64, 32, 1)), "not 1 to 1024 threads"),
        (lambda: kernel(shared_bytes=-4), "shared_bytes is from 0 to 4294967295, not -4"),
        (lambda: kernel(local_bytes=1 << 32), "local_bytes is from 0"),
        (lambda: kernel(address=(1 << 64) - 1), "address is from 0"),
        (lambda: kernel(constants={1 << 40: b""}), "bank of constants is from 0 to 17"),
        (lambda: kernel(arch="gcn", registers={"COMPUTE_PGM_RSRC1": -1}), "COMPUTE_PGM_RSRC1 is from 0"),
        (lambda: Abi(apertures=(Source(255, 0), Source(0, 0))), "aperture starts in bank 0"),
        (lambda: Abi(storage_alignment=0), "power of two, not 0"),
        (lambda: TextureInfo("2D"), "type is one of"),
        (lambda: TextureInfo("2d", "int"), "number_type is one of float, uint, sint"),
        (lambda: Profile(float_mode="Exact"), "float_mode is one of exact, fast"),
        (lambda: Profile(spirv_version=(1, 0)), r"from \(1, 3\) to \(1, 6\)"),
        (lambda: Profile(storage_alignment=48), "power of two"),
        (lambda: Profile(subgroup_stages=frozenset(["pixel"])), "subgroup_stages"),
        (lambda: Bindings(descriptor=-1), "descriptor is from 0"),
        (lambda: Profile(shared_limit=-1), "shared_limit is from 0"),
        (lambda: Abi(texture_bank=99), "texture_bank is from 0 to 17"),
        (lambda: Abi(user_sgprs=("dispach",)), "not 'dispach'"),
        (lambda: Abi(bindings="nvm"), "not 'nvm'"),
        (lambda: AlphaTest("less_equal", 0.5), "comparison is one of"),
        (lambda: Tessellation("quad"), "domain is one of"),
        (lambda: Tessellation("quads", "odd"), "spacing is one of"),
        (lambda: Capture(0, 0, 4, 0, 4), "buffer is from 0 to 3"),
        (lambda: Capture(0, 0, 0, 2, 8), "offset is a multiple of 4 from 0 to 4, not 2"),
        (lambda: Capture(0, 0, 0, 0, 0), "stride"),
        (lambda: Capture(0, 0, 0, 0, 4, stream=4), "stream"),
        (lambda: RuntimeInfo(primitive_list="quad"), "primitive_list is one of"),
        (lambda: RuntimeInfo(input_primitive="triangle_strip"), "input_primitive is one of"),
        (lambda: RuntimeInfo(target_types={0: "int"}), "type is one of"),
        (lambda: RuntimeInfo(clip_planes=0x100), "clip_planes is from 0 to 255"),
        (lambda: RuntimeInfo(previous_outputs=(Varying(location=40, components=1),)), "location"),
    ],
)
def test_a_wrong_value_is_named(make, cause):
    with pytest.raises(ShaderError, match=cause):
        make()


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_code_may_be_a_slice_of_memory(kind):
    shader = numbered(1)
    assert shaderlift.compile(replace(shader, code=kind(shader.code))).code == shaderlift.compile(shader).code


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_answers_may_be_slices_and_numpy_numbers(kind):
    shader = textured()
    snapshot = replace(shader.environment, memory={0x1000: shader.code + bytes(1 << 12)})

    class Live:
        texture = snapshot.texture

        def read_memory(self, address, size):
            return kind(snapshot.read_memory(address, size))

        def read_constant(self, bank, offset):
            return np.uint32(snapshot.read_constant(bank, offset))

    plain, live = (
        shaderlift.compile(replace(shader, code=b"", address=0x1000, environment=environment))
        for environment in (snapshot, Live())
    )
    assert live.code == plain.code
    assert repr(live.reflection.reads) == repr(plain.reflection.reads)
