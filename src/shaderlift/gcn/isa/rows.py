"""The rows of the encoding table: one for each mnemonic."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.gcn.isa.operands import NO_TYPE, OperandType
from shaderlift.gcn.isa.table.families import FAMILIES


@final
class Operand:
    """One item of a signature, with its type filled in."""

    def __init__(self, item: str) -> None:
        self.hidden = item.startswith("(")
        self.needs_glc = item.endswith("?")
        declaration, _, place = item.strip("()?").partition("@")
        field, _, type = declaration.partition(":")
        self.field = field
        self.place = place or field
        self.type = OperandType(type)


@final
class Signature:
    def __init__(self, text: str) -> None:
        self.operands = [_operand(item) for item in text.split() if ":" in item]
        self.modifiers = [item for item in text.split() if ":" not in item]
        self.types = {operand.field: operand.type for operand in self.operands}


@final
class Row:
    """An operand that the instruction lacks has `NO_TYPE`, of 0 words."""

    def __init__(self, index: i64, mnemonic: str, format: str, opcode: i64, signature: Signature) -> None:
        self.index = index
        self.mnemonic = mnemonic
        self.format = format
        """The shortest that the instruction has: "VOP2" stays so when it is encoded as VOP3."""
        self.opcode = opcode
        self.signature = signature
        types = signature.types
        self.dst_type = types.get("dst", NO_TYPE)
        self.src0_type = types.get("src0", NO_TYPE)
        self.src1_type = types.get("src1", NO_TYPE)
        self.src2_type = types.get("src2", NO_TYPE)
        self.data_type = types.get("vdata") or types.get("data0", NO_TYPE)
        """For images, `dmask` gives the number of words."""


_OPERANDS: Final[dict[str, Operand]] = {}


def _operand(item: str) -> Operand:
    if item not in _OPERANDS:
        _OPERANDS[item] = Operand(item)
    return _OPERANDS[item]


def _expand_runs() -> list[Row]:
    rows: list[Row] = []
    signatures: dict[str, Signature] = {}
    for format, (prefix, runs) in FAMILIES.items():
        for first, pattern, names in runs:
            for step, name in enumerate(names.split()):
                if name == "-":
                    continue
                text = _with_types(pattern, name)
                if text not in signatures:
                    signatures[text] = Signature(text)
                rows.append(Row(len(rows), prefix + name, format, first + step, signatures[text]))
    return rows


def _with_types(pattern: str, name: str) -> str:
    suffixes = name.split("_")
    if len(suffixes) < 2:
        return pattern
    return f"{pattern} ".replace(":t", f":{suffixes[-1]}").replace(":u ", f":{suffixes[-2]} ")


ROWS: Final = _expand_runs()
