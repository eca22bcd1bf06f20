"""Turns each instruction that is not control flow into a function of a warp's active threads."""

from glasm import arithmetic
from glasm.formats import ROUNDERS, Type
from glasm.memory import Fault
from glasm.threads import Operands

_CODES = {"CC": False, "CC0": False, "CC1": True}
_VOTES = {"TGALL": all, "TGANY": any, "TGEQ": lambda votes: len(set(votes)) == 1}
_SOURCE_LANES = {
    "SHFIDX": lambda lane, index, segments: lane & segments | index & ~segments,
    "SHFXOR": lambda lane, index, segments: lane ^ index,
    "SHFDOWN": lambda lane, index, segments: lane + index,
    "SHFUP": lambda lane, index, segments: lane - index,
}


class Action:
    def __init__(self, step, variables, bound):
        self._opcode, self._modifiers = step.instruction.opcode, step.instruction.modifiers
        self._type = step.type._replace(count=1)
        self._count = step.type.count
        self._bound = bound
        self._readers, self._types = [], []
        self._locate = self._locate_pointer
        operands = Operands(variables, bound)
        codes = next((_CODES[name] for name in self._modifiers if name in _CODES), None)
        for operand, role, type in step.operands:
            if role == "r":
                self._result = type._replace(count=1)
                self._write = operands.writer(operand, self._in_register(self._result), codes)
                self._negated = [each.negate for each, _, _ in step.operands[1:]]
            elif role in "vs":
                self._readers.append(operands.reader(operand, self._in_register(type)))
                self._types.append(type._replace(count=1))
            elif role in ("CBUFFER", "STORAGE", "SHARED"):
                self._locate = operands.locator(operand)
                if operand.swizzle or operand.modified:
                    raise NotImplementedError("the evaluator has no modifiers on an operand in memory")
            elif operand.name == "image[]":
                self._image = bound.images[operand.indices[0].offset]
                self._locate = self._locate_texel
            elif role == "target":
                self._target = operand.name
            else:
                raise NotImplementedError("the evaluator has no textures, and no variables for images")
        self._formatted = not {"F", "S", "U"}.isdisjoint(self._modifiers)
        self._least = 0.0 if "SAT" in self._modifiers else -1.0 if "SSAT" in self._modifiers else None
        self._perform = self._choose()

    def __call__(self, threads):
        # All read before any writes, since a thread may read what another one holds.
        inputs = {thread.lane: [read(thread) for read in self._readers] for thread in threads}
        for thread in threads:
            self._perform(thread, inputs)

    def _in_register(self, type):
        """CVT's halves are bits, and other halves are converted."""
        return Type("U", 16) if self._opcode == "CVT" and type == Type("F", 16) else type

    def _choose(self):
        opcode = self._opcode
        for opcodes, perform in (
            (arithmetic.OPERATIONS, self._compute),
            (arithmetic.MOVES, self._move),
            (("CVT",), self._convert),
            (("LOAD", "LDB", "LDS", "LDC"), self._load),
            (("LOADIM",), self._load_texel if self._formatted else self._load),
            (("STOREIM",), self._store_texel if self._formatted else self._store),
            (("IMQ",), self._image_size),
            (("STORE", "STB", "STS"), self._store),
            (("ATOM", "ATOMB", "ATOMS", "ATOMIM"), self._atomic),
            ((*_VOTES, "TGBALLOT"), self._vote),
            (_SOURCE_LANES, self._shuffle),
            (("MEMBAR",), lambda thread, inputs: None),  # accesses take effect at once
        ):
            if opcode in opcodes:
                return perform
        raise NotImplementedError(f"the evaluator has no {opcode}")

    def _give(self, thread, bits_of, carries_of=None):
        result, least = self._result, self._least

        def saturated(component):
            return result.encode(arithmetic.clamp(result.decode(bits_of(component)), least))

        self._write(thread, bits_of if least is None else saturated, carries_of)

    def _give_vector(self, thread, components):
        """Those past the given ones are undefined."""
        self._give(thread, [*components, *[self._result.encode(None)] * 3].__getitem__)

    def _compute(self, thread, inputs):
        opcode, type, vectors = self._opcode, self._type, inputs[thread.lane]
        operation = arithmetic.OPERATIONS["MUL.HI" if "HI" in self._modifiers else opcode]

        def bits_of(component):
            numbers = [
                own.decode(vector[component]) for own, vector in zip(self._types, vectors, strict=True)
            ]
            if opcode in ("BFE", "BFI"):
                numbers[:1] = map(type.decode, vectors[0][:2])
            return self._result.encode(operation(type, *numbers))

        def carries_of(component):
            terms = [vector[component] for vector in vectors]
            return arithmetic.carries(type, terms, self._negated, subtract=opcode == "SUB")

        self._give(thread, bits_of, carries_of if opcode in ("ADD", "SUB") and type.base != "F" else None)

    def _move(self, thread, inputs):
        move = arithmetic.MOVES[self._opcode]
        self._give(thread, lambda component: move(component, self._type, *inputs[thread.lane]))

    def _convert(self, thread, inputs):
        (vector,), (source,) = inputs[thread.lane], self._types
        rounding = next((name for name in self._modifiers if name in ROUNDERS), "ROUND")
        how = (source, self._result, rounding, "SAT" in self._modifiers)
        self._write(thread, lambda component: arithmetic.convert(source.decode(vector[component]), *how))

    def _locate_pointer(self, thread):
        return self._bound.resident, self._readers[-1](thread)[0]

    def _texel(self, thread):
        return self._image.locate(self._target, map(Type("S").decode, self._readers[-1](thread)))

    def _locate_texel(self, thread):
        if self._image.format.size != self._count * self._type.bits // 8:
            raise Fault(f"the image unit's format is {self._image.format.name}")
        return self._image.memory, self._texel(thread)

    def _load_texel(self, thread, inputs):
        self._give_vector(thread, map(self._type.encode, self._image.load(self._texel(thread))))

    def _store_texel(self, thread, inputs):
        self._image.store(self._texel(thread), map(self._type.decode, inputs[thread.lane][0]))

    def _image_size(self, thread, inputs):
        self._give_vector(thread, self._image.size(self._target))

    def _elements(self, thread):
        """The memory, and the address and size of each element of the access."""
        memory, address = self._locate(thread)
        size = self._type.bits // 8
        if address % (size * self._count):
            raise Fault(f"{address:#x} is not aligned")
        return memory, [(address + index * size, size) for index in range(self._count)]

    def _load(self, thread, inputs):
        memory, elements = self._elements(thread)
        rest = [0, 0, 0, self._type.encode(int(self._opcode == "LOADIM"))][len(elements) :]
        self._give_vector(thread, [*(memory.load(*element) for element in elements), *rest])

    def _store(self, thread, inputs):
        memory, elements = self._elements(thread)
        for element, bits in zip(elements, inputs[thread.lane][0], strict=False):
            memory.store(*element, bits)

    def _atomic(self, thread, inputs):
        type, operand = self._type, inputs[thread.lane][0]
        update = next(arithmetic.ATOMICS[name] for name in self._modifiers if name in arithmetic.ATOMICS)
        memory, elements = self._elements(thread)
        old = [memory.load(*element) for element in elements]
        for index, element in enumerate(elements):
            first = operand[index // 2] >> index % 2 * 16 if type.bits == 16 else operand[0]
            memory.store(
                *element, type.encode(update(type, *map(type.decode, (old[index], first, operand[1]))))
            )
        self._give_vector(thread, old)

    def _vote(self, thread, inputs):
        def bits_of(component):
            votes = {lane: self._type.decode(vector[component]) != 0 for lane, (vector,) in inputs.items()}
            if self._opcode == "TGBALLOT":
                return sum(vote << lane for lane, vote in votes.items())
            return self._type.encode(self._type.true if _VOTES[self._opcode](votes.values()) else 0)

        self._give(thread, bits_of)

    def _shuffle(self, thread, inputs):
        type, lane = self._type, thread.lane
        _, index, control = (vector[0] for vector in inputs[lane])
        segments = control >> 8 & 31
        limit = lane & segments | control & 31 & ~segments
        source = _SOURCE_LANES[self._opcode](lane, index & 31, segments)
        in_range = source >= limit if self._opcode == "SHFUP" else source <= limit
        giver = inputs.get(source if in_range else lane)
        results = [type.encode(type.true if in_range else 0), giver[0][0] if giver else type.encode(None)]
        self._give_vector(thread, results)
