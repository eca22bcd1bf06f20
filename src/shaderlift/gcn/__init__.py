"""The front end for AMD GCN (gfx7)."""
