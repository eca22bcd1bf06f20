"""What an HSA runtime sets up to launch a kernel: three blocks of memory, and the user SGPRs."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import replace

from shaderlift.containers.amdgpu import Kernel
from shaderlift.containers.gcn_registers import with_lds_bytes
from shaderlift.containers.job.state import Dispatch
from shaderlift.model import Shader, ShaderError
from shaderlift.model.shader import USER_SGPR_WORDS

# Guest addresses that a driver would choose. The apertures lie past all 48-bit addresses.
SHARED_APERTURE, LOCAL_APERTURE, APERTURE_BYTES = 1 << 48, 2 << 48, 1 << 32
_PACKET, _QUEUE, _ARGUMENTS = 0x7FD0_0000_0000, 0x7FD0_0001_0000, 0x7FD0_0002_0000

_KERNEL_DISPATCH, _DIMENSIONS = 2, 3
_QUEUE_BYTES, _QUEUE_APERTURES = 0x100, 0x40
# A swizzled buffer at address 0, in which the 64 lanes' words lie side by side.
_SCRATCH_DESCRIPTOR = 1 << 63 | 0xFFFF_FFFF << 64 | 0x00EA_4FAC << 96


def launch_kernel(
    kernel: Kernel, shader: Shader, dispatch: Dispatch, arguments: Sequence[bytes]
) -> tuple[Shader, dict[int, bytes]]:
    """The shader with its user SGPRs, and the memory that they point at. Kernels only read that memory."""
    shared_bytes = shader.shared_bytes or 0
    threads = [groups * size for groups, size in zip(*dispatch, strict=True)]
    if max(threads) >> 32:
        raise ShaderError(f"a dispatch has fewer than 2^32 threads along an axis, not {max(threads)}")
    sizes = (*dispatch.block, *threads, shader.local_bytes, shared_bytes)
    packet = struct.pack("<5H2x5I8xQ16x", _KERNEL_DISPATCH, _DIMENSIONS, *sizes, _ARGUMENTS)
    queue = bytearray(_QUEUE_BYTES)
    struct.pack_into("<2I", queue, _QUEUE_APERTURES, SHARED_APERTURE >> 32, LOCAL_APERTURE >> 32)
    block = _argument_block(kernel, dispatch, shared_bytes, arguments)

    values = {
        "scratch_buffer": _SCRATCH_DESCRIPTOR,
        "dispatch": _PACKET,
        "queue": _QUEUE,
        "arguments": _ARGUMENTS,
        "dispatch_id": 0,
        "flat_scratch": shader.local_bytes << 32,
        "scratch_size": shader.local_bytes,
    }
    user_data = tuple(
        values[name] >> 32 * word & 0xFFFF_FFFF
        for name in shader.abi.user_sgprs
        for word in range(USER_SGPR_WORDS[name])
    )
    rsrc2 = with_lds_bytes(shader.registers["COMPUTE_PGM_RSRC2"], shared_bytes)
    shader = replace(shader, user_data=user_data, registers={**shader.registers, "COMPUTE_PGM_RSRC2": rsrc2})
    return shader, {_PACKET: packet, _QUEUE: bytes(queue), _ARGUMENTS: block}


def _argument_block(
    kernel: Kernel, dispatch: Dispatch, shared_bytes: int, arguments: Sequence[bytes]
) -> bytes:
    # Offsets and remainders are 0, and there is no buffer for printing or for calls to the host.
    hidden = {
        **{f"block_count_{axis}": groups for axis, groups in zip("xyz", dispatch.grid, strict=True)},
        **{f"group_size_{axis}": size for axis, size in zip("xyz", dispatch.block, strict=True)},
        "grid_dims": _DIMENSIONS,
        "dynamic_lds_size": shared_bytes - kernel.shader.static_shared_bytes,
        "shared_base": SHARED_APERTURE >> 32,
        "private_base": LOCAL_APERTURE >> 32,
        "queue_ptr": _QUEUE,
    }
    # Compilers widen loads, so they may read a little past the last argument.
    block = bytearray(kernel.argument_bytes + 64)
    for place, value in zip(kernel.parameters, arguments, strict=True):
        block[place.start : place.stop] = value
    for kind, place in kernel.hidden_parameters.items():
        number = hidden.get(kind, 0) % 256 ** len(place)
        block[place.start : place.stop] = number.to_bytes(len(place), "little")
    return bytes(block)
