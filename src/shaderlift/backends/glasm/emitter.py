"""What every part of the back end shares: the text so far, and how operands are written into it.

Text comes from templates, in which each `;` ends a line. A template may use the scratch registers T and U
and the long ones L and M, which keep nothing from one IR instruction to the next. Its holes are:

    %r  the result     %R  the result's whole register     %W  the result's width in bits
    %n  a number       %t  a piece of text

and, followed by the index of an operand:

    %u  %s  %f  the operand, with a constant written as unsigned, signed or float
    %x          the operand in a register, for where the grammar takes no constant
    %w          the operand's width in bits
"""

from typing import Final, final

from librt.strings import StringWriter
from librt.vecs import append, vec
from mypy_extensions import i32, i64

from shaderlift.backends.binding_numbers import BindingNumbers
from shaderlift.backends.glasm import literals
from shaderlift.backends.glasm.registers import LONG, NUMBER_SHIFT, PART, WHOLE, Registers, X, is_long
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.program import Program


@final
class Emitter:
    def __init__(self, program: Program, numbers: BindingNumbers) -> None:
        self.program: Final = program
        self.fn: Final = program.fn
        self.numbers: Final = numbers
        self.registers: Final = Registers(program.fn, program.statements())
        self.out = StringWriter()

        # What the code needs of the header, which is written last.
        self.options: i64 = 0
        self.types: i64 = 0  # a bit for each
        self.declarations: Final[dict[str, None]] = {}  # an ordered set
        self.loaded_constants: Final[dict[Value, i64]] = {}  # with their places
        self.read_outputs = vec[i64]()  # variables

    def require(self, option: i64, feature: str = "") -> None:
        self.options |= option
        if feature:
            self.program.usage.features.add(feature)

    def declare(self, statements: str) -> None:
        self.declarations[statements] = None

    def reads_output(self, variable: i64) -> bool:
        for read in self.read_outputs:
            if read == variable:
                return True
        return False

    def note_read_output(self, variable: i64) -> None:
        if not self.reads_output(variable):
            self.read_outputs = append(self.read_outputs, variable)

    def emit(self, template: str, value: Value = NONE, number: i64 = 0, text: str = "") -> None:
        out = self.out
        at: i64 = 0
        end: i64 = len(template)
        while at < end:
            letter: i32 = ord(template[at])
            at += 1
            if letter == ord("%"):
                letter = ord(template[at])
                at += 1
                if letter == ord("r"):
                    self.place(self.registers.places[value])
                elif letter == ord("R"):
                    self.place(self.registers.places[value] & ~PART | WHOLE)
                elif letter == ord("n"):
                    literals.write_decimal(out, number)
                elif letter == ord("t"):
                    out.write(text)
                elif letter == ord("W"):
                    self._width(value)
                else:
                    index: i64 = ord(template[at])
                    at += 1
                    self.operand(self.fn.arg(value, index - ord("0")), letter)
            elif letter == ord(";"):
                out.append(ord(";"))
                out.append(ord("\n"))
                at += 1  # past the space
            else:
                out.append(letter)

    def operand(self, value: Value, form: i32) -> None:
        """`form` is the letter of a hole."""
        place = self.registers.places[value]
        if form == ord("w"):
            self._width(value)
        elif place:
            self.place(place)
        else:
            self._constant(value, form)

    def place(self, place: i64) -> None:
        out, part = self.out, place & PART
        if place & LONG:
            out.append(ord("D"))
        else:
            out.append(ord("R"))
        literals.write_decimal(out, place >> NUMBER_SHIFT)
        if part != WHOLE:
            self.component(part - X)

    def component(self, index: i64) -> None:
        self.out.append(ord("."))
        self.out.append(i32(ord("w") + ((index + 1) & 3)))

    def _width(self, value: Value) -> None:
        if is_long(self.fn.type(value)):
            self.out.write("64")
        else:
            self.out.append(ord("3"))
            self.out.append(ord("2"))

    def _constant(self, value: Value, form: i32) -> None:
        fn = self.fn
        while fn.arg_count(value):  # a view
            value = fn.arg(value, 0)
        if form != ord("x") and literals.write_constant(self.out, fn.type(value), fn.imm(value), form):
            return
        # It is loaded once, at the start, into a register that is its own: it can overwrite no operand.
        if value not in self.loaded_constants:
            self.loaded_constants[value] = self.registers.reserve(fn.type(value))
        self.place(self.loaded_constants[value])
