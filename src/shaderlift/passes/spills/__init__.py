"""Gives back the values that the guest's compiler had no registers for."""
