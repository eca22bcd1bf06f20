"""What an image unit holds."""

from glasm.formats import Type
from glasm.memory import Buffer

# By target, the axis of the texture that each coordinate runs along.
_AXES = {"1D": (0,), "BUFFER": (0,), "ARRAY1D": (0, 2), "2D": (0, 1), "RECT": (0, 1)}
_BASES = {"unorm": "U", "uint": "U", "sint": "S", "float": "F"}


class ImageUnit:
    def __init__(self, view, data):
        """`data` holds all of the view's texture."""
        texture, level = view.texture, view.levels.start
        self.memory = Buffer(data)
        self.format = view.format
        self._channel = Type(_BASES[view.format.encoding], view.format.bits)
        width, height, depth = texture.level_size(level)
        layers = range(depth) if texture.type == "3d" else view.layers
        self._size = (width, height, len(layers))
        skipped = layers.start * width * height * view.format.size
        self._start = sum(map(texture.level_bytes, range(level))) + skipped

    def size(self, target):
        size = [self._size[axis] for axis in _AXES.get(target, range(3))]
        return [*size[:2], size[2] // 6] if target == "ARRAYCUBE" else size

    def locate(self, target, coordinates):
        """The address of a texel. Outside the image it is one at which the memory reads zeros."""
        position = dict(zip(_AXES.get(target, range(3)), coordinates, strict=False))
        x, y, z = (position.get(axis, 0) for axis in range(3))
        width, height, depth = self._size
        if not (0 <= x < width and 0 <= y < height and 0 <= z < depth):
            return -self.format.size
        return self._start + ((z * height + y) * width + x) * self.format.size

    def load(self, address):
        """The numbers of a texel, with (0, 0, 0, 1) in the channels that it lacks."""
        channel = self._channel
        numbers = [channel.decode(self.memory.load(*each)) for each in self._channels(address)]
        if self.format.encoding == "unorm":
            numbers = [number / channel.mask for number in numbers]
        return [*numbers, *(0, 0, 0, 1)[len(numbers) :]]

    def store(self, address, numbers):
        channel = self._channel
        for place, number in zip(self._channels(address), numbers, strict=False):
            if self.format.encoding == "unorm":
                number = round(max(0.0, min(number, 1.0)) * channel.mask)
            elif channel.base != "F":
                number = max(channel.range.start, min(number, channel.range.stop - 1))
            self.memory.store(*place, channel.encode(number))

    def _channels(self, address):
        size = self.format.bits // 8
        return [(address + index * size, size) for index in range(len(self.format.channels))]
