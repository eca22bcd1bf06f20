"""The passes, one to a file. `shaderlift.passes.order` lists them as they run."""
