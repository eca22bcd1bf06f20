"""Replaces what the host lacks, as `Profile` gives it, with what it has."""
