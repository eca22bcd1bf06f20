"""The passes, in a folder for each step. `shaderlift.passes.order` lists them as they run."""
