"""public_api.txt lists what programs may rely on. Once it is released, a line may grow, but never go.

`python tests/test_public_api.py > tests/public_api.txt` writes it again.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
MODULES = ["shaderlift", "shaderlift.runtime", "shaderlift.extend", "shaderlift.spirv"]
# The grammar gives the methods of the first two, and a job's format is its interface.
BY_NAME_ONLY = {"Builder", "Module", "Job"}


def exports():
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__):
            yield module.__name__, name, getattr(module, name)


def parameters(function):
    bare = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))


def members(kind):
    if kind.__name__ == "Output":  # a compiled class has no signatures
        return ["code", "reflection"]
    found = []
    for name, member in vars(kind).items():
        if isinstance(member, property):
            found.append(name)
        elif inspect.isfunction(member) or isinstance(member, staticmethod):
            if name != "__init__" or not (is_dataclass(kind) or kind.__name__ in ("Code", "Environment")):
                found.append(name + parameters(getattr(kind, name)))
    for field in fields(kind) if is_dataclass(kind) else ():
        shown = isinstance(field.default, int | str | tuple | None)
        found.append(field.name + f" = {field.default!r}" * shown + "  # keyword" * field.kw_only)
    return [each for each in found if not each.startswith("_") or each.startswith("__init__")]


def surface():
    for module, name, thing in exports():
        yield f"{module}.{name}" + (parameters(thing) if name.islower() and callable(thing) else "")
        if inspect.isclass(thing) and name not in BY_NAME_ONLY:
            yield from (f"    {member}" for member in members(thing))


def test_the_surface_is_the_listed_one():
    assert list(surface()) == (HERE / "public_api.txt").read_text().splitlines()


def test_the_manual_lists_each_name():
    listed = set(re.findall(r"`(\w+)`", (HERE.parent / "docs" / "api.md").read_text(encoding="utf-8")))
    assert {name for _, name, _ in exports()} <= listed


if __name__ == "__main__":
    print(*surface(), sep="\n")
