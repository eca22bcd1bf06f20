"""The public data: what goes into a compile, and what comes out."""

from shaderlift.model.bindings import Bindings
from shaderlift.model.environment import Environment, Read, Snapshot, TextureInfo
from shaderlift.model.errors import ShaderError
from shaderlift.model.profile import Profile
from shaderlift.model.reflection import (
    Approximation,
    ConstantBuffer,
    Image,
    Parameter,
    Reflection,
    Source,
    StorageBuffer,
    Texture,
    Varying,
)
from shaderlift.model.runtime_info import AlphaTest, Capture, RuntimeInfo, Tessellation
from shaderlift.model.shader import Abi, Shader

__all__ = [
    "Abi",
    "AlphaTest",
    "Approximation",
    "Bindings",
    "Capture",
    "ConstantBuffer",
    "Environment",
    "Image",
    "Parameter",
    "Profile",
    "Read",
    "Reflection",
    "RuntimeInfo",
    "Shader",
    "ShaderError",
    "Snapshot",
    "Source",
    "StorageBuffer",
    "Tessellation",
    "Texture",
    "TextureInfo",
    "Varying",
]
