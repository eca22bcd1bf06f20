"""Structuring, which always succeeds and copies no code.

1. `irreducible` gives each loop with several entries a dispatcher (Bahmann et al. 2015).
2. `loops` finds the loop forest, and `placement` nests the blocks by dominance (Ramsey 2022).
3. `layout` spells that out as statements. The targets have no multi-level break, so a jump that cannot
   be a `break`, a `repeat` or the end of an arm names its target in a variable and falls out of its
   constructs; the blocks that it must pass by are guarded by a test of that variable.
4. `repair` restores SSA form, which the new edges have broken, with the help of `carriers`.

`escapes` adds exits to loops on request.
"""
