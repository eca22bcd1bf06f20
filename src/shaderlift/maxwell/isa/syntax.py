"""The notation of the encoding table: a small grammar that ties text to bits.

The disassembler prints it, the assembler parses it, and the decoder needs only what each node sums up
about itself and its parts.
"""

from typing import Final, final

from shaderlift.maxwell.isa.layout import Field

Pattern = tuple[int, int]  # a word matches (mask, bits) if word & mask == bits

OPCODE_SHIFT: Final = 51
OPCODE_MASK: Final = 0x1FFF


class Node:
    def __init__(self) -> None:
        self.fields: list[Field] = []  # the named ones
        self.used = 0  # bits that some field reads
        self.required: Pattern = (0, 0)  # what tells this row from its neighbours
        self.reserved: list[Pattern] = []

    def _read(self, field: Field) -> None:
        self.used |= field.mask
        if field.name:
            self.fields.append(field)

    def _include(self, node: "Node") -> None:
        self.fields += node.fields
        self.used |= node.used


Syntax = Node | str


def _pattern(values: dict[Field, int]) -> Pattern:
    mask = bits = 0
    for field, value in values.items():
        mask |= field.mask
        bits |= field.encode(value)
    return mask, bits


@final
class Sequence(Node):
    def __init__(self, *parts: Syntax) -> None:
        super().__init__()
        self.parts = parts
        for part in parts:
            if not isinstance(part, str):
                self._include(part)
                self.reserved += part.reserved
                if part.required[0]:
                    self.required = (self.required[0] | part.required[0], self.required[1] | part.required[1])


@final
class Choice(Node):
    """One option for each value of a field, from its bias up. None and missing options are reserved."""

    def __init__(self, field: Field, *options: Syntax | None) -> None:
        super().__init__()
        self.field = field
        self.options = options
        self._read(field)
        first = int(field.bias)
        for index, option in enumerate(options):
            if option is None:
                self.reserved.append((field.mask, field.encode(first + index)))
            elif not isinstance(option, str):
                self._include(option)
                for mask, bits in option.reserved:
                    self.reserved.append((mask | field.mask, bits | field.encode(first + index)))
        index = len(options)
        while index < 1 << field.mask.bit_count():
            block = index & -index  # one pattern covers an aligned block of values
            self.reserved.append((field.mask & ~field.encode(first + block - 1), field.encode(first + index)))
            index += block


@final
class Short(Node):
    """Prints `short` where the fields have the given values, else `full`. Either may be written."""

    def __init__(self, values: dict[Field, int], short: Syntax, full: Syntax) -> None:
        super().__init__()
        self.pattern = _pattern(values)
        self.short = short
        self.full = full
        if not isinstance(short, str):
            self._include(short)
        if not isinstance(full, str):
            self._include(full)
            self.reserved = full.reserved


@final
class Number(Node):
    """A field's value, in one of the styles of `numerals`."""

    def __init__(self, field: Field, style: str, width: int = 32) -> None:
        super().__init__()
        self.field = field
        self.style = style
        self.width = width
        self._read(field)


@final
class Silent(Node):
    """Fields that have no text of their own."""

    def __init__(self, *fields: Field) -> None:
        super().__init__()
        for field in fields:
            self._read(field)


@final
class Required(Node):
    """The row applies only where these fields have these values. Earlier rows are tried first."""

    def __init__(self, values: dict[Field, int]) -> None:
        super().__init__()
        self.required = _pattern(values)
        for field in values:
            self._read(field)


@final
class Reserved(Node):
    """These values, together, are no instruction."""

    def __init__(self, values: dict[Field, int]) -> None:
        super().__init__()
        self.reserved.append(_pattern(values))


@final
class Row:
    """One form of one instruction. `opcode` is the word's top 16 bits with every field zero.

    An operand that prints as nothing takes no comma.
    """

    def __init__(
        self, mnemonic: str, opcode: int, guard: Node, modifiers: list[Syntax], operands: list[Syntax]
    ) -> None:
        self.mnemonic = mnemonic
        self.guard = guard
        self.modifiers = modifiers
        self.operands = operands
        whole = Sequence(guard, *modifiers, *operands)
        self.fields = whole.fields
        self.reserved = whole.reserved
        self.mask = OPCODE_MASK << OPCODE_SHIFT & ~whole.used | whole.required[0]
        self.bits = opcode << 48 | whole.required[1]
