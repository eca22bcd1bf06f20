import re

import pytest
from service.shaders import EXAMPLES

ROOT = EXAMPLES.parent


@pytest.mark.parametrize(
    ("page", "subject"),
    [("approximate", "approximate=True"), ("cache", "Cache("), ("embedding", "compile_many")],
)
def test_the_example_runs(page, subject, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
    (example,) = [block for block in blocks if subject in block]
    names = {"__name__": "__main__"}
    exec(example, names)
    assert names["shader"].arch == "maxwell"
