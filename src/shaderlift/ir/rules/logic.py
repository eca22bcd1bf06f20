"""Comparisons and selections, and the integer masks that guests keep truth in."""

from shaderlift.ir.opcodes import (
    AND,
    BALLOT,
    FEQ,
    FNE,
    IEQ,
    INE,
    LANE_BIT,
    NOT,
    OR,
    SELECT,
    SLE,
    SLT,
    ULE,
    ULT,
    UNDEFINED,
    XOR,
)
from shaderlift.ir.patterns import Rule
from shaderlift.ir.rules.names import J, K, L, a, b, c, p
from shaderlift.ir.types import BOOL, U32

RULES = [
    Rule((SELECT, -1, a, b), a),
    Rule((SELECT, 0, a, b), b),
    Rule((SELECT, p, a, a), a),
    Rule((SELECT, p, a, (UNDEFINED,)), a),
    Rule((SELECT, p, (UNDEFINED,), a), a),
    Rule((SELECT, (NOT, p), a, b), (SELECT, p, b, a)),
    Rule((SELECT, p, a, (SELECT, p, b, c)), (SELECT, p, a, c)),
    Rule((SELECT, p, (SELECT, p, a, b), c), (SELECT, p, a, c)),
    Rule((NOT, (IEQ, a, b)), (INE, a, b)),
    Rule((NOT, (INE, a, b)), (IEQ, a, b)),
    Rule((NOT, (FEQ, a, b)), (FNE, a, b)),
    Rule((NOT, (FNE, a, b)), (FEQ, a, b)),
    Rule((NOT, (SELECT, p, J, K)), (SELECT, p, (NOT, J), (NOT, K))),
    Rule((XOR, (NOT, a), (NOT, b)), (XOR, a, b), type=BOOL),
    *(Rule((compare, a, a), -1) for compare in (IEQ, ULE, SLE)),
    *(Rule((compare, a, a), 0) for compare in (INE, ULT, SLT)),
    Rule((ULT, a, 0), 0),
    Rule((ULE, 0, a), -1),
    Rule((ULT, (AND, a, J), K), -1, lambda j, k: j < k, U32),
    # EXEC, as it is restored after a branch.
    Rule((OR, (XOR, a, b), b), (OR, a, b), type=BOOL),
    Rule((OR, (AND, a, b), a), a, type=BOOL),
    Rule((OR, (IEQ, a, b), (INE, a, b)), -1),
    Rule((OR, (ULT, a, b), (ULE, b, a)), -1),
    Rule((OR, (SLT, a, b), (SLE, b, a)), -1),
    Rule((LANE_BIT, (BALLOT, p)), p),
    Rule((LANE_BIT, -1), -1),
    Rule((LANE_BIT, 0), 0),
    # A mask that is tested again gives back the truth that it was made from.
    *(
        Rule(
            (compare, (SELECT, p, J, K), L), (OR, (AND, p, (compare, J, L)), (AND, (NOT, p), (compare, K, L)))
        )
        for compare in (IEQ, INE)
    ),
    Rule((AND, (SELECT, p, J, K), L), (SELECT, p, (AND, J, L), (AND, K, L))),
    *(
        Rule((logic, (SELECT, a, K, 0), (SELECT, b, K, 0)), (SELECT, (logic, a, b), K, 0))
        for logic in (AND, OR, XOR)
    ),
    *(
        Rule((logic, (SELECT, a, K, 0), (SELECT, b, 0, K)), (SELECT, (logic, a, (NOT, b)), K, 0))
        for logic in (AND, OR)
    ),
    Rule((AND, (SELECT, a, 0, K), (SELECT, b, 0, K)), (SELECT, (OR, a, b), 0, K)),
    Rule((OR, (SELECT, a, 0, K), (SELECT, b, 0, K)), (SELECT, (AND, a, b), 0, K)),
]
