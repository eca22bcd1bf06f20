"""Masks, shifts, bit fields and the halves of 64-bit values."""

from shaderlift.ir.opcodes import (
    AND,
    BFI,
    BITCAST,
    HIGH,
    LOW,
    NOT,
    OR,
    PACK,
    SAR,
    SBFE,
    SHL,
    SHR,
    UBFE,
    XOR,
)
from shaderlift.ir.patterns import Rule
from shaderlift.ir.rules.names import J, K, L, a, b
from shaderlift.ir.types import U32
from shaderlift.ir.wrapping import WORD

RULES = [
    Rule((AND, a, 0), 0),
    Rule((AND, a, -1), a),
    Rule((AND, a, a), a),
    Rule((AND, a, (NOT, a)), 0),
    Rule((AND, (AND, a, J), K), (AND, a, (AND, J, K))),
    Rule((AND, (SHR, a, J), K), (SHR, a, J), lambda j, k: j < 32 and WORD >> j & ~k == 0, U32),
    Rule((AND, (SHL, a, J), K), (SHL, a, J), lambda j, k: j < 32 and WORD << j & WORD & ~k == 0, U32),
    Rule((AND, (SHL, a, J), K), 0, lambda j, k: j < 32 and WORD << j & k == 0, U32),
    Rule((OR, a, 0), a),
    Rule((OR, a, -1), -1),
    Rule((OR, a, a), a),
    Rule((OR, a, (NOT, a)), -1),
    Rule((XOR, a, 0), a),
    Rule((XOR, a, -1), (NOT, a)),
    Rule((XOR, a, a), 0),
    Rule((NOT, (NOT, a)), a),
    *(Rule((shift, a, 0), a) for shift in (SHL, SHR, SAR)),
    *(Rule((shift, 0, a), 0) for shift in (SHL, SHR, SAR)),
    Rule((SHR, (SHL, a, J), J), (AND, a, (SHR, -1, J)), lambda j: j < 32, U32),
    Rule((SHR, (AND, a, J), K), 0, lambda j, k: k < 32 and j >> k == 0, U32),
    Rule((UBFE, a, 0, K), (AND, a, (NOT, (SHL, -1, K))), lambda k: k < 32),
    Rule((UBFE, a, J, K), (SHR, a, J), lambda j, k: j + k == 32 and k > 0),
    Rule((SBFE, a, J, K), (SAR, a, J), lambda j, k: j + k == 32 and k > 0),
    Rule((SHR, (BFI, a, b, 16, 16), 16), (AND, b, 0xFFFF)),
    Rule((SHL, (BFI, a, b, 16, 16), 16), (SHL, a, 16)),
    Rule((AND, (BFI, a, b, J, K), L), (AND, a, L), lambda j, k, mask: j < 32 and mask >> j == 0),
    Rule((LOW, (PACK, a, b)), a),
    Rule((HIGH, (PACK, a, b)), b),
    Rule((PACK, (LOW, a), (HIGH, a)), (BITCAST, a)),
]
