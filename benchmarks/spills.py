"""Measures readlane elimination on shaders with more and more spills. The time for each should stay level."""

import argparse
import time

from shaderlift import Shader, compile
from shaderlift.gcn.isa.assembler import assemble
from shaderlift.ir import opcodes as op
from shaderlift.ir.program import Program
from shaderlift.passes.order import PASSES
from shaderlift.passes.spills.eliminate_readlanes import eliminate_readlanes

LANES = 50  # in use, so that round numbers of spills fill the register a whole number of times
REPEATS = 5


def spilling_shader(spills: int) -> Shader:
    """A loop in which each spill is made in a branch, and the oldest one is reloaded after it."""
    lines = [f"v_writelane_b32 v1, s1, {lane}" for lane in range(LANES)]
    lines.append("loop:")
    for number in range(spills):
        lines += [
            f"s_bitcmp0_b32 s1, {number % 32}",
            f"s_cbranch_scc1 join{number}",
            f"v_writelane_b32 v1, s1, {number % LANES}",
            f"join{number}:",
            f"v_readlane_b32 s2, v1, {(number + 1) % LANES}",
            "s_add_u32 s1, s1, s2",
        ]
    lines += ["s_cmp_lt_u32 s1, s0", "s_cbranch_scc1 loop", "s_endpgm"]
    return Shader(arch="gcn", stage="compute", code=assemble("\n".join(lines)), group_size=(64, 1, 1))


def measure(shader: Shader) -> float:
    """Seconds of processor time in the pass."""
    times = []

    def timed(program: Program) -> None:
        start = time.process_time()
        eliminate_readlanes(program)
        times.append(time.process_time() - start)
        assert all(program.fn.opcode(value) != op.READ_LANE for value in program.fn.find(op.LANES))

    for _ in range(REPEATS):
        compile(shader, target="ir", passes=[*PASSES[: PASSES.index(eliminate_readlanes)], timed])
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", metavar="SPILLS", type=int, nargs="*", default=[100, 1000])
    print(f"{'spills':>8}{'ms':>10}{'µs each':>10}")
    for spills in parser.parse_args().counts:
        seconds = measure(spilling_shader(spills))
        print(f"{spills:8}{1e3 * seconds:10.2f}{1e6 * seconds / spills:10.1f}")


if __name__ == "__main__":
    main()
