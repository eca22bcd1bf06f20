"""Prints machine code in LLVM's syntax. Whatever the bytes are, the text assembles back to them."""

import struct
from collections.abc import Container, Iterator

from shaderlift.gcn.isa import syntax
from shaderlift.gcn.isa.assembler import assemble_statement
from shaderlift.gcn.isa.decoder import Instruction, decode
from shaderlift.gcn.isa.encoding import REGISTER_FIELDS, opcodes_of, places_of
from shaderlift.gcn.isa.llvm_syntax import llvm_accepts
from shaderlift.gcn.isa.operands import LITERAL, ZERO
from shaderlift.gcn.isa.rows import Operand
from shaderlift.gcn.isa.table.formats import FORMATS
from shaderlift.model import ShaderError


def instruction_text(code: bytes, address: int) -> str:
    """The instruction at an offset in `code`. What is no instruction becomes a directive."""
    instruction = Instruction()
    if decode(instruction, code, address):
        return _text(instruction, branch_target(instruction, address))
    return _directive(code[address : address + 4] if address >= 0 else b"")


def disassemble(code: bytes) -> str:
    """One line for each instruction, and one for each label.

    An instruction that LLVM would refuse or encode otherwise is given as words, with its text as a comment.
    """
    found = dict(_instructions(code))
    targets = {branch_target(each, address) for address, each in found.items() if each} & found.keys()
    lines = []
    for address, instruction in found.items():
        if address in targets:
            lines.append(f"{_label(address)}:\n")
        lines.append(f"/*{address:04x}*/ {_statement(code, address, instruction, targets)}\n")
    return "".join(lines)


def branch_target(instruction: Instruction, address: int) -> int | None:
    immediate = instruction.row.signature.types.get("simm16")
    return address + 4 + 4 * instruction.simm16 if immediate and immediate.name == "label" else None


def _instructions(code: bytes) -> Iterator[tuple[int, Instruction | None]]:
    address = 0
    while address < len(code):
        instruction = Instruction()
        known = decode(instruction, code, address)
        yield address, instruction if known else None
        address += instruction.size if known else 4


def _statement(
    code: bytes, address: int, instruction: Instruction | None, labelled: Container[int | None]
) -> str:
    if instruction is None:
        return _directive(code[address : address + 4])
    data = code[address : address + instruction.size]
    target = branch_target(instruction, address)
    text = _text(instruction, target if target in labelled else None)
    try:
        exact = assemble_statement(text, address, {} if target is None else {_label(target): target}) == data
    except ShaderError:
        exact = False
    return text if exact and llvm_accepts(instruction) else f"{_directive(data)} ; {text}"


def _directive(data: bytes) -> str:
    if not data or len(data) % 4:
        return f".byte {', '.join(f'{byte:#04x}' for byte in data)}".rstrip()
    return f".long {', '.join(f'{word:#010x}' for (word,) in struct.iter_unpack('<I', data))}"


def _label(address: int) -> str:
    return f"L{address:04x}"


def _text(instruction: Instruction, target: int | None) -> str:
    row, format = instruction.row, instruction.format
    places = places_of(row, format)
    fields: dict[str, int] = {name: getattr(instruction, name, 0) for name in places}
    name = row.mnemonic
    if len(opcodes_of(row)) > 1 and (format == "VOP3" or "lane" not in name):
        name += "_e64" if format == "VOP3" else "_e32"

    operands = [
        _label(target)
        if operand.type.name == "label" and target is not None and target >= 0
        else _operand(instruction, operand, fields)
        for operand in syntax.shown_operands(row, fields)
    ]
    if format == "EXP":
        name += f" {operands.pop(0)}"
    modifiers = [
        _modifier(field, fields[field], FORMATS[format].places[field].width)
        for field in syntax.modifiers_of(row, format)
        if fields.get(field)
    ]
    return " ".join(filter(None, (name, ", ".join(operands), *modifiers)))


def _modifier(field: str, value: int, bits: int) -> str:
    if field == "omod":
        return syntax.OUTPUT_MODIFIERS[value]
    return field if bits == 1 else f"{field}:{value:#x}" if field == "dmask" else f"{field}:{value}"


def _operand(instruction: Instruction, operand: Operand, fields: dict[str, int]) -> str:
    value = fields[operand.field]
    if operand.field not in REGISTER_FIELDS:
        return _value(instruction, operand, value)
    if instruction.format == "EXP":
        channel = int(operand.field[-1])
        source = fields[f"src{channel // 2}"] if instruction.compr else value
        return syntax.register_text(source, 1) if instruction.en >> channel & 1 else "off"
    if (instruction.format, operand.field, value) == ("SMRD", "soffset", ZERO):
        return hex(instruction.offset // 4)

    if value == LITERAL:
        text = hex(instruction.literal)
        if operand.place != "literal" and syntax.inline_operand(instruction.literal, operand.type):
            text = f"lit({text})"
    elif value in syntax.INLINE_NUMBERS:
        text = str(syntax.INLINE_NUMBERS[value])
    elif value in syntax.SPECIAL_SOURCES:
        text = syntax.SPECIAL_SOURCES[value]
    else:
        words = syntax.words_of(instruction.row, operand, fields)
        text = syntax.register_text(value, words) if words else "off"

    source_bit = 1 << int(operand.field[-1]) if operand.field.startswith("src") else 0
    if instruction.abs & source_bit:
        text = f"|{text}|"
    if instruction.neg & source_bit:
        text = f"neg({text})" if text[0] in "-0123456789" else f"-{text}"
    return text


def _value(instruction: Instruction, operand: Operand, value: int) -> str:
    match operand.type.name:
        case "attribute":
            return f"attr{value}.{'xyzw'[instruction.attrchan]}"
        case "named":
            return f"{operand.field}:{value}"
        case "hwreg":
            return f"hwreg({value & 63}, {value >> 6 & 31}, {(value >> 11) + 1})"
        case "counters" if value == value & sum(most << bit for bit, most in syntax.COUNTERS.values()):
            counts = [(name, value >> bit & most, most) for name, (bit, most) in syntax.COUNTERS.items()]
            return " ".join(f"{name}({n})" for name, n, most in counts if n < most) or hex(value)
    return syntax.VALUE_NAMES.get(operand.type.name, {}).get(value) or (
        hex(value) if value > 9 else str(value)
    )
