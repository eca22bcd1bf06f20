"""Writes expressions, with a cast only where the kinds differ and parentheses only where they tell."""

from typing import Final, final

from mypy_extensions import i32, i64

from shaderlift.backends.glsl import forms, images, interface, intrinsics
from shaderlift.backends.glsl.forms import ADDITIVE, LOOSEST, POSTFIX, UNARY, Infix
from shaderlift.backends.glsl.literals import SIGN, is_ordinary, write_decimal, write_literal
from shaderlift.backends.glsl.memory import Banks, Memory
from shaderlift.backends.glsl.names import Names
from shaderlift.backends.glsl.plan import Plan
from shaderlift.backends.glsl.typenames import (
    BOOL,
    FLOAT,
    INTEGER,
    KIND,
    NAMES,
    SCALAR,
    SINT,
    SIZE,
    UINT,
    cast,
    default_type,
    with_kind,
)
from shaderlift.backends.glsl.unit import Unit
from shaderlift.ir import opcodes as op
from shaderlift.ir import types
from shaderlift.ir import variables as v
from shaderlift.ir.handles import NONE, Value
from shaderlift.ir.known_bits import column_of
from shaderlift.ir.wrapping import WORD

_COMPONENTS: Final = "xyzw"
_SMALL: Final = 0x1_0000  # adding the negative of less than this reads better as a subtraction


@final
class Expressions:
    """A `level` is the loosest that may stand in a place without parentheses."""

    def __init__(self, unit: Unit, plan: Plan, names: Names, banks: Banks, memory: Memory) -> None:
        self._unit: Final = unit
        self._fn: Final = unit.fn
        self._out: Final = unit.body
        self._plan: Final = plan
        self._names: Final = names
        self._banks: Final = banks
        self._memory: Final = memory

    def write(self, value: Value, kind: i64, level: i64 = LOOSEST) -> None:
        """A use of the value, as this kind."""
        fn, plan = self._fn, self._plan
        opcode, inline = fn.opcode(value), plan.is_inline(value)
        if inline and (opcode == op.BITCAST or opcode == op.FLUSH):
            self.write(fn.arg(value, 0), kind, level)
        elif opcode == op.CONSTANT or opcode == op.UNDEFINED:
            self._literal(value, kind, level)
        elif inline:
            self.write_definition(value, kind, level)
        else:
            closers = self._open_casts(value, plan.held_type(value), kind)
            self._names.write(value)
            self._close(closers)

    def write_definition(self, value: Value, kind: i64, level: i64 = LOOSEST) -> None:
        """The value's own expression, as this kind."""
        opcode = self._fn.opcode(value)
        if opcode == op.VECTOR:
            self._vector(value, kind)
        elif opcode == op.BITCAST or opcode == op.FLUSH:
            self.write(self._fn.arg(value, 0), kind, level)
        else:
            closers = self._open_casts(value, self._plan.types[value], kind)
            self.write_bare(value, LOOSEST if closers else level)
            self._close(closers)

    def write_condition(self, value: Value, negate: bool, level: i64 = LOOSEST) -> None:
        fn = self._fn
        if not negate:
            self.write(value, BOOL, level)
            return
        if self._plan.is_inline(value):
            if fn.opcode(value) == op.NOT:
                self.write(fn.arg(value, 0), BOOL, level)
                return
            infix = forms.infix_of(fn, value)
            if infix is not None and infix.negated:
                self._infix(value, infix, level, True, NONE)
                return
        self._prefixed("!", value, BOOL, level)

    def write_assigned(self, value: Value) -> None:
        """All that follows the name of the value's variable."""
        fn = self._fn
        kind = self._plan.held_type(value) & KIND
        infix = forms.infix_of(fn, value) if self._plan.is_joined(value) else None
        if infix is not None and infix.level >= forms.BITWISE and infix.kind == kind:
            variable = self._names.variable_of(value)
            commutes = op.flags_of(fn.opcode(value)) & op.COMMUTES
            for index in range(i64(2 if commutes else 1)):
                if self._names.variable_of(fn.arg(value, index)) == variable:
                    self._infix(value, infix, LOOSEST, False, fn.arg(value, index))
                    return
        self._out.write(" = ")
        if fn.opcode(value) == op.SAMPLE and not self._plan.is_joined(value):
            self.write_bare(value)  # if it compares, its variable is one float too
        else:
            self.write_definition(value, kind)

    def write_bare(self, value: Value, level: i64 = LOOSEST) -> None:
        """The instruction, in whatever type it gives."""
        fn, out = self._fn, self._out
        opcode = fn.opcode(value)
        infix = forms.infix_of(fn, value)
        if infix is not None:
            self._infix(value, infix, level, False, NONE)
        elif opcode == op.LOAD_CONSTANT or opcode == op.INPUT or opcode == op.OUTPUT or opcode == op.EXTRACT:
            self._whole(value)
            self._component(value)
        elif opcode == op.SELECT:
            self._select(value, level)
        elif opcode == op.FNEG or opcode == op.INEG:
            self._prefixed("-", fn.arg(value, 0), FLOAT if opcode == op.FNEG else UINT, level)
        elif opcode == op.NOT and fn.type(value) == types.BOOL:
            self.write_condition(fn.arg(value, 0), True, level)
        elif opcode == op.NOT:
            self._prefixed("~", fn.arg(value, 0), UINT, level)
        elif opcode == op.RCP:
            closers = self._open(forms.MULTIPLICATIVE, level)
            out.write("1.0 / ")
            self.write(fn.arg(value, 0), FLOAT, UNARY)
            self._close(closers)
        elif opcode == op.SET_OUTPUT:
            self._set_output(value)
        else:
            self._expand(self._template(value), value)

    # Parentheses, casts and literals.

    def _open(self, own: i64, level: i64) -> i64:
        """Gives the number of parentheses to close, as `_open_casts` does."""
        if own >= level:
            return 0
        self._out.append(ord("("))
        return 1

    def _close(self, count: i64) -> None:
        for _step in range(count):
            self._out.append(ord(")"))

    def _open_casts(self, value: Value, found: i64, kind: i64) -> i64:
        if kind == INTEGER:
            kind = SINT if found & KIND == SINT else UINT
        wanted = with_kind(default_type(self._fn.type(value)), kind)
        count: i64 = 0
        if found & KIND != kind:
            self._out.write(cast(found, wanted))
            count += self._open(LOOSEST, POSTFIX)
        if found & SIZE != wanted & SIZE:  # a comparing sample gives one float
            self._out.write(NAMES[with_kind(wanted, found & KIND)])
            count += self._open(LOOSEST, POSTFIX)
        return count

    def _literal(self, value: Value, kind: i64, level: i64) -> None:
        """Garbage is written as zeros."""
        bits = self._fn.imm(value)
        type = with_kind(default_type(self._fn.type(value)), SINT if kind == INTEGER else kind)
        if types.length_of(self._fn.type(value)) > 1:
            self._out.write(NAMES[type] + "(0)")
            return
        closers = self._open(UNARY, level)
        write_literal(self._out, type, bits)
        self._close(closers)

    # Operators.

    def _prefixed(self, symbol: str, operand: Value, kind: i64, level: i64) -> None:
        closers = self._open(UNARY, level)
        self._out.write(symbol)
        self.write(operand, kind, POSTFIX)
        self._close(closers)

    def _is_inline(self, value: Value, opcode: i64) -> bool:
        return self._fn.opcode(value) == opcode and self._plan.is_inline(value)

    def _infix(self, value: Value, infix: Infix, level: i64, negate: bool, updated: Value) -> None:
        """With `updated`, one of the operands, it is a compound assignment without its target."""
        fn, out = self._fn, self._out
        opcode, a, b = fn.opcode(value), fn.arg(value, 0), fn.arg(value, 1)
        symbol, kind, right_kind = infix.negated if negate else infix.symbol, infix.kind, infix.right_kind
        if kind == forms.ALIKE:
            kind = right_kind = SINT if self._plan.common_kind(a, b) == SINT else UINT
        chains = infix.level != forms.RELATIONAL and infix.level != forms.SHIFT
        if updated:
            b = b if updated == a else a
        elif infix.level == forms.RELATIONAL:
            if fn.is_constant(a):
                a, b, symbol = b, a, infix.both if negate else infix.mirrored
        elif chains and opcode != op.ISUB and infix.level != forms.LOGICAL:
            if self._is_inline(b, opcode) or (opcode == op.FADD and self._is_inline(a, op.FNEG)):
                if not self._is_inline(a, opcode):
                    a, b = b, a

        subtracted = self._negated_literal(opcode, b)
        if subtracted:
            symbol = "-"
        elif opcode == op.FADD and self._is_inline(b, op.FNEG):
            symbol, b = "-", fn.arg(b, 0)

        closers = self._open(infix.level, level)
        if not updated:
            is_chain = infix.level >= ADDITIVE or (chains and fn.opcode(a) == opcode)
            self.write(a, kind, infix.level if is_chain else infix.operand_level)
        out.append(ord(" "))
        out.write(symbol)
        if updated:
            out.append(ord("="))
        out.append(ord(" "))
        if subtracted:
            write_literal(out, kind, subtracted)
        else:
            self.write(b, right_kind, LOOSEST if updated else infix.operand_level)
        self._close(closers)

    def _negated_literal(self, opcode: i64, addend: Value) -> i64:
        """The bits of the number to subtract instead; 0 if there is none."""
        fn = self._fn
        if not fn.is_constant(addend) or types.width_of(fn.type(addend)) != 32:
            return 0
        bits = fn.imm(addend)
        if opcode == op.FADD and bits & SIGN and is_ordinary(bits):
            return bits ^ SIGN
        return WORD - bits + 1 if opcode == op.IADD and bits > WORD - _SMALL else i64(0)

    def _select(self, value: Value, level: i64) -> None:
        fn, out, kind = self._fn, self._out, self._plan.types[value] & KIND
        closers = self._open(forms.CONDITIONAL, level)
        self.write(fn.arg(value, 0), BOOL, forms.LOGICAL)
        out.write(" ? ")
        self.write(fn.arg(value, 1), kind, forms.LOGICAL)
        out.write(" : ")
        self.write(fn.arg(value, 2), kind, forms.CONDITIONAL)
        self._close(closers)

    # Vectors, and the values that are one component of something.

    def _whole(self, value: Value) -> None:
        fn, out = self._fn, self._out
        opcode, imm, operand = fn.opcode(value), fn.imm(value), fn.arg(value, 0)
        if opcode == op.LOAD_CONSTANT:
            out.write(self._unit.prefix)
            self._banks.write_name(out, imm)
            out.append(ord("["))
            self._index(operand, 4, self._unit.program.usage.bank_sizes[imm])
            out.append(ord("]"))
        elif opcode != op.EXTRACT:
            self._variable(v.variable_of(imm), opcode == op.OUTPUT, operand)
        elif self._plan.held_type(operand) & SIZE != SCALAR:
            self.write(operand, self._plan.held_type(operand) & KIND, POSTFIX)
        elif self._plan.is_inline(operand):
            self.write_bare(operand, POSTFIX)
        else:
            self._names.write(operand)

    def _variable(self, variable: i64, output: bool, vertex: Value) -> None:
        out, name = self._out, interface.name_of(self._unit, variable, output)
        own = output and not vertex and self._unit.program.vertices_with(variable, True) != 0
        if not vertex and not own:
            out.write(name)
            return
        in_block = v.is_builtin(variable)
        out.write(name if not in_block else "gl_out" if output else "gl_in")
        out.append(ord("["))
        if own:
            out.write("gl_InvocationID")
        else:
            self.write(vertex, INTEGER)
        out.append(ord("]"))
        if in_block:
            out.append(ord("."))
            out.write(name)

    def _column(self, value: Value) -> i64:
        """Which letter of a swizzle selects the value; -1 if none does."""
        fn = self._fn
        opcode, imm = fn.opcode(value), fn.imm(value)
        if opcode == op.LOAD_CONSTANT:
            return column_of(fn, fn.arg(value, 0))
        if opcode == op.EXTRACT:
            return i64(-1) if self._plan.held_type(fn.arg(value, 0)) & SIZE == SCALAR else imm
        if opcode == op.INPUT or opcode == op.OUTPUT:
            return v.component_of(imm) if interface.is_vector(v.variable_of(imm)) else i64(-1)
        return -1

    def _component(self, value: Value) -> None:
        fn, out = self._fn, self._out
        column = self._column(value)
        if column >= 0:
            out.append(ord("."))
            out.append(ord(_COMPONENTS[column]))
        elif fn.opcode(value) == op.LOAD_CONSTANT:
            out.write("[(")
            self._index(fn.arg(value, 0), 2, 0)
            out.write(") & 3u]")
        elif fn.opcode(value) != op.EXTRACT:
            self._subscript(fn.imm(value))

    def _subscript(self, slot: i64) -> None:
        if v.is_array(v.variable_of(slot)):
            self._out.append(ord("["))
            write_decimal(self._out, v.component_of(slot))
            self._out.append(ord("]"))

    def _element(self, vector: Value, index: i64) -> Value:
        element = self._fn.arg(vector, index)
        return self._fn.arg(element, 0) if self._is_inline(element, op.BITCAST) else element

    def _are_siblings(self, a: Value, b: Value) -> bool:
        """Whether one swizzle can give both."""
        fn, plan = self._fn, self._plan
        opcode = fn.opcode(a)
        if not plan.is_inline(a) or not self._is_inline(b, opcode):
            return False
        if self._column(a) < 0 or self._column(b) < 0:
            return False
        first, second = fn.arg(a, 0), fn.arg(b, 0)
        if opcode == op.LOAD_CONSTANT:
            is_fixed = fn.is_constant(first) and fn.is_constant(second)
            return is_fixed and fn.imm(a) == fn.imm(b) and fn.imm(first) >> 4 == fn.imm(second) >> 4
        return first == second and v.variable_of(fn.imm(a)) == v.variable_of(fn.imm(b))

    def _vector(self, vector: Value, kind: i64) -> None:
        fn, out = self._fn, self._out
        length = types.length_of(fn.type(vector))
        type = with_kind(default_type(fn.type(vector)), UINT if kind == INTEGER else kind)
        repeats: i64 = 1
        while repeats < length and fn.arg(vector, repeats) == fn.arg(vector, 0):
            repeats += 1
        if self._run_end(vector, 0, length) == length and repeats < length:
            self._swizzle(vector, 0, length, type & KIND)
            return
        out.write(NAMES[type])
        out.append(ord("("))
        count = i64(1) if repeats == length else length
        start: i64 = 0
        while start < count:
            if start:
                out.write(", ")
            end, element = self._run_end(vector, start, count), fn.arg(vector, start)
            if end > start + 1:
                self._swizzle(vector, start, end, type & KIND)
            else:  # the constructor converts between integers
                self.write(element, kind if kind == FLOAT or self._plan.is_literal(element) else INTEGER)
            start = end
        out.append(ord(")"))

    def _run_end(self, vector: Value, start: i64, length: i64) -> i64:
        first, end = self._element(vector, start), start + 1
        while end < length and self._are_siblings(first, self._element(vector, end)):
            end += 1
        return end

    def _swizzle(self, vector: Value, start: i64, end: i64, kind: i64) -> None:
        fn, out = self._fn, self._out
        first, size = self._element(vector, start), (end - start - 1) << 2
        found = self._plan.types[first] & KIND
        if found != kind:
            out.write(cast(size | found, size | kind))
            out.append(ord("("))
        self._whole(first)
        opcode = fn.opcode(first)
        length: i64 = 4
        if opcode == op.EXTRACT:
            length = types.length_of(fn.type(fn.arg(first, 0)))
        elif opcode != op.LOAD_CONSTANT:
            length = self._unit.program.length_of(v.variable_of(fn.imm(first)), opcode == op.OUTPUT)
        in_order = start
        while in_order < end and self._column(self._element(vector, in_order)) == in_order - start:
            in_order += 1
        if in_order < end or end - start < length:
            out.append(ord("."))
            for index in range(start, end):
                out.append(ord(_COMPONENTS[self._column(self._element(vector, index))]))
        self._close(1 if found != kind else 0)

    def _set_output(self, store: Value) -> None:
        fn, out, program = self._fn, self._out, self._unit.program
        slot, data = fn.imm(store), fn.arg(store, 0)
        variable, length = v.variable_of(slot), types.length_of(fn.type(data))
        if program.captures and slot in program.captures:
            out.write(interface.capture_name(program.captures.index(slot)))
        else:
            self._variable(variable, True, NONE)
            self._subscript(slot)
            if interface.is_vector(variable) and length < program.length_of(variable, True):
                out.append(ord("."))
                for column in range(v.component_of(slot), v.component_of(slot) + length):
                    out.append(ord(_COMPONENTS[column]))
        out.write(" = ")
        self.write(data, interface.kind_of(program, variable, True))

    # Templates.

    def _template(self, value: Value) -> str:
        flags = op.flags_of(self._fn.opcode(value))
        if flags & op.MEMORY:
            return self._memory.template(value)
        if flags & (op.SAMPLED | op.STORAGE_IMAGE):
            return images.template(self._unit, value)
        if self._fn.type(value) == types.U64 and intrinsics.is_own_extreme(self._unit, value):
            return intrinsics.extreme(self._unit, value)
        return forms.call_template(self._fn, value) or intrinsics.template(self._unit, value)

    def _expand(self, template: str, value: Value) -> None:
        """`forms` explains the notation."""
        at: i64 = 0
        while at < len(template):
            character: i32 = ord(template[at])
            if character != ord("$"):
                self._out.append(character)
                at += 1
                continue
            operand = self._fn.arg(value, i64(ord(template[at + 1])) - ord("0"))
            manner: i64 = ord(template[at + 2])
            at += 3
            if manner >= ord("a"):
                self.write(operand, _kind_lettered(manner))
            elif manner >= ord("A"):
                self.write(operand, UINT, UNARY)
                self._out.write(" & ~")
                write_literal(self._out, UINT, (2 << (manner - ord("A"))) - 1)
            elif self._memory.is_dynamic(value):
                # GLSL would hold a bare constant against the array's default length.
                self._out.write(f"min({self._fn.imm(operand) >> 2}u, uint(SHARED_WORDS) - 1u)")
            else:
                self._index(operand, manner - ord("0"), self._memory.size_of(value))

    def _index(self, offset: Value, shift: i64, size: i64) -> None:
        """GLSL rejects a constant index past an array's `size` in bytes, even if it is never reached."""
        if self._plan.is_literal(offset):
            bits = self._fn.imm(offset)
            write_decimal(self._out, (min(bits, size - 1) if size else bits) >> shift)
        else:
            self.write(offset, UINT, UNARY)
            self._out.write(" >> ")
            write_decimal(self._out, shift)


def _kind_lettered(letter: i64) -> i64:
    if letter == ord("f"):
        return FLOAT
    if letter == ord("u"):
        return UINT
    return SINT if letter == ord("i") else BOOL if letter == ord("b") else INTEGER
