"""How LLVM spells operands, for both the disassembler and the assembler."""

import re
from collections.abc import Mapping

from shaderlift.gcn.isa import operands as op
from shaderlift.gcn.isa.operands import OperandType
from shaderlift.gcn.isa.rows import Operand, Row
from shaderlift.gcn.isa.table.formats import FORMATS

_PAIRS = {"flat_scratch": op.FLAT_SCRATCH, "vcc": op.VCC, "tba": op.TBA, "tma": op.TMA, "exec": op.EXEC}
_NAMED = {
    **{name: (first, 2) for name, first in _PAIRS.items()},
    **{f"{name}_lo": (first, 1) for name, first in _PAIRS.items()},
    **{f"{name}_hi": (first + 1, 1) for name, first in _PAIRS.items()},
    "m0": (op.M0, 1),
}
_NAMES = {register: name for name, register in _NAMED.items()}
_FILES = {"v": range(op.VGPR, op.END), "ttmp": range(op.TTMP, op.M0), "s": range(op.SGPR_COUNT)}
_RANGE = re.compile(r"(v|s|ttmp)(?:(\d+)|\[(\d+)(?::(\d+))?\])")

SPECIAL_SOURCES = {
    op.VCCZ: "src_vccz",
    op.EXECZ: "src_execz",
    op.SCC: "src_scc",
    op.LDS_DIRECT: "src_lds_direct",
}
INLINE_NUMBERS: dict[int, float] = {
    **{op.ZERO + n: n for n in range(65)},
    **{op.MINUS_ONE + n: -1 - n for n in range(16)},
    **dict(enumerate((0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0), op.HALF)),
}
OUTPUT_MODIFIERS = {1: "mul:2", 2: "mul:4", 3: "div:2"}
COUNTERS = {"vmcnt": (0, 15), "expcnt": (4, 7), "lgkmcnt": (8, 15)}
"""The first bit and the largest value, which waits for nothing."""

# The fields whose values have names, by the type that the table gives them.
VALUE_NAMES = {
    "vertex": {0: "p10", 1: "p20", 2: "p0"},
    "target": {
        **{n: f"mrt{n}" for n in range(8)},
        8: "mrtz",
        9: "null",
        **{12 + n: f"pos{n}" for n in range(4)},
        **{32 + n: f"param{n}" for n in range(32)},
    },
    "message": {
        1: "sendmsg(MSG_INTERRUPT)",
        3: "sendmsg(MSG_GS_DONE, GS_OP_NOP)",
        **{
            message | action << 4 | stream << 8: f"sendmsg({name}, GS_OP_{verb}, {stream})"
            for message, name in ((2, "MSG_GS"), (3, "MSG_GS_DONE"))
            for action, verb in enumerate(("CUT", "EMIT", "EMIT_CUT"), 1)
            for stream in range(4)
        },
    },
}


def register_text(first: int, words: int) -> str:
    for prefix, file in _FILES.items():
        if first in file:
            index = first - file.start
            return f"{prefix}{index}" if words == 1 else f"{prefix}[{index}:{index + words - 1}]"
    return _NAMES[first, words]


def parse_register(text: str) -> tuple[int, int] | None:
    """The first operand number, and the number of words."""
    if match := _RANGE.fullmatch(text):
        file = _FILES[match[1]]
        first = int(match[2] or match[3])
        last = int(match[4] or first)
        if not first <= last < len(file):
            raise ValueError(f"there is no register {text}")
        return file[first], last - first + 1
    return _NAMED.get(text)


def inline_operand(literal: int, type: OperandType) -> int | None:
    """The inline constant that LLVM puts in place of a 32-bit literal."""
    for operand in INLINE_NUMBERS:
        if type.words == 1:
            same = op.inline_value(operand, 32) == literal
        else:
            # The literal of a double is its high word.
            shift = 32 if type.is_float and operand >= op.HALF else 0
            same = op.inline_value(operand, 64) == (literal ^ 1 << 31) - (1 << 31) << shift
            same = same and not op.MINUS_ONE <= operand < op.HALF
        if same:
            return operand
    return None


def shown_operands(row: Row, fields: Mapping[str, int]) -> list[Operand]:
    return [
        operand
        for operand in row.signature.operands
        if not operand.hidden
        and (fields.get("glc") or not operand.needs_glc)
        and not (operand.field == "vdata" and fields.get("lds"))
    ]


def modifiers_of(row: Row, format: str) -> list[str]:
    return [*row.signature.modifiers, *FORMATS[format].modifiers.split()]


def words_of(row: Row, operand: Operand, fields: Mapping[str, int]) -> int:
    """How many registers the text names. For none it says `off`."""
    status = fields.get("tfe", 0)
    match row.format, operand.field:
        case "MUBUF" | "MTBUF", "vaddr":
            return 2 if fields.get("addr64") else fields.get("offen", 0) + fields.get("idxen", 0)
        case "MUBUF" | "MTBUF", "vdata":
            return operand.type.words + status
        case "MIMG", "vdata":
            return (4 if "gather" in row.mnemonic else fields.get("dmask", 0).bit_count() or 1) + status
    return operand.type.words
