"""Passes that leave less code with the same meaning, whatever the host."""
