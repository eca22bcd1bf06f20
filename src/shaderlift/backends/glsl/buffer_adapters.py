"""Functions that reach an OpenGL buffer in other units than those of its one array.

The array holds words, or else 64-bit integers for the sake of their atomics. Addresses are in bytes.
"""

from typing import Final

from shaderlift.backends.glsl.unit import Unit

_COMBINED: Final = {
    "Add": "old + value",
    "Min": "min(old, value)",
    "Max": "max(old, value)",
    "And": "old & value",
    "Or": "old | value",
    "Xor": "old ^ value",
    "Exchange": "value",
    "CompSwap": "old == expected ? value : old",
}
_HALF_OF_A_LONG: Final = """\
uint {buffer}_atomic{name}(uint address, {expected}uint value) {{
    uint64_t found = {buffer}[address >> 3], guess;
    uint old;
    do {{
        guess = found;
        uvec2 words = unpackUint2x32(guess);
        old = words[(address >> 2) & 1u];
        words[(address >> 2) & 1u] = {combined};
        found = atomicCompSwap({buffer}[address >> 3], guess, packUint2x32(words));
    }} while (found != guess);
    return old;
}}
"""


def _elements(buffer: str, in_longs: bool, words: int) -> tuple[str, list[str]]:
    """The statement that finds the first element, and all the elements."""
    count = max(words // 2, 1) if in_longs else words
    first = f"address >> {3 if in_longs else 2}"
    aligned = f"({first}) & ~{count - 1}u" if count > 1 else first
    return f"    uint at = {aligned};\n", [f"{buffer}[at{f' + {n}u' if n else ''}]" for n in range(count)]


def load(unit: Unit, buffer: str, in_longs: bool, words: int) -> str:
    """Defines the function, and gives its name."""
    name, type = f"{buffer}_load{words}", f"uvec{words}" if words > 1 else "uint"
    start, elements = _elements(buffer, in_longs, words)
    parts = ", ".join([f"unpackUint2x32({element})" if in_longs else element for element in elements])
    result = f"{type}({parts})" if words > 1 else f"{parts}[(address >> 2) & 1u]"
    unit.define(f"{type} {name}(uint address) {{\n{start}    return {result};\n}}\n")
    return name


def store(unit: Unit, buffer: str, in_longs: bool, words: int) -> str:
    """Defines the function, and gives its name."""
    if words == 1:
        return atomic(unit, buffer, "Exchange")
    name = f"{buffer}_store{words}"
    start, elements = _elements(buffer, in_longs, words)
    parts = (
        ["packUint2x32(value.xy)", "packUint2x32(value.zw)"] if in_longs else [f"value.{c}" for c in "xyzw"]
    )
    stores = "".join([f"    {element} = {part};\n" for element, part in zip(elements, parts, strict=False)])
    unit.define(f"void {name}(uint address, uvec{words} value) {{\n{start}{stores}}}\n")
    return name


def atomic(unit: Unit, buffer: str, name: str) -> str:
    """Defines a 32-bit atomic on an array of 64-bit integers. `name` ends that of GLSL's function."""
    expected = "uint expected, " if name == "CompSwap" else ""
    unit.define(_HALF_OF_A_LONG.format(buffer=buffer, name=name, expected=expected, combined=_COMBINED[name]))
    return f"{buffer}_atomic{name}"
