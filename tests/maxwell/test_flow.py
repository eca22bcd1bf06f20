"""Control flow: phis, loops, the reconvergence stack, calls and jump tables."""

from dataclasses import replace

import pytest
from guest import compute, compute_job, rows, words

import shaderlift
from shaderlift.maxwell.isa.assembler import assemble
from shaderlift.model import Snapshot

INPUTS = [[10 + n, 20 + n, 30 + n, trips] for n, trips in enumerate((1, 2, 3, 4, 7, 1, 6, 5))]
COUNT_DOWN = "IADD R3, R3, -0x1; ISETP.NE.AND P0, PT, R3, RZ, PT"
ODD = "LOP.AND.NZ P1, RZ, R0, 0x1"


def check(device, body, model, **state):
    assert compute(device, body, INPUTS, **state) == [list(model(*row)) for row in INPUTS]


# Each has its code, and R0 to R3 afterwards from R0 to R3 before.
PHIS = {
    "a swap": (
        f"top: MOV R4, R0; MOV R0, R1; MOV R1, R4; {COUNT_DOWN}; @P0 BRA top",
        lambda a, b, c, n: (b, a, c, 0) if n % 2 else (a, b, c, 0),
    ),
    "a rotation of three": (
        f"top: MOV R4, R0; MOV R0, R1; MOV R1, R2; MOV R2, R4; {COUNT_DOWN}; @P0 BRA top",
        lambda a, b, c, n: (*(a, b, c, a, b)[n % 3 :][:3], 0),
    ),
    "the lost copy": (
        f"top: MOV R1, R0; IADD R0, R0, 0x1; {COUNT_DOWN}; @P0 BRA top",
        lambda a, b, c, n: (a + n, a + n - 1, c, 0),
    ),
    "a phi whose first operand is a phi of another type": (
        f"""I2F.F32.S32 R0, R0
        outer: IADD R1, R1, R0; IADD R1, R1, -R0; MOV R5, 0x2
        inner: FADD R0, R0, 1; IADD R5, R5, -0x1; ISETP.NE.AND P1, PT, R5, RZ, PT; @P1 BRA inner
        LOP.XOR R2, R2, R0; LOP.XOR R2, R2, R0; {COUNT_DOWN}; @P0 BRA outer
        F2I.S32.F32 R0, R0""",
        lambda a, b, c, n: (a + 2 * n, b, c, 0),
    ),
    "two phis that share a later operand": (
        f"top: IADD R2, R0, R1; MOV R0, R2; MOV R1, R2; {COUNT_DOWN}; @P0 BRA top",
        lambda a, b, c, n: (*[a + b << n - 1] * 3, 0),
    ),
    "a phi that names itself": (
        """top: IADD R3, R3, -0x1; LOP.AND.NZ P1, RZ, R3, 0x1; @P1 BRA top
        IADD R0, R0, R1; ISETP.NE.AND P0, PT, R3, RZ, PT; @P0 BRA top""",
        lambda a, b, c, n: (a + b * ((n + 1) // 2), b, c, 0),
    ),
    "a loop with two entries": (
        f"""{ODD}; @P1 BRA second; first: IADD R1, R1, 0x100
        second: IADD R1, R1, 0x1; {COUNT_DOWN}; @P0 BRA first""",
        lambda a, b, c, n: (a, b + 0x101 * n - 0x100 * (a % 2), c, 0),
    ),
    "an exit to just past the latch": (
        f"""top: IADD R0, R0, 0x1; {COUNT_DOWN}; @!P0 BRA after; IADD R1, R1, 0x2
        BRA top; after: IADD R2, R2, R1""",
        lambda a, b, c, n: (a + n, b + 2 * n - 2, c + b + 2 * n - 2, 0),
    ),
    "a branch to the next instruction, and dead code": (
        f"""{ODD}; @P1 BRA next; next: IADD R1, R1, 0x1; BRA live; MOV R1, RZ
        .word 0xffffffffffffffff; live: NOP""",
        lambda a, b, c, n: (a, b + 1, c, n),
    ),
    "a branch beyond 32 KiB": (
        f"""{ODD}; top: @P1 BRA far; IADD R1, R1, 0x1; BRA far
        {".word 0x0;" * 3100} far: {COUNT_DOWN}; @P0 BRA top""",
        lambda a, b, c, n: (a, b if a % 2 else b + n, c, 0),
    ),
    "a pointer that advances": (
        f"""MOV R4, c[0x0][0x0]; MOV R5, c[0x0][0x4]
        top: LDG.E R6, [R4]; IADD R1, R1, R6; IADD R4.CC, R4, 0x10
        IADD.X R5, R5, RZ; {COUNT_DOWN}; @P0 BRA top""",
        lambda a, b, c, n: (a, b + sum(range(10, 10 + n)), c, 0),
    ),
}


@pytest.mark.parametrize(("body", "model"), PHIS.values(), ids=PHIS)
def test_phis_and_structure(any_device, body, model):
    check(any_device, body, model)


FLOW = {
    "BRK discards an SSY": (
        f"{ODD}; PBK a; SSY b; @P1 BRK; SYNC; b: IADD R1, R1, 0x1; BRK; a: IADD R2, R2, R1",
        lambda a, b, c, n: (a, b + 1 - a % 2, c + b + 1 - a % 2, n),
    ),
    "a branch on the condition code": (
        "IADD RZ.CC, R3, -0x1; BRA CC.EQ, one; MOV R0, RZ; one: NOP",
        lambda a, b, c, n: (a if n == 1 else 0, b, c, n),
    ),
    "a guard and a condition code together": (
        f"{ODD}; IADD RZ.CC, R3, -0x4; @P1 BRA CC.LT, both; MOV R1, RZ; both: NOP",
        lambda a, b, c, n: (a, b if a % 2 and n < 4 else 0, c, n),
    ),
    "CONT and BRK": (
        """PBK after; top: PCNT top; ISETP.EQ.AND P0, PT, R3, RZ, PT; @P0 BRK; IADD R3, R3, -0x1
        LOP.AND.NZ P1, RZ, R3, 0x1; @P1 CONT; IADD R0, R0, 0x1; CONT; after: NOP""",
        lambda a, b, c, n: (a + (n + 1) // 2, b, c, 0),
    ),
    "nested calls from two places": (
        f"""CAL twice; IADD R2, R2, R1; CAL once; BRA end
        twice: CAL once; {ODD}; @P1 RET; CAL once; RET
        once: IADD R1, R1, R3; RET; end: NOP""",
        lambda a, b, c, n: (a, b + (3 - a % 2) * n, c + b + (2 - a % 2) * n, n),
    ),
    "PRET, and a return from within a loop": (
        f"""PRET back; BRA callee; back: IADD R1, R1, R0; BRA end
        callee: PBK never; top: IADD R0, R0, 0x1; {COUNT_DOWN}; @!P0 RET; BRA top; never: RET; end: NOP""",
        lambda a, b, c, n: (a + n, a + b + n, c, 0),
    ),
    "LONGJMP out of a call": (
        f"{ODD}; PLONGJMP end; CAL f; MOV R1, RZ; LONGJMP; f: @P1 LONGJMP; RET; end: NOP",
        lambda a, b, c, n: (a, b if a % 2 else 0, c, n),
    ),
    "an early exit": (f"{ODD}; @P1 EXIT", lambda a, b, c, n: (0, 0, 0, 0) if a % 2 else (a, b, c, n)),
    "a guard that its own instruction changes": (
        f"""{ODD}; @P1 LDG.E R1, [R58]; @P1 ISETP.GT.AND P1, PT, R3, 0x2, PT
        @P1 LDG.E R2, [R58]; @!P1 MOV R3, R1""",
        lambda a, b, c, n: (a, b, c, b) if a % 2 == 0 else (a, a, a, n) if n > 2 else (a, a, c, a),
    ),
}


@pytest.mark.parametrize(("body", "model"), FLOW.values(), ids=FLOW)
def test_branches_and_the_stack(any_device, body, model):
    check(any_device, body, model)


# Jump tables.

CASES = "x: MOV R0, 0x1; BRA end; NOP; y: MOV R0, 0x2; BRA end; NOP; z: MOV R0, 0x3; end: NOP"
BOUND = "IMNMX.U32 R4, R3, 0x3, PT; SHL R4, R4, 0x2"
LOAD = "LDC R4, c[0x1][R4+0x8]"


def table_for(body, absolute=False, bundles=False):
    """Bank 1: from offset 8, the entries x, y, z and x. With `bundles`, they name scheduling words."""
    code = compute_job(body, INPUTS).shaders[0].code
    x, y, z = (code.index(assemble(f"MOV R0, {n:#x}")[8:16]) for n in (1, 2, 3))
    if bundles:
        assert x % 32 == 8
        x, y, z = x - 8, y - 8, z - 8
    after_branch = x - 8 if x % 32 == 8 else x
    return {1: words(0, 0, *(target - (0 if absolute else after_branch) for target in (x, y, z, x)), 1 << 30)}


def chosen(a, b, c, n):
    return (1, 2, 3, 1)[min(n, 3)], b, c, n


@pytest.mark.parametrize(
    "jump",
    [
        f"{BOUND}; {LOAD}; BRX R4",
        f"{BOUND}; ISETP.NE.AND P0, PT, R3, RZ, PT; @P0 {LOAD}; @P0 BRX R4",
        f"{BOUND}; {LOAD}; JMX R4",
        f"{BOUND}; BRX c[0x1][R4+0x8]",
    ],
)
def test_jump_tables(device, jump):
    body = f"{jump}; {CASES}"
    check(device, body, chosen, banks=table_for(body, absolute="JMX" in jump))


def test_a_table_entry_that_names_a_scheduling_word(any_device):
    body = f"{BOUND}; {LOAD}; NOP; NOP; JMX R4; {CASES}"
    check(any_device, body, chosen, banks=table_for(body, absolute=True, bundles=True))


def reflect_table(jump):
    body = f"{jump}; {CASES}"
    job = compute_job(body, INPUTS, banks=table_for(body, absolute=True))
    reflection = shaderlift.compile(job.shaders[0]).reflection
    entries = [read.arguments[1] for read in reflection.reads if read.arguments[0] == 1]
    return len(entries), any("jump table" in line for line in reflection.assumptions)


@pytest.mark.parametrize(
    ("bound", "entries", "assumed"),
    [
        ("IMNMX.U32 R3, R3, 0x2, PT", 3, False),
        ("ISETP.GT.U32.AND P0, PT, R3, 0x2, PT; @P0 BRA end", 3, False),
        ("ISETP.LT.U32.AND P0, PT, R3, 0x2, PT; @!P0 BRA end", 2, False),
        ("NOP", 5, True),
        ("IMNMX.U32 R3, R3, -0x2, PT", 5, True),
        ("ISETP.GT.U32.AND P0, PT, R3, -0x2, PT; @P0 BRA end", 5, True),
        ("IMNMX.U32 R3, R3, 0x1, PT; IADD R3, R3, 0x1", 5, True),
        ("@P1 BRA past; IMNMX.U32 R3, R3, 0x1, PT; past: NOP", 5, True),
    ],
)
def test_a_table_is_read_as_far_as_its_index_is_bounded(bound, entries, assumed):
    assert reflect_table(f"{bound}; SHL R4, R3, 0x2; {LOAD}; JMX R4") == (entries, assumed)


@pytest.mark.parametrize("before", ["NOP", "@P1 BRA past"])
def test_code_in_guest_memory_translates_alike(before):
    body = f"{before}; IMNMX.U32 R3, R3, 0x1, PT; past: SHL R4, R3, 0x2; {LOAD}; JMX R4; {CASES}"
    banks = table_for(body, absolute=True)
    stored = replace(compute_job(body, INPUTS).shaders[0], environment=Snapshot(banks))
    live = replace(stored, code=b"", environment=Snapshot(banks, {0: stored.code}))
    assert shaderlift.compile(live).code == shaderlift.compile(stored).code


# The loop limit.

TALLY = "MOV R9, 0x1"
TRIP = "RED.E.ADD [R60], R9"


def limited(device, body, limit, inputs=INPUTS, **state):
    return rows(device.run(compute_job(body, inputs, **state), loop_limit=limit)["out"])


def test_a_limit_ends_an_endless_loop(any_device):
    assert limited(any_device, f"{TALLY}; top: {TRIP}; BRA top", 5) == [[5, 0, 0, 0]] * len(INPUTS)


def test_the_code_after_a_limited_loop_runs(any_device):
    body = f"top: IADD R0, R0, 0x1; {COUNT_DOWN}; @P0 BRA top; IADD R1, R1, R0"
    expected = [[a + min(n, 4), a + b + min(n, 4), c, max(n - 4, 0)] for a, b, c, n in INPUTS]
    assert limited(any_device, body, 4) == expected


def nested(trips):
    return f"""MOV R0, RZ; MOV R3, {trips:#x}; outer: MOV R5, R1
        inner: IADD R0, R0, 0x1; IADD R5, R5, -0x1; ISETP.GT.AND P1, PT, R5, RZ, PT; @P1 BRA inner
        {COUNT_DOWN}; @P0 BRA outer"""


def test_a_limit_counts_afresh_at_each_entry(any_device):
    assert [row[0] for row in limited(any_device, nested(6), 6, [[0, 5], [0, 6], [0, 50]])] == [30, 36, 36]


def test_there_is_no_limit_by_default(any_device):
    assert compute(any_device, nested(100), [[0, 100]])[0][0] == 10_000


def test_a_limit_spares_the_loops_that_lowering_makes(any_device):
    body = "MOV R9, 0x7f; MOV R4, c[0x0][0x8]; MOV R5, c[0x0][0xc]; RED.E.INC [R4], R9; EXIT"
    assert limited(any_device, body, 1)[0][0] == len(INPUTS)
