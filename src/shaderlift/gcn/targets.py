"""Works out where a jump through registers leads, by going back along one path to it.

That all other paths agree is checked once there is SSA: see `passes.cleanup.check_jumps`.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.gcn.code import Code
from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.ir.program import Program
from shaderlift.ir.wrapping import WORD

_UNKNOWN: Final = -1
_SCC_WRITERS: Final[tuple[str, ...]] = ("SOP2", "SOPC", "SOPK")
_PATIENCE: Final = 200  # definitions to look at for one target


@final
class Targets:
    def __init__(self, program: Program, code: Code) -> None:
        self._program: Final = program
        self._code: Final = code
        self._addresses = vec[i64]()
        self._parents = vec[i64]()
        self._patience: i64 = 0

    def find(self, addresses: vec[i64], parents: vec[i64], step: i64, operand: i64) -> int | None:
        """The address in `Code` that a pair of registers holds before a step."""
        self._addresses, self._parents, self._patience = addresses, parents, _PATIENCE
        pointer = self._pointer(step, operand)
        return None if pointer == _UNKNOWN else pointer - self._code.base

    def _pointer(self, step: i64, operand: i64) -> i64:
        if operand >= o.ZERO:
            return _UNKNOWN
        low, high = self._word(step, operand), self._word(step, operand + 1)
        return _UNKNOWN if low == _UNKNOWN or high == _UNKNOWN else (high & 0xFFFF) << 32 | low

    def _source(self, step: i64, i: Instruction, operand: i64) -> i64:
        if o.is_inline(operand):
            return o.inline_value(operand, 32)
        return i.literal if operand == o.LITERAL else self._word(step, operand)

    def _before(self, step: i64, i: Instruction) -> i64:
        """Decodes the step before this one, if there is any."""
        step = self._parents[step]
        if step:
            self._code.decode(i, self._addresses[step])
        return step

    def _word(self, step: i64, register: i64) -> i64:
        self._patience -= 1
        if self._patience < 0 or register >= o.ZERO:
            return _UNKNOWN
        i = Instruction()
        while step := self._before(step, i):
            if i.dst <= register < i.dst + i.row.dst_type.words:
                return self._result(step, i, register - i.dst)
            if i.sdst >= 0 and i.sdst == register & ~1:
                return _UNKNOWN
        word = self._program.guest.constant(0, 4 * register)
        user_data = self._program.shader.user_data or ()
        return word if word is not None else user_data[register] if register < len(user_data) else _UNKNOWN

    def _result(self, step: i64, i: Instruction, index: i64) -> i64:
        name = i.row.mnemonic
        if name in ("s_getpc_b64", "s_swappc_b64"):
            return self._code.base + self._addresses[step] + i.size >> 32 * index & WORD
        if name == "s_mov_b32" or (name == "s_mov_b64" and i.src0 < o.ZERO):
            return self._source(step, i, i.src0 + index)
        if name == "v_readlane_b32":
            return self._spilled(step, i.src0, i.src1)
        if name.startswith("s_load_dword") and i.soffset == o.ZERO:
            base = self._pointer(step, i.sbase)
            data = None if base == _UNKNOWN else self._program.guest.memory(base + i.offset + 4 * index, 4)
            return _UNKNOWN if data is None else int.from_bytes(data, "little")
        total = self._sum(step, i)
        return _UNKNOWN if total == _UNKNOWN else total & WORD

    def _sum(self, step: i64, i: Instruction) -> i64:
        """With the carry or borrow in bit 32."""
        name = i.row.mnemonic
        if name not in ("s_add_u32", "s_addc_u32", "s_sub_u32", "s_subb_u32"):
            return _UNKNOWN
        a, b = self._source(step, i, i.src0), self._source(step, i, i.src1)
        carry = self._carry(step) if name in ("s_addc_u32", "s_subb_u32") else 0
        if min(a, min(b, carry)) == _UNKNOWN:
            return _UNKNOWN
        return (a + b + carry if "add" in name else a - b - carry) & 0x1_FFFF_FFFF

    def _carry(self, step: i64) -> i64:
        i = Instruction()
        while self._patience >= 0 and (step := self._before(step, i)):
            if i.row.format in _SCC_WRITERS:
                self._patience -= 1
                return self._sum(step, i) >> 32
        return _UNKNOWN

    def _spilled(self, step: i64, register: i64, lane: i64) -> i64:
        """On its way, the register may have been copied, or saved to scratch and loaded into another."""
        i, slot = Instruction(), _UNKNOWN
        while o.is_inline(lane) and (step := self._before(step, i)):
            name = i.row.mnemonic
            if slot != _UNKNOWN:
                if name == "buffer_store_dword" and _slot(i) == slot:
                    register, slot = i.vdata, _UNKNOWN
            elif name == "buffer_load_dword" and i.vdata == register:
                slot = _slot(i)
            elif name == "v_mov_b32" and i.dst == register:
                register = i.src0
            elif name == "v_writelane_b32" and i.dst == register and i.src1 == lane:
                return self._source(step, i, i.src0)
        return _UNKNOWN


def _slot(i: Instruction) -> i64:
    """Names the place of a buffer access, within one frame."""
    return _UNKNOWN if i.offen or i.idxen or i.addr64 else i.srsrc << 32 | i.soffset << 16 | i.offset
