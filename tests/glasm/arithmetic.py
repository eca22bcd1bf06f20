"""What the instructions compute. Each function takes a type and numbers, and gives None if undefined."""

import math
import operator
from fractions import Fraction

from glasm.formats import ROUNDERS, Type

_HALF = Type("F", 16)


def _fused(type, a, b, c):
    if type.base != "F" or not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) if math.isfinite(c) else c


def _divide(type, a, b):
    if type.base != "F":
        return int(Fraction(a, b)) if b else None
    return a / b if b else a * math.copysign(math.inf, b)


def _extreme(choose):
    """The hardware prefers a number to a NaN, and puts -0 below +0. The specification does not say."""

    def extreme(type, a, b):
        numbers = [number for number in (a, b) if number == number] or [a]
        return choose(numbers, key=lambda number: (number, math.copysign(1, number)))

    return extreme


def _integral(rounding):
    def integral(type, a):
        if type.base == "F":
            return math.copysign(ROUNDERS[rounding](a), a) if math.isfinite(a) else a
        whole = ROUNDERS[rounding](a) if math.isfinite(a) else None
        return whole if whole is not None and whole in type.range else None

    return integral


def _compare(test):
    return lambda type, a, b: type.true if test(a, b) else 0 * type.true


def _shift(shift):
    return lambda type, a, count: shift(a, count) if 0 <= count < type.bits else None


def _periodic(function):
    return lambda type, a: function(a) if math.isfinite(a) else math.nan


def _extract(type, width, offset, value):
    if min(width, offset) < 0 or offset >= 32 or width + offset > 32:
        return None
    return Type(type.base, width).decode(value >> offset) if width else 0


def _insert(type, width, offset, inserted, base):
    if min(width, offset) < 0 or offset >= 32 or width + offset > 32:
        return None
    mask = ((1 << width) - 1) << offset
    return inserted << offset & mask | base & ~mask


def _log2(type, a):
    return math.log2(a) if a > 0 else -math.inf if a == 0 else math.nan


def _exp2(type, a):
    return math.inf if a >= 128 else 2.0**a


OPERATIONS = {
    "ABS": lambda type, a: abs(a),
    "ADD": lambda type, a, b: a + b,
    "SUB": lambda type, a, b: a - b,
    "MUL": lambda type, a, b: a * b,
    "MUL.HI": lambda type, a, b: a * b >> 32,
    "MAD": _fused,
    "DIV": _divide,
    "MOD": lambda type, a, b: a % b if a >= 0 and b > 0 else None,
    "MIN": _extreme(min),
    "MAX": _extreme(max),
    **{name: _compare(getattr(operator, name[1:].lower())) for name in "SEQ SNE SLT SLE SGT SGE".split()},
    "SFL": _compare(lambda a, b: False),
    "STR": _compare(lambda a, b: True),
    **{name: _integral(name) for name in ROUNDERS},
    "FRC": lambda type, a: a - math.floor(a) if math.isfinite(a) else math.nan,
    "SSG": lambda type, a: float((a > 0) - (a < 0)),
    "I2F": lambda type, a: a,
    "RCP": lambda type, a: _divide(type, 1.0, a),
    "RSQ": lambda type, a: math.nan if a < 0 else _divide(type, 1.0, math.sqrt(a)),
    "SIN": _periodic(math.sin),
    "COS": _periodic(math.cos),
    "EX2": _exp2,
    "LG2": _log2,
    "POW": lambda type, a, b: _exp2(type, b * _log2(type, a)),
    "NOT": lambda type, a: ~a,
    "AND": lambda type, a, b: a & b,
    "OR": lambda type, a, b: a | b,
    "XOR": lambda type, a, b: a ^ b,
    "SHL": _shift(operator.lshift),
    "SHR": _shift(operator.rshift),
    "BFE": _extract,
    "BFI": _insert,
    "BFR": lambda type, a: int(f"{a & type.mask:032b}"[::-1], 2),
    "BTC": lambda type, a: (a & type.mask).bit_count(),
    "BTFL": lambda type, a: (a & -a).bit_length() - 1,
    "BTFM": lambda type, a: max(a, ~a).bit_length() - 1,
}

# These only move bits, so they take and give bits, and the first argument is the component being written.
MOVES = {
    "MOV": lambda component, type, a: a[component],
    "CMP": lambda component, type, a, b, c: (b if type.decode(a[component]) < 0 else c)[component],
    "PK64": lambda component, type, a: a[component % 2 * 2] | a[component % 2 * 2 + 1] << 32,
    "UP64": lambda component, type, a: a[component // 2] >> component % 2 * 32 & 0xFFFF_FFFF,
    "PK2H": lambda component, type, a: Type("F").resize(a[0], 16) | Type("F").resize(a[1], 16) << 16,
    "UP2H": lambda component, type, a: _HALF.resize(a[0] >> component % 2 * 16 & 0xFFFF, 32),
}


def _ignoring_second(operation):
    return lambda type, old, a, b: operation(type, old, a)


# From what memory holds and the operand's first two components, what memory gets.
def _atomic_add(type, old, a, b):
    """The driver flushes singles here, as the guest does."""

    def flushed(number):
        return math.copysign(0.0, number) if type[:2] == ("F", 32) and abs(number) < 2**-126 else number

    return flushed(OPERATIONS["ADD"](type, flushed(old), flushed(a)))


ATOMICS = {
    **{name: _ignoring_second(OPERATIONS[name]) for name in "MIN MAX AND OR XOR".split()},
    "ADD": _atomic_add,
    "IWRAP": lambda type, old, a, b: 0 if old >= a else old + 1,
    "DWRAP": lambda type, old, a, b: a if old == 0 or old > a else old - 1,
    "EXCH": lambda type, old, a, b: a,
    "CSWAP": lambda type, old, a, b: b if old == a else old,
}


def convert(number, source, result, rounding, saturate):
    """CVT, as bits."""
    if result.base == "F":
        return result.encode(clamp(number, 0.0) if saturate else number, rounding)
    if source.base == "F":
        # The specification promises less. This is what the hardware does, as PTX describes it.
        if number != number:
            return 1 << result.bits - 1 if 64 in (source.bits, result.bits) else 0
        number, saturate = ROUNDERS[rounding](number) if math.isfinite(number) else number, True
    return result.encode(min(max(number, result.range.start), result.range.stop - 1) if saturate else number)


def clamp(number, least):
    """The hardware gives 0 for a NaN."""
    return 0.0 if number != number else max(least, min(number, 1.0))


def carries(type, terms, negated, subtract):
    """The overflow and carry flags of an integer ADD or SUB. A minus turns one into the other."""
    signed = Type("S", type.bits)
    signs = [-1 if negated[0] else 1, -1 if negated[1] != subtract else 1]
    terms = [type.encode(-term) if minus else term for term, minus in zip(terms, negated, strict=True)]
    unsigned_sum, signed_sum = (
        sum(sign * kind.decode(term) for sign, term in zip(signs, terms, strict=True))
        for kind in (Type("U", type.bits), signed)
    )
    return signed_sum not in signed.range, unsigned_sum >= 0 if -1 in signs else unsigned_sum > type.mask


CONDITIONS = {
    "EQ": lambda sign, zero, overflow, carry: zero and not sign,
    "NE": lambda sign, zero, overflow, carry: sign or not zero,
    "GE": lambda sign, zero, overflow, carry: sign == overflow,
    "GT": lambda sign, zero, overflow, carry: sign == overflow and not zero,
    "LE": lambda sign, zero, overflow, carry: sign != (zero or overflow),
    "LT": lambda sign, zero, overflow, carry: (sign and not zero) != overflow,
    "NAN": lambda sign, zero, overflow, carry: sign and zero,
    "LEG": lambda sign, zero, overflow, carry: not (sign and zero),
    "AB": lambda sign, zero, overflow, carry: carry and not zero,
    "BLE": lambda sign, zero, overflow, carry: zero or not carry,
    "SF": lambda sign, zero, overflow, carry: sign,
    "OF": lambda sign, zero, overflow, carry: overflow,
    "CF": lambda sign, zero, overflow, carry: carry,
    "NSF": lambda sign, zero, overflow, carry: not sign,
    "NOF": lambda sign, zero, overflow, carry: not overflow,
    "NCF": lambda sign, zero, overflow, carry: not carry,
    "TR": lambda *flags: True,
    "FL": lambda *flags: False,
}
