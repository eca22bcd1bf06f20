"""The OPTION lines that a program may need, each a bit of one mask."""

from typing import Final

from mypy_extensions import i64

NAMES: Final[list[str]] = []
FEATURES: Final[list[str]] = []  # the Profile's name for each, if it has one


def _option(name: str, feature: str = "") -> i64:
    NAMES.append(name)
    FEATURES.append(feature)
    return 1 << (len(NAMES) - 1)


# Undocumented. The driver's own compiler names it, and some instructions load only with it.
INTERNAL: Final[i64] = _option("NV_internal")
FP64: Final[i64] = _option("NV_gpu_program_fp64", "float64")
STORAGE: Final[i64] = _option("NV_shader_storage_buffer")
ATOMIC_INT64: Final[i64] = _option("NV_shader_atomic_int64", "int64_atomics")
ATOMIC_FLOAT: Final[i64] = _option("NV_shader_atomic_float", "float_atomics")
ATOMIC_FLOAT64: Final[i64] = _option("NV_shader_atomic_float64", "float64_atomics")
ATOMIC_HALVES: Final[i64] = _option("NV_shader_atomic_fp16_vector", "half_atomics")
THREAD_GROUP: Final[i64] = _option("NV_shader_thread_group", "subgroup_stages")
SHUFFLE: Final[i64] = _option("NV_shader_thread_shuffle", "subgroup_stages")
SPARSE: Final[i64] = _option("EXT_sparse_texture2")
MULTISAMPLE: Final[i64] = _option("NV_texture_multisample")
SAMPLE_COUNT: Final[i64] = _option("ARB_shader_texture_image_samples")
IMAGE_SIZE: Final[i64] = _option("ARB_shader_image_size")
FORMATTED_LOADS: Final[i64] = _option("EXT_shader_image_load_formatted", "typeless_image_loads")
VIEWPORT_ARRAY: Final[i64] = _option("ARB_viewport_array")
VIEWPORT_ARRAY2: Final[i64] = _option("NV_viewport_array2")
PASSTHROUGH: Final[i64] = _option("NV_geometry_shader_passthrough", "geometry_passthrough")
DRAW_BUFFERS: Final[i64] = _option("ARB_draw_buffers")
DUAL_SOURCE: Final[i64] = _option("ARB_blend_func_extended", "dual_source_blending")
FRAGMENT_ROUTING: Final[i64] = _option("ARB_fragment_layer_viewport")
DERIVATIVE_CONTROL: Final[i64] = _option("ARB_derivative_control", "derivative_control")
EARLY_TESTS: Final[i64] = _option("NV_early_fragment_tests")
