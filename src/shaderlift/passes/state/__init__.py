"""Builds the pipeline's state, as `RuntimeInfo` gives it, into the shader."""
