"""What loads, stores and atomics reach."""

from shaderlift import ShaderError


class Fault(ShaderError):
    """The program did something that may crash or hang a GPU."""


class Buffer:
    """A bound range of bytes. Past its end, loads give zero and stores do nothing."""

    def __init__(self, data):
        self.data = memoryview(data)

    def load(self, address, size):
        part = self.data[address : address + size]
        return (
            int.from_bytes(part, "little") if address >= 0 and len(part) == size else self._outside(address)
        )

    def store(self, address, size, bits):
        if 0 <= address <= len(self.data) - size:
            self.data[address : address + size] = bits.to_bytes(size, "little")
        else:
            self._outside(address)

    def _outside(self, address):
        return 0


class Shared(Buffer):
    def _outside(self, address):
        raise Fault(f"{address:#x} is outside the {len(self.data)} bytes of shared memory")


class Resident:
    """The buffers that have a GPU address."""

    _SPACING = 1 << 36
    _FIRST = 0x70_FFFF_FF00  # so that most buffers lie across a 4 GiB line

    def __init__(self):
        self._buffers = []

    def address_of(self, data):
        if not any(buffer.data.obj is data for buffer in self._buffers):
            self._buffers.append(Buffer(data))
        return self._FIRST + self._SPACING * [buffer.data.obj is data for buffer in self._buffers].index(True)

    def load(self, address, size):
        buffer, offset = self._find(address, size)
        return buffer.load(offset, size)

    def store(self, address, size, bits):
        buffer, offset = self._find(address, size)
        buffer.store(offset, size, bits)

    def _find(self, address, size):
        index, offset = divmod(address - self._FIRST, self._SPACING)
        if not (0 <= index < len(self._buffers) and offset + size <= len(self._buffers[index].data)):
            raise Fault(f"no resident buffer lies at {address:#x}")
        return self._buffers[index], offset
