"""Turns code that steers a wave with 64-bit masks into code that each lane runs for itself.

truths      a lane's bit of a mask becomes a truth, which is exact
uses        finds the tests of masks, and whether any mask is data
bystanders  finds the branches that a lane whose truth is false cannot tell from its own
names       the symbolic values with which it follows that lane
decided     folds the truths that a branch has decided, which is exact
proofs      settles what those leave open, for the few functions that need it
lower       puts these together, and keeps the whole wave if any part of the function needs it
"""
