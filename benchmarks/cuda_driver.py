"""Runs and times a kernel of a native cubin through CUDA's driver API."""

import ctypes
import struct
from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from shaderlift.runtime.device import Timed

SCALARS = {"u32": "<I", "i32": "<i", "u64": "<Q", "f32": "<f", "f64": "<d"}


class Cuda:
    """The first GPU."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        self._call("cuInit", 0)
        device = self._make(c_int(), "cuDeviceGet", 0)
        self._call("cuCtxSetCurrent", self._make(c_void_p(), "cuDevicePrimaryCtxRetain", device))
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), device)
        self.name = name.value.decode()

    def time(
        self,
        cubin: bytes,
        entry: str,
        buffers: Mapping[str, bytes],
        dispatch: Mapping[str, Any],
        repeats: int,
    ) -> Timed:
        """`dispatch` is as in a job's file."""
        with ExitStack() as held:
            module = self._make(c_void_p(), "cuModuleLoadData", cubin)
            held.callback(self._library.cuModuleUnload, module)
            function = self._make(c_void_p(), "cuModuleGetFunction", module, entry.encode())
            addresses = {name: self._upload(held, data) for name, data in buffers.items()}
            values = [_argument(argument, addresses) for argument in dispatch["args"]]
            pointers = (ctypes.c_char_p * len(values))(*values)
            sizes = [*dispatch["grid"], *dispatch["block"], dispatch.get("shared_bytes", 0)]

            events = [self._make(c_void_p(), "cuEventCreate", 0) for _ in range(repeats + 1)]
            for event in events:
                held.callback(self._library.cuEventDestroy_v2, event)
                self._call("cuLaunchKernel", function, *sizes, None, pointers, None)
                self._call("cuEventRecord", event, None)
            self._call("cuCtxSynchronize")
            laps = [self._make(c_float(), "cuEventElapsedTime", *events[i : i + 2]) for i in range(repeats)]
            results = {name: self._download(addresses[name], len(data)) for name, data in buffers.items()}
            return Timed(results, [lap.value / 1000 for lap in laps])

    def _upload(self, held: ExitStack, data: bytes) -> c_uint64:
        address: c_uint64 = self._make(c_uint64(), "cuMemAlloc_v2", c_size_t(len(data)))
        held.callback(self._library.cuMemFree_v2, address)
        self._call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address

    def _download(self, address: c_uint64, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self._call("cuMemcpyDtoH_v2", data, address, c_size_t(size))
        return data.raw

    def _make(self, result: Any, name: str, *arguments: object) -> Any:
        self._call(name, byref(result), *arguments)
        return result

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(*arguments):
            raise RuntimeError(f"{name} failed with CUDA error {status}")


def _argument(argument: Mapping[str, Any], addresses: Mapping[str, c_uint64]) -> bytes:
    [(kind, value)] = argument.items()
    return bytes(addresses[value]) if kind == "buffer" else struct.pack(SCALARS[kind], value)
