"""GCN's stages before the rasteriser meet in rings and in LDS. A host's meet in variables.

rings        finds the buffer accesses that go to a ring
spans        bounds the values that an address can have
regions      tells which words of which vertices those addresses are, and chooses among them at run time
layout       finds where a patch lies in LDS
hull         the hull shader's points, constants and factors
geometry     the geometry shader's vertices, with `copy_shader` and `counting`
recover      puts these together, and does the stages that only read or only write
"""
