"""A shader for NVN, the Switch's own API: bytecode, and the control section that describes it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from shaderlift.containers import NVN_BYTECODE, NVN_CONTROL
from shaderlift.containers.bare import Bare, Found
from shaderlift.containers.files import fields, part
from shaderlift.containers.origin import Origin
from shaderlift.containers.raw import BANK_BYTES, HEADER_BYTES, check_code, compute_launch, header_stage
from shaderlift.model import RuntimeInfo, Shader, ShaderError
from shaderlift.model.drivers import layout_of
from shaderlift.model.names import Stage

_HEADER, _CODE = 0x30, 0x80  # offsets in the bytecode
_SIZES, _EARLY_TESTS, _LAUNCH = 0x6F8, 0x718, 0x748  # in the control section
_STAGES: tuple[Stage, ...] = ("vertex", "fragment", "geometry", "tess_control", "tess_eval", "compute")
_CONSTANT_BANK = 1
_ALIGNMENT = 256
_UAM_VERSION = 5
_SELF_BRANCHES = (0xE2400FFFFF87000F, 0xE2400FFFFF07000F)


def unpack(data: bytes, origin: Origin) -> Iterable[Found]:
    """Either half finds the other: later in the same file, or beside it."""
    if data.startswith(NVN_CONTROL):
        start = data.find(NVN_BYTECODE, _LAUNCH)
        bytecode = data[start:] if start >= 0 else origin.code()
        if bytecode is None:
            raise ShaderError(
                "this is only the control section of an NVN shader, and no bytecode lies beside it"
            )
        return [read_nvn(bytecode, data)]
    control = origin.control(NVN_CONTROL)
    if control is None and (start := data.rfind(NVN_CONTROL)) % _ALIGNMENT == 0:
        control = data[start:]
    return [read_nvn(data, control) if control else _without_control(data)]


def read_nvn(bytecode: bytes, control: bytes, name: str = "main") -> Shader:
    if not bytecode.startswith(NVN_BYTECODE) or not control.startswith(NVN_CONTROL):
        raise ShaderError("the NVN bytecode or its control section lacks its magic number")
    size, constant_bytes, constants, start, kind = fields("<3I4xI8xI", control, _SIZES, "the control section")
    if kind >= len(_STAGES):
        raise ShaderError(f"the control section has the unknown stage {kind}")
    stage = _STAGES[kind]
    end = start + size
    if stage == "compute" and start == _HEADER:
        start = _CODE  # the header's room is there, but empty
    code = part(bytecode, start, max(end - start, 0), "the program")
    check_code(code, stage)
    abi = layout_of("nvn", stage).abi()
    if fields("<I", control, 8, "the control section") == (_UAM_VERSION,):
        abi = replace(abi, storage_descriptors=range(0))  # uam-nvn keeps them elsewhere
    shader = Shader(arch="maxwell", stage=stage, code=code, name=name, abi=abi)
    if constant_bytes:
        shader = replace(
            shader, constants={_CONSTANT_BANK: part(bytecode, constants, constant_bytes, "bank 1")}
        )
    if stage == "fragment":
        (early,) = fields("<?", control, _EARLY_TESTS, "the control section")
        return replace(shader, runtime=RuntimeInfo(early_tests=early))
    if stage == "compute":
        x, y, z, shared_bytes, above, below = fields("<6I", control, _LAUNCH, "the control section")
        return compute_launch(shader, (x, y, z), shared_bytes, above + below)
    return shader


def _without_control(bytecode: bytes) -> Bare:
    """The code ends in a branch to itself, and the constants start at the next boundary."""
    part(bytecode, _CODE, 32, "the program")
    words = memoryview(bytecode[: len(bytecode) & ~7]).cast("Q")
    last = next((at for at in range(_CODE // 8, len(words)) if words[at] in _SELF_BRANCHES), len(words) - 1)
    end = min((8 * last // _ALIGNMENT + 1) * _ALIGNMENT, 8 * len(words))
    stage: Stage = header_stage(bytecode[_HEADER:end]) or "compute"
    if stage == "compute" and any(bytecode[_HEADER : _HEADER + HEADER_BYTES]):
        raise ShaderError("the NVN bytecode has a damaged program header")
    shader = Shader(
        arch="maxwell",
        stage=stage,
        code=bytecode[_CODE if stage == "compute" else _HEADER : end],
        abi=layout_of("nvn", stage).abi(),
    )
    if constants := bytecode[end : end + BANK_BYTES]:
        assumption = (
            f"with no control section to say so, bank 1 is what lies from byte {end:#x} of the bytecode"
        )
        shader = replace(shader, constants={_CONSTANT_BANK: constants}, assumptions=(assumption,))
    return Bare(shader, "maxwell", stage, knows_driver=True)
