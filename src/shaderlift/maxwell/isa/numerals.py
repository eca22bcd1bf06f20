"""How each style of `syntax.Number` is written and read."""

import math
import re
import struct
from collections.abc import Mapping

from shaderlift.maxwell.isa.fields import PT, RZ
from shaderlift.maxwell.isa.syntax import Number

_INTEGER = r"-?(?:0x[0-9a-fA-F]+|\d+)|[A-Za-z_]\w*"
TOKENS = {
    "register": re.compile(r"R(?:Z|\d+)"),
    "predicate": re.compile(r"P[0-6T]"),
    "unsigned": re.compile(_INTEGER),
    "signed": re.compile(_INTEGER),
    "target": re.compile(_INTEGER),
    "float": re.compile(r"0x[0-9a-fA-F]+|[-+]?(?:INF|[QS]NAN|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"),
}

_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}
# A double's field holds only its high word.
_SIGNS = {16: 0x8000, 32: 0x8000_0000, 64: 0x8000_0000}
_QUIET_NANS = {16: 0x7E00, 32: 0x7FC0_0000, 64: 0x7FF8_0000}
_SIGNALLING_NANS = {16: 0x7D00, 32: 0x7FA0_0000, 64: 0x7FF4_0000}


def write(number: Number, value: int, address: int) -> str:
    match number.style:
        case "register":
            return "RZ" if value == RZ else f"R{value}"
        case "predicate":
            return "PT" if value == PT else f"P{value}"
        case "unsigned":
            return hex(value % (1 << number.width))
        case "signed":
            return hex(_sign_extended(value, number.width))
        case "target":
            return hex(address + 8 + value)
        case _:
            return _float_text(value, number.width)


def read(number: Number, token: str, address: int, labels: Mapping[str, int]) -> int:
    """The field's value for a token. Raises ValueError or OverflowError if there is none."""
    match number.style:
        case "register":
            if token != "RZ" and int(token[1:]) >= RZ:
                raise ValueError(token)
            return RZ if token == "RZ" else int(token[1:])
        case "predicate":
            return PT if token == "PT" else int(token[1])
        case "float":
            return _float_bits(token, number.width)
    value = labels[token] if token in labels else int(token, 0)
    if number.style == "target":
        return value - address - 8
    # A field that reads unsigned takes a negative number as its two's complement.
    heaviest = number.field.pieces[0][2]
    if heaviest > 0 and -(1 << number.width - 1) <= value < 1 << number.width:
        extended = heaviest >= 1 << number.width
        return _sign_extended(value, number.width) % (1 << 32 if extended else 1 << number.width)
    return value


def _sign_extended(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def _float_text(bits: int, width: int) -> str:
    """Nvdisasm's spelling, with the space that it puts after special values."""
    whole = bits << 32 if width == 64 else bits
    value: float = struct.unpack(_FLOAT_FORMATS[width], whole.to_bytes(width // 8, "little"))[0]
    sign = "-" if bits & _SIGNS[width] else "+"
    if math.isnan(value):
        signalling = width == 64 and bits & _QUIET_NANS[64] != _QUIET_NANS[64]
        return sign + ("SNAN " if signalling else "QNAN ")
    if math.isinf(value):
        return sign + "INF "
    if bits == _SIGNS[width]:
        return "-0.0 "
    return f"{value:.20g}" if abs(value) < 1e9 else f"{value:.20e}"


def _float_bits(token: str, width: int) -> int:
    if token.startswith("0x"):
        return int(token, 16)
    if token.endswith("NAN"):
        nans = _QUIET_NANS if token.endswith("QNAN") else _SIGNALLING_NANS
        return nans[width] | (_SIGNS[width] if token.startswith("-") else 0)
    value = float(token)
    if math.isinf(value) and not token.endswith("INF"):
        raise OverflowError(token)
    bits = int.from_bytes(struct.pack(_FLOAT_FORMATS[width], value), "little")
    if width < 64:
        return bits
    if bits & 0xFFFF_FFFF:
        raise ValueError(token)
    return bits >> 32
