"""The vector ALU and the data share, at the edges."""

import math
import struct
from fractions import Fraction

import pytest
from gcn.running import compute, compute_job
from guest import words

import shaderlift
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.gcn.isa.rows import ROWS
from shaderlift.gcn.lift.table import LIFTERS, REFUSED
from shaderlift.passes.order import PASSES

NAN, INF = math.nan, math.inf
LARGEST = 0x7F7F_FFFF
LDS = {"registers": {"COMPUTE_PGM_RSRC2": 8 << 1 | 4 << 15}}


def double(number):
    return struct.unpack("<2I", struct.pack("<d", number))


def check(device, cases, **state):
    """A case is some lines, v0 upward before them, and v0 upward after. Each runs in a lane of its own."""
    body = "s_mov_b64 s[20:21], exec\n" + "\n".join(
        f"v_cmpx_eq_u32 vcc, {lane}, v63\n{lines.replace(';', chr(10))}\ns_mov_b64 exec, s[20:21]"
        for lane, (lines, _, _) in enumerate(cases)
    )
    results = compute(device, body, [inputs for _, inputs, _ in cases], **state)
    wrong = []
    for (lines, inputs, expected), row in zip(cases, results, strict=True):
        for want, got in zip(expected, row, strict=False):
            if not (got & 0x7FFF_FFFF > 0x7F80_0000 if want is NAN else words(got) == words(want)):
                wrong.append(f"{lines} of {inputs}: {got:#x}, not {want}")
    assert not wrong, "\n".join(wrong)


def test_every_instruction_is_lifted_or_refused_for_a_reason():
    mnemonics = {row.mnemonic for row in ROWS if row.format in ("VOP1", "VOP2", "VOP3", "VOPC", "DS")}
    assert all("GDS" in REFUSED[mnemonic] for mnemonic in mnemonics - set(LIFTERS))


def test_float_edges(any_device):
    check(
        any_device,
        [
            ("v_add_f32_e64 v0, v0, v1 clamp", (NAN, 1.0), (0.0,)),
            ("v_add_f32_e64 v0, v0, v1 clamp mul:4", (0.25, 0.25), (1.0,)),
            ("v_rsq_legacy_f32 v0, v0", (0.0,), (0.0,)),
            ("v_rcp_legacy_f32 v0, v0", (0.0,), (0.0,)),
            ("v_rsq_clamp_f32 v0, v0", (0.0,), (LARGEST,)),
            ("v_log_clamp_f32 v0, v0", (0.0,), (1 << 31 | LARGEST,)),
            ("v_med3_f32 v0, v0, v1, v2", (NAN, 2.0, 1.0), (1.0,)),
            ("v_med3_f32 v0, v0, v1, v2", (3.0, 2.0, NAN), (2.0,)),
            ("v_fract_f32 v0, v0", (-1e-20,), (0x3F7F_FFFF,)),
            ("v_fract_f32 v0, v0", (INF,), (NAN,)),
            ("v_mul_legacy_f32 v0, v0, v1", (0.0, INF), (0.0,)),
            ("v_min_legacy_f32 v0, v0, v1", (1.0, NAN), (NAN,)),
            ("v_max_legacy_f32 v0, v0, v1", (NAN, 1.0), (1.0,)),
            ("v_mullit_f32 v0, v0, v1, v2", (2.0, 3.0, 1.0), (6.0,)),
            ("v_mullit_f32 v0, v0, v1, v2", (2.0, 3.0, 0.0), (1 << 31 | LARGEST,)),
            ("v_mul_f32 v0, v0, v1", (1, 2.0**100), (0.0,)),
            ("v_ldexp_f32 v0, v0, v1", (2.0**-126, 253), (2.0**127,)),
            ("v_ldexp_f32 v0, v0, v1", (1.0, 1 << 30), (INF,)),
            ("v_cndmask_b32_e64 v0, v1, -|v0|, vcc", (5, 0), (1 << 31 | 5,)),
        ],
    )


def test_denormals_and_rounding_follow_the_mode(device):
    def mode(bits):
        return {"COMPUTE_PGM_RSRC1": bits << 12 | 63, "COMPUTE_PGM_RSRC2": 8 << 1}

    cases = [
        ("v_add_f32 v0, v0, v0", (3,), (6,)),
        ("v_mad_f32 v0, v0, 1.0, v0", (3,), (0,)),
        ("v_ldexp_f32 v0, v0, v1", (1.25, -148), (2,)),
        ("v_frexp_exp_i32_f32 v1, v0; v_frexp_mant_f32 v0, v0", (3,), (0.75, -147)),
    ]
    check(device, cases, registers=mode(0xF0))
    check(device, [("v_add_f32 v0, v0, v1", (1.0, 1e-20), (0x3F80_0001,))], registers=mode(0xC1))


def test_conversion_edges(any_device):
    check(
        any_device,
        [
            ("v_cvt_pk_u8_f32 v0, v0, 1, v1", (300.0, 0x11223344), (0x1122FF44,)),
            ("v_cvt_pk_u8_f32 v0, v0, 7, v1", (-5.0, 0x11223344), (0x00223344,)),
            ("v_cvt_pkaccum_u8_f32 v0, v1, v2", (0x11223344, 7.0, 2), (0x11073344,)),
            ("v_cvt_pknorm_i16_f32 v0, v0, v1", (NAN, -2.0), (0x8001_0000,)),
            ("v_cvt_pkrtz_f16_f32 v0, v0, v1", (1e9, -1.0009), (0xBC00_7BFF,)),
            ("v_cvt_rpi_i32_f32 v0, v0", (0x3EFF_FFFF,), (0,)),
            ("v_cvt_rpi_i32_f32 v0, v0", (-2.5,), (-2,)),
            ("v_cvt_u32_f32 v0, v0", (1e20,), (-1,)),
            ("v_cvt_f32_f16_e64 v0, -v0", (0x1234_3C00,), (-1.0,)),
        ],
    )


def test_sines_take_any_number_of_turns(any_device):
    turns = [0.125, 1.25, -7.375, 200.0625]
    body = "v_cos_f32 v1, v0\nv_sin_f32 v0, v0"
    *near, far = compute(any_device, body, [[x] for x in (*turns, 300.25)], kind="f")
    for x, row in zip(turns, near, strict=True):
        assert row[:2] == pytest.approx([math.sin(math.tau * x), math.cos(math.tau * x)], abs=1e-3)
    assert far[:2] == pytest.approx([0, 1], abs=1e-3)


def test_every_float_result_takes_the_output_modifier(device):
    scaled = [
        row
        for row in ROWS
        if row.format[:3] == "VOP" and row.dst_type.is_float and row.mnemonic[2:7] not in ("madmk", "madak")
    ]
    assert len(scaled) > 80
    for first in range(0, len(scaled), 32):
        lines = ["v_mov_b32 v3, 0", "v_cvt_f64_f32 v[4:5], v0", "v_cvt_f64_f32 v[6:7], v1"]
        for bit, row in enumerate(scaled[first : first + 32]):
            lines += [*doubling(row), "v_cndmask_b32_e64 v8, 1, 0, vcc", f"v_lshlrev_b32 v8, {bit}, v8"]
            lines.append("v_or_b32 v3, v3, v8")
        ((*_, failures),) = compute(device, "\n".join(lines), [[1.3, 1.7, 0x03020101]])
        assert not [row.mnemonic for bit, row in enumerate(scaled[first:]) if failures >> bit & 1]


def doubling(row):
    """Sets VCC if the result with mul:2 is twice the one without, and is not zero."""
    bits = row.dst_type.bits
    plain, twice = ("v[10:11]", "v[12:13]") if bits == 64 else ("v10", "v12")
    choices = {"f32": ("v1", "v0", "v1"), "f64": ("v[6:7]", "v[4:5]", "v[6:7]")}
    sources = [
        "vcc"
        if operand.field == "sdst"
        else choices.get(operand.type.name, ("v2", "1"))[int(operand.field[3])]
        for operand in row.signature.operands[1:]
        if not operand.hidden
    ]
    if row.mnemonic == "v_cubeid_f32":
        sources[0] = "v0"
    name = row.mnemonic + ("" if row.format == "VOP3" else "_e64")
    lines = ["v_mov_b32 v10, 0", "v_mov_b32 v12, 0"]
    lines += [f"{name} {plain}, {', '.join(sources)}", f"{name} {twice}, {', '.join(sources)} mul:2"]
    if bits == 16:
        lines += ["v_cvt_f32_f16 v10, v10", "v_cvt_f32_f16 v12, v12"]
    type = f"f{max(bits, 32)}"
    return [
        *lines,
        f"v_add_{type} {plain}, {plain}, {plain}",
        f"v_cmp_eq_{type} vcc, {plain}, {twice}",
        f"v_cmp_lg_{type}_e64 s[20:21], 0, {twice}",
        "s_and_b64 vcc, vcc, s[20:21]",
    ]


def test_carries(any_device):
    add = "v_add_i32 v0, vcc, v0, v2; v_addc_u32 v1, vcc, v1, v3, vcc; v_cndmask_b32_e64 v2, 0, 1, vcc"
    subtract = add.replace("v_add_", "v_sub_").replace("addc", "subb")
    wide = "v_mad_{} v[0:1], vcc, v0, v1, v[2:3]; v_cndmask_b32_e64 v2, 0, 1, vcc"
    check(
        any_device,
        [
            (add, (-1, 5, 1, 0), (0, 6, 0)),
            (add, (-1, -1, 1, 0), (0, 0, 1)),
            (add, (-1, -1, -1, -1), (-2, -1, 1)),
            (subtract, (0, 0, 1, 0), (-1, -1, 1)),
            (subtract, (0, 1, 1, 0), (-1, 0, 0)),
            (wide.format("u64_u32"), (1, 1, -1, -1), (0, 0, 1)),
            (wide.format("i64_i32"), (-2, 3, 1, 0), (-5, -1, 1)),
        ],
    )


def test_inactive_lanes_carry_nothing_out(any_device):
    body = """
        s_mov_b64 s[20:21], exec
        v_cmpx_eq_u32 vcc, 1, v63
        v_add_i32 v0, vcc, v0, v0
        s_mov_b64 exec, s[20:21]
        v_cndmask_b32_e64 v1, 0, 1, vcc
    """
    assert [row[:2] for row in compute(any_device, body, [[1 << 31]] * 2)] == [[1 << 31, 0], [0, 1]]


def test_a_second_cmpx_revives_no_lane(any_device):
    body = """
        s_mov_b64 s[20:21], exec
        v_cmpx_lt_u32 vcc, 0, v63
        v_cmpx_gt_u32 vcc, 2, v63
        v_mov_b32 v0, 9
        s_mov_b64 exec, s[20:21]
    """
    assert [row[0] for row in compute(any_device, body, [[1]] * 3)] == [1, 9, 1]


def test_sums_of_differences(device):
    window, reference = (0x04030201, 0x08070605), 0x01000101
    check(
        device,
        [
            ("v_msad_u8 v0, v0, v1, v2", (0x04030201, reference, 10), (14,)),
            ("v_qsad_pk_u16_u8 v[0:1], v[0:1], v2, 1", (*window, reference), (0xB0008, 0x13000F)),
            ("v_mqsad_pk_u16_u8 v[0:1], v[0:1], v2, 0", (*window, reference), (0x70004, 0xD000A)),
            ("v_mqsad_u32_u8 v[0:3], v[0:1], v2, v[0:3]", (1, 0, 1, 7), (1, 1, 2, 8)),
        ],
    )


def division(type, numerator, denominator, *free):
    """As LLVM writes it."""
    d, n, r, e, q = free
    return f"""
        v_div_scale_{type} {d}, vcc, {denominator}, {denominator}, {numerator}
        v_div_scale_{type} {n}, vcc, {numerator}, {denominator}, {numerator}
        v_rcp_{type} {r}, {d}
        v_fma_{type} {e}, -{d}, {r}, 1.0
        v_fma_{type} {r}, {e}, {r}, {r}
        v_mul_{type} {q}, {n}, {r}
        v_fma_{type} {e}, -{d}, {q}, {n}
        v_fma_{type} {q}, {e}, {r}, {q}
        v_fma_{type} {e}, -{d}, {q}, {n}
        v_div_fmas_{type} {q}, {e}, {r}, {q}
        v_div_fixup_{type} {numerator}, {q}, {denominator}, {numerator}
    """


@pytest.mark.parametrize(("type", "top"), [("f32", 127), ("f64", 1023)])
def test_division_rounds_correctly_over_the_whole_range(device, type, top):
    large, small = 1.75 * 2.0**top, 1.25 * 2.0 ** (1 - top)
    numbers = [1.0, -3.0, 7.0, large, -large / 8, small, small * 2**20, small / 8, 0.0, INF]
    pairs = [(a, b) for a in numbers for b in numbers]
    quotients = [a / b if b else math.copysign(INF, a) if a else NAN for a, b in pairs]
    state = {"registers": {"COMPUTE_PGM_RSRC1": 0xF0 << 12 | 63, "COMPUTE_PGM_RSRC2": 8 << 1}}
    if type == "f32":
        body = division(type, "v0", "v1", "v4", "v5", "v6", "v7", "v8")
        got = [row[0] for row in compute(device, body, pairs, kind="f", **state)]
        quotients = [q * INF if abs(q) >= 2.0**128 else struct.unpack("f", words(q))[0] for q in quotients]
    else:
        body = division(type, *(f"v[{n}:{n + 1}]" for n in range(0, 14, 2)))
        rows = compute(device, body, [(*double(a), *double(b)) for a, b in pairs], **state)
        got = [struct.unpack("d", words(*row[:2]))[0] for row in rows]
    assert [(pair, g) for pair, g, q in zip(pairs, got, quotients, strict=True) if repr(g) != repr(q)] == []


def test_segments_of_two_over_pi(device):
    def arctangent_of_inverse(x):
        return sum((-1) ** k * ((1 << 1400) // x ** (2 * k + 1) // (2 * k + 1)) for k in range(310))

    two_over_pi = Fraction(1 << 1399, 4 * arctangent_of_inverse(5) - arctangent_of_inverse(239))

    def segment(start, scale=0):
        bits = int(two_over_pi * 2 ** (start + 53)) % 2**53
        return double(math.ldexp(bits, scale - start - 53))

    cases = [((*double(1.0), n), segment(53 * n)) for n in range(19)]
    cases += [((*double(2.0**1023), n), segment(969 + 53 * n, 128)) for n in range(3)]
    rows = compute(device, "v_trig_preop_f64 v[0:1], v[0:1], v2", [inputs for inputs, _ in cases])
    assert [tuple(row[:2]) for row in rows] == [expected for _, expected in cases]


def test_moves_relative_to_m0(device):
    body = "s_mov_b32 m0, {}\nv_movrels_b32 v4, v1\nv_movreld_b32 v0, v4"
    for index in ("2", "s8"):
        state = {"user_data": [2]}
        assert compute(device, body.format(index), [[5, 6, 7, 8]], **state) == [[5, 6, 8, 8]]


@pytest.mark.parametrize(
    "index", ["s_mov_b32 m0, s8", "s_and_b32 m0, s8, 3\nv_mov_b32 v9, v0"], ids=["any", "bounded"]
)
def test_a_relative_move_leaves_a_scalar_in_an_empty_lane(device, index):
    body = f"""
        {index}
        v_writelane_b32 v9, s9, 40
        v_movreld_b32 v0, v1
        v_readlane_b32 s20, v9, 40
        v_mov_b32 v3, s20
    """
    assert compute(device, body, [[5, 6, 7, 8]], user_data=[2, 99]) == [[5, 6, 6, 99]]


def test_lanes_that_are_really_read_and_written(device):
    body = """
        v_writelane_b32 v0, 9, s8
        v_readlane_b32 s9, v1, s8
        v_mov_b32 v1, s9
        s_mov_b64 s[20:21], exec
        v_cmpx_lt_u32 vcc, 0, v63
        v_readfirstlane_b32 s9, v2
        ds_swizzle_b32 v3, v3 offset:0x801b
        s_mov_b64 exec, s[20:21]
        v_mov_b32 v2, s9
    """
    rows = compute(device, body, [[0, 10 + n, 20 + n, 30 + n] for n in range(4)], user_data=[64 + 2])
    assert rows == [[0, 12, 21, 30], [0, 12, 21, 32], [9, 12, 21, 31], [0, 12, 21, 0]]


def test_a_spilled_descriptor_and_mask_leave_no_subgroup_operation(any_device):
    spills = "\n".join(f"v_writelane_b32 v9, s{4 + n}, {40 + n}\ns_mov_b32 s{4 + n}, 0" for n in range(6))
    reloads = "\n".join(f"v_readlane_b32 s{4 + n}, v9, {40 + n}" for n in range(6))
    body = f"v_cmp_lt_u32_e64 s[8:9], 1, v0\n{spills}\n{reloads}\ns_mov_b64 exec, s[8:9]"
    inputs = [[1], [2], [0], [3]]
    assert [row[0] for row in compute(any_device, body, inputs)] == [0, 2, 0, 3]
    text = shaderlift.compile(compute_job(body, inputs).shaders[0], "ir", passes=PASSES).code
    assert "shuffle" not in text and "ballot" not in text


def on_memory(instruction, bits=32):
    """v0 (and v1) go to the lane's own place in LDS before it, and come from there after it."""
    data = "v0" if bits == 32 else "v[0:1]"
    return f"ds_write_b{bits} v62, {data}; {instruction}; ds_read_b{bits} {data}, v62"


def test_lds_atomics(any_device):
    neighbour = "ds_write_b32 v62, v1 offset:4"
    check(
        any_device,
        [
            (on_memory("ds_rsub_rtn_u32 v1, v62, v1"), (3, 10), (7, 3)),
            (on_memory("ds_mskor_b32 v62, v1, v2"), (0xFF, 0x0F, 0x103), (0x1F3,)),
            (on_memory("ds_wrap_rtn_b32 v1, v62, v1, v2"), (9, 4, 100), (5, 9)),
            (on_memory("ds_wrap_rtn_b32 v1, v62, v1, v2"), (3, 4, 100), (103, 3)),
            (on_memory("ds_min_f32 v62, v1"), (-1.0, -2.0), (-2.0,)),
            (on_memory("ds_max_rtn_f32 v1, v62, v1"), (-1.0, NAN), (-1.0, -1.0)),
            (on_memory("ds_cmpst_f32 v62, v1, v2"), (0.0, -0.0, 5.0), (5.0,)),
            (on_memory(f"{neighbour}; ds_sub_src2_u32 v62 offset:1"), (10, 3), (7,)),
            (
                on_memory(f"{neighbour}; ds_wrxchg2_rtn_b32 v[2:3], v62, v3, v2 offset1:1"),
                (1, 2, 3, 4),
                (4, 2, 1, 2),
            ),
            (on_memory("ds_add_u64 v62, v[2:3]", 64), (-1, 1, 1, 1), (0, 3)),
            (on_memory("ds_max_f64 v62, v[2:3]", 64), (*double(-2.0), *double(-1.0)), double(-1.0)),
            (
                on_memory("ds_condxchg32_rtn_b64 v[2:3], v62, v[2:3]", 64),
                (1, 2, 1 << 31 | 5, 6),
                (5, 2, 1, 2),
            ),
        ],
        **LDS,
    )


def test_append_counts_the_active_lanes_once(device):
    body = """
        s_mov_b32 m0, 8
        v_mov_b32 v4, 12
        ds_write_b32 v4, v4
        v_cmpx_lt_u32 vcc, 0, v63
        ds_append v0 offset:4
        ds_consume v1 offset:4
        ds_read_b32 v2, v4
    """
    assert compute(device, body, [[0]] * 4, **LDS)[1:] == [[12, 15, 12, 0]] * 3


@pytest.mark.parametrize("line", ["ds_gws_barrier v0 gds", "ds_ordered_count v0, v1 gds"])
def test_ordering_through_gds_is_refused_by_name(line):
    shader = shaderlift.Shader(arch="gcn", stage="compute", code=assemble(f"{line}\ns_endpgm"))
    with pytest.raises(shaderlift.ShaderError, match="GDS") as refusal:
        shaderlift.compile(shader)
    assert line.split()[0] in str(refusal.value)


def test_a_register_of_spills_comes_back_from_scratch(any_device):
    """The scratch descriptor is built in code: swizzled, with the lane's number added to the index."""
    body = """
        s_mov_b32 s12, 0
        s_mov_b32 s13, 0x80000000
        s_mov_b32 s14, -1
        s_mov_b32 s15, 0xea7fac
        v_writelane_b32 v0, s8, 40
        s_or_saveexec_b64 s[20:21], -1
        buffer_store_dword v0, off, s[12:15], 0 offset:4
        buffer_load_dword v9, off, s[12:15], 0 offset:4
        s_mov_b64 exec, s[20:21]
        v_readlane_b32 s9, v9, 40
        v_mov_b32 v0, s9
    """
    rows = compute(any_device, body, [[1], [2]], user_data=[77], local_bytes=8)
    assert [row[0] for row in rows] == [77, 77]
