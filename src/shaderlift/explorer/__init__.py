"""One self-contained page that shows how shaders are translated. docs/explorer.md is its manual."""

from shaderlift.explorer.page import page_of

__all__ = ["page_of"]
