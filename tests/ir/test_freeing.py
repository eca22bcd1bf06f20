"""The compiled build's objects can be freed from any depth; see `with_safe_destructors` in setup.py."""

import os
import subprocess
import sys

NESTED = """
from shaderlift.ir.builder import Builder
from shaderlift.ir.function import Function

nest = None
for _ in range(200):
    nest = [nest, Builder(Function())]
del nest
"""


def test_freeing_deeply_nested_objects_leaves_the_heap_whole():
    checked = os.environ | {"PYTHONMALLOC": "debug"}
    result = subprocess.run([sys.executable, "-c", NESTED], env=checked, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
