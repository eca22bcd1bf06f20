"""The text of one shader, in the parts that grow while its body is written."""

from typing import Final, final

from librt.strings import StringWriter

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.ir.handles import Value
from shaderlift.ir.program import Program
from shaderlift.model import ShaderError

_PREFIXES: Final = {
    "vertex": "vs_",
    "tess_control": "tcs_",
    "tess_eval": "tes_",
    "geometry": "gs_",
    "fragment": "fs_",
    "compute": "",
}


@final
class Unit:
    def __init__(self, program: Program, numbers: BindingNumbers) -> None:
        self.program: Final = program
        self.fn: Final = program.fn
        self.numbers: Final = numbers
        self.vulkan: Final = program.for_vulkan()
        # Of resources' names, which the stages of an OpenGL program have in common.
        self.prefix: Final = "" if self.vulkan else _PREFIXES[program.stage]

        self.extensions: Final[list[str]] = []
        self.declarations: Final = StringWriter()
        self.functions: Final[list[str]] = []
        self.locals: Final = StringWriter()  # declared at the top of main
        self.body: Final = StringWriter()
        self.marks: Final[dict[int, Value]] = {}  # by offset in the body, for debug information

    def mark(self, value: Value) -> None:
        """Notes that the current line computes it."""
        if self.program.debug_info:
            self.marks[len(self.body)] = value

    def require(self, feature: str, extension: str = "") -> None:
        """`feature` is the Profile's name for it."""
        features = self.program.usage.features
        if feature not in features:
            if not getattr(self.program.profile, feature):
                raise ShaderError(f"the shader needs {feature}, which the host lacks")
            features.add(feature)
        if extension:
            self.enable(extension)

    def enable(self, extension: str) -> None:
        """One that no field of the Profile stands for."""
        if extension not in self.extensions:
            self.extensions.append(extension)

    def define(self, function: str) -> None:
        if function not in self.functions:
            self.functions.append(function)

    def declare_macro(self, name: str, default: int = 1) -> None:
        """OpenGL's stand-in for a specialisation constant."""
        self.declarations.write(f"#ifndef {name}\n#define {name} {default}\n#endif\n")
