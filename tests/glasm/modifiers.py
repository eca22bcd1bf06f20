"""Checks an instruction's modifiers, and finds the types that they give it."""

from glasm import language as words
from glasm.formats import Type

_EXCLUSIVE = (("CC", "CC0", "CC1"), ("SAT", "SSAT"), ("FINE", "COARSE"), words.ROUNDINGS, words.ATOMICS)


def read_modifiers(instruction, form, scope):
    """The type of the result, and that of the operands."""
    opcode, modifiers = instruction.opcode, instruction.modifiers
    for modifier in modifiers:
        scope.require(modifier in form.types | form.modifiers, f"{opcode} has no modifier {modifier}")
        scope.need(words.MODIFIER_OPTIONS.get(modifier))
        if modifier.startswith("F64"):
            scope.need(words.FP64)
    for group in _EXCLUSIVE:
        scope.require(sum(modifier in group for modifier in modifiers) <= 1, "two modifiers conflict")

    names = [modifier for modifier in modifiers if Type.named(modifier)]
    if opcode == "CVT":
        scope.require(len(names) == 2, "CVT takes two types")
        return Type.named(names[0]), Type.named(names[1])
    scope.require(len(names) <= 1, "it has two types")
    if "U32X2" in form.modifiers:
        _check_storage(instruction, form, names[0] if names else None, scope)
    type = Type.named(names[0] if names else form.default)
    gives_float = type.base == "F" or "rF" in form.operands
    scope.require(gives_float or not {"SAT", "SSAT"} & set(modifiers), "only floats are saturated")
    scope.require("HI" not in modifiers or (type.base != "F" and type.bits == 32), "HI takes 32-bit integers")
    return type, type


def _check_storage(instruction, form, name, scope):
    opcode = instruction.opcode
    if opcode.startswith("ATOM"):
        operations = [modifier for modifier in instruction.modifiers if modifier in words.ATOMICS]
        scope.require(operations, "the operation is missing")
        options = words.ATOMICS[operations[0]]
        scope.require(name in options, f"there is no atomic {operations[0]} of {name}")
        scope.require(opcode != "ATOMIM" or "64" not in name, "images have no 64-bit atomics")
        scope.need(options[name])
    elif name in words.EXTENDED_STORAGE:
        scope.need(words.MEM_EXTENDED)
    elif name not in words.PLAIN_STORAGE:
        scope.require(form.types and (name or opcode == "STOREIM"), "the storage modifier is missing")
        scope.need(words.FORMATTED if opcode == "LOADIM" else None)
