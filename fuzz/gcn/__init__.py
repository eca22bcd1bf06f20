"""Random GCN programs."""
