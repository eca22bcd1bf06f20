"""What makes a program that parses fail to load."""

import math
from dataclasses import dataclass, field

from glasm import language as words
from glasm.formats import Type
from glasm.modifiers import read_modifiers
from glasm.operands import Scope
from glasm.syntax import Instruction, Operand, Source, Variable, parse

_DEEPEST = 64
_MOST_TEMPORARIES = 4096


@dataclass
class Step:
    """A checked instruction. Each operand has its role in the instruction's form, and its type."""

    instruction: Instruction
    type: Type
    operands: list[tuple[Operand, str, Type]]
    body: "list[Step]" = field(default_factory=list)
    otherwise: "list[Step] | None" = None


@dataclass
class Program:
    source: Source
    declared: dict[str, list]
    variables: dict[str, Variable]
    steps: list[Step]
    needed_options: set[str]


def check(text):
    """Returns the program, or raises Rejected."""
    source = parse(text)
    scope = Scope(source)
    for option in source.options:
        scope.require(source.stage in words.OPTIONS.get(option, ()), f"this stage has no option {option}")
    declared = _declarations(source, scope)
    steps = []
    for statement in source.statements:
        scope.line = statement.line
        if isinstance(statement, Variable):
            scope.declare(statement)
        else:
            steps.append(_step(statement, scope, declared))
    rows = sum(math.prod(each.sizes) for each in scope.variables.values() if each.kind == "TEMP")
    scope.require(rows <= _MOST_TEMPORARIES, f"the program has {rows} temporaries")
    return Program(source, declared, scope.variables, _nest(steps, scope), scope.needed_options)


def _declarations(source, scope):
    declared = {}
    for keyword, arguments, scope.line in source.declarations:
        form = words.DECLARATIONS[keyword]
        scope.require(source.stage in form.stages, f"this stage has no {keyword}")
        scope.require(len(arguments) in form.counts, "the number of arguments is wrong")
        if keyword == "PASSTHROUGH":
            scope.need(words.PASSTHROUGH)
            scope.pass_through(arguments[0])
            continue
        scope.require(keyword not in declared, "it is declared twice")
        declared[keyword] = [argument.name or argument.constants[0] for argument in arguments]
        for value in declared[keyword]:
            scope.require(value in form.values, f"{keyword} cannot be {value}")

    scope.line = 1
    passthrough = words.PASSTHROUGH in source.options
    for keyword, form in words.DECLARATIONS.items():
        if passthrough and keyword in ("INVOCATIONS", "PRIMITIVE_OUT", "VERTICES_OUT"):
            scope.require(keyword not in declared, f"a passthrough program has no {keyword}")
        elif form.required and source.stage in form.stages:
            scope.require(keyword in declared, f"{keyword} is missing")
    if source.stage == "tess_control":
        scope.require(declared["VERTICES_OUT"][0] <= 32, "a patch has at most 32 vertices")
    if source.stage == "geometry":
        scope.vertices = words.VERTEX_COUNTS[declared["PRIMITIVE_IN"][0]]
        scope.require(not passthrough or scope.vertices <= 3, "this primitive cannot be passed through")
    if source.stage == "compute":
        size = declared["GROUP_SIZE"] = [*declared["GROUP_SIZE"], 1, 1][:3]
        scope.require(math.prod(size) <= 1024 and size[2] <= 64, "the group is too large")
        scope.shared_bytes = declared.get("SHARED_MEMORY", [None])[0]
    return declared


def _step(instruction, scope, declared):
    opcode, source = instruction.opcode, scope.source
    form = words.INSTRUCTIONS.get(opcode)
    scope.require(form and source.stage in form.stages, f"this stage has no instruction {opcode}")
    scope.need(form.option)
    type, source_type = read_modifiers(instruction, form, scope)
    scope.need(words.INTERNAL if (opcode, source.stage) == ("BAR", "tess_control") else None)
    if opcode.startswith("ATOM") and type.bits == 16:
        # Unlike the specification, the driver takes the halves packed.
        source_type = Type("U")
    if opcode in ("EMIT", "EMITS", "ENDPRIM"):
        scope.require(words.PASSTHROUGH not in source.options, "a passthrough program emits nothing")
        scope.require(
            opcode != "EMITS" or declared["PRIMITIVE_OUT"] == ["POINTS"], "only points have streams"
        )

    operands = []
    for operand, role in _pair(instruction.operands, form.operands, scope):
        own = type if role[0] == "r" else source_type
        if role[0] in "rvs":
            base, bits = role[1:].rstrip("0123456789"), role.lstrip("rvsFSU")
            own = own._replace(base=base or own.base, bits=int(bits or own.bits))
            role = role[0]
        scope.check_operand(instruction, operand, role, own)
        operands.append((operand, role, own))
    if "target" in form.operands:
        _check_access(instruction, {role: operand for operand, role, _ in operands}, scope)
    return Step(instruction, type, operands)


def _pair(operands, roles, scope):
    """Gives each operand its role, leaving out the optional ones that are absent."""
    pairs, rest = [], list(operands)
    for role in roles:
        if role.endswith("?") and (not rest or scope.kind_of(rest[0]) == "TEXTURE"):
            continue
        scope.require(rest, "an operand is missing")
        pairs.append((rest.pop(0), role.rstrip("?")))
    scope.require(not rest, "there are too many operands")
    return pairs


def _check_access(instruction, operands, scope):
    opcode, target = instruction.opcode, operands["target"].name
    if "IMAGE" in operands:
        scope.require(target in words.IMAGE_TARGETS, f"{target} is no image target")
        return
    scope.require(target in words.TEXTURE_TARGETS, f"{target} is no texture target")
    scope.need(words.MULTISAMPLE if target.endswith("MS") else None)
    scope.use_texture(operands["TEXTURE"], target)
    gathers = opcode in ("TXG", "TXGO")
    scope.require(gathers or not operands["TEXTURE"].swizzle, "only a gather chooses a component")
    if gathers:
        refused = ("1D", "3D", "MS", "BUFFER", *["CUBE"] * (opcode == "TXGO"))
    else:
        refused = {"TXF": ("SHADOW", "CUBE", "MS"), "TXQ": (), "TXQS": ()}.get(opcode, ("BUFFER", "MS"))
    if opcode == "TXFMS":
        scope.require(target.endswith("MS"), f"TXFMS cannot read {target}")
    else:
        scope.require(not any(part in target for part in refused), f"{opcode} cannot read {target}")

    offset, dimensions = operands.get("offset"), words.TEXTURE_TARGETS[target]
    if offset and offset.name:
        scope.require(dimensions and opcode != "TXD", "the offset cannot be a variable here")
    elif offset:
        values = [-each.constants[0] if each.negate else each.constants[0] for each in offset.arguments]
        limit = 32 if gathers else 8
        scope.require(len(values) <= 3 and not any(values[dimensions:]), f"the offset does not fit {target}")
        scope.require(all(value in range(-limit, limit) for value in values), "the offset is out of range")


def _nest(steps, scope):
    top, open = [], []
    for step in steps:
        opcode, scope.line = step.instruction.opcode, step.instruction.line
        around = [each.instruction.opcode for each in open]
        if opcode in ("ELSE", "ENDIF", "ENDREP"):
            scope.require(around[-1:] == ["REP" if opcode == "ENDREP" else "IF"], f"{opcode} closes nothing")
            if opcode == "ELSE":
                scope.require(open[-1].otherwise is None, "it is the second ELSE")
                open[-1].otherwise = []
            elif (closed := open.pop()).instruction.opcode == "REP" and not closed.operands:
                scope.require(_can_leave(closed.body, "BRK", "RET"), "the loop has no count, BRK or RET")
            continue
        scope.require(opcode not in ("BRK", "CONT") or "REP" in around, f"{opcode} is in no loop")
        (top if not open else open[-1].body if open[-1].otherwise is None else open[-1].otherwise).append(
            step
        )
        if opcode in ("IF", "REP"):
            scope.require(around.count(opcode) < _DEEPEST, f"{opcode} is nested too deeply")
            open.append(step)
    scope.require(not open, "a block is left open")
    return top


def _can_leave(steps, *exits):
    return any(
        step.instruction.opcode in exits
        or _can_leave(
            step.body + (step.otherwise or []), *(["RET"] if step.instruction.opcode == "REP" else exits)
        )
        for step in steps
    )
