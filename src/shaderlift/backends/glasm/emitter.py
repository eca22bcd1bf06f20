"""What every part of the back end shares: the text so far, and how operands are written into it.

Text comes from templates, in which each `;` ends a line. A template may use the scratch registers T and U
and the long ones L and M, which keep nothing from one IR instruction to the next. Its holes are:

    %r  the result     %R  the result's whole register     %W  the result's width in bits
    %n  a number       %t  another template                %c  the component in the instruction's slot

and, followed by the index of an operand:

    %u  %s  %f  the operand, with a constant written as unsigned, signed or float
    %x          the operand in a register, for where the grammar takes no constant
    %w          the operand's width in bits
"""

from typing import Final, final

from librt.strings import BytesWriter
from librt.vecs import append, vec
from mypy_extensions import i64

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glasm import literals
from shaderlift.backends.glasm.registers import LONG, NUMBER_SHIFT, PART, WHOLE, Registers, X, is_long
from shaderlift.backends.glasm.text import HOLE_SHIFT, LENGTH, OPERAND_SHIFT, put, put_decimal, template_of
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program

# As `put` takes them, the first letter lowest.
_WIDTH_32: Final = 0x3233
_WIDTH_64: Final = 0x3436


def _suffix(component: i64) -> i64:
    """A dot, and x, y, z or w."""
    return ord(".") | (ord("w") + ((component + 1) & 3)) << 8


@final
class Emitter:
    def __init__(self, program: Program, numbers: BindingNumbers) -> None:
        self.program: Final = program
        self.fn: Final = program.fn
        self.numbers: Final = numbers
        self.registers: Final = Registers(program.fn, program.statements())
        self.out = BytesWriter()
        self.marks: Final[list[tuple[int, int, Value]]] = []  # for debug information

        # What the code needs of the header, which is written last.
        self.options: i64 = 0
        self.types: i64 = 0  # a bit for each
        self.declarations: Final[dict[tuple[str, int], None]] = {}  # an ordered set
        self.loaded_constants: Final[dict[Value, i64]] = {}  # with their places
        self.read_outputs = vec[i64]()  # variables

    def mark(self, start: i64, value: Value) -> None:
        """Notes that the text from an offset on computes it."""
        if self.program.debug_info:
            self.marks.append((start, len(self.out), value))

    def require(self, option: i64, feature: str = "") -> None:
        self.options |= option
        if feature:
            self.program.usage.features.add(feature)

    def declare(self, template: str, number: i64 = 0) -> None:
        self.declarations[template, int(number)] = None

    def reads_output(self, variable: i64) -> bool:
        for read in self.read_outputs:
            if read == variable:
                return True
        return False

    def note_read_output(self, variable: i64) -> None:
        if not self.reads_output(variable):
            self.read_outputs = append(self.read_outputs, variable)

    def emit(self, template: str, value: Value = NONE, number: i64 = 0, text: str = "") -> None:
        out, steps, places = self.out, template_of(template).steps, self.registers.places
        at: i64 = 0
        while at < len(steps):
            step = steps[at + 1]
            put(out, steps[at], step & LENGTH)
            at += 2
            hole = step >> HOLE_SHIFT & 0xFF
            if not hole:
                continue
            if hole == ord("r"):
                self.place(places[value])
            elif hole == ord("W"):
                self._width(value)
            elif hole == ord("n"):
                put_decimal(out, number)
            elif hole == ord("R"):
                self.place(places[value] & ~PART | WHOLE)
            elif hole == ord("t"):
                self.emit(text, value, number)
            elif hole == ord("c"):
                put(out, _suffix(self.fn.imm(value) & 3), 2)
            elif hole == ord("w"):
                self._width(self.fn.arg(value, step >> OPERAND_SHIFT))
            else:
                self.operand(self.fn.arg(value, step >> OPERAND_SHIFT), hole)

    def operand(self, value: Value, form: i64) -> None:
        """`form` is the letter of a hole."""
        place = self.registers.places[value]
        if place:
            self.place(place)
        else:
            self._constant(value, form)

    def place(self, place: i64) -> None:
        number, part = place >> NUMBER_SHIFT, place & PART
        letters: i64 = ord("R")
        if place & LONG:
            letters = ord("D")
        length: i64 = 0
        if number < 10:
            letters, length = letters | (ord("0") + number) << 8, 2
        elif number < 100:
            letters, length = letters | (ord("0") + number // 10) << 8 | (ord("0") + number % 10) << 16, 3
        else:
            put(self.out, letters, 1)
            put_decimal(self.out, number)
            letters = 0
        if part != WHOLE:
            letters, length = letters | _suffix(part - X) << 8 * length, length + 2
        put(self.out, letters, length)

    def component(self, index: i64) -> None:
        put(self.out, _suffix(index), 2)

    def _width(self, value: Value) -> None:
        if is_long(self.fn.type(value)):
            put(self.out, _WIDTH_64, 2)
        else:
            put(self.out, _WIDTH_32, 2)

    def _constant(self, value: Value, form: i64) -> None:
        fn = self.fn
        while fn.arg_count(value):  # a view
            value = fn.arg(value, 0)
        if form != ord("x") and literals.write_constant(self.out, fn.type(value), fn.imm(value), form):
            return
        # It is loaded once, at the start, into a register that is its own: it can overwrite no operand.
        if value not in self.loaded_constants:
            self.loaded_constants[value] = self.registers.reserve(fn.type(value))
        self.place(self.loaded_constants[value])
