"""The shared memory that COMPUTE_PGM_RSRC2 asks for."""

from shaderlift.model import ShaderError

_SHIFT, _MASK, _UNIT = 15, 0x1FF, 512
_MAX_BYTES = 1 << 16


def lds_bytes(rsrc2: int) -> int:
    return (rsrc2 >> _SHIFT & _MASK) * _UNIT


def with_lds_bytes(rsrc2: int, size: int) -> int:
    if size > _MAX_BYTES:
        raise ShaderError(f"a group has at most {_MAX_BYTES} bytes of shared memory, not {size}")
    return rsrc2 & ~(_MASK << _SHIFT) | -(-size // _UNIT) << _SHIFT
