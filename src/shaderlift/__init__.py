"""Recompiles the machine code of console GPUs to SPIR-V, GLSL and GLASM."""

from typing import TYPE_CHECKING

from shaderlift.api import compile
from shaderlift.assembly import assemble, disassemble
from shaderlift.loading import load
from shaderlift.model import (
    Abi,
    AlphaTest,
    Approximation,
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
from shaderlift.model.release import RELEASE
from shaderlift.pipeline import Output

__version__ = RELEASE

__all__ = [
    "Abi",
    "AlphaTest",
    "Approximation",
    "Bindings",
    "Cache",
    "CacheWarning",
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
    "compile_many",
    "disassemble",
    "load",
]

if TYPE_CHECKING:
    from shaderlift.batch import compile_many
    from shaderlift.cache import Cache, CacheWarning
else:

    def __getattr__(name: str) -> object:
        # SQLite and multiprocessing load only for those who use them.
        module = {"Cache": "cache", "CacheWarning": "cache", "compile_many": "batch"}.get(name)
        if module is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{module}"), name)
