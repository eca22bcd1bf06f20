"""Runs a compute shader's whole wave in one subgroup that is narrower. docs/waves.md has the method.

outline     the structured function as a tree
plan        cuts it into stretches, at the places where lanes meet
draft       a new body for the function, with mutable variables
rows        the lanes that one invocation carries, and their values
exchange    ballots and shuffles over all rows
carry       writes the new function
"""
