"""How large an input may be. Each is far above real use, and docs/formats.md lists them."""

from shaderlift.model.errors import ShaderError

MAX_BYTES = 1 << 30
"""Of one file, buffer or texture."""
MAX_UNPACKED_BYTES = 1 << 29
"""Of all that one file holds, once it is decompressed and shared parts are repeated."""
MAX_TEXT_BYTES = 1 << 23
"""Of a file of hex text or IR."""
MAX_CODE_BYTES = 1 << 24
MAX_SHADERS = 200_000
MAX_CALL_DEPTH = 256
MAX_MODULE_BYTES = 1 << 26
"""Of the data that a cubin or an AMDGPU file loads."""
MAX_SHARED_BYTES = 1 << 20
MAX_LOCAL_BYTES = 1 << 24
LAST_BANK = 17
"""Of Maxwell's constant banks. This one is the hardware's."""


def max_inlined(code_bytes: int) -> int:
    """How many instructions code may grow to when its calls are inlined. 0 bytes is code in live memory."""
    return min((1 << 17) + 8 * code_bytes, 1 << 21) if code_bytes else 1 << 21


class PastLimit(ShaderError):
    """Unlike damage to one shader, this ends the reading of a whole file."""


def check_limit(amount: int, limit: int, what: str) -> None:
    """`what` has a place for the amount."""
    if amount > limit:
        raise PastLimit(f"{what.format(amount)}, past the limit of {limit}")
