"""The page, as a person uses it in Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from guest import compute_job
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from shaderlift import Shader, assemble
from shaderlift.cli import app
from shaderlift.explorer import page_of

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "</script><img src=x>\"'$style&amp;"
# The prologue ends at 0x38.
(LOOP,) = compute_job(
    """
    again: IADD R0, R0, 0x7; ISETP.LT.AND P0, PT, R0, R2, PT; @P0 BRA again
    POPC R1, R0; IADD R9, R0, R2
    """,
    [[0]],
).shaders


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)  # for a busy machine
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Any script error, and any request but for the page itself, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1500, "height": 800}), []
    path = tmp_path / "page.html"
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open(text):
        path.write_text(text, encoding="utf-8")
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-shown]")
        return page

    yield open
    page.close()
    assert faults == []


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_pointer_and_keys_link_the_panes(visit):
    page = visit(page_of("loop", [LOOP]))
    page.locator("#guest .line", has_text="POPC").hover()
    assert "bitCount" in "".join(texts(page, "#code .pointed"))
    assert [" = bit_count " in text for text in texts(page, "#ir .line.pointed")] == [True]
    assert page.locator(".node.pointed").count() == page.locator(".edge.back").count() == 1

    page.mouse.move(0, 0)
    press(page, "/ @ 4 8 Enter")
    assert texts(page, "#guest .line.selected") == ["IADD R0, R0, 0x7"]
    for key, expected in [("2", "+= 7u"), ("3", "OpIAdd %u32"), ("4", "ADD.")]:
        press(page, key)
        assert [expected in text for text in texts(page, "#code .line.selected")] == [True]
    press(page, "ArrowRight ArrowRight")
    assert "ADD." in texts(page, "#code .cursor")[0]
    press(page, "ArrowRight")
    assert texts(page, "#guest .line.selected") == ["IADD R0, R0, 0x7", "ISETP.LT.AND P0, PT, R0, R2, PT"]

    # The unused sum is there at first.
    assert "LOOP" in texts(page, "#ir .changed")
    page.locator("#guest .line", has_text="IADD R9").click()
    assert texts(page, "#ir .line.selected") == []
    press(page, "[ " * 12)
    assert "lift" in texts(page, "#pass :checked")[0] and texts(page, "#ir .line.selected")
    assert "storage buffer at c[0x0][0x8], written" in texts(page, "#facts dd")

    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    press(page, "t")
    assert page.evaluate(colour) == light


def test_names_stay_text_and_a_refusal_points_at_its_instruction(visit):
    odd = replace(LOOP, name=MARKUP, assumptions=(MARKUP,))
    refused = Shader(arch="gcn", stage="compute", code=assemble("s_nop 0\ns_setpc_b64 s[40:41]", "gcn"))
    page = visit(page_of(MARKUP, [odd, refused]))
    assert page.title().startswith(MARKUP) and page.locator("img").count() == 0
    assert texts(page, "#shader option")[0].startswith(MARKUP) and texts(page, "#facts dd")[0] == MARKUP

    page.select_option("#shader", index=1)
    expect(page.locator("#code .message")).to_contain_text("cannot be traced")
    assert texts(page, "#guest .line.selected") == ["s_setpc_b64 s[40:41]"]
    press(page, "] [ ArrowRight ArrowDown ArrowRight End ArrowRight + / x Enter")


def test_ten_thousand_instructions(visit):
    # All but a few are unused, which keeps the test short.
    (shader,) = compute_job("IADD R9, R9, R0;" * 10_000 + "POPC R1, R0", [[0]]).shaders
    page = visit(page_of("long", [shader]))
    press(page, "[ " * 12 + "/ P O P C Enter")
    expect(page.locator("#ir .line.selected")).to_be_in_viewport()
    assert page.evaluate("document.querySelector('#ir .scroller').scrollTop") > 170_000
    assert page.locator(".line").count() < 300


def test_command(tmp_path):
    def explore(*options):
        return CliRunner().invoke(app, ["explore", str(EXAMPLES / "control_flow.cubin"), *map(str, options)])

    assert explore("-o", tmp_path / "page.html", "--entry", "flow*").exit_code == 0
    assert 'data-name="flow_0014 (compute)"' in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "is named 'absent'" in explore("-o", tmp_path / "other.html", "--entry", "absent").stderr
