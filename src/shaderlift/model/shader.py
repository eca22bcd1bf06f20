"""One guest shader, unpacked but not decoded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from shaderlift.model.checks import check_alignment, check_choice, check_range
from shaderlift.model.environment import Environment, Snapshot
from shaderlift.model.errors import ShaderError
from shaderlift.model.limits import LAST_BANK
from shaderlift.model.names import Api, Arch, Stage
from shaderlift.model.reflection import Source
from shaderlift.model.runtime_info import RuntimeInfo

USER_SGPR_WORDS = {
    "scratch_buffer": 4,
    "dispatch": 2,
    "queue": 2,
    "arguments": 2,
    "dispatch_id": 2,
    "flat_scratch": 2,
    "scratch_size": 1,
}
_LAST_WORD = (1 << 32) - 1
_LAST_ADDRESS = (1 << 62) - 1  # far above any guest's, and low enough for sums in 64 signed bits


@dataclass(frozen=True, kw_only=True)
class Abi:
    """Where the guest's driver keeps things: in Maxwell's banks, by byte offset, or in GCN's user SGPRs."""

    texture_bank: int = 0
    """The bank in which texture and surface instructions name their handles."""
    storage_descriptors: range = range(0)
    """Offsets in bank 0 of storage buffer descriptors: a 64-bit address, then a 32-bit size."""
    storage_alignment: int = 16
    """What all the addresses in them are a multiple of."""
    shared_window: tuple[int, int] | None = None
    """Offsets in bank 0 of the low and high word of the generic address of shared memory."""
    local_window: tuple[int, int] | None = None
    """The same for local memory."""
    user_sgprs: tuple[str, ...] = ()
    """What the user SGPRs of an HSA kernel hold, in order. `USER_SGPR_WORDS` has the names and sizes."""
    apertures: tuple[Source, Source] | None = None
    """Where an HSA kernel finds the high words of the flat addresses of shared and of local memory."""
    bindings: Api | None = None
    """Maxwell: each resource keeps the binding that it had in source code for this API."""

    def __post_init__(self) -> None:
        check_alignment("the guest's storage_alignment", self.storage_alignment)
        check_range("texture_bank", self.texture_bank, 0, LAST_BANK)
        if any(aperture.bank for aperture in self.apertures or ()):
            raise ShaderError("the way to an aperture starts in bank 0, the user SGPRs")
        if self.bindings is not None:
            check_choice("the API of the bindings", self.bindings, Api)
        for name in self.user_sgprs:
            if name not in USER_SGPR_WORDS:
                raise ShaderError(f"each of user_sgprs is one of {', '.join(USER_SGPR_WORDS)}, not {name!r}")


@dataclass(frozen=True, kw_only=True)
class Shader:
    """Machine code, and what its container or the emulator knows about it."""

    arch: Arch
    stage: Stage
    code: bytes = b""
    """Maxwell graphics code starts with its program header. If empty, it is read from the environment."""
    ir: str = ""
    """A program in the IR's text form, which then stands for `code`."""
    address: int = 0
    """The guest address of the first byte of `code`."""
    entry: int = 0
    """GCN: the offset in `code` of the first instruction."""
    name: str = "main"
    file: str | None = None
    environment: Environment = field(default_factory=Snapshot)
    runtime: RuntimeInfo = field(default_factory=RuntimeInfo)
    """The state to use when `compile` is given none."""
    abi: Abi = field(default_factory=Abi)
    constants: Mapping[int, bytes] = field(default_factory=dict)
    """Banks that the guest's compiler filled. They are part of the code, and may be folded into it."""
    group_size: tuple[int, int, int] | None = None
    """None leaves it to specialisation constants."""
    shared_bytes: int | None = 0
    """None leaves it to a specialisation constant."""
    static_shared_bytes: int = 0
    """Where `shared_bytes` is None: the part that the code declares, to which a launch adds its own."""
    local_bytes: int = 0
    """For graphics stages, the program header's figure counts if it is larger."""
    vertex_a: Shader | None = None
    """Maxwell's optional first vertex program, which runs before this one."""
    registers: Mapping[str, int] = field(default_factory=dict)
    """GCN's hardware registers by name, such as "SPI_PS_INPUT_ENA"."""
    user_data: tuple[int, ...] | None = None
    """GCN's user SGPRs, if they are known. At run time they are constant bank 0."""
    generated: bool = False
    """A geometry shader that has no code, and is made from the `RuntimeInfo` for shaders that need one."""
    copy_shader: Shader | None = None
    """The program that exports what a GCN geometry shader emits. Its stage is "vertex"."""
    assumptions: tuple[str, ...] = ()
    """What had to be inferred to fill the other fields. The reflection repeats it."""
    names: Mapping[str, str] = field(default_factory=dict)
    """What the source called things, by place: "in0" and "out0" for a location, "c[0x3]" for a constant
    bank, and "c[0x2][0x20]" for the texture, image or storage buffer whose handle or address is there."""

    def __post_init__(self) -> None:
        check_choice("a shader's arch", self.arch, Arch)
        check_choice("a shader's stage", self.stage, Stage)
        if type(self.code) is not bytes:
            # A slice of an emulator's memory must not change under the shader.
            object.__setattr__(self, "code", memoryview(self.code).tobytes())
        if self.group_size is not None:
            x, y, z = self.group_size
            if min(x, y, z) < 1 or x * y * z > 1024:
                raise ShaderError(f"the group size {x} x {y} x {z} is not 1 to 1024 threads")
        for name in ("entry", "shared_bytes", "static_shared_bytes", "local_bytes"):
            check_range(name, getattr(self, name) or 0, 0, _LAST_WORD)
        check_range("a shader's address", self.address, 0, _LAST_ADDRESS)
        for bank in self.constants:
            check_range("each bank of constants", bank, 0, LAST_BANK)
        for name, word in self.registers.items():
            check_range(name, word, 0, _LAST_WORD)
