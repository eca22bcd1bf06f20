"""Resource tracking for a guest that keeps descriptors in registers and in memory.

A *place* is where a word lies at launch: `bank << 32 | offset`. Bank 0 is the user data. The memory behind
a pointer or descriptor that has a place is a *table*, with a bank of its own, so places reach as deep as
the guest's tables do. A descriptor is traced to its places, and each becomes a resource.
"""
