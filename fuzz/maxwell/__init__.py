"""Random Maxwell programs."""
