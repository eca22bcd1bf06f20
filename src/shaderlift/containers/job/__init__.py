"""Jobs: one dispatch or draw as the guest GPU sees it. docs/jobs.md describes the format."""

from shaderlift.containers.job.formats import FORMATS, Format
from shaderlift.containers.job.reader import is_job, load_job, outline_job
from shaderlift.containers.job.state import (
    Attribute,
    Buffer,
    Depth,
    Dispatch,
    Draw,
    Job,
    RenderTarget,
    TextureData,
    Topology,
)

__all__ = [
    "FORMATS",
    "Attribute",
    "Buffer",
    "Depth",
    "Dispatch",
    "Draw",
    "Format",
    "Job",
    "RenderTarget",
    "TextureData",
    "Topology",
    "is_job",
    "load_job",
    "outline_job",
]
