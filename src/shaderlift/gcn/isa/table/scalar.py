"""Scalar arithmetic, control flow and scalar memory."""

from shaderlift.gcn.isa.table import Run

_UNARY = "dst:t src0:t"
_BINARY = "dst:t src0:t src1:t"
_SHIFT = "dst:t src0:t src1:u32"
_RELATIONS = ("eq", "lg", "gt", "ge", "lt", "le")
_LOGIC = ("and", "or", "xor", "andn2", "orn2", "nand", "nor", "xnor")


def _both_widths(*names: str) -> str:
    return " ".join(f"{name}_b32 {name}_b64" for name in names)


def _comparisons(name: str, *types: str) -> str:
    return " ".join(f"{name}_{relation}_{type}" for type in types for relation in _RELATIONS)


SOP2: list[Run] = [
    (0x00, _BINARY, "add_u32 sub_u32 add_i32 sub_i32 addc_u32 subb_u32 min_i32 min_u32 max_i32 max_u32"),
    (0x0A, _BINARY, _both_widths("cselect")),
    (0x0E, _BINARY, _both_widths(*_LOGIC)),
    (0x1E, _SHIFT, "lshl_b32 lshl_b64 lshr_b32 lshr_b64 ashr_i32 ashr_i64"),
    (0x24, "dst:t src0:u32 src1:u32", "bfm_b32 bfm_b64"),
    (0x26, _BINARY, "mul_i32"),
    (0x27, _SHIFT, "bfe_u32 bfe_i32 bfe_u64 bfe_i64"),
    (0x2B, "src0:b64 src1:b64", "cbranch_g_fork"),
    (0x2C, _BINARY, "absdiff_i32"),
]

SOPK: list[Run] = [
    (0x00, "dst:t simm16:i16", "movk_i32 - cmovk_i32"),
    (0x03, "src0:t@dst simm16:i16", _comparisons("cmpk", "i32")),
    (0x09, "src0:t@dst simm16:u16", _comparisons("cmpk", "u32")),
    (0x0F, "dst:t (src0:t@dst) simm16:i16", "addk_i32 mulk_i32"),
    (0x11, "src0:b64@dst simm16:label", "cbranch_i_fork"),
    (0x12, "dst:t simm16:hwreg", "getreg_b32"),
    (0x13, "simm16:hwreg src0:t@dst", "setreg_b32"),
    (0x15, "simm16:hwreg src0:t@literal", "setreg_imm32_b32"),
]

SOP1: list[Run] = [
    (0x03, _UNARY, _both_widths("mov", "cmov", "not", "wqm", "brev")),
    (0x0D, "dst:i32 src0:t", _both_widths("bcnt0_i32", "bcnt1_i32", "ff0_i32", "ff1_i32", "flbit_i32")),
    (0x17, "dst:i32 src0:t", "flbit_i32 flbit_i32_i64"),
    (0x19, "dst:i32 src0:b32", "sext_i32_i8 sext_i32_i16"),
    (0x1B, "dst:t src0:u32", _both_widths("bitset0", "bitset1")),
    (0x1F, "dst:t", "getpc_b64"),
    (0x20, "src0:t", "setpc_b64 - rfe_b64"),
    (0x21, _UNARY, "swappc_b64"),
    (0x24, _UNARY, " ".join(f"{name}_saveexec_b64" for name in _LOGIC)),
    (0x2C, _UNARY, _both_widths("quadmask", "movrels", "movreld")),
    (0x32, "src0:b32", "cbranch_join"),
    (0x34, _UNARY, "abs_i32"),
]

SOPC: list[Run] = [
    (0x00, "src0:t src1:t", _comparisons("cmp", "i32", "u32")),
    (0x0C, "src0:t src1:u32", "bitcmp0_b32 bitcmp1_b32 bitcmp0_b64 bitcmp1_b64"),
    (0x10, "src0:b32 src1:u32", "setvskip"),
]

SOPP: list[Run] = [
    (0x00, "simm16:u16", "nop"),
    (0x01, "", "endpgm"),
    (0x02, "simm16:label", "branch - cbranch_scc0 cbranch_scc1 cbranch_vccz cbranch_vccnz"),
    (0x08, "simm16:label", "cbranch_execz cbranch_execnz"),
    (0x0A, "", "barrier"),
    (0x0B, "simm16:u16", "setkill - sethalt sleep setprio - - trap - incperflevel decperflevel"),
    (0x0C, "simm16:counters", "waitcnt"),
    (0x10, "simm16:message", "sendmsg sendmsghalt"),
    (0x13, "", "icache_inv - - ttracedata"),
    (0x17, "simm16:label", "cbranch_cdbgsys cbranch_cdbguser"),
    (0x19, "simm16:label", "cbranch_cdbgsys_or_user cbranch_cdbgsys_and_user"),
]

SMRD: list[Run] = [
    *(
        (first + n, f"dst:b{32 << n} sbase:{base} soffset:u32", name + suffix)
        for first, name, base in ((0, "load_dword", "b64"), (8, "buffer_load_dword", "b128"))
        for n, suffix in enumerate(("", "x2", "x4", "x8", "x16"))
    ),
    (0x1D, "", "dcache_inv_vol - dcache_inv"),
    (0x1E, "dst:b64", "memtime"),
]
