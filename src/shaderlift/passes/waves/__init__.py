"""Runs a compute shader's whole wave in one subgroup that is narrower. docs/waves.md has the method.

addresses   integers as sums of what is known for each thread, and what is not
collisions  proves that two accesses never join different lanes
outline     the structured function as a tree
plan        cuts it into stretches, at the places where lanes meet
barriers    the cheaper way, for lockstep alone in code that the whole group runs
draft       a new body for the function, with mutable variables
rows        the lanes that one invocation carries, and their values
exchange    ballots and shuffles over all rows
carry       writes the new function
narrow      puts these together
"""
