"""Packs surveys, with the style and scripts that show them, into one HTML file."""

import base64
import html
import json
import zlib
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

from shaderlift.containers.job import Job
from shaderlift.explorer.survey import Survey, survey
from shaderlift.model import Shader

_SCRIPTS = ("dom.js", "syntax.js", "pane.js", "layout.js", "graph.js", "splitter.js", "page.js")


def page_of(title: str, sources: Iterable[Shader | Job], **options: Any) -> str:
    """`options` are those of `shaderlift.compile`."""
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        shaders="\n".join(_packed(each) for source in sources for each in survey(source, **options)),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _packed(found: Survey) -> str:
    """In base 64 no text of a user's file can be taken for markup. The page unpacks one shader at a time."""
    shader = found.shader
    data = {"arch": shader.arch, "listings": found.listings, "translations": found.translations}
    packed = base64.b64encode(zlib.compress(json.dumps(data, default=vars).encode())).decode()
    name = html.escape(f"{shader.name} ({shader.stage.replace('_', ' ')})")
    return f'<script type="application/zlib" data-name="{name}">{packed}</script>'
