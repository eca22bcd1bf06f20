"""Passes that step round a bug of some driver. `Profile` has a flag for each, with its reason."""
