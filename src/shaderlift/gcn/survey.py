"""What one pass along bare code shows of the state that it was compiled for.

It follows no branch, so its findings are likely, not certain.
"""

from shaderlift.gcn.isa import operands as o
from shaderlift.gcn.isa.decoder import Instruction, decode
from shaderlift.gcn.isa.encoding import REGISTER_FIELDS
from shaderlift.gcn.isa.rows import Operand
from shaderlift.model.names import Stage

_MAX_SURVEYED_BYTES = 1 << 19
_USER_SGPRS = 16
_POSITION, _PARAMETER = 12, 32  # the first export targets of each kind
_SPLITTING = ("v_and_", "v_lshr", "v_bfe_")
_ACCUMULATING = ("v_mac_", "v_interp_p2_")


class Survey:
    def __init__(self, code: bytes) -> None:
        self.ends = False
        """Valid instructions lead to an s_endpgm."""
        self.vgprs_at_entry: set[int] = set()
        self.weights: set[int] = set()
        """Those of them that interpolate."""
        self.packed: set[int] = set()
        """Those from which bits are taken."""
        self.later_positions: list[int] = []
        """The channels of each export after the position."""
        self.fetch_pointer: int | None = None
        self.fetch_return = 0
        self._scalars_at_entry: set[int] = set()
        self._descriptors_end = 0
        self._written: set[int] = set()
        self._stage: Stage = "compute"

        instruction, address, reach = Instruction(), 0, 0
        while address < _MAX_SURVEYED_BYTES and decode(instruction, code, address):
            address += instruction.size
            name = instruction.row.mnemonic
            if name == "s_endpgm":
                self.ends = True
                if address > reach:
                    break
            elif name.startswith(("s_branch", "s_cbranch")):
                reach = max(reach, address + 4 * instruction.simm16)
            else:
                self._note_stage(instruction)
                self._note_registers(instruction)

    def stage(self) -> Stage:
        return self._stage

    def user_sgprs(self) -> int:
        """Of compute code. The group ids are the last SGPRs that it reads, one for each axis that it uses."""
        axes = max((vgpr + 1 for vgpr in self.vgprs_at_entry if vgpr < 3), default=1)
        end = max(self._scalars_at_entry, default=-1) + 1
        return min(max(end - axes, self._descriptors_end), _USER_SGPRS)

    def _note_stage(self, i: Instruction) -> None:
        if i.row.format == "VINTRP" or (i.row.format == "EXP" and i.target < _POSITION):
            self._stage = "fragment"
        elif i.row.format == "EXP":
            self._stage = "vertex"
            if _POSITION < i.target < _PARAMETER:
                self.later_positions.append(i.en)
        elif i.row.mnemonic == "s_swappc_b64" and self.fetch_pointer is None:
            if i.src0 < _USER_SGPRS and i.src0 not in self._written and i.dst < o.SGPR_COUNT:
                self.fetch_pointer, self.fetch_return = i.src0, i.dst

    def _note_registers(self, i: Instruction) -> None:
        name, written = i.row.mnemonic, list[int]()
        only_loads = "store" not in name and "atomic" not in name
        for operand in i.row.signature.operands:
            field = operand.field
            if field not in REGISTER_FIELDS:
                continue
            if i.row.format == "EXP" and not _is_exported(i, int(field[-1])):
                continue
            first, words = getattr(i, field), _words_of(i, operand)
            is_result = field in ("dst", "sdst") or (field == "vdata" and only_loads)
            if is_result:
                written += range(first, first + words)
            if not is_result or name.startswith(_ACCUMULATING):
                self._read(first, words, i.row.format == "VINTRP" and not is_result)
                if name.startswith(_SPLITTING) and first >= o.VGPR and first not in self._written:
                    self.packed.add(first - o.VGPR)
        self._written.update(written)

    def _read(self, first: int, words: int, interpolates: bool) -> None:
        for register in range(first, first + words):
            if register in self._written:
                continue
            if register >= o.VGPR:
                self.vgprs_at_entry.add(register - o.VGPR)
                if interpolates:
                    self.weights.add(register - o.VGPR)
            elif 0 <= register < _USER_SGPRS + 3:
                self._scalars_at_entry.add(register)
                if words > 1:
                    self._descriptors_end = max(self._descriptors_end, register + 1)


def _words_of(i: Instruction, operand: Operand) -> int:
    match i.row.format, operand.field:
        case "MIMG", "vdata":
            return 4 if "gather" in i.row.mnemonic else int(i.dmask).bit_count()
        case "MIMG", "vaddr":
            return operand.type.words + 1  # the row counts one coordinate, and most images have two
        case "MIMG", "srsrc" if i.r128:
            return 4
        case "MUBUF" | "MTBUF", "vaddr":
            return 2 if i.addr64 else i.offen + i.idxen
    return operand.type.words


def _is_exported(i: Instruction, source: int) -> bool:
    return bool(i.en >> 2 * source & 3 if i.compr else i.en >> source & 1)
