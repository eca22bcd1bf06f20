"""The front end for NVIDIA Maxwell, SM 5.0 to 5.3."""
