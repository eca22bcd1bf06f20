"""The examples, and the docs that are generated."""

import base64
import json
import runpy
from pathlib import Path

from shaderlift.runtime import load_job

ROOT = Path(__file__).resolve().parent.parent


def test_coverage_page_is_current():
    generator = runpy.run_path(str(ROOT / "tools" / "generate_coverage.py"))
    assert generator["page"]() == generator["PAGE"].read_text()


def test_compute_example_gives_its_expected_result(device):
    path = ROOT / "examples" / "control_flow.json"
    expected = json.loads(path.read_text())["expect"]["out"]["data"]["base64"]
    assert device.run(load_job(path))["out"] == base64.b64decode(expected)
