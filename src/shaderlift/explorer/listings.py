"""Each language as lines of text, and for each line the guest addresses that link it to the others."""

import re
from dataclasses import dataclass, field
from itertools import groupby

import shaderlift
from shaderlift.assembly import programs_of
from shaderlift.ir import opcodes as op
from shaderlift.ir.function import Function
from shaderlift.ir.handles import Value
from shaderlift.ir.text import Printer
from shaderlift.model import Shader
from shaderlift.spirv.disassembler import disassemble

_GUEST_LINE = re.compile(r"(?:/\*(\w+)\*/ )?(.*?);?")
_COMMENTED_LINE = re.compile(r"(.*?)(?: (?://|#)((?: @0x\w+)+))?")
_ENDS_SPIRV_LINE = re.compile(r"OpNoLine|OpFunctionEnd|%\w+ = OpLabel")


@dataclass
class Node:
    """A block of the control-flow graph."""

    label: str
    first: int  # its lines
    end: int
    successors: list[int]  # places among the nodes, the taken one first
    addresses: list[int]


@dataclass
class Listing:
    lines: list[str] = field(default_factory=list)
    links: list[list[int]] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)

    def add(self, line: str, *addresses: int) -> None:
        self.lines.append(line)
        self.links.append([address for address in addresses if address >= 0])


def guest_listing(shader: Shader) -> Listing:
    listing = Listing()
    for program in programs_of(shader) if shader.code else ():
        if program is not shader:
            listing.add("// VertexA" if program is shader.vertex_a else "// The copy shader")
        elif listing.lines:
            listing.add("// VertexB")
        lines = shaderlift.disassemble(program, bare=True).splitlines()
        while lines and lines[-1].endswith(f".word {0:#018x};"):
            lines.pop()
        for match in filter(None, map(_GUEST_LINE.fullmatch, lines)):
            listing.add(match[2], int(match[1], 16) if match[1] and program is not shader.copy_shader else -1)
    return listing


def ir_listing(fn: Function) -> Listing:
    """Values and blocks keep their names from pass to pass."""
    listing = Listing()
    printer = Printer(
        fn, {value: int(value) for value in fn.instructions()}, {block: int(block) for block in fn.order}
    )
    for block, group in groupby(printer.lines(), lambda line: line.block):
        first, own = len(listing.lines), set()
        for line in group:
            listing.add(line.text, *_origins(fn, line.value))
            if line.is_instruction and fn.address(line.value) >= 0:
                own.add(fn.address(line.value))
        if block:
            successors = [fn.position(each) for each in (fn.taken(block), fn.not_taken(block)) if each]
            listing.nodes.append(
                Node(printer.label(block), first, len(listing.lines), successors, sorted(own))
            )
    return listing


def _origins(fn: Function, value: Value) -> list[int]:
    if not value:
        return []
    if fn.opcode(value) != op.PHI:
        return [fn.address(value)]
    return sorted({fn.address(fn.arg(value, index)) for index in range(fn.arg_count(value))})


def target_listing(code: bytes | str) -> Listing:
    """Of code with debug information, which is taken out of the text."""
    listing = Listing()
    if isinstance(code, str):
        for match in filter(None, map(_COMMENTED_LINE.fullmatch, code.splitlines())):
            listing.add(match[1], *(int(address, 16) for address in (match[2] or "").split(" @")[1:]))
        return listing
    address, in_block = -1, False
    for line in disassemble(code):
        if line.startswith("OpLine "):
            address = int(line.split()[2])
            continue
        if ends := _ENDS_SPIRV_LINE.fullmatch(line):
            address, in_block = -1, line != "OpFunctionEnd"
        if line != "OpNoLine":
            listing.add("  " * (in_block and not ends) + line, address)
    return listing
