"""Which decodable instructions LLVM's assembler has no text for. It is stricter than the encodings."""

from shaderlift.gcn.isa import operands as op
from shaderlift.gcn.isa import syntax
from shaderlift.gcn.isa.encoding import REGISTER_FIELDS
from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.gcn.isa.operands import OperandType

_SOURCES = ("src0", "src1", "src2", "src3")
_READ_A_REGISTER = ("s_setpc", "s_rfe", "s_movrels", "s_cbranch_join")
_READ_A_VGPR = ("v_readlane", "v_readfirstlane", "v_movrels")


def llvm_accepts(instruction: Instruction) -> bool:
    row = instruction.row
    for operand in row.signature.operands:
        if operand.field in REGISTER_FIELDS:
            number = getattr(instruction, operand.field)
            if operand.type.words > 2 and number < op.VGPR and number % 4:
                return False
            if number == op.LITERAL and operand.place != "literal":
                if not _keeps_literal(instruction.literal, operand.type):
                    return False
    match instruction.format:
        case "SOP1" | "SOP2" | "SOPC" | "SOPK" | "SOPP":
            return _accepts_scalar(instruction)
        case "SMRD":
            return instruction.dst not in (op.M0, op.EXEC, op.EXEC + 1)
        case "VINTRP":
            return instruction.attr <= 32 and (instruction.src0 != op.ABSENT or instruction.vertex <= 2)
        case "DS":
            if "gws" in row.mnemonic or "ordered" in row.mnemonic:
                return bool(instruction.gds)
            return not (row.mnemonic == "ds_nop" and instruction.gds)
        case "MUBUF" | "MTBUF":
            return _accepts_buffer(instruction)
        case "MIMG":
            return _accepts_image(instruction)
        case "FLAT":
            return not instruction.tfe
        case "EXP":
            return instruction.target in syntax.VALUE_NAMES["target"]
    return _accepts_vector(instruction) and _accepts_modifiers(instruction)


def _keeps_literal(literal: int, type: OperandType) -> bool:
    if type.bits == 16:
        return 64 < literal < 0xFFF0 and literal & 0x7FFF not in (0x3800, 0x3C00, 0x4000, 0x4400)
    # LLVM inlines the patterns of 32-bit floats even where 64 bits are read.
    return not (syntax.inline_operand(literal, type) or syntax.inline_operand(literal, OperandType("b32")))


def _accepts_scalar(instruction: Instruction) -> bool:
    sources = instruction.src0, instruction.src1
    if instruction.row.mnemonic.startswith(_READ_A_REGISTER):
        return instruction.src0 < op.ZERO
    if instruction.row.mnemonic == "s_cbranch_g_fork" and op.LITERAL in sources:
        return False
    return op.LDS_DIRECT not in sources


def _accepts_vector(instruction: Instruction) -> bool:
    row = instruction.row
    name = row.mnemonic
    sources = [
        (getattr(instruction, field), row.signature.types.get(field, op.NO_TYPE)) for field in _SOURCES
    ]
    if any(number == op.LDS_DIRECT for number, _ in sources[1:]):
        return False
    if instruction.src0 == op.LDS_DIRECT and (row.src0_type.words > 1 or "rev_" in name):
        return False
    if name.startswith(_READ_A_VGPR) and instruction.src0 < op.VGPR:
        return False
    if "lane" in name:
        writes_a_vgpr_value = "write" in name and instruction.src0 >= op.LDS_DIRECT
        if instruction.format == "VOP3" or instruction.src1 == op.LITERAL or writes_a_vgpr_value:
            return False
    if row.format == "VOP2" and row.src2_type.name == "b64" and instruction.src2 >= op.ZERO:
        return False
    if "qsad" in name:
        written = range(instruction.dst, instruction.dst + row.dst_type.words)
        if any(number < written.stop and written.start < number + type.words for number, type in sources):
            return False
        if row.src2_type.words == 4 and instruction.src2 < op.VGPR:
            return False

    # Only one scalar value reaches the vector unit.
    scalars = {
        (number, type.words)
        for number, type in sources
        if op.ABSENT < number < op.VGPR and number != op.LDS_DIRECT and not op.is_inline(number)
    }
    if name.startswith("v_movrel"):
        scalars.add((op.M0, 1))
    if name == "v_writelane_b32" and instruction.src1 == op.M0:
        return True
    if name.startswith(("v_madmk", "v_madak")) and instruction.src0 == op.LITERAL:
        return False
    return len(scalars) <= 1


def _accepts_modifiers(instruction: Instruction) -> bool:
    row = instruction.row
    types = (row.src0_type, row.src1_type, row.src2_type)
    floats = sum(type.is_float << n for n, type in enumerate(types))
    if (instruction.neg | instruction.abs) & ~floats:
        return False
    return row.dst_type.is_float or not (instruction.clamp or instruction.omod)


def _accepts_buffer(instruction: Instruction) -> bool:
    name = instruction.row.mnemonic
    addressing = instruction.offen or instruction.idxen
    if "wbinvl1" in name:
        return not any(getattr(instruction, field) for field in syntax.modifiers_of(instruction.row, "MUBUF"))
    if instruction.addr64 and addressing:
        return False
    if instruction.lds:
        return "load" in name and instruction.row.data_type.words == 1 and not instruction.tfe
    return not instruction.tfe or name.startswith("buffer_load")


def _accepts_image(instruction: Instruction) -> bool:
    name = instruction.row.mnemonic
    if not op.exists(instruction.srsrc, 8):
        return False
    if "gather" in name:
        return int(instruction.dmask).bit_count() == 1
    if "atomic" in name:
        return instruction.dmask in ((3, 15) if "cmp" in name else (1, 3)) and not instruction.tfe
    return True
