"""A shader on its way through the compiler: its code, what it declares, and what it is compiled for."""

from typing import Final, NamedTuple, final

from mypy_extensions import i64

from shaderlift.ir.function import Function
from shaderlift.ir.guest import Guest
from shaderlift.ir.handles import Value
from shaderlift.ir.usage import Usage
from shaderlift.model import Profile, RuntimeInfo, Shader, ShaderError
from shaderlift.model.names import Arch, Interpolation, NumberType, Primitive, Stage, Target

# Resources that the translation adds have numbers that no guest's can.
PARAMETER_BANK: Final = 31
ADDRESS_TABLE: Final = -1
BANK_BYTES: Final = 0x10000


class Buffer(NamedTuple):
    """A storage buffer, by the place of its address in the constant banks; or the ADDRESS_TABLE."""

    bank: int
    offset: int
    has_descriptor: bool


class Texture(NamedTuple):
    """A texture or storage image, or an array of them, by the place of the first handle."""

    bank: int
    offset: int
    shape: int
    number_type: NumberType = "float"
    shadow: bool = False
    multisample: bool = False
    format: str | None = None
    sampler_bank: int = -1
    sampler_offset: int = 0
    length: int = 1
    stride: int = 4


@final
class Program:
    def __init__(self, shader: Shader, target: Target, profile: Profile, runtime: RuntimeInfo) -> None:
        self.shader: Final = shader
        self.target: Target = target
        self.profile = profile
        self.runtime = runtime
        self.guest: Final = Guest(shader)
        self.stage: Final[Stage] = shader.stage
        self.fn: Final = Function(64 + len(shader.code) // 4)
        self.usage = Usage()

        # Declarations; the text form stores those that `ir.text.DECLARATIONS` names.
        self.wave_size = 32
        self.group_size: tuple[int, int, int] | None = shader.group_size
        self.shared_bytes: int | None = shader.shared_bytes
        self.local_bytes: int = shader.local_bytes
        self.input_primitive: Primitive = "triangles"
        self.output_primitive: str | None = None
        self.output_vertices: int | None = None
        self.invocations = 1
        self.passthrough: list[int] | None = None  # the variables that a geometry shader hands on
        self.interpolation: dict[int, Interpolation] = {}  # by location; smooth if absent
        self.buffers: list[Buffer] = []
        self.textures: list[Texture] = []
        self.images: list[Texture] = []
        self.parameters: list[tuple[str, int]] = []
        self.assumptions: list[str] = []

    @staticmethod
    def empty(arch: Arch, stage: Stage) -> "Program":
        """One that has no guest code behind it."""
        return Program(Shader(arch=arch, stage=stage), "ir", Profile(), RuntimeInfo())

    def assume(self, assumption: str) -> None:
        if assumption not in self.assumptions:
            self.assumptions.append(assumption)

    def parameter_offset(self, kind: str, index: int) -> i64:
        """Where in PARAMETER_BANK the caller is to put a word."""
        if (kind, index) not in self.parameters:
            self.parameters.append((kind, index))
        return 4 * self.parameters.index((kind, index))

    def error(self, value: Value, message: str) -> ShaderError:
        """A refusal that names the guest instruction behind a value."""
        address = self.fn.address(value)
        return ShaderError(message, address=None if address < 0 else address)
