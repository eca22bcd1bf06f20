"""Checks variables and bindings, where they are declared and where they are used."""

import re

from glasm import language as words
from glasm.formats import Type

_ONLY_THROUGH_VARIABLES = ("CBUFFER", "STORAGE", "SHARED")
_READABLE = ("TEMP", "ATTRIB", "PARAM")


class Scope:
    def __init__(self, source):
        self.source = source
        self.line = 1
        self.variables = {}
        self.needed_options = set()
        self.vertices = 32
        self.shared_bytes = None
        self._bindings = words.BINDINGS[source.stage]
        self._lengths = {}
        self._texture_targets = {}
        self._passed_through = set()
        self._interpolations = {}

    def require(self, condition, why):
        if not condition:
            self.source.reject(self.line, why)

    def need(self, option):
        if option:
            if option == words.VIEWPORT and words.VIEWPORTS in self.source.options:
                option = words.VIEWPORTS
            self.needed_options.add(option)
            self.require(option in self.source.options, f"it needs OPTION {option}")

    def kind_of(self, operand):
        known = self.variables.get(operand.root) or self._bindings.get(operand.name)
        return known and known.kind

    def declare(self, variable):
        kind, modifiers = variable.kind, variable.modifiers
        taken = variable.name in self.variables or variable.name in words.RESERVED
        self.require(not taken, f"the name {variable.name} is taken")
        for group in (("SHORT", "LONG"), words.VARIABLE_TYPES):
            self.require(sum(modifier in group for modifier in modifiers) <= 1, "two modifiers conflict")
        self.require("LONG" not in modifiers or kind == "TEMP", "only a temporary is LONG")
        interpolation = {modifier for modifier in modifiers if modifier in words.INTERPOLATIONS}
        interpolated = (kind, self.source.stage) == ("ATTRIB", "fragment")
        self.require(interpolated or not interpolation, "only a fragment's attributes are interpolated")
        self.require("FLAT" not in interpolation or len(interpolation) == 1, "two modifiers conflict")
        self.variables[variable.name] = variable
        if kind == "TEMP":
            self.require(len(variable.sizes) <= 1 and all(variable.sizes), "an array needs one positive size")
            self._lengths[variable.name] = variable.sizes
            return

        elements = [element for binding in variable.bindings for element in self._bound(binding, kind)]
        self._lengths[variable.name] = self._shape(variable, elements)
        for element in elements if interpolated else ():
            same = self._interpolations.setdefault(element, interpolation) == interpolation
            self.require(same, "the attribute is declared with two interpolations")

    def pass_through(self, operand):
        self._check_mask(operand)
        per_vertex = operand.name.replace("result", "vertex") in self._bindings
        self.require(per_vertex, f"{operand.name} cannot be passed through")
        self._passed_through.update(self._bound(operand, "OUTPUT"))

    def use_texture(self, operand, target):
        for element in self._elements(operand, whole=True):
            same = self._texture_targets.setdefault(element, target) == target
            self.require(same, "the texture unit is used with two targets")

    def check_operand(self, instruction, operand, role, type):
        if role == "c":
            self._check_branch_condition(instruction, operand, type)
        elif role == "offset":
            self._check_offset(instruction, operand)
        elif role == "r":
            self._check_result(operand, type)
        elif role != "target":
            self.require(not operand.arguments, "only a result has a condition")
            self.require(len(operand.swizzle) in (0, 1, 4), "a swizzle has one or four components")
            self.require(instruction.opcode != "CVT" or not operand.modified, "CVT takes no - or ||")
            if role == "s":
                scalar = len(operand.swizzle) == 1 or (operand.constants and not operand.braced)
                self.require(scalar, "the operand must be a scalar")
            if operand.constants and role in "vs":
                self._check_constants(operand, type)
            else:
                self._check_reference(operand, _READABLE if role in "vs" else (role,), type)
            if instruction.opcode == "UP64":
                self.require(self._is_long(operand), "UP64 reads a LONG variable")
        if role == "r" and instruction.opcode == "PK64":
            self.require(self._is_long(operand), "PK64 writes a LONG variable")

    def _is_long(self, operand):
        return operand.root in self.variables and "LONG" in self.variables[operand.root].modifiers

    def _check_branch_condition(self, instruction, operand, type):
        if instruction.opcode == "KIL" and (operand.constants or self.kind_of(operand)):
            self.check_operand(instruction, operand, "v", type)
        elif instruction.opcode in ("IF", "KIL", "DEMOTE"):
            self._check_condition([operand])
        else:
            self.require(not operand.name, "the condition goes in parentheses")
            self._check_condition(operand.arguments)

    def _check_condition(self, operands):
        rule = operands[0].name.rstrip("01") if len(operands) == 1 else None
        self.require(rule in (*words.CONDITIONS, *words.SPARSE_CONDITIONS), "expected a condition")
        self.require(len(operands[0].swizzle) in (0, 1, 4), "a swizzle has one or four components")
        self.need(words.SPARSE if rule in words.SPARSE_CONDITIONS else None)

    def _check_offset(self, instruction, operand):
        if operand.name == "offset" and len(operand.arguments) == 1:
            self.check_operand(instruction, operand.arguments[0], "v", Type("S"))
        else:
            literal = operand.arguments and all(
                each.constants and not each.braced for each in operand.arguments
            )
            self.require(literal and not operand.name, "expected a texel offset")

    def _check_mask(self, operand):
        self.require(list(operand.swizzle) == sorted(set(operand.swizzle)), "a write mask is in xyzw order")

    def _check_result(self, operand, type):
        self.require(operand.name and not operand.modified, "it cannot be written")
        self._check_mask(operand)
        self._check_reference(operand, ("TEMP", "OUTPUT"), type)
        if operand.arguments:
            self._check_condition(operand.arguments)
        if self.kind_of(operand) == "OUTPUT":
            self.require(
                self._passed_through.isdisjoint(self._elements(operand)), "it is also passed through"
            )

    def _check_constants(self, operand, type):
        self.require(len(operand.constants) <= 4, "a vector has at most four components")
        if type.base != "F":
            for number in operand.constants:
                self.require(isinstance(number, int), f"{number} is no integer")
                fits = Type(type.base, max(type.bits, 32)).range
                negated = operand.negate and type.base == "S"
                self.require((-number if negated else number) in fits, f"{number} does not fit {type.base}")

    def _check_reference(self, operand, kinds, type):
        kind = self.kind_of(operand)
        self.require(kind, f"{operand.name or 'a constant'} is not declared, and is no binding of this stage")
        self.require(kind in kinds, f"{operand.root} is {kind}, not {' or '.join(kinds)}")
        self.require(all(index.last is None for index in operand.indices), "only a declaration has a range")
        variable = self.variables.get(operand.root)
        if variable is None:
            self.require(kind not in _ONLY_THROUGH_VARIABLES, "the binding needs a variable")
            vertexless = self.source.stage == "geometry" and self._is_of_every_vertex(operand.name)
            self.require(not vertexless, "the vertex is missing")
            self._bound(operand, kind)
            return
        lengths = self._lengths[variable.name]
        self.require(operand.name == variable.name + "[]" * len(lengths), f"it takes {len(lengths)} indices")
        for index, length in zip(operand.indices, lengths, strict=True):
            self.require(0 <= index.offset < length, f"{index.offset} is outside {variable.name}")
            if index.register:
                scalar = len(index.register.swizzle) == 1
                self.require(
                    scalar and self.kind_of(index.register) == "TEMP", "an index is a scalar temporary"
                )
                self._check_reference(index.register, ("TEMP",), Type("I"))
        for modifier in variable.modifiers:
            base = words.VARIABLE_TYPES.get(modifier, type.base)
            fits = base == type.base or (type.base == "I" and base != "F")
            self.require(fits, f"{variable.name} is {modifier}, but is used as {type.base}")

    def _is_of_every_vertex(self, name):
        """Whether a binding leaves out the vertex that it could name."""
        prefix = re.match(r"vertex(\.in|\.out)?(?=\.)", name)
        return bool(prefix) and f"{prefix[0]}[]{name[prefix.end() :]}" in self._bindings

    def _bound(self, operand, kind):
        """The elements that a binding stands for, each a name and its indices."""
        if operand.constants and kind == "PARAM":
            return [("constant", len(self._lengths))]
        binding = self._bindings.get(operand.name)
        self.require(binding and binding.kind == kind, f"{operand.name} is no {kind} binding of this stage")
        self.require(not any(index.register for index in operand.indices), "a binding's index is a constant")
        self.need(binding.option)
        self.require(kind != "SHARED" or self.shared_bytes is not None, "SHARED_MEMORY is missing")
        vertex = [index.offset for index in operand.indices[: -1 if binding.length else None]]
        self.require(all(number < self.vertices for number in vertex), "the primitive has no such vertex")
        if not binding.length:
            return [(operand.name, *vertex, 0)]
        first, _, last = operand.indices[-1]
        last = first if last is None else last
        self.require(first <= last < binding.length, f"{operand.name} has indices below {binding.length}")
        return [(operand.name, *vertex, number) for number in range(first, last + 1)]

    def _elements(self, operand, whole=False):
        variable = self.variables.get(operand.root)
        if variable is None:
            return self._bound(operand, self.kind_of(operand))
        elements = [
            element for binding in variable.bindings for element in self._bound(binding, variable.kind)
        ]
        if whole or not operand.indices or operand.indices[0].register:
            return elements
        return [elements[operand.indices[0].offset]]

    def _shape(self, variable, elements):
        """The length of each of a bound variable's dimensions."""
        kind, name = variable.kind, elements[0][0]
        if kind != "PARAM":
            start = elements[0][-1]
            consecutive = [(*elements[0][:-1], start + step) for step in range(len(elements))]
            self.require(elements == consecutive, "an array's bindings are consecutive")
        lengths = [len(elements)] if len(elements) > 1 else []
        if kind in _ONLY_THROUGH_VARIABLES:
            lengths.append({"CBUFFER": 1 << 16, "STORAGE": 1 << 31, "SHARED": self.shared_bytes}[kind])
        else:
            if self._is_of_every_vertex(name):
                lengths.insert(0, self.vertices)
                # A single attribute of all vertices is an array, whether or not it is declared as one.
                if len(lengths) == 1 and not variable.sizes:
                    return lengths
            if len(lengths) < len(variable.sizes) and (name.endswith("[]") or kind == "PARAM"):
                lengths.append(1)
        self.require(len(lengths) == len(variable.sizes), f"it has {len(lengths)} dimensions")
        if kind not in _ONLY_THROUGH_VARIABLES:
            for size, length in zip(variable.sizes, lengths, strict=True):
                self.require(size in (None, length), f"its size is {length}")
        return [size or length for size, length in zip(variable.sizes, lengths, strict=True)]
