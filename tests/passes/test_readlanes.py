"""Readlane elimination, and the promotion of scratch memory that prepares it."""

import random
from itertools import pairwise

import pytest
from ir.programs import parse, run, write

from shaderlift.ir import attributes as attr
from shaderlift.ir import cfg, variables
from shaderlift.ir import opcodes as op
from shaderlift.ir.builder import Builder
from shaderlift.ir.handles import NONE
from shaderlift.ir.program import Program
from shaderlift.ir.ssa import Ssa
from shaderlift.ir.text import print_function
from shaderlift.ir.types import U32
from shaderlift.ir.verify import verify
from shaderlift.passes.cleanup.dead_code import remove_dead_code
from shaderlift.passes.spills.eliminate_readlanes import eliminate_readlanes
from shaderlift.passes.spills.promote_scratch import promote_scratch

# %v differs between lanes; %a, %b and %p do not.
START = """
    .local_bytes 256
    start:; %v: u32 = input[variable=local_index]; %a: u32 = load_constant 0; %b: u32 = load_constant 4
    %p: bool = ult %a, %b
"""
LOCAL = "[space=local size=4]"


def optimise(program):
    for step in (eliminate_readlanes, promote_scratch, eliminate_readlanes, remove_dead_code):
        step(program)
        verify(program.fn)
    return program.fn


def check(before, after):
    expected = parse(START + after)
    remove_dead_code(expected)
    assert print_function(optimise(parse(START + before))) == print_function(expected.fn)


def check_unchanged(text):
    check(text, text)


def test_a_descriptor_comes_back_from_lanes_2_to_5():
    check(
        """
        %r2: u32 = write_lane %v, 2, %a; %r3: u32 = write_lane %r2, 3, %b
        %r4: u32 = write_lane %r3, 4, 64; %r5: u32 = write_lane %r4, 5, 0x27fac
        %w: u32 = read_lane %r5, 2; %x: u32 = read_lane %r5, 3
        %y: u32 = read_lane %r5, 4; %z: u32 = read_lane %r5, 5
        store 0, _, %w; store 4, _, %x; store 8, _, %y; store 12, _, %z; return
        """,
        "store 0, _, %a; store 4, _, %b; store 8, _, 64; store 12, _, 0x27fac; return",
    )


def test_the_last_write_to_a_lane_wins():
    check(
        """
        %r: u32 = write_lane %v, 1, %a; %s: u32 = write_lane %r, 1, %b
        %x: u32 = read_lane %s, 1; %y: u32 = read_lane %r, 1; store %x, _, %y; return
        """,
        "store %b, _, %a; return",
    )


def test_another_lane_is_rewritten_in_a_branch_inside_a_loop():
    check(
        """
        %r: u32 = write_lane %v, 0, %a; %s: u32 = write_lane %r, 1, 7; jump loop
        loop:; %t: u32 = phi start: %s, join: %j; branch %p, arm, join
        arm:; %u: u32 = write_lane %t, 1, %b; jump join
        join:; %j: u32 = phi loop: %t, arm: %u; branch %p, loop, end
        end:; %x: u32 = read_lane %j, 0; %y: u32 = read_lane %j, 1; %z: u32 = read_lane %j, 1
        store %x, %y, %z; return
        """,
        """
        jump loop
        loop:; %t: u32 = phi start: 7, join: %j; branch %p, arm, join
        arm:; jump join
        join:; %j: u32 = phi loop: %t, arm: %b; branch %p, loop, end
        end:; store %a, %j, %j; return
        """,
    )


def test_a_scalar_that_a_loop_reloads_and_spills_again_needs_no_phi():
    check(
        """
        %r: u32 = write_lane %v, 9, %a; jump loop
        loop:; %s: u32 = phi start: %r, loop: %t; %x: u32 = read_lane %s, 9; store 0, _, %x
        %t: u32 = write_lane %s, 9, %x; branch %p, loop, end
        end:; return
        """,
        "jump loop; loop:; store 0, _, %a; branch %p, loop, end; end:; return",
    )


@pytest.mark.parametrize(
    "lanes",
    [
        "%s: u32 = write_lane %r, 4, %b; %x: u32 = read_lane %s, %b",
        "%s: u32 = write_lane %r, %b, %b; %x: u32 = read_lane %s, 3",
        "%x: u32 = read_lane %r, 4",
    ],
    ids=["read", "write", "never written"],
)
def test_a_lane_that_is_not_known_is_really_read(lanes):
    check_unchanged(f"%r: u32 = write_lane %v, 3, %a; {lanes}; store 0, _, %x; return")


def test_a_loop_over_the_lanes_of_a_mask_really_reads_them():
    check_unchanged("""
        %r: u32 = write_lane %v, 0, %b; jump loop
        loop:; %mask: u32 = phi start: %a, loop: %rest; %minus: u32 = ineg %mask
        %bit: u32 = and %mask, %minus; %lane: u32 = find_msb %bit; %x: u32 = read_lane %r, %lane
        store 0, _, %x; %rest: u32 = xor %mask, %bit; %more: bool = ine %rest, 0; branch %more, loop, end
        end:; return
    """)


def test_a_phi_operand_may_be_a_constant_or_another_read():
    check(
        """
        branch %p, arm, join
        arm:; %other: u32 = read_lane %v, 5; jump join
        join:; %r: u32 = phi start: 7, arm: %other; %s: u32 = write_lane %r, 0, %a; branch %p, again, end
        again:; jump end
        end:; %t: u32 = phi join: %s, again: 8; %x: u32 = read_lane %t, 1; store 0, _, %x; return
        """,
        """
        branch %p, arm, join
        arm:; %other: u32 = read_lane %v, 5; jump join
        join:; %r: u32 = phi start: 7, arm: %other; branch %p, again, end
        again:; jump end
        end:; %x: u32 = phi join: %r, again: 8; store 0, _, %x; return
        """,
    )


def test_a_phi_with_8_operands():
    def arms(instruction):
        tests = (
            f"b{n}:; {instruction.format(n=n)}; %c{n}: bool = ieq %a, {n}; branch %c{n}, join, b{n + 1}"
            for n in range(7)
        )
        return f"jump b0; {'; '.join(tests)}; b7:; {instruction.format(n=7)}; jump join; join:"

    def phi(operand):
        return "phi " + ", ".join(f"b{n}: {operand.format(n=n)}" for n in range(8))

    check(
        f"""{arms("%r{n}: u32 = write_lane %v, 6, 1{n}")}; %r: u32 = {phi("%r{n}")}
        %x: u32 = read_lane %r, 6; store 0, _, %x; return""",
        f"{arms('')}; %x: u32 = {phi('1{n}')}; store 0, _, %x; return",
    )


def test_one_unknown_operand_keeps_the_reads_that_depend_on_it_and_no_others():
    loops = """
        %r: u32 = write_lane %v, 0, %a; jump outer
        outer:; %s: u32 = phi start: %r, latch: %u; jump inner
        inner:; %t: u32 = phi outer: %s, inner: %u; %u: u32 = write_lane %t, 2, %b; branch %p, inner, latch
        latch:; branch %p, outer, end
        end:; %y: u32 = read_lane %u, 1
    """
    check(f"{loops}; %x: u32 = read_lane %u, 0; store %x, _, %y; return", f"{loops}; store %a, _, %y; return")


def test_a_register_that_a_vector_instruction_reads_keeps_its_writes():
    writes = "%r: u32 = write_lane %v, 0, %a; %s: u32 = write_lane %r, 1, %b; %sum: u32 = iadd %v, %s"
    check(
        f"{writes}; %x: u32 = read_lane %s, 0; store %x, _, %sum; return",
        f"{writes}; store %a, _, %sum; return",
    )


def test_a_phi_that_lanes_reach_by_different_edges_is_not_followed():
    check_unchanged("""
        %odd: bool = ult %v, %a; branch %odd, arm, join
        arm:; jump join
        join:; %r: u32 = phi start: %a, arm: %b; %x: u32 = read_lane %r, 0; store 0, _, %x; return
    """)


def test_any_lane_of_a_uniform_register_is_that_register():
    check("%x: u32 = read_lane %a, %b; store 0, _, %x; return", "store 0, _, %a; return")


def test_a_spilled_mask_comes_back():
    compare = "%c: bool = ult %v, %a; %mask: u64 = ballot %c"
    guarded = "branch %any, arm, end; arm:; barrier; jump end; end:; return"
    check(
        f"""
        {compare}; %low: u32 = low %mask; %high: u32 = high %mask
        %r: u32 = write_lane %v, 0, %low; %s: u32 = write_lane %r, 1, %high
        %x: u32 = read_lane %s, 0; %y: u32 = read_lane %s, 1; %exec: u64 = pack %x, %y
        %any: bool = ine %exec, 0l; {guarded}
        """,
        f"{compare}; %any: bool = ine %mask, 0l; {guarded}",
    )


SAVED = f"%r: u32 = write_lane %v, 3, %a; store{LOCAL} 64, _, %r"
RELOADED = f"%s: u32 = load{LOCAL} 64; %x: u32 = read_lane %s, 3; store 0, _, %x; return"


def test_a_chain_passes_through_memory():
    check(
        f"{SAVED}; branch %p, arm, end; arm:; store{LOCAL} 68, _, %v; jump end; end:; {RELOADED}",
        "branch %p, arm, end; arm:; jump end; end:; store 0, _, %a; return",
    )


def test_the_address_of_a_slot_may_itself_be_spilled():
    check(
        f"""
        {SAVED}; %frame: u32 = write_lane %v, 0, 64; %at: u32 = read_lane %frame, 0
        {RELOADED.replace("64", "%at")}
        """,
        "store 0, _, %a; return",
    )


UNBOUNDED = pytest.mark.parametrize(
    "store", [f"store{LOCAL} %v, _, 0", "store[space=generic size=4] %a, %b, 0"], ids=["local", "generic"]
)


@UNBOUNDED
def test_a_slot_that_a_computed_address_may_reach_stays_in_memory(store):
    check_unchanged(f"store{LOCAL} 64, _, %v; {store}; {RELOADED}")


@UNBOUNDED
def test_spilled_scalars_are_assumed_to_be_out_of_its_reach(store):
    text = f"{SAVED}; {store}; {RELOADED}"
    check(text, f"{store}; store 0, _, %a; return")
    program = parse(START + text)
    optimise(program)
    assert any("no pointer reaches" in line for line in program.assumptions)


@UNBOUNDED
def test_a_slot_may_become_part_of_an_array(store):
    array = f"{store}; %element: u32 = load{LOCAL} 64; store 4, _, %element; return"
    check(f"{SAVED}; {RELOADED.replace('return', array)}", f"{SAVED}; store 0, _, %a; {array}")


@UNBOUNDED
def test_a_register_may_be_loaded_before_its_first_save(store):
    first = f"%old: u32 = load{LOCAL} 64; %r: u32 = write_lane %old, 3, %a; store{LOCAL} 64, _, %r"
    check(f"{first}; {store}; {RELOADED}", f"{store}; store 0, _, %a; return")


def test_a_save_stays_for_a_reload_at_an_unknown_address():
    other = f"%t: u32 = load{LOCAL} %b; %y: u32 = read_lane %t, 3; store 4, _, %y"
    check_unchanged(f"{SAVED}; {other}; {RELOADED}")


def test_an_array_beside_a_slot_does_not_hold_it_back():
    array = f"%i: u32 = and %v, 28; %at: u32 = iadd %i, 96; store{LOCAL} %at, _, 0; store{LOCAL} 100, _, 1"
    check(f"{SAVED}; {array}; {RELOADED}", f"{array}; store 0, _, %a; return")


def test_slots_of_all_sizes_overlap():
    check(
        """
        %pair: u32x2 = vector %a, 0x11223344; store[space=local size=8] 8, _, %pair
        store[space=local size=1] 14, _, 0xabcd; %half: u32 = load[space=local size=2] 14
        %word: u32 = load[space=local size=4] 8; %x: u32 = read_lane %word, 0; store %x, _, %half; return
        """,
        "store %a, _, 0x11cd; return",
    )


LANES, REGISTERS = 4, 3
SCALAR, FUEL, SEEN, SLOTS = range(REGISTERS, REGISTERS + 4)  # more variables


class RandomSpills:
    """Any graph, loops with several entries too. Only a `wild` program has reads that cannot be proved."""

    def __init__(self, seed, wild, in_memory):
        self.rng, self.wild, self.in_memory = random.Random(seed), wild, in_memory
        self.program = Program.empty("gcn", "compute")
        self.program.local_bytes = 8
        fn = self.program.fn
        self.ir, self.ssa = Builder(fn), Ssa(fn)
        blocks = [fn.entry, *(fn.add_block() for _ in range(self.rng.randrange(1, 10)))]
        fn.jump(fn.entry, blocks[1])
        for block, following in pairwise(blocks[1:]):
            fn.branch(block, NONE, self.rng.choice([b for b in blocks[1:] if b != following]), following)
        cfg.normalise(fn)
        for block in fn.order:
            self.ssa.filling = fn.position(block)
            self.ir.at_end(block)
            if block == fn.entry:
                self.start()
            for _ in range(self.rng.randrange(7)):
                self.step()
            if fn.not_taken(block):
                fn.set_condition(block, self.condition())
        self.ssa.finish()

    def get(self, variable):
        return self.ssa.read(variable, self.ir.block, U32)

    def set(self, variable, value):
        self.ssa.write(variable, self.ir.block, value)

    def start(self):
        ir = self.ir
        self.set(SCALAR, ir.build(op.LOAD_CONSTANT, U32, 0, ir.u32(0)))
        self.set(FUEL, ir.u32(0))
        self.set(SEEN, ir.u32(0))
        for register in range(REGISTERS):
            self.set(register, ir.input(variables.LOCAL_INDEX))
            for lane in range(self.rng.randrange(LANES + 1) if self.wild else LANES):
                self.spill(register, ir.u32(lane))
        for slot in range(2):
            self.save(slot, self.get(slot))

    def fresh_scalar(self):
        ir = self.ir
        self.set(SCALAR, ir.iadd(ir.imul(self.get(SCALAR), ir.u32(0x9E3779B1)), ir.u32(1)))
        return self.get(SCALAR)

    def spill(self, register, lane):
        self.set(register, self.ir.apply(op.WRITE_LANE, self.get(register), lane, self.fresh_scalar()))

    def show(self, value):
        self.set(SEEN, self.ir.iadd(self.ir.imul(self.get(SEEN), self.ir.u32(31)), value))
        write(self.ir, 0, self.get(SEEN))

    def save(self, slot, value):
        self.set(SLOTS + slot, value)
        if self.in_memory:
            self.ir.effect(op.STORE, attr.LOCAL | attr.size_field(4), self.ir.u32(4 * slot), NONE, value)

    def restore(self, slot):
        if self.in_memory:
            return self.ir.build(op.LOAD, U32, attr.LOCAL | attr.size_field(4), self.ir.u32(4 * slot))
        return self.get(SLOTS + slot)

    def step(self):
        ir, rng = self.ir, self.rng
        register, lane = rng.randrange(REGISTERS), ir.u32(rng.randrange(LANES))
        if self.wild and rng.random() < 0.1:
            lane = ir.shr(self.fresh_scalar(), ir.u32(30))
        match rng.choice(["spill", "reload"] * 4 + ["copy", "fill", "save", "restore"] + ["use"] * self.wild):
            case "spill":
                self.spill(register, lane)
            case "reload":
                scalar = ir.build(op.READ_LANE, U32, 0, self.get(register), lane)
                self.show(scalar)
                self.set(SCALAR, scalar)
            case "copy":
                self.set(register, self.get(rng.randrange(REGISTERS)))
            case "fill":
                self.set(register, self.fresh_scalar())
            case "save":
                self.save(rng.randrange(2), self.get(register))
            case "restore":
                self.set(register, self.restore(rng.randrange(2)))
            case "use":
                self.show(self.get(register))

    def condition(self):
        ir = self.ir
        self.set(FUEL, ir.iadd(self.get(FUEL), ir.u32(1)))
        return ir.and_(ir.is_negative(self.fresh_scalar()), ir.ult(self.get(FUEL), ir.u32(20)))


@pytest.mark.parametrize("wild", [False, True], ids=["provable", "wild"])
def test_random_chains_phis_and_loops(wild):
    survivors = 0
    for seed in range(60):
        reference = RandomSpills(seed, wild, in_memory=False).program
        program = RandomSpills(seed, wild, in_memory=True).program
        fn = optimise(program)
        for inputs in ([[seed]] * LANES, [[0xDEADBEEF]] * LANES):
            assert run(program, inputs, 1) == run(reference, inputs, 1), seed
        survivors += len(fn.find(op.LANES))
    assert bool(survivors) == wild
