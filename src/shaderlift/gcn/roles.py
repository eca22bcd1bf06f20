"""What each instruction means for control flow."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from shaderlift.gcn.isa.instruction import Instruction
from shaderlift.gcn.isa.operands import EXEC, VGPR
from shaderlift.gcn.isa.rows import ROWS, Row

# Only active lanes run an instruction with effects or loads, so it needs a branch on the lane's bit of EXEC.
EFFECTFUL: Final = 0
PER_LANE: Final = 1  # may share that branch
WAVE_WIDE: Final = 2  # every invocation must run it
SETS_EXEC: Final = 3  # the same
# The rest end a block.
BRANCH: Final = 4
JUMP: Final = 5
JUMP_TO_REGISTER: Final = 6
CALL: Final = 7
END: Final = 8

_BY_MNEMONIC: Final[dict[str, int]] = {
    "s_waitcnt": PER_LANE,
    "s_nop": PER_LANE,
    "s_sendmsg": EFFECTFUL,
    "v_writelane_b32": WAVE_WIDE,
    "ds_swizzle_b32": WAVE_WIDE,
    "ds_append": WAVE_WIDE,
    "ds_consume": WAVE_WIDE,
    "s_branch": JUMP,
    "s_setpc_b64": JUMP_TO_REGISTER,
    "s_swappc_b64": CALL,
    "s_endpgm": END,
}


def _role(row: Row) -> int:
    name = row.mnemonic
    if name in _BY_MNEMONIC:
        return _BY_MNEMONIC[name]
    if name.startswith(("image_sample", "image_gather", "image_get_lod")):
        # Filtering has no effect, and takes derivatives from the whole quad, whichever lanes are active.
        return PER_LANE if "_lz" in name else WAVE_WIDE
    if row.format in ("DS", "MUBUF", "MTBUF", "MIMG", "FLAT"):
        return EFFECTFUL
    if row.format == "SOPP" and name.startswith("s_cbranch"):
        return BRANCH
    if "saveexec" in name or (row.format == "VOPC" and "x_" in name):
        return SETS_EXEC
    return PER_LANE if row.format[0] == "V" else WAVE_WIDE


_ROLES: Final[vec[i64]] = vec[i64]([_role(row) for row in ROWS])


def role_of(instruction: Instruction) -> i64:
    role = _ROLES[instruction.row.index]
    if role == PER_LANE or role == WAVE_WIDE:
        if instruction.dst & ~1 == EXEC or instruction.sdst == EXEC:
            return SETS_EXEC
        if 0 <= instruction.dst < VGPR or instruction.sdst >= 0:
            return WAVE_WIDE
    return role
