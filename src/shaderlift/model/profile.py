"""What the host can do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from shaderlift.model.checks import check_alignment, check_choice, check_range
from shaderlift.model.errors import ShaderError
from shaderlift.model.names import FloatMode, Stage

LAVAPIPE_BUGS: dict[str, Any] = dict.fromkeys(
    ("fences_stall", "loop_results_decay", "double_rounding_fails"), True
)
NVIDIA_BUGS: dict[str, Any] = dict.fromkeys(
    (
        "output_reads_drift",
        "local_stores_vanish",
        "point_size_clamps",
        "long_integers_fail",
        "conversions_merge",
        "deep_nesting_fails",
        "loop_flags_crash",
        "passthrough_fails",
    ),
    True,
)


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The host's features. The default is a desktop GPU with Vulkan 1.2.

    A missing feature gets a fallback or an error; `Reflection.features` names those that the code uses.
    """

    spirv_version: tuple[int, int] = (1, 5)
    """From (1, 3) to (1, 6)."""
    float_mode: FloatMode = "fast"
    """Whether flushing denormals and fusing multiply-adds is done by hand ("exact") or left to the host."""
    fused_fma: bool = True
    float_controls: bool = True
    """SPIR-V can ask for signed zeros, infinities and NaNs to be preserved, which exact mode does."""
    subgroup_size: int | None = None
    """None means as wide as the guest's wave."""
    subgroup_sizes: tuple[int, ...] = ()
    """Those that a Vulkan compute pipeline can be made to have, by subgroup size control."""
    subgroup_stages: frozenset[Stage] = frozenset(
        ("vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute")
    )
    maximal_reconvergence: bool = False
    """Vulkan's promise that invocations run together again as soon as the control flow's structure allows."""
    khr_subgroups: bool = True
    """OpenGL has KHR_shader_subgroup; without it, GLSL uses ARB_shader_ballot."""
    int64: bool = True
    float64: bool = True
    narrow_storage: bool = True
    """8-bit and 16-bit integers, also in storage buffers."""
    int64_atomics: bool = True
    float_atomics: bool = False
    """Atomic addition of 32-bit floats in storage buffers."""
    float64_atomics: bool = False
    """The same of 64-bit floats, in GLASM."""
    half_atomics: bool = False
    """Atomic addition, minimum and maximum of pairs of halves in storage buffers, in GLASM."""
    storage_pointers: bool = False
    """GLASM reaches storage buffers through pointers in `program.local`, not through bindings."""
    device_addresses: bool = True
    robust_buffers: bool = True
    """Vulkan's robustBufferAccess2: past a storage buffer's binding, loads give 0 and stores are dropped."""
    demote: bool = True
    derivative_control: bool = True
    typeless_image_loads: bool = True
    descriptor_indexing: bool = True
    """Arrays of samplers and images take any index."""
    sparse_residency: bool = True
    lod_clamp: bool = True
    shadow_lod: bool = False
    """The GLSL compiler has EXT_texture_shadow_lod."""
    vertex_layer_viewport: bool = True
    """Vertex and tessellation shaders can write the layer and the viewport index."""
    viewport_mask: bool = False
    geometry_passthrough: bool = False
    transform_feedback: bool = True
    """Also geometry streams."""
    shader_clock: bool = True
    dual_source_blending: bool = True
    storage_alignment: int = 16
    """Of the offsets at which storage buffers can be bound."""
    shared_limit: int = 48 * 1024
    """The most bytes of shared memory that a group can have."""
    barriers_skip_exited: bool = True
    """A barrier does not wait for invocations that have returned. No API promises that, but NVIDIA's and
    AMD's hardware works so."""

    fences_stall: bool = False
    """A bug of lavapipe 22: it takes a fence for a barrier, and ends the invocations that pass more of
    them than the first does. Its memory is ordered anyway, so fences are left out."""
    loop_results_decay: bool = False
    """A bug of lavapipe and llvmpipe 22: lanes that have left a loop go on recomputing its results. Each
    loop that they may leave apart gets a second exit, never taken, so that results pass through phis."""
    double_rounding_fails: bool = False
    """A bug of lavapipe 22 on some CPUs, such as one with AVX2 and no AVX-512: rounding or truncating a
    double goes wrong near ties, for large numbers and for -0. Both are built from the floor."""
    output_reads_drift: bool = False
    """A bug of NVIDIA's 580: it moves a plain read of a tessellation control output past a later write."""
    local_stores_vanish: bool = False
    """A bug of NVIDIA's 580 on Vulkan: an array that is written only at constant indices reads as zeros at
    any other index, unless it has an initialiser. Such local memory gets one."""
    point_size_clamps: bool = False
    """A bug of NVIDIA's 580 on OpenGL: it clamps the point size in every stage. Between stages, GLSL hands
    it on in location 31."""
    long_integers_fail: bool = False
    """A bug of NVIDIA's 580 on OpenGL: GLSL's 64-bit integers get their words mixed up. All but atomics
    are computed as pairs of words."""
    conversions_merge: bool = False
    """A bug of NVIDIA's 580 on OpenGL: GLSL's `float(int(x))` is taken for an earlier `float(x)`."""
    deep_nesting_fails: bool = False
    """A bug of NVIDIA's 580: values can be lost where branches and loops nest more than a dozen deep.
    The deepest blocks move out, and get guards."""
    loop_flags_crash: bool = False
    """A bug of NVIDIA's 580 on Vulkan: its compiler crashes on some loops that carry a bool in a phi. SPIR-V
    carries a word instead."""
    passthrough_fails: bool = False
    """A bug of NVIDIA's 580 on OpenGL: it links no passthrough geometry shader in GLSL, since it both demands
    and forbids `max_vertices`. The shader copies the vertices itself."""

    def __post_init__(self) -> None:
        if self.spirv_version not in ((1, 3), (1, 4), (1, 5), (1, 6)):
            raise ShaderError(f"spirv_version is from (1, 3) to (1, 6), not {self.spirv_version}")
        check_choice("float_mode", self.float_mode, FloatMode)
        check_alignment("the host's storage_alignment", self.storage_alignment)
        check_range("shared_limit", self.shared_limit, 0, 1 << 32)
        for stage in self.subgroup_stages:
            check_choice("each of subgroup_stages", stage, Stage)

    @staticmethod
    def preset(name: str) -> Profile:
        """One of "desktop" (the default), "nvidia", "lavapipe" and "minimal" (any Vulkan 1.1 device)."""
        if name not in _presets():
            raise ShaderError(f"there is no profile {name!r}; choose from {', '.join(_presets())}")
        return _presets()[name]


@cache
def _presets() -> dict[str, Profile]:
    no_bugs: dict[str, Any] = dict.fromkeys(LAVAPIPE_BUGS, False)
    lavapipe = Profile(
        fused_fma=False,
        subgroup_size=8,
        subgroup_stages=frozenset(("fragment", "compute")),
        float_atomics=True,
        typeless_image_loads=False,
        descriptor_indexing=False,
        sparse_residency=False,
        lod_clamp=False,
        shared_limit=32 * 1024,
        barriers_skip_exited=False,
        **LAVAPIPE_BUGS,
    )
    return {
        "desktop": Profile(),
        "nvidia": Profile(
            subgroup_size=32,
            float_atomics=True,
            float64_atomics=True,
            half_atomics=True,
            viewport_mask=True,
            geometry_passthrough=True,
            **NVIDIA_BUGS,
        ),
        "lavapipe": lavapipe,
        "minimal": replace(
            lavapipe,
            spirv_version=(1, 3),
            float_controls=False,
            subgroup_stages=frozenset(),
            int64=False,
            float64=False,
            narrow_storage=False,
            int64_atomics=False,
            device_addresses=False,
            robust_buffers=False,
            demote=False,
            derivative_control=False,
            float_atomics=False,
            vertex_layer_viewport=False,
            transform_feedback=False,
            shader_clock=False,
            dual_source_blending=False,
            storage_alignment=256,
            shared_limit=16 * 1024,
            **no_bugs,
        ),
    }
