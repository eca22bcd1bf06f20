"""A general SPIR-V module builder. It depends on nothing else in shaderlift.

`Builder` has a typed method for each instruction, `Module` is the fast word-level layer under it, and
`spv` names every opcode and enumerant.
"""

from shaderlift.spirv import spv
from shaderlift.spirv.module import Module

__all__ = ["Module", "spv"]
