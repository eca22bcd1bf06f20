"""Sums, products and signs."""

from shaderlift.ir.opcodes import (
    AND,
    FABS,
    FLUSH,
    FMUL,
    FNEG,
    IADD,
    IMUL,
    INEG,
    ISUB,
    NOT,
    SAR,
    SATURATE,
    SELECT,
    SHL,
    SHR,
    SMAX,
    SMUL_HIGH,
    UMAX,
    UMIN,
    UMUL_HIGH,
)
from shaderlift.ir.patterns import Rule
from shaderlift.ir.rules.names import J, K, a, b, c, p
from shaderlift.ir.types import U32

_LOW_A = (AND, a, 0xFFFF)

RULES = [
    Rule((IADD, a, 0), a),
    Rule((IADD, (IADD, a, J), K), (IADD, a, (IADD, J, K))),
    Rule((IADD, (NOT, a), K), (ISUB, (ISUB, K, 1), a)),
    Rule((IADD, a, (INEG, b)), (ISUB, a, b)),
    Rule((IADD, (ISUB, a, b), b), a),
    Rule((ISUB, a, a), 0),
    Rule((ISUB, 0, a), (INEG, a)),
    Rule((ISUB, a, K), (IADD, a, (INEG, K))),
    Rule((ISUB, a, (INEG, b)), (IADD, a, b)),
    # A traced pointer loses its base.
    Rule((ISUB, (IADD, a, b), a), b),
    Rule((ISUB, (IADD, (IADD, a, b), c), a), (IADD, b, c)),
    Rule((INEG, (INEG, a)), a),
    Rule((INEG, (SELECT, p, J, K)), (SELECT, p, (INEG, J), (INEG, K))),
    Rule((IMUL, a, 0), 0),
    Rule((IMUL, a, 1), a),
    # llvmpipe 22 gets these wrong, or crashes.
    Rule((UMUL_HIGH, a, 1), 0),
    Rule((SMUL_HIGH, a, 1), (SAR, a, 31)),
    Rule((UMUL_HIGH, a, -1), (IADD, (UMAX, a, 1), -1)),
    Rule((SMUL_HIGH, a, -1), (SAR, (INEG, (SMAX, a, 0)), 31)),
    # The two halves of a product with a 16-bit constant.
    Rule((IADD, (SHL, (IMUL, (SHR, a, 16), K), 16), (IMUL, _LOW_A, K)), (IMUL, a, K), type=U32),
    Rule(
        (IADD, (SHL, (IMUL, (SHR, a, 16), K), 16), (IADD, (IMUL, _LOW_A, K), c)),
        (IADD, (IMUL, a, K), c),
        type=U32,
    ),
    Rule((UMIN, (AND, a, J), K), (AND, a, J), lambda j, k: j <= k, U32),
    Rule((FNEG, (FNEG, a)), a),
    Rule((FABS, (FNEG, a)), (FABS, a)),
    Rule((FABS, (FABS, a)), (FABS, a)),
    Rule((FMUL, (FNEG, a), (FNEG, b)), (FMUL, a, b)),
    Rule((SATURATE, (SATURATE, a)), (SATURATE, a)),
    Rule((FLUSH, (FLUSH, a)), (FLUSH, a)),
]
