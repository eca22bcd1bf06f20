"""Gives variables the source's names."""

from shaderlift.backends.binding_numbers import BANK, BUFFER, IMAGE, TEXTURE
from shaderlift.backends.source_names import Kind, source_names
from shaderlift.backends.spirv import interface
from shaderlift.backends.spirv.emitter import Emitter
from shaderlift.ir import variables

_KINDS: dict[int, Kind] = {BANK: "c", BUFFER: "buf", TEXTURE: "tex", IMAGE: "img"}


def name_variables(e: Emitter) -> None:
    names = {(kind, number): name for kind, number, name in source_names(e.program)}
    found = [(id, names.get((_KINDS[kind], index))) for id, kind, index in e.resources]
    for (kind, location), name in names.items():
        if kind in ("in", "out"):
            found.append((interface.declared(e, variables.GENERIC + location, kind == "out"), name))
    for id, text in found:
        if id and text:
            # A zero would end the string early.
            e.module.name(id, "".join(each if each.isprintable() else "_" for each in text))
