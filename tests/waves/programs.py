"""Programs whose lanes work together, each with a model of what a true wave computes."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import NamedTuple

import guest
from gcn import running

WORD = 0xFFFF_FFFF


class Program(NamedTuple):
    arch: str
    code: str
    model: Callable
    """From the numbers in one wave's first registers, to what each lane leaves in its second."""
    threads: int
    state: dict = {}  # noqa: RUF012

    def inputs(self):
        rng = Random(self.threads)
        return [rng.randrange(1, 1000) for _ in range(self.threads)]

    def job(self):
        make = guest.compute_job if self.arch == "maxwell" else running.compute_job
        code = self.code.replace(";", "\n") if self.arch == "gcn" else self.code
        return make(code, [[number, 0, 0, 0] for number in self.inputs()], **self.state)

    def expected(self):
        numbers, size = self.inputs(), 32 if self.arch == "maxwell" else 64
        return [
            one & WORD for at in range(0, self.threads, size) for one in self.model(numbers[at : at + size])
        ]

    def results(self, device, **host):
        return [row[1] for row in guest.rows(device.run(self.job(), replace(device.profile, **host))["out"])]


def mask(numbers, holds):
    return sum(1 << lane for lane, number in enumerate(numbers) if holds(number))


def folded(bits):
    return bits ^ bits >> 32


def shrinking_loop(numbers):
    return [
        sum(mask(numbers, lambda n, t=trip: n % 4 >= t) for trip in range(own % 4 + 1)) for own in numbers
    ]


SHARED = {"shared_bytes": 1024}

PROGRAMS = {
    "each arm votes alone, and all lanes after them": Program(
        "maxwell",
        """LOP.AND.NZ P0, RZ, R0, 0x1; LOP.AND.NZ P1, RZ, R0, 0x2; SSY join; @P0 BRA odd
        VOTE.ANY R1, PT, P1; SYNC
        odd: VOTE.ANY R1, PT, PT; SYNC
        join: VOTE.ANY R2, PT, !P1; IADD R1, R1, R2""",
        lambda v: [
            mask(v, lambda n, own=own: n & 1 if own & 1 else n & 3 == 2) + mask(v, lambda n: not n & 2)
            for own in v
        ],
        64,
    ),
    "lanes that have left a loop no longer vote in it, and keep their last result": Program(
        "maxwell",
        """LOP.AND R0, R0, 0x3; PBK after
        top: VOTE.ANY R2, PT, PT; ISETP.EQ.AND P0, PT, R0, RZ, PT; @P0 BRK
        IADD R1, R1, R2; IADD R0, R0, -0x1; BRA top
        after: IADD R1, R1, R2""",
        shrinking_loop,
        45,
    ),
    "lanes vote on their way out of a loop with those of the same trip": Program(
        "maxwell",
        """LOP.AND.NZ P1, RZ, R0, 0x8; LOP.AND R0, R0, 0x3; PBK after
        top: ISETP.NE.AND P0, PT, R0, RZ, PT; IADD R0, R0, -0x1; @P0 BRA top
        @P1 STG.E [R58], R0; VOTE.ANY R1, PT, PT; BRK
        after: VOTE.ANY R2, PT, P1; IADD R1, R1, R2""",
        lambda v: [mask(v, lambda n, own=own: n % 4 == own % 4) + mask(v, lambda n: n & 8) for own in v],
        32,
    ),
    "lanes that have exited do not vote": Program(
        "maxwell",
        "LOP.AND.NZ P0, RZ, R0, 0x1; @P0 EXIT; VOTE.ANY R1, PT, PT",
        lambda v: [0 if own & 1 else mask(v, lambda n: not n & 1) for own in v],
        32,
    ),
    "a wave that is partly filled waits at a barrier": Program(
        "maxwell",
        """VOTE.ANY R2, PT, PT; SHL R3, R63, 0x2; STS [R3], R2; BAR.SYNC 0x0
        LDS R1, [RZ]; LDS R2, [0x80]; IADD R1, R1, -R2""",
        lambda v: [WORD - 0x1F] * len(v),
        37,
        SHARED,
    ),
    "a lane with no source is still a source": Program(
        "maxwell",
        "SHFL.DOWN P0, R1, R0, 0x1, 0x1f; SEL R1, R1, RZ, P0",
        lambda v: [*v[1:], 0],
        64,
    ),
    "each of four warps shuffles by itself": Program(
        "maxwell",
        "SHFL.IDX PT, R1, R0, R0, 0x1f; SHFL.BFLY PT, R1, R1, 0x13, 0x1f",
        lambda v: [v[v[lane ^ 0x13] % 32] for lane in range(32)],
        128,
    ),
    "each lane has its own local memory": Program(
        "maxwell",
        """LOP.AND R2, R0, 0xc; STL [R2], R0; SHFL.BFLY PT, R3, R0, 0x10, 0x1f
        LDL R1, [R2]; IADD R1, R1, R3""",
        lambda v: [v[lane] + v[lane ^ 16] for lane in range(32)],
        32,
        {"local_bytes": 16},
    ),
    "a vector outlives a vote in a branch": Program(
        "maxwell",
        """LOP.AND.NZ P0, RZ, R0, 0x1; SSY join; @P0 SYNC
        STG.E.64 [R60], R0; VOTE.ANY R2, PT, PT; STG.E.64 [R58+0x8], R0
        LDG.E R1, [R58+0x8]; IADD R1, R1, R2; SYNC
        join:""",
        lambda v: [0 if own & 1 else own + mask(v, lambda n: not n & 1) for own in v],
        32,
    ),
    "a lane's number needs no subgroup": Program("maxwell", "S2R R1, SR_LANEID", lambda v: range(len(v)), 70),
    "one lane tells the others through shared memory": Program(
        "maxwell",
        """LOP.AND R2, R63, 0x1f; ISETP.EQ.AND P0, PT, R2, 0x1d, PT; LOP.AND R3, R63, 0x20
        @P0 STS [R3], R0; LDS R1, [R3]""",
        lambda v: [v[29]] * 32,
        64,
        SHARED,
    ),
    "all lanes read shared memory before any overwrites it": Program(
        "maxwell",
        """SHL R2, R63, 0x2; LOP.XOR R3, R2, 0x7c; STS [R2], R0; BAR.SYNC 0x0
        LDS R1, [R3]; STS [R2], R1; BAR.SYNC 0x0; LDS R1, [R2]""",
        lambda v: v[::-1],
        64,
        SHARED,
    ),
    "lanes read each other's LDS with no barrier": Program(
        "gcn",
        """s_mov_b32 m0, -1; v_lshlrev_b32 v2, 2, v63; ds_write_b32 v2, v0
        v_xor_b32 v2, 0x80, v2; ds_read_b32 v1, v2""",
        lambda v: [v[lane ^ 32] for lane in range(64)],
        64,
        SHARED,
    ),
    "a loop reads the lanes of a mask": Program(
        "gcn",
        """v_cmp_gt_u32 vcc, 300, v0; s_mov_b64 s[20:21], vcc; s_mov_b32 s24, 0
        top: s_ff1_i32_b64 s22, s[20:21]; v_readlane_b32 s23, v0, s22; s_add_u32 s24, s24, s23
        s_bitset0_b64 s[20:21], s22; s_or_b32 s22, s20, s21; s_cbranch_scc1 top
        v_mov_b32 v1, s24""",
        lambda v: [sum(n for n in v if n < 300)] * len(v),
        128,
    ),
    "a mask is data in a wave that is partly filled": Program(
        "gcn",
        "v_cmp_gt_u32 vcc, 500, v0; s_xor_b32 s20, vcc_lo, vcc_hi; v_mov_b32 v1, s20",
        lambda v: [folded(mask(v, lambda n: n < 500))] * len(v),
        101,
    ),
    "a swizzle reads 0 from a lane that is switched off": Program(
        "gcn",
        """s_mov_b64 s[20:21], exec; v_cmpx_gt_u32 vcc, 700, v0; ds_swizzle_b32 v1, v0 offset:0x441f
        s_mov_b64 exec, s[20:21]""",
        lambda v: [v[lane ^ 17] if max(v[lane], v[lane ^ 17]) < 700 else 0 for lane in range(64)],
        64,
    ),
    "a swizzle stays in its quad": Program(
        "gcn", "ds_swizzle_b32 v1, v0 offset:0x801b", lambda v: [v[lane ^ 3] for lane in range(64)], 128
    ),
}
