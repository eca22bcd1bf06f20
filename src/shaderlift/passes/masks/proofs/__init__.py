"""Proofs about a function's truths. They are slow, and are imported only when a function needs one.

agreement    the active lanes agree on a flag
leftovers    no lane uses what an old mask has left in a register
diagrams     the sets of states that both of them follow backwards
comparisons  which comparisons are the same, or opposite
"""
