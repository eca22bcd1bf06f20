"""Shared memory, buffers, images and flat memory."""

from shaderlift.gcn.isa.table import Run

_PAIR = "offset0 offset1"


def _shared(bits: int) -> list[Run]:
    """The operations of one width. Those of 64 bits lie 0x40 opcodes on."""
    i, u, b, f, two = f"i{bits}", f"u{bits}", f"b{bits}", f"f{bits}", f"b{2 * bits}"

    def integers(infix: str) -> str:
        names = "add sub rsub inc dec min max min max and or xor".split()
        return " ".join(map(f"{{}}{infix}_{{}}".format, names, (u, u, u, u, u, i, i, u, u, b, b, b)))

    one_value, two_values = "vaddr:u32 data0:t", "vaddr:u32 data0:t data1:t"
    runs = [
        (0x00, f"{one_value} offset", f"{integers('')} - write_{b} - - - - min_{f} max_{f}"),
        (0x0C, f"{two_values} offset", f"mskor_{b} - - - cmpst_{b} cmpst_{f}"),
        (0x0E, f"{two_values} {_PAIR}", f"write2_{b} write2st64_{b}"),
        (0x20, f"dst:t {one_value} offset", f"{integers('_rtn')} - wrxchg_rtn_{b}"),
        (0x2C, f"dst:t {two_values} offset", f"mskor_rtn_{b} - - - cmpst_rtn_{b} cmpst_rtn_{f}"),
        (0x2E, f"dst:{two} {two_values} {_PAIR}", f"wrxchg2_rtn_{b} wrxchg2st64_rtn_{b}"),
        (0x32, f"dst:t {one_value} offset", f"min_rtn_{f} max_rtn_{f}"),
        (0x36, "dst:t vaddr:u32 offset", f"read_{b}"),
        (0x37, f"dst:{two} vaddr:u32 {_PAIR}", f"read2_{b} read2st64_{b}"),
        (0x80, "vaddr:u32 offset", f"{integers('_src2')} - write_src2_{b} - - - - min_src2_{f} max_src2_{f}"),
    ]
    return [(first + 2 * (bits - 32), signature, names) for first, signature, names in runs]


DS: list[Run] = [
    *_shared(32),
    *_shared(64),
    (0x14, "", "nop"),
    (0x18, "offset", "gws_sema_release_all - gws_sema_v - gws_sema_p"),
    (0x19, "data0:b32@vaddr offset", "gws_init - gws_sema_br - gws_barrier"),
    (0x1E, "vaddr:u32 data0:t offset", "write_b8 write_b16"),
    (0x34, "dst:t vaddr:u32 data0:t data1:t offset", "wrap_rtn_b32"),
    (0x35, "dst:t vaddr:u32 offset", "swizzle_b32 - - - read_i8 read_u8 read_i16 read_u16"),
    (0x3D, "dst:u32 offset", "consume append"),
    (0x3F, "dst:u32 vaddr:u32 offset", "ordered_count"),
    (0x7E, "dst:t vaddr:u32 data0:t offset", "condxchg32_rtn_b64"),
    (0xDE, "vaddr:u32 data0:t offset", "write_b96 write_b128"),
    (0xFE, "dst:t vaddr:u32 offset", "read_b96 read_b128"),
]

# Each is an opcode, a name and the type of the data. Buffers and flat memory share them.
_WORDS = (("dword", "b32"), ("dwordx2", "b64"), ("dwordx4", "b128"), ("dwordx3", "b96"))
_PARTS = (("ubyte", "u8"), ("sbyte", "i8"), ("ushort", "u16"), ("sshort", "i16"))
_LOADS = [(8 + n, f"load_{name}", type) for n, (name, type) in enumerate(_PARTS + _WORDS)]
_STORES = [
    (0x18, "store_byte", "b8"),
    (0x1A, "store_short", "b16"),
    *((0x1C + n, f"store_{name}", type) for n, (name, type) in enumerate(_WORDS)),
]
_FORMATTED = [
    (first + n, f"{verb}_format_{'xyzw'[: n + 1]}", f"b{32 * (n + 1)}")
    for first, verb in ((0, "load"), (4, "store"))
    for n in range(4)
]
_ATOMIC_NAMES = "swap cmpswap add sub - smin umin smax umax and or xor inc dec fcmpswap fmin fmax".split()
# These also have the type of the result, since the data of a compare-and-swap is two values.
_ATOMICS = [
    (first + n, f"atomic_{name}{suffix}", f"b{2 * bits if 'cmp' in name else bits}", f"b{bits}")
    for first, suffix, bits in ((0x30, "", 32), (0x50, "_x2", 64))
    for n, name in enumerate(_ATOMIC_NAMES)
    if name != "-"
]

MUBUF: list[Run] = [
    *(
        (opcode, f"vdata:{type} vaddr:b32 srsrc:b128 soffset:u32", name)
        for opcode, name, type in (*_FORMATTED, *_LOADS, *_STORES, *(atomic[:3] for atomic in _ATOMICS))
    ),
    (0x70, "", "wbinvl1_vol wbinvl1"),
]

MTBUF: list[Run] = [
    (opcode, f"vdata:{type} vaddr:b32 srsrc:b128 dfmt:named nfmt:named soffset:u32", name)
    for opcode, name, type in _FORMATTED
]

FLAT: list[Run] = [
    *((opcode, f"dst:{type} vaddr:b64", name) for opcode, name, type in _LOADS),
    *((opcode, f"vaddr:b64 vdata:{type}", name) for opcode, name, type in _STORES),
    *((opcode, f"dst:{result}? vaddr:b64 vdata:{type}", name) for opcode, name, type, result in _ATOMICS),
]


def _sampled(opcode: int, name: str) -> Run:
    """The address has at least a coordinate, and what comes before it: offset, bias, reference, gradients."""
    words = 1 + sum({"o": 1, "b": 1, "c": 1, "d": 2, "cd": 2}.get(part, 0) for part in name.split("_"))
    return opcode, f"vdata:b32 vaddr:b{32 * words} srsrc:b256 ssamp:b128", name


_UNSAMPLED = "vdata:b32 vaddr:b32 srsrc:b256"
_EXTRAS = (("", ""), ("_c", ""), ("", "_o"), ("_c", "_o"))
_LEVELS = ("", "_cl", "_d", "_d_cl", "_l", "_b", "_b_cl", "_lz")

MIMG: list[Run] = [
    (0x00, _UNSAMPLED, "load load_mip load_pck load_pck_sgn load_mip_pck load_mip_pck_sgn"),
    (0x08, _UNSAMPLED, "store store_mip store_pck store_mip_pck - - get_resinfo"),
    (0x0F, _UNSAMPLED, " ".join(name if name == "-" else f"atomic_{name}" for name in _ATOMIC_NAMES)),
    *(
        _sampled(first + 8 * group + n, f"{verb}{compare}{level}{offset}")
        for first, verb in ((0x20, "sample"), (0x40, "gather4"))
        for group, (compare, offset) in enumerate(_EXTRAS)
        for n, level in enumerate(_LEVELS)
        if verb == "sample" or "_d" not in level
    ),
    _sampled(0x60, "get_lod"),
    *(
        _sampled(0x68 + 2 * group + n, f"sample{compare}{level}{offset}")
        for group, (compare, offset) in enumerate(_EXTRAS)
        for n, level in enumerate(("_cd", "_cd_cl"))
    ),
]
