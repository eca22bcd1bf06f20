"""The version of this package. pyproject.toml reads it from here."""

RELEASE = "0.1.0"
