"""Recompiles the machine code of console GPUs to SPIR-V, GLSL and GLASM."""

from shaderlift.api import compile
from shaderlift.assembly import assemble, disassemble
from shaderlift.containers import load
from shaderlift.model import (
    Abi,
    AlphaTest,
    Bindings,
    Capture,
    ConstantBuffer,
    Environment,
    Image,
    Parameter,
    Profile,
    Read,
    Reflection,
    RuntimeInfo,
    Shader,
    ShaderError,
    Snapshot,
    Source,
    StorageBuffer,
    Tessellation,
    Texture,
    TextureInfo,
    Varying,
)
from shaderlift.pipeline import Output

__all__ = [
    "Abi",
    "AlphaTest",
    "Bindings",
    "Capture",
    "ConstantBuffer",
    "Environment",
    "Image",
    "Output",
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
    "assemble",
    "compile",
    "disassemble",
    "load",
]
