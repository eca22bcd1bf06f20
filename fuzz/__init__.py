"""A differential fuzzer for the whole translation. docs/fuzzing.md describes it."""
