"""Times shaders of 1,000 and 100,000 instructions in several shapes, each pair in a process of its own.

An instruction of the larger may cost at most twice one of the smaller, and the process may take 300 MB.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import shaderlift
from shaderlift.model.names import Arch, Target

SMALL = 1_000
MAX_RATIO = 2
MAX_MEGABYTES = 300


class Idioms(NamedTuple):
    """`work` and `branch` take two instructions each, and have places for a number and a label."""

    start: str
    work: str
    branch: str
    end: str


GUESTS: dict[Arch, Idioms] = {
    "maxwell": Idioms(
        "S2R R0, SR_TID.X; MOV R1, c[0x0][0x8]; MOV R2, c[0x0][0x0]; MOV R3, c[0x0][0x4]",
        "IADD R0, R0, R1; LOP32I.XOR R1, R0, {n:#x}",
        "ISETP.LT.U32.AND P0, PT, R0, R1, PT; @P0 BRA {label}",
        "STG.E [R2], R0; EXIT",
    ),
    "gcn": Idioms(
        "s_mov_b32 s8, s4",
        "v_add_i32 v0, vcc, s8, v0\ns_mul_i32 s8, s8, {n:#x}",
        "s_cmp_lt_u32 s8, s5\ns_cbranch_scc1 {label}",
        "buffer_store_dword v0, off, s[0:3], 0\ns_endpgm",
    ),
}
Lines = list[str]
# A GCN branch reaches 32,767 words, so its nests are cut there; they follow each other.
_GCN_DEPTH = 3_000


def _work(guest: Idioms, n: int) -> str:
    return guest.work.format(n=2 * n + 101)


def straight(guest: Idioms, count: int) -> Lines:
    return [_work(guest, n) for n in range(count // 2)]


def blocks(guest: Idioms, count: int) -> Lines:
    return [f"{guest.branch.format(label=f'l{n}')}\n{_work(guest, n)}\nl{n}:" for n in range(count // 4)]


def _nests(guest: Idioms, levels: int, opening: str, closing: str) -> Lines:
    depth = _GCN_DEPTH if guest is GUESTS["gcn"] else levels
    lines = []
    for first in range(0, levels, depth):
        numbers = range(first, min(first + depth, levels))
        for template, order in ((opening, numbers), (closing, reversed(numbers))):
            lines += [
                template.format(n=n, work=_work(guest, n), branch=guest.branch.format(label=f"l{n}"))
                for n in order
            ]
    return lines


def nested_branches(guest: Idioms, count: int) -> Lines:
    return _nests(guest, count // 6, "{branch}\n{work}", "l{n}:\n{work}")


def nested_loops(guest: Idioms, count: int) -> Lines:
    return _nests(guest, count // 6, "l{n}:\n{work}", "{work}\n{branch}")


def irreducible(guest: Idioms, count: int) -> Lines:
    """Loops in a row, each with a second entry."""
    return [
        f"{guest.branch.format(label=f'b{n}')}\na{n}:\n{_work(guest, n)}\nb{n}:\n{_work(guest, n + count)}\n"
        + guest.branch.format(label=f"a{n}")
        for n in range(count // 8)
    ]


SHAPES: dict[str, Callable[[Idioms, int], Lines]] = {
    shape.__name__: shape for shape in (straight, blocks, nested_branches, nested_loops, irreducible)
}


def code_of(arch: Arch, shape: str, count: int) -> bytes:
    guest = GUESTS[arch]
    return shaderlift.assemble("\n".join([guest.start, *SHAPES[shape](guest, count), guest.end]), arch)


def measure(arch: Arch, target: Target, codes: dict[int, bytes]) -> tuple[list[float], float]:
    """The best microseconds an instruction for each size, and the peak in megabytes."""
    registers = {"COMPUTE_PGM_RSRC2": 8 << 1} if arch == "gcn" else {}
    costs = []
    for count, code in codes.items():
        shader = shaderlift.Shader(
            arch=arch, stage="compute", code=code, group_size=(64, 1, 1), registers=registers
        )
        times = []
        for _ in range(20 if count == SMALL else 3):
            start = time.process_time()
            shaderlift.compile(shader, target)
            times.append(time.process_time() - start)
        costs.append(1e6 * min(times) / count)
    return costs, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", action="append", choices=GUESTS, help="by default both")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="by default all")
    parser.add_argument(
        "--target", action="append", choices=("spirv", "glsl", "glasm"), help="by default all"
    )
    parser.add_argument("--large", type=int, default=100_000, metavar="INSTRUCTIONS")
    arguments = parser.parse_args()
    print(f"{'µs an instruction':<32}{SMALL:>9}{arguments.large:>9}{'ratio':>7}{'MB':>6}")
    failed = False
    # A fork server starts small, so a worker's peak is its own.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as processes:
        for arch in arguments.arch or GUESTS:
            for shape in arguments.shape or SHAPES:
                codes = {count: code_of(arch, shape, count) for count in (SMALL, arguments.large)}
                for target in arguments.target or ("spirv", "glsl", "glasm"):
                    (small, large), megabytes = processes.submit(measure, arch, target, codes).result()
                    label = f"{arch} {shape} {target}"
                    print(
                        f"{label:<32}{small:9.2f}{large:9.2f}{large / small:7.1f}{megabytes:6.0f}", flush=True
                    )
                    failed |= large > MAX_RATIO * small or megabytes > MAX_MEGABYTES
    return failed


if __name__ == "__main__":
    sys.exit(main())
