"""The algebraic rules, which the builder applies to every instruction. The first that matches wins.

Each is exact, and must make its result simpler, so that rewriting ends.
"""

from shaderlift.ir.rules import arithmetic, bits, logic

RULES = [*arithmetic.RULES, *bits.RULES, *logic.RULES]
