"""Assembles LLVM's syntax for gfx7.

A line holds labels (`name:`), then an instruction or `.long` words, then a comment (`;` or `//`).
`lit(N)` keeps a number as a literal where an inline constant would do.
"""

import re
import struct
from collections.abc import Mapping

from shaderlift.gcn.isa import syntax
from shaderlift.gcn.isa.decoder import Instruction, decode
from shaderlift.gcn.isa.encoding import REGISTER_FIELDS, opcodes_of, places_of
from shaderlift.gcn.isa.operands import IMMEDIATE_OFFSET, LITERAL, VGPR
from shaderlift.gcn.isa.rows import ROWS, Operand, Row
from shaderlift.gcn.isa.table.formats import FORMATS, Place
from shaderlift.model import ShaderError

_BY_MNEMONIC = {row.mnemonic: row for row in ROWS}
_COMMENT = re.compile(r"/\*.*?\*/|(;|//).*")
_LABEL = re.compile(r"\s*([A-Za-z_.][\w.$]*):")
_TOKEN = re.compile(r"(?:\([^)]*\)|[^\s,(])+")
_MODIFIER = re.compile(r"([a-z]\w*)(?::(\w+))?")
_DIRECTIVES = {".long": 4, ".byte": 1}
_FLOAT_LAYOUTS = {16: "<e", 32: "<f", 64: "<d"}


def assemble(text: str) -> bytes:
    lines = [_COMMENT.sub("", line) for line in text.splitlines()]
    labels: dict[str, int] = {}
    statements = []
    size = 0
    for number, line in enumerate(lines, 1):
        while label := _LABEL.match(line):
            if label[1] in labels:
                raise ShaderError(f"line {number}: the label {label[1]} is defined twice")
            labels[label[1]] = size
            line = line[label.end() :]
        if line := line.strip():
            statements.append((number, line, size))
            size += len(_assemble_line(number, line, size, None))
    return b"".join(_assemble_line(*statement, labels) for statement in statements)


def _assemble_line(number: int, text: str, address: int, labels: Mapping[str, int] | None) -> bytes:
    try:
        return assemble_statement(text, address, labels)
    except ShaderError as error:
        raise ShaderError(f"line {number}: {error.message}", instruction=text) from None


def assemble_statement(text: str, address: int, labels: Mapping[str, int] | None) -> bytes:
    """With no `labels`, only the size is right."""
    try:
        name, *tokens = _TOKEN.findall(text) or [text]
        if size := _DIRECTIVES.get(name):
            return b"".join(_integer(token, 8 * size).to_bytes(size, "little") for token in tokens)
        return _instruction(name, tokens, address, labels)
    except (ValueError, OverflowError) as error:
        raise ShaderError(str(error), address=address, instruction=text) from None


def _instruction(name: str, tokens: list[str], address: int, labels: Mapping[str, int] | None) -> bytes:
    row, formats = _forms(name)
    if row.mnemonic == "s_waitcnt":
        tokens = [" ".join(tokens)]

    fields = _take_modifiers(tokens, syntax.modifiers_of(row, formats[-1]))
    operands = syntax.shown_operands(row, fields)
    if len(tokens) != len(operands):
        raise ValueError(f"expected {len(operands)} operands, not {len(tokens)}")
    for operand, token in zip(operands, tokens, strict=True):
        if operand.type.name == "label":
            fields["simm16"] = _branch(token, address, labels)
        elif operand.field not in REGISTER_FIELDS:
            _parse_value(operand, token, fields)
        elif row.format == "EXP":
            _parse_exported(operand, token, fields)
        elif (row.format, operand.field) == ("SMRD", "soffset") and not syntax.parse_register(token):
            _parse_scalar_offset(token, fields)
        else:
            _parse_operand(row, operand, _take_signs(operand, token, fields), fields)
    return _shortest_code(row, formats, fields)


def _forms(name: str) -> tuple[Row, list[str]]:
    """The row, and the formats that the name's suffix allows."""
    row = _BY_MNEMONIC.get(name.removesuffix("_e32").removesuffix("_e64"))
    if row is None:
        raise ValueError(f"there is no instruction {name}")
    formats = list(opcodes_of(row))
    if name.endswith(("_e32", "_e64")):
        formats = [format for format in formats if (format == "VOP3") == name.endswith("_e64")]
    if not formats:
        raise ValueError(f"{row.mnemonic} has no such form")
    return row, formats


def _shortest_code(row: Row, formats: list[str], fields: Mapping[str, int]) -> bytes:
    format = next((format for format in formats if _misfit(row, format, fields) is None), None)
    if format is None:
        raise ValueError(f"the instruction cannot hold this {_misfit(row, formats[-1], fields)}")
    code = _encode(row, format, fields)
    if not decode(Instruction(), code, 0):
        raise ValueError("an operand is misaligned, or not allowed in its place")
    return code


def _take_modifiers(tokens: list[str], allowed: list[str]) -> dict[str, int]:
    fields = {}
    by_text = {text: omod for omod, text in syntax.OUTPUT_MODIFIERS.items()}
    while tokens and (match := _MODIFIER.fullmatch(tokens[-1])):
        if match[0] in by_text:
            fields["omod"] = by_text[match[0]]
        elif match[1] in allowed:
            fields[match[1]] = _number(match[2] or "1")
        else:
            break
        tokens.pop()
    return fields


def _branch(token: str, address: int, labels: Mapping[str, int] | None) -> int:
    if not _LABEL.fullmatch(f"{token}:"):
        return _integer(token, 16)
    if labels is None:
        return 0
    if token not in labels:
        raise ValueError(f"there is no label {token}")
    words = (labels[token] - address - 4) // 4
    if not -0x8000 <= words < 0x8000:
        raise ValueError(f"the label {token} is too far away")
    return words & 0xFFFF


def _parse_value(operand: Operand, token: str, fields: dict[str, int]) -> None:
    kind = operand.type.name
    by_name = {name.replace(" ", ""): value for value, name in syntax.VALUE_NAMES.get(kind, {}).items()}
    token = token.replace(" ", "")
    if token in by_name:
        value = by_name[token]
    elif kind == "attribute" and (match := re.fullmatch(r"attr(\d+)\.([xyzw])", token)):
        value, fields["attrchan"] = int(match[1]), "xyzw".index(match[2])
    elif kind == "hwreg" and (match := re.fullmatch(r"hwreg\((\d+),(\d+),(\d+)\)", token)):
        value = _hardware_register(*map(int, match.groups()))
    elif kind == "counters" and re.fullmatch(r"(&?(vm|exp|lgkm)cnt\(\d+\))+", token):
        value = _counters({name: int(count) for name, count in re.findall(r"(\w+)\((\d+)\)", token)})
    else:
        value = _integer(token.removeprefix(f"{operand.field}:"), 16)
    fields[operand.field] = value


def _hardware_register(number: int, offset: int, size: int) -> int:
    _check_range("the register", number, 0, 63)
    _check_range("the offset", offset, 0, 31)
    _check_range("the size", size, 1, 32)
    return number | offset << 6 | size - 1 << 11


def _counters(given: Mapping[str, int]) -> int:
    value = 0
    for name, (bit, most) in syntax.COUNTERS.items():
        count = given.get(name, most)
        _check_range(name, count, 0, most)
        value |= count << bit
    return value


def _check_range(what: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValueError(f"{what} is {least} to {most}, not {value}")


def _parse_exported(operand: Operand, token: str, fields: dict[str, int]) -> None:
    if token == "off":
        return
    channel = int(operand.field[-1])
    register = syntax.parse_register(token)
    field = f"src{channel // 2}" if fields.get("compr") else operand.field
    if register is None or register != (fields.setdefault(field, register[0]), 1):
        raise ValueError(f"{token} cannot be exported there")
    fields["en"] = fields.get("en", 0) | 1 << channel


def _parse_scalar_offset(token: str, fields: dict[str, int]) -> None:
    words = _integer(token, 32)
    if words < IMMEDIATE_OFFSET:
        fields["soffset"] = IMMEDIATE_OFFSET | words
    else:
        fields |= _literal("soffset", words, fields)


def _take_signs(operand: Operand, token: str, fields: dict[str, int]) -> str:
    """Strips negation and absolute value. A minus before a digit belongs to the number."""
    for field, pattern in (("neg", r"-(\D.*)|neg\((.*)\)"), ("abs", r"\|(.*)\||abs\((.*)\)")):
        if operand.field.startswith("src") and (match := re.fullmatch(pattern, token)):
            fields[field] = fields.get(field, 0) | 1 << int(operand.field[-1])
            token = match[1] or match[2]
    return token


def _parse_operand(row: Row, operand: Operand, token: str, fields: dict[str, int]) -> None:
    words = syntax.words_of(row, operand, fields)
    specials = {name: number for number, name in syntax.SPECIAL_SOURCES.items()}
    if register := (VGPR, 0) if token == "off" else syntax.parse_register(token):
        # Only the descriptor says how long an image's address is.
        any_length = row.format == "MIMG" and operand.field == "vaddr" and register[1] > 0
        if register[1] != words and not any_length:
            raise ValueError(f"expected {words} registers, not {token}")
        fields[operand.field] = register[0]
    elif token in specials:
        fields[operand.field] = specials[token]
    else:
        _parse_constant(operand, token, fields)


def _parse_constant(operand: Operand, token: str, fields: dict[str, int]) -> None:
    forced = token.startswith("lit(") or operand.place == "literal"
    token = token.removeprefix("lit(").removesuffix(")")
    if not re.fullmatch(r"-?(\d\w*|\d+\.\d*(e[-+]?\d+)?)", token):
        raise ValueError(f"{token} is no operand")
    if not forced:
        spelling = str(float(token) if "." in token else _number(token))
        for number, value in syntax.INLINE_NUMBERS.items():
            if str(value) == spelling:
                fields[operand.field] = number
                return
    literal = _float_literal(float(token), operand.type.bits) if "." in token else _integer(token, 32)
    inline = None if forced else syntax.inline_operand(literal, operand.type)
    fields |= _literal(operand.field, literal, fields) if inline is None else {operand.field: inline}


def _float_literal(value: float, bits: int) -> int:
    data = struct.pack(_FLOAT_LAYOUTS.get(bits, "<f"), value)
    if any(data[:-4]):
        raise ValueError(f"a literal holds only the high word of a double, which is too little for {value}")
    return int.from_bytes(data[-4:], "little")


def _literal(field: str, value: int, fields: Mapping[str, int]) -> dict[str, int]:
    if fields.get("literal", value) != value:
        raise ValueError("an instruction has at most one literal")
    return {field: LITERAL, "literal": value}


def _number(token: str) -> int:
    try:
        return int(token, 0)
    except ValueError:
        raise ValueError(f"`{token}` is not an integer") from None


def _integer(token: str, bits: int) -> int:
    value = _number(token)
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise ValueError(f"{token} does not fit in {bits} bits")
    return value % (1 << bits)


def _stored(value: int, place: Place) -> int | None:
    bits, rest = divmod(value - place.bias, 1 << place.scale)
    return bits << place.first if not rest and 0 <= bits < 1 << place.width else None


def _misfit(row: Row, format: str, fields: Mapping[str, int]) -> str | None:
    """The first field that the format cannot hold."""
    places = places_of(row, format)
    for field, value in fields.items():
        if field == "literal":
            if FORMATS[format].size > 4:
                return field
        elif field not in places or _stored(value, places[field]) is None:
            return field
    return None


def _encode(row: Row, format: str, fields: Mapping[str, int]) -> bytes:
    prefix, size, opcode, *_ = FORMATS[format]
    places = places_of(row, format)
    word = int(prefix, 2) << 32 - len(prefix) | opcodes_of(row)[format] << opcode.first
    for field, value in fields.items():
        if field != "literal":
            word |= _stored(value, places[field]) or 0
    literal = struct.pack("<I", fields["literal"]) if "literal" in fields else b""
    return word.to_bytes(size, "little") + literal
