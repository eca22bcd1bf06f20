"""The builder that people use: the generated methods, and those that the grammar cannot describe."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from shaderlift.spirv import spv
from shaderlift.spirv.encoder import Id, encode
from shaderlift.spirv.instructions import Instructions
from shaderlift.spirv.module import CODE, GLOBALS

_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


class _Scalar(NamedTuple):
    width: int
    signed: bool = False
    float_format: str | None = None  # for `struct`; None where a number is given as its bits

    def literal(self, value: float) -> list[int]:
        if self.float_format:
            try:
                bits = int.from_bytes(struct.pack(self.float_format, value), "little")
            except OverflowError:
                raise ValueError(f"{value} is too large for a float of {self.width} bits") from None
        elif isinstance(value, float) or not -(1 << self.width - 1) <= value < 1 << self.width:
            raise ValueError(f"{value} is not an integer of {self.width} bits")
        else:
            bits = value % (1 << self.width)
            if self.signed and bits >> self.width - 1:
                bits -= 1 << self.width
        return [bits >> shift & 0xFFFFFFFF for shift in range(0, self.width, 32)]


class Builder(Instructions):
    """Builds one module. Each instruction is a method of the same name, which returns the result's id."""

    def __init__(self, version: tuple[int, int] = (1, 5)) -> None:
        super().__init__(version)
        self._scalars: dict[Id, _Scalar] = {}

    def assemble(self) -> bytes:
        return self._module.assemble()

    @property
    def current_label(self) -> Id:
        return Id(self._module.current_label)

    def deferred_phi(self, result_type: Id, labels: Sequence[Id | None]) -> Id:
        """A phi whose values, and any label that is None, `patch_phi` supplies later."""
        phi = self._module.deferred_phi(result_type, encode(label or 0 for label in labels))
        return self._typed(phi, result_type)

    def patch_phi(self, phi: Id, index: int, value: Id, label: Id | None = None) -> None:
        self._module.patch_phi(phi, index, value)
        if label is not None:
            self._module.patch_phi_label(phi, index, label)

    def OpCapability(self, capability: int) -> None:
        self._module.capability(capability)

    def OpExtension(self, name: str) -> None:
        self._module.extension(name)

    def OpExtInstImport(self, name: str) -> Id:
        return Id(self._module.import_set(name))

    def OpTypeInt(self, width: int, signedness: int) -> Id:
        result = self._unique(spv.OpTypeInt, None, width, signedness)
        self._scalars[result] = _Scalar(width, signed=bool(signedness))
        return result

    def OpTypeFloat(self, width: int, encoding: int | None = None) -> Id:
        result = self._unique(spv.OpTypeFloat, None, width, encoding)
        float_format = _FLOAT_FORMATS.get(width) if encoding is None else None
        self._scalars[result] = _Scalar(width, float_format=float_format)
        return result

    def OpTypeArray(self, element_type: Id, length: Id, *, stride: int = 0) -> Id:
        return Id(self._module.type_array(element_type, length, stride))

    def OpTypeRuntimeArray(self, element_type: Id, *, stride: int = 0) -> Id:
        return Id(self._module.type_runtime_array(element_type, stride))

    def OpTypePointer(self, storage_class: int, pointee: Id, *, result: Id | None = None) -> Id:
        """`result` is the id that an OpTypeForwardPointer announced."""
        if result is None:
            return self._unique(spv.OpTypePointer, None, storage_class, pointee)
        self._emit(GLOBALS, spv.OpTypePointer, result, storage_class, pointee)
        return result

    def OpConstant(self, result_type: Id, value: float) -> Id:
        return self._unique(spv.OpConstant, result_type, self._literal(result_type, value))

    def OpSpecConstant(self, result_type: Id, value: float) -> Id:
        return self._define(GLOBALS, spv.OpSpecConstant, result_type, self._literal(result_type, value))

    def OpVariable(self, result_type: Id, storage_class: int, initializer: Id | None = None) -> Id:
        return self._typed(self._module.variable(result_type, storage_class, initializer or 0), result_type)

    def OpUntypedVariableKHR(
        self, result_type: Id, storage_class: int, data_type: Id | None = None, initializer: Id | None = None
    ) -> Id:
        section = CODE if storage_class == spv.StorageClassFunction else GLOBALS
        operands = storage_class, data_type, initializer
        return self._define(section, spv.OpUntypedVariableKHR, result_type, operands)

    def OpFunction(self, result_type: Id, control: int, function_type: Id, *, result: Id | None = None) -> Id:
        self._in_function = True
        return Id(self._module.begin_function(result_type, function_type, control, result or 0))

    def OpFunctionEnd(self) -> None:
        self._in_function = False
        self._module.end_function()

    def OpLabel(self, result: Id | None = None) -> Id:
        label = result or self.new_id()
        self._module.label(label)
        return label

    def OpSwitch(self, selector: Id, default: Id, *targets: tuple[int, Id]) -> None:
        selector_type = self._type_of.get(selector)
        cases = [(self._literal(selector_type, value), label) for value, label in targets]
        self._emit(CODE, spv.OpSwitch, selector, default, cases)

    def _literal(self, scalar_type: Id | None, value: float) -> list[int]:
        if scalar_type not in self._scalars:
            raise ValueError(f"the literal {value} needs an integer or floating-point type")
        return self._scalars[scalar_type].literal(value)
