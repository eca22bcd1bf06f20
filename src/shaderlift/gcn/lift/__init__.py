"""From GCN instructions to IR: one file for each family, which `table` puts together."""
