"""Compiles the hot modules with mypyc. Everything else about the package is in pyproject.toml.

The build stays pure Python when it is editable, when SHADERLIFT_PURE=1, or when there is no C compiler.
"""

import os
import re
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from setuptools import Distribution, Extension, setup
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("src/shaderlift")
BUILD = Path("build/package")

# Paths under PACKAGE, where `*` also matches `/`.
HOT = [
    "ir/*",
    "passes/*",
    "backends/*",
    "maxwell/*",
    "gcn/*",
    "spirv/module.py",
    "spirv/interner.py",
    "pipeline.py",
]
COLD = [
    "*__init__.py",
    "backends/*debug_info.py",
    "backends/*source_*.py",
    "backends/glsl/driver_banks.py",
    "ir/handles.py",
    "ir/rules/*",
    "ir/text*",
    "ir/verify.py",
    "passes/masks/proofs/agreement.py",
    "passes/masks/proofs/comparisons.py",
    "passes/masks/proofs/leftovers.py",
    "passes/spills/saves.py",
    "passes/features/*",
    "passes/waves/*",
    "passes/state/infer_primitive.py",
    "passes/workarounds/suit_uam.py",
    "maxwell/isa/table/*",
    "maxwell/isa/listing.py",
    "maxwell/isa/numerals.py",
    "maxwell/isa/schedule.py",
    "maxwell/header_writer.py",
    "*/survey.py",
    "maxwell/*assembl*",
    "maxwell/*syntax*",
    "gcn/isa/table/*",
    "gcn/*assembl*",
    "gcn/*syntax*",
    "gcn/stage_entry.py",
    "passes/stages/*",
]

# Only the hot modules must type-check here, so the packages that the others import need not be installed.
MYPY_FLAGS = ["--follow-imports=silent", "--ignore-missing-imports", "--no-warn-unused-configs"]

# Each is used if the compiler takes it.
TUNING = [
    # Looking for this in one huge file takes gcc many minutes.
    "-Wno-misleading-indentation",
    # The generated C reaches one object through several struct types.
    "-fno-strict-aliasing",
    # Range checks and tracebacks make a one-line accessor look too large to inline.
    "--param=max-inline-insns-auto=80",
    # All modules are one C file, so that they inline into each other; this shares it out among the cores.
    "-flto=auto",
]

# mypyc does not say that errors are rare, so a C compiler would lay out and inline for them too.
ERRORS_ARE_RARE = """#ifdef __GNUC__
struct _object;
__attribute__((cold)) void CPy_AddTraceback(const char *, const char *, int, struct _object *);
__attribute__((cold)) void PyErr_SetNone(struct _object *), PyErr_SetString(struct _object *, const char *);
#endif
"""
RANGE_CHECK = re.compile(r"(?m)^( +(\w+) = \(uint64_t\)\w+ < \(uint64_t\)\w+;\n +if )\(\2\)")
DESTRUCTOR = re.compile(r"(?m)^\w+_dealloc\(.*\)\n\{\n(?: .*\n)+")


def with_hints(code: str) -> str:
    """They change the speed alone, so it does no harm if another mypyc writes its checks differently."""
    return ERRORS_ARE_RARE + RANGE_CHECK.sub(r"\1(likely(\2))", code)


def with_safe_destructors(code: str) -> str:
    """mypyc 2.5 gives an acyclic class CPython's trashcan, which writes to a GC header that it lacks.

    That corrupts the heap when one is freed from deep within other objects.
    """

    def mended(match: re.Match[str]) -> str:
        body = match[0]
        return body if "PyObject_GC_UnTrack" in body else re.sub(r" *CPy_TRASHCAN_.*\n", "", body)

    return DESTRUCTOR.sub(mended, code)


def hot_modules() -> list[str]:
    def matches(path: Path, patterns: list[str]) -> bool:
        return any(fnmatch(path.relative_to(PACKAGE).as_posix(), pattern) for pattern in patterns)

    paths = sorted(PACKAGE.rglob("*.py"))
    return [str(path) for path in paths if matches(path, HOT) and not matches(path, COLD)]


def can_compile(*flags: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text("#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return NULL; }\n")
        probe = Extension("probe", [str(source)], extra_compile_args=[*flags], extra_link_args=[*flags])
        command = Distribution({"ext_modules": [probe]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = folder
        command.ensure_finalized()
        try:
            command.run()
        except (BaseError, CCompilerError):
            return False
    return True


def extensions() -> list[Extension]:
    if os.environ.get("SHADERLIFT_PURE") == "1":
        return []
    if not can_compile():
        print("shaderlift: no C compiler or no Python headers; installing uncompiled", file=sys.stderr)
        return []

    from mypyc.build import mypycify

    library, *shims = mypycify(
        [*MYPY_FLAGS, *hot_modules()],
        opt_level="2",
        debug_level="0",
        group_name="shaderlift._native",
        target_dir=str(BUILD / "c"),
    )
    source = max(map(Path, library.sources), key=lambda source: source.stat().st_size)
    source.write_text(with_hints(with_safe_destructors(source.read_text("utf-8"))), "utf-8")
    tuning = [flag for flag in TUNING if can_compile(flag)]
    # A newer compiler's warning about generated code must not stop an installation.
    library.extra_compile_args = [flag for flag in library.extra_compile_args if flag != "-Werror"] + tuning
    library.extra_link_args = tuning
    return [library, *shims]


# This file also runs for metadata, source archives and editable installs, none of which need C.
if {"bdist_wheel", "build", "build_ext"}.isdisjoint(sys.argv):
    setup()
else:
    shutil.rmtree(BUILD, ignore_errors=True)  # or modules of an earlier build would be packed too
    setup(
        ext_modules=extensions(),
        options={"build": {"build_base": str(BUILD), "parallel": os.cpu_count()}},
    )
