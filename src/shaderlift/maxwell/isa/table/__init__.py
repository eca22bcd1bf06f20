"""The encoding table of SM 5.0 to 5.3, one module for each family. Spellings are nvdisasm's."""
