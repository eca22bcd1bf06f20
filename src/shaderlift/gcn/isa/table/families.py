"""All the runs, by format, with the prefix of their mnemonics."""

from shaderlift.gcn.isa.table import Run, memory, scalar, vector

FAMILIES: dict[str, tuple[str, list[Run]]] = {
    "SOP2": ("s_", scalar.SOP2),
    "SOPK": ("s_", scalar.SOPK),
    "SOP1": ("s_", scalar.SOP1),
    "SOPC": ("s_", scalar.SOPC),
    "SOPP": ("s_", scalar.SOPP),
    "SMRD": ("s_", scalar.SMRD),
    "VOP2": ("v_", vector.VOP2),
    "VOP1": ("v_", vector.VOP1),
    "VOPC": ("v_", vector.VOPC),
    "VOP3": ("v_", vector.VOP3),
    "VINTRP": ("v_", vector.VINTRP),
    "DS": ("ds_", memory.DS),
    "MUBUF": ("buffer_", memory.MUBUF),
    "MTBUF": ("tbuffer_", memory.MTBUF),
    "MIMG": ("image_", memory.MIMG),
    "FLAT": ("flat_", memory.FLAT),
    "EXP": ("", vector.EXP),
}
