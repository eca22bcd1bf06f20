"""What a finished function uses, as `passes.finish.collect_usage` finds it."""

from typing import Final, final

from mypy_extensions import i64

from shaderlift.ir import variables
from shaderlift.ir.function import zeros

BANKS: Final = 32


@final
class Usage:
    def __init__(self) -> None:
        self.bank_sizes = zeros(BANKS)  # in bytes; 0 for a bank that is not read
        # For each variable, a bit for each component.
        self.inputs = zeros(variables.COUNT)
        self.outputs = zeros(variables.COUNT)
        self.input_locations: i64 = 0  # how many user-defined variables
        self.output_locations: i64 = 0
        self.written_buffers: set[int] = set()
        self.writes_anywhere = False  # through a device address
        self.read_images: set[int] = set()
        self.written_images: set[int] = set()
        self.spaces: i64 = 0  # a bit for each address space
        self.indexes_locals: i64 = 0  # the effects of the accesses to local memory at computed addresses
        self.coherent = False  # invocations may talk to each other through buffers
        self.streams = False  # a geometry shader emits to another stream than 0
        self.features: set[str] = set()  # fields of Profile; the back end adds them as it emits
