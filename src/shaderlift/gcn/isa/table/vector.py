"""Vector arithmetic, interpolation and export."""

from shaderlift.gcn.isa.table import Run

_UNARY = "dst:t src0:t"
_CONVERT = "dst:u src0:t"
_BINARY = "dst:t src0:t src1:t"
_TERNARY = "dst:t src0:t src1:t src2:t"
_ACCUMULATE = "dst:t src0:t src1:t (src2:t@dst)"
_PACKED = "dst:b32 src0:b32 src1:b32 src2:b32"
_COMPARE = "sdst:b64@scalar_dst src0:t src1:t"
_FLOAT_RELATIONS = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru".split()
_INTEGER_RELATIONS = "f lt eq le gt ne ge t".split()

VOP2: list[Run] = [
    (0x00, "dst:b32 src0:f32 src1:f32 src2:b64", "cndmask_b32"),
    (0x01, "dst:t@scalar_dst src0:t src1:u32@lane", "readlane_b32"),
    (0x02, "dst:t src0:t src1:u32@lane", "writelane_b32"),
    (0x03, _BINARY, "add_f32 sub_f32 subrev_f32 - mul_legacy_f32 mul_f32"),
    (0x06, _ACCUMULATE, "mac_legacy_f32"),
    (0x09, "dst:u src0:u src1:u", "mul_i32_i24 mul_hi_i32_i24 mul_u32_u24 mul_hi_u32_u24"),
    (0x0D, _BINARY, "min_legacy_f32 max_legacy_f32 min_f32 max_f32 min_i32 max_i32 min_u32 max_u32"),
    (0x15, _BINARY, "lshr_b32 lshrrev_b32 ashr_i32 ashrrev_i32 lshl_b32 lshlrev_b32"),
    (0x1B, _BINARY, "and_b32 or_b32 xor_b32 bfm_b32"),
    (0x1F, _ACCUMULATE, "mac_f32"),
    (0x20, "dst:t src0:t src1:t@literal src2:t@src1", "madmk_f32"),
    (0x21, "dst:t src0:t src1:t src2:t@literal", "madak_f32"),
    (0x22, _BINARY, "bcnt_u32_b32 mbcnt_lo_u32_b32 mbcnt_hi_u32_b32"),
    (0x25, "dst:t sdst:b64 src0:t src1:t", "add_i32 sub_i32 subrev_i32"),
    (0x28, "dst:t sdst:b64 src0:t src1:t src2:b64", "addc_u32 subb_u32 subbrev_u32"),
    (0x2B, "dst:t src0:t src1:i32", "ldexp_f32"),
    (0x2C, "dst:b32 src0:t src1:u32 (src2:b32@dst)", "cvt_pkaccum_u8_f32"),
    (0x2D, "dst:b32 src0:t src1:t", "cvt_pknorm_i16_f32 cvt_pknorm_u16_f32 cvt_pkrtz_f16_f32"),
    (0x30, "dst:b32 src0:t src1:t", "cvt_pk_u16_u32 cvt_pk_i16_i32"),
]

VOP1: list[Run] = [
    (0x00, "", "nop"),
    (0x01, _UNARY, "mov_b32"),
    (0x02, "dst:t@scalar_dst src0:t", "readfirstlane_b32"),
    (0x03, _CONVERT, "cvt_i32_f64 cvt_f64_i32 cvt_f32_i32 cvt_f32_u32 cvt_u32_f32 cvt_i32_f32"),
    (0x0A, _CONVERT, "cvt_f16_f32 cvt_f32_f16 cvt_rpi_i32_f32 cvt_flr_i32_f32 - cvt_f32_f64 cvt_f64_f32"),
    (0x0E, "dst:u src0:b32", "cvt_off_f32_i4"),
    (0x11, "dst:u src0:b32", "cvt_f32_ubyte0 cvt_f32_ubyte1 cvt_f32_ubyte2 cvt_f32_ubyte3"),
    (0x15, _CONVERT, "cvt_u32_f64 cvt_f64_u32"),
    (0x17, _UNARY, "trunc_f64 ceil_f64 rndne_f64 floor_f64"),
    (0x20, _UNARY, "fract_f32 trunc_f32 ceil_f32 rndne_f32 floor_f32 exp_f32 log_clamp_f32 log_f32"),
    (0x28, _UNARY, "rcp_clamp_f32 rcp_legacy_f32 rcp_f32 rcp_iflag_f32 rsq_clamp_f32 rsq_legacy_f32 rsq_f32"),
    (0x2F, _UNARY, "rcp_f64 rcp_clamp_f64 rsq_f64 rsq_clamp_f64 sqrt_f32 sqrt_f64 sin_f32 cos_f32"),
    (0x37, _UNARY, "not_b32 bfrev_b32 ffbh_u32 ffbl_b32 ffbh_i32"),
    (0x3C, _CONVERT, "frexp_exp_i32_f64 - - frexp_exp_i32_f32"),
    (0x3D, _UNARY, "frexp_mant_f64 fract_f64 - frexp_mant_f32"),
    (0x41, "", "clrexcp"),
    (0x42, _UNARY, "movreld_b32 movrels_b32 movrelsd_b32 log_legacy_f32 exp_legacy_f32"),
]


def _comparisons(first: int, name: str, type: str) -> list[Run]:
    """Each has a twin, 16 opcodes on, that also writes EXEC."""
    relations = _FLOAT_RELATIONS if type[0] == "f" else _INTEGER_RELATIONS
    return [
        (opcode, _COMPARE, " ".join([f"{stem}_{relation}_{type}" for relation in relations]))
        for opcode, stem in ((first, name), (first + 16, f"{name}x"))
    ]


VOPC: list[Run] = [
    *_comparisons(0x00, "cmp", "f32"),
    *_comparisons(0x20, "cmp", "f64"),
    *_comparisons(0x40, "cmps", "f32"),
    *_comparisons(0x60, "cmps", "f64"),
    *_comparisons(0x80, "cmp", "i32"),
    *_comparisons(0xA0, "cmp", "i64"),
    *_comparisons(0xC0, "cmp", "u32"),
    *_comparisons(0xE0, "cmp", "u64"),
    *(
        (0x88 + 16 * n, "sdst:b64@scalar_dst src0:t src1:b32", name)
        for n, name in enumerate(("cmp_class_f32", "cmpx_class_f32", "cmp_class_f64", "cmpx_class_f64"))
    ),
]

VOP3: list[Run] = [
    (0x140, _TERNARY, "mad_legacy_f32 mad_f32 - - cubeid_f32 cubesc_f32 cubetc_f32 cubema_f32"),
    (0x142, "dst:u src0:u src1:u src2:u", "mad_i32_i24 mad_u32_u24"),
    (0x148, _TERNARY, "bfe_u32 bfe_i32 bfi_b32 fma_f32 fma_f64 - alignbit_b32 alignbyte_b32 mullit_f32"),
    (0x14D, _PACKED, "lerp_u8"),
    (0x151, _TERNARY, "min3_f32 min3_i32 min3_u32 max3_f32 max3_i32 max3_u32 med3_f32 med3_i32 med3_u32"),
    (0x15A, _PACKED, "sad_u8 sad_hi_u8 sad_u16 sad_u32"),
    (0x15E, "dst:b32 src0:t src1:u32 src2:b32", "cvt_pk_u8_f32"),
    (0x15F, _TERNARY, "div_fixup_f32 div_fixup_f64"),
    (0x161, "dst:t src0:t src1:u32", "lshl_b64 lshr_b64 ashr_i64"),
    (0x164, _BINARY, "add_f64 mul_f64 min_f64 max_f64 - mul_lo_u32 mul_hi_u32 mul_lo_i32 mul_hi_i32"),
    (0x168, "dst:t src0:t src1:i32", "ldexp_f64"),
    (0x16D, "dst:t sdst:b64 src0:t src1:t src2:t", "div_scale_f32 div_scale_f64"),
    (0x16F, f"{_TERNARY} (src3:b64)", "div_fmas_f32 div_fmas_f64"),
    (0x171, _PACKED, "msad_u8"),
    (0x172, "dst:b64 src0:b64 src1:b32 src2:b64", "qsad_pk_u16_u8 mqsad_pk_u16_u8"),
    (0x174, "dst:t src0:t src1:u32", "trig_preop_f64"),
    (0x175, "dst:b128 src0:b64 src1:b32 src2:b128", "mqsad_u32_u8"),
    (0x176, "dst:u sdst:b64 src0:t src1:t src2:u", "mad_u64_u32 mad_i64_i32"),
]

VINTRP: list[Run] = [
    (0, "dst:t src0:t attr:attribute", "interp_p1_f32 interp_p2_f32"),
    (2, "dst:t vertex:vertex attr:attribute", "interp_mov_f32"),
]

EXP: list[Run] = [(0, "target:target src0:b32 src1:b32 src2:b32 src3:b32", "exp")]
