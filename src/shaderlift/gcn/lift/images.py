"""Image instructions. Only the descriptor tells how long an address is, so all that it may have is read."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.lift.machine import Lifters, Machine
from shaderlift.gcn.lift.memory import atomic_operands, four_words, require_no_status, starting_with
from shaderlift.ir import attributes as attr
from shaderlift.ir import opcodes as op
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.types import F32, U32, U32X4

# What the parts of a mnemonic say about the end of the address.
_PARTS: Final[dict[str, int]] = {
    "d": attr.GRADIENTS,
    "cd": attr.GRADIENTS,
    "l": attr.LEVEL,
    "mip": attr.LEVEL,
    "cl": attr.LOWEST_LEVEL,
    "lz": attr.LEVEL_ZERO,
}
# These stand before the address: offsets, a bias and a reference.
_LEADING: Final[tuple[str, ...]] = ("o", "b", "c")


@final
class _Form:
    def __init__(self, mnemonic: str) -> None:
        parts = mnemonic.split("_")
        self.imm: Final[i64] = sum([_PARTS.get(part, 0) for part in parts])
        self.leading: Final = [part in parts for part in _LEADING]


_FORMS: Final[dict[str, _Form]] = {}  # of the mnemonics met so far


def _address(m: Machine, first: i64, count: i64) -> Value:
    """Up to four words; NONE for none."""
    if count <= 0:
        return NONE
    words = [
        m.read(first + at) if at < count and first + at < o.END else m.fn.undefined(U32) for at in range(4)
    ]
    return m.ir.vector(words[0], words[1], words[2], words[3])


def _access(m: Machine, imm: i64, data: Value = NONE) -> Value:
    instruction = m.instruction
    require_no_status(m)
    form = _FORMS.get(instruction.row.mnemonic)
    if form is None:
        form = _FORMS[instruction.row.mnemonic] = _Form(instruction.row.mnemonic)
    imm |= form.imm
    filtered = imm & attr.PURPOSE <= attr.TO_FIND_LEVEL
    if instruction.da:
        imm |= attr.LAYERED
    if instruction.unorm and filtered:
        imm |= attr.UNNORMALISED

    args = [
        four_words(m, instruction.srsrc),
        NONE if instruction.r128 else four_words(m, instruction.srsrc + 4),
        four_words(m, instruction.ssamp) if filtered else NONE,
    ]
    first = instruction.vaddr
    for number, is_present in enumerate(form.leading):
        args.append(m.read(first, F32 if number else U32) if is_present else NONE)
        first += 1 if is_present else 0
    count: i64 = 1 if imm & attr.PURPOSE == attr.TO_MEASURE else 10 if imm & attr.GRADIENTS else 4
    args += [_address(m, first + at, count - at) for at in (0, 4, 8)]
    args.append(data)
    return m.ir.build_long(op.WRITE_IMAGE if data else op.READ_IMAGE, U32X4, imm, vec[Value](args))


def _enabled(m: Machine) -> list[int]:
    """The channels that have a register, in order. With no bit set it is the first."""
    return [channel for channel in range(4) if m.instruction.dmask >> channel & 1] or [0]


def _read(m: Machine, purpose: i64) -> None:
    texel = _access(m, purpose)
    for register, channel in enumerate(_enabled(m), m.instruction.vdata):
        m.write(register, m.ir.extract(texel, channel))


def _sample(m: Machine) -> None:
    _read(m, attr.TO_SAMPLE)


def _find_level(m: Machine) -> None:
    _read(m, attr.TO_FIND_LEVEL)


def _load(m: Machine) -> None:
    _read(m, attr.TO_FETCH)


def _measure(m: Machine) -> None:
    _read(m, attr.TO_MEASURE)


def _gather(m: Machine) -> None:
    channels = _enabled(m)
    if len(channels) > 1:
        raise m.refusal("a gather reads one channel")
    texels = _access(m, attr.TO_GATHER | channels[0] << attr.CHANNEL_SHIFT)
    for texel in range(i64(4)):
        m.write(m.instruction.vdata + texel, m.ir.extract(texels, texel))


def _store(m: Machine) -> None:
    values = [m.ir.u32(0)] * 4
    for register, channel in enumerate(_enabled(m), m.instruction.vdata):
        values[channel] = m.read(register)
    _access(m, attr.TO_STORE, m.ir.vector_of(vec[Value](values)))


def _atomic(m: Machine) -> None:
    operation, value, expected = atomic_operands(m, U32)
    if m.instruction.dmask != (3 if expected else 1):
        raise m.refusal("a host has no 64-bit atomics on images")
    old = _access(m, attr.TO_UPDATE | operation, m.ir.vector(value, expected or value, value, value))
    if m.instruction.glc:
        m.write(m.instruction.vdata, m.ir.extract(old, 0))


LIFTERS: Final[Lifters] = {
    starting_with("image_sample"): _sample,
    starting_with("image_gather4"): _gather,
    "image_get_lod": _find_level,
    "image_load image_load_mip": _load,
    "image_get_resinfo": _measure,
    "image_store image_store_mip": _store,
    starting_with("image_atomic"): _atomic,
}

REFUSED: Final[dict[str, str]] = dict.fromkeys(
    starting_with("image_load_pck image_load_mip_pck image_store_pck image_store_mip_pck").split(),
    "it moves a texel's bits as the guest packs them",
)
