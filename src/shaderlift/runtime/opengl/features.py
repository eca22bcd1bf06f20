"""What the current context can do, as a `Profile`."""

from __future__ import annotations

from typing import get_args

from shaderlift.model import Profile, ShaderError
from shaderlift.model.names import Stage, Target
from shaderlift.model.profile import LAVAPIPE_BUGS, NVIDIA_BUGS
from shaderlift.runtime.opengl.api import extension, gl, integer
from shaderlift.runtime.opengl.buffers import upload
from shaderlift.runtime.opengl.glsl import GlslPrograms
from shaderlift.runtime.opengl.objects import Objects

_GLASM = ("NV_gpu_program5", "NV_compute_program5", "NV_parameter_buffer_object2", "NV_transform_feedback")
_ALL_STAGES: frozenset[Stage] = frozenset(get_args(Stage))
_STAGE_BITS: dict[Stage, int] = {
    "vertex": gl.GL_VERTEX_SHADER_BIT,
    "tess_control": gl.GL_TESS_CONTROL_SHADER_BIT,
    "tess_eval": gl.GL_TESS_EVALUATION_SHADER_BIT,
    "geometry": gl.GL_GEOMETRY_SHADER_BIT,
    "fragment": gl.GL_FRAGMENT_SHADER_BIT,
    "compute": gl.GL_COMPUTE_SHADER_BIT,
}
_WARP = 32
_BALLOT_WIDTH = """#version 450
#extension GL_ARB_shader_ballot : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Result { uint width; };
void main() { width = gl_SubGroupSizeARB; }
"""


class Features:
    def __init__(self, name: str, target: Target) -> None:
        count = integer(gl.GL_NUM_EXTENSIONS)
        self._extensions = {gl.glGetStringi(gl.GL_EXTENSIONS, index).decode() for index in range(count)}
        self._name = name
        self._glasm = target == "glasm"
        if self._glasm and (missing := [f"GL_{each}" for each in _GLASM if not self.has(each)]):
            raise ShaderError(f"GLASM runs only on NVIDIA's driver: {name} lacks {', '.join(missing)}")

    def has(self, *names: str) -> bool:
        return all(f"GL_{name}" in self._extensions for name in names)

    def has_pointers(self) -> bool:
        # NV_shader_buffer_store is never listed; NV_gpu_shader5 implies it.
        return self.has("NV_shader_buffer_load", "NV_gpu_shader5")

    def profile(self) -> Profile:
        has = self.has
        subgroup_size, subgroup_stages = self._subgroups()
        is_nvidia = gl.glGetString(gl.GL_VENDOR).startswith(b"NVIDIA")
        return Profile(
            float_mode="exact",
            robust_buffers=False,
            # OpenGL cannot be asked, and emulating the fusion is right on any device.
            fused_fma=is_nvidia,
            subgroup_size=subgroup_size,
            subgroup_stages=subgroup_stages,
            khr_subgroups=has("KHR_shader_subgroup"),
            int64=self._glasm or has("ARB_gpu_shader_int64"),
            float64=not self._glasm or has("NV_gpu_program_fp64"),
            narrow_storage=has("NV_gpu_shader5"),
            int64_atomics=has("NV_shader_atomic_int64"),
            float_atomics=has("NV_shader_atomic_float"),
            float64_atomics=has("NV_shader_atomic_float64"),
            half_atomics=has("NV_shader_atomic_fp16_vector"),
            device_addresses=self.has_pointers(),
            demote=has("EXT_demote_to_helper_invocation"),
            derivative_control=True,
            typeless_image_loads=has("EXT_shader_image_load_formatted"),
            descriptor_indexing=has("NV_gpu_shader5"),
            sparse_residency=has("EXT_sparse_texture2" if self._glasm else "ARB_sparse_texture2"),
            lod_clamp=has("EXT_sparse_texture2" if self._glasm else "ARB_sparse_texture_clamp"),
            shadow_lod=has("EXT_texture_shadow_lod"),
            vertex_layer_viewport=has(
                "NV_viewport_array2" if self._glasm else "ARB_shader_viewport_layer_array"
            ),
            viewport_mask=has("NV_viewport_array2"),
            geometry_passthrough=has("NV_geometry_shader_passthrough"),
            transform_feedback=True,
            shader_clock=has("ARB_shader_clock"),
            dual_source_blending=True,
            storage_alignment=integer(gl.GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
            shared_limit=integer(gl.GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
            barriers_skip_exited=is_nvidia,
            **(NVIDIA_BUGS if is_nvidia else LAVAPIPE_BUGS if self._name.startswith("llvmpipe") else {}),
        )

    def _subgroups(self) -> tuple[int, frozenset[Stage]]:
        if self.has("NV_shader_thread_group", "NV_shader_thread_shuffle"):
            return _WARP, _ALL_STAGES
        if not self._glasm and self.has("KHR_shader_subgroup"):
            khr = extension("KHR.shader_subgroup")
            bits = integer(khr.GL_SUBGROUP_SUPPORTED_STAGES_KHR)
            stages = frozenset(stage for stage, bit in _STAGE_BITS.items() if bits & bit)
            return integer(khr.GL_SUBGROUP_SIZE_KHR), stages
        if not self._glasm and self.has("ARB_shader_ballot", "ARB_gpu_shader_int64"):
            # The extension promises every stage, but llvmpipe has subgroups only in these.
            return _ballot_width(), frozenset(("fragment", "compute"))
        return 1, frozenset()


def _ballot_width() -> int:
    """ARB_shader_ballot has no query, so a shader is asked."""
    with Objects() as objects:
        result = upload(objects, bytes(4))
        GlslPrograms(objects, {"compute": _BALLOT_WIDTH}).bind_storage("compute", 0, result)
        gl.glDispatchCompute(1, 1, 1)
        gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
        return int.from_bytes(result.read(), "little")
