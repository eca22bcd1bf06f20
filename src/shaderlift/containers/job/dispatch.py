"""Reads a job's dispatch."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from shaderlift.containers.job.node import Node
from shaderlift.containers.job.program import Program
from shaderlift.containers.job.state import Buffer, Dispatch, Triple
from shaderlift.containers.raw import MAX_THREADS
from shaderlift.model.limits import MAX_SHARED_BYTES

if TYPE_CHECKING:
    from shaderlift.containers import amdgpu


def read_dispatch(node: Node, programs: list[Program], buffers: Mapping[str, Buffer]) -> Dispatch:
    """Also gives the program its group size, its dynamic shared memory and its arguments."""
    node.keys("grid", "block", "args", "shared_bytes")
    if [program.shader.stage for program in programs] != ["compute"]:
        node.fail("a dispatch runs exactly one shader, a compute shader")
    (program,) = programs
    shader = program.shader

    grid = _triple(node.get("grid"), 0, (1 << 31) - 1)
    sizes = node.get("block", shader.group_size) if shader.group_size else node.get("block")
    block = _triple(sizes, 1, MAX_THREADS)
    if math.prod(block) > MAX_THREADS:
        sizes.fail(f"a block has at most {MAX_THREADS} threads, not {math.prod(block)}")
    if shader.group_size not in (None, block):
        sizes.fail(f"the shader was compiled for {shader.group_size}")
    dynamic_bytes = node.get("shared_bytes", 0).integer(0, MAX_SHARED_BYTES)
    program.shader = replace(
        shader, group_size=block, shared_bytes=(shader.shared_bytes or 0) + dynamic_bytes
    )

    dispatch = Dispatch(grid, block)
    arguments = node.get("args", [])
    if kernel := program.kernel:
        count = len(kernel.parameters)
        values = [
            _read_argument(argument, len(place), kernel.pointer_bytes, buffers)
            for argument, place in zip(arguments.elements(count, count), kernel.parameters, strict=True)
        ]
        _launch(program, dispatch, values)
    elif arguments.elements():
        place = "user_data" if shader.arch == "gcn" else "a constant bank"
        arguments.fail(f"only a cubin or an ELF kernel says where arguments go; put them in {place}")
    return dispatch


def _launch(program: Program, dispatch: Dispatch, arguments: list[bytes]) -> None:
    """Does what the kernel's driver would."""
    kernel, shader = program.kernel, program.shader
    if shader.arch == "gcn":
        from shaderlift.containers.job import hsa

        program.shader, blocks = hsa.launch_kernel(cast("amdgpu.Kernel", kernel), shader, dispatch, arguments)
        program.memory |= blocks
        shared, local, size = hsa.SHARED_APERTURE, hsa.LOCAL_APERTURE, hsa.APERTURE_BYTES
    else:
        from shaderlift.containers import cubin

        program.banks[0] = cast(cubin.Kernel, kernel).launch_bank(
            program.banks.get(0, b""), dispatch.block, dispatch.grid, shader.local_bytes, arguments
        )
        shared, local, size = cubin.SHARED_WINDOW, cubin.LOCAL_WINDOW, cubin.WINDOW_BYTES
    program.windows = {
        "the shared memory window": range(shared, shared + size),
        "the local memory window": range(local, local + size),
    }


def _triple(node: Node, least: int, most: int) -> Triple:
    x, y, z = (element.integer(least, most) for element in node.elements(3, 3))
    return x, y, z


def _read_argument(node: Node, size: int, pointer_bytes: int, buffers: Mapping[str, Buffer]) -> bytes:
    kind, value = node.only_member("buffer", "u32", "i32", "u64", "f32", "f64", "bytes")
    try:
        match kind:
            case "buffer":
                address = buffers[value.choice(buffers, "buffer")].address
                if address is None:
                    value.fail(f"the buffer {value.text()!r} has no address")
                data = address.to_bytes(pointer_bytes, "little")
            case "u32":
                data = struct.pack("<I", value.integer())
            case "i32":
                data = struct.pack("<i", value.integer(-(1 << 31), (1 << 31) - 1))
            case "u64":
                data = struct.pack("<Q", value.integer(0, (1 << 64) - 1))
            case "f32":
                data = struct.pack("<f", value.number())
            case "f64":
                data = struct.pack("<d", value.number())
            case _:
                data = value.blob()
    except OverflowError:
        value.fail("it does not fit in 32 bits")
    if len(data) != size:
        node.fail(f"the kernel's parameter takes {size} bytes, not {len(data)}")
    return data
