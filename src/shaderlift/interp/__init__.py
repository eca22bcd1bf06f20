"""Runs a compute shader's IR on NumPy, as lifted or after any pass.

A value is a column with one element for each running thread, and floats are held as their bits.

launch      what the caller gives: memory, images, and how to settle what the IR leaves open
plan        cuts the function into stretches, in the order in which divergent lanes catch up
dispatch    runs the stretches, and keeps the barriers
machine     what an instruction sees; `table` names the function that runs each opcode
"""

from shaderlift.interp.dispatch import interpret, interpreting
from shaderlift.interp.launch import MOST_TRIPS, Fault, ImageData, Launch, Leeway

__all__ = ["MOST_TRIPS", "Fault", "ImageData", "Launch", "Leeway", "interpret", "interpreting"]
