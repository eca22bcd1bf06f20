"""A general SPIR-V module builder. It depends on nothing else in shaderlift.

`Builder` has a typed method for each instruction, `Module` is the fast word-level layer under it, and
`spv` names every opcode and enumerant.
"""

from typing import TYPE_CHECKING

from shaderlift.spirv import spv
from shaderlift.spirv.module import Module

__all__ = ["Builder", "Id", "Module", "spv"]

if TYPE_CHECKING:
    from shaderlift.spirv.builder import Builder
    from shaderlift.spirv.encoder import Id
else:

    def __getattr__(name: str) -> object:
        # Users of `Module` should not pay for importing a thousand methods.
        if name not in ("Builder", "Id"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from shaderlift.spirv import builder

        return getattr(builder, name)
