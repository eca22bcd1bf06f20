"""Puts the source's names in place of the generated ones. Whatever a name holds, it stays one identifier."""

import re

from shaderlift.backends.glsl.unit import Unit
from shaderlift.backends.source_names import source_names

_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_KEYWORDS = frozenset(
    """
    active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const
    continue default defined demote devicecoherent discard do double else enum extern external false filter
    fixed flat float for goto half highp if in inline inout input int interface invariant layout long lowp
    mediump namespace noinline nonprivate nonuniformEXT noperspective out output packed partition patch
    precise precision public queuefamilycoherent readonly resource restrict return row_major sample
    shadercallcoherent shared short sizeof smooth static struct subgroupcoherent subroutine superp switch
    template this true typedef uint uniform union unsigned using varying void volatile while
    workgroupcoherent writeonly DEKO3D VULKAN
    """.split()
)
_TYPES = re.compile(
    r"[a-z]?(?:8|16|32|64)?(?:vec[2-4]|mat[2-4](?:x[2-4])?)|(?:u?int|float)\d+_t|sampler(?:Shadow)?"
    r"|(?:[iu]|f16|[iu]64)?(?:(?:sampler|image|texture)(?:[123]D|Cube|Buffer|External|Video)|subpassInput)[A-Za-z]*"
)


def with_source_names(unit: Unit, text: str) -> str:
    words = set(_IDENTIFIER.findall(text))
    taken, renamed = set(words), dict[str, str]()
    for kind, number, name in source_names(unit.program):
        prefix = "" if kind in ("in", "out") else unit.prefix
        old = f"{prefix}{kind}{number}"
        # A block's name, and those of a buffer's views and functions, begin with the resource's.
        suffixes = [word[len(old) :] for word in words if word == old or word.startswith(f"{old}_")]
        stem = _identifier(prefix + name)
        new, attempt = stem, 1
        while new in _KEYWORDS or _TYPES.fullmatch(new) or any(new + suffix in taken for suffix in suffixes):
            attempt += 1
            new = f"{stem}_{attempt}"
        renamed |= {old + suffix: new + suffix for suffix in suffixes}
        taken.update(new + suffix for suffix in suffixes)
    return _IDENTIFIER.sub(lambda word: renamed.get(word[0], word[0]), text)


def _identifier(name: str) -> str:
    """GLSL reserves two underscores in a row, and all that begins with `gl_`."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", name).rstrip("_")
    return name if re.match(r"(?!gl(?:_|$)|GL(?:_|$))[A-Za-z_]", name) else f"x_{name}".rstrip("_")
