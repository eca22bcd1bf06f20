"""Finds the buffers, textures and stage variables behind the guest's pointers, handles and rings."""
