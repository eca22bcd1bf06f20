"""Times a dispatch by the device's own clock."""

from __future__ import annotations

import ctypes

from shaderlift.containers.job import Dispatch
from shaderlift.runtime.opengl.api import extension, gl
from shaderlift.runtime.opengl.objects import Objects


def time_dispatch(objects: Objects, dispatch: Dispatch, repeats: int) -> list[float]:
    """Issues the dispatch again so many times, and gives the seconds that each took."""
    queries = [objects.create("Queries", verb="Gen") for _ in range(repeats)]
    gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
    for query in queries:
        gl.glBeginQuery(gl.GL_TIME_ELAPSED, query)
        gl.glDispatchCompute(*dispatch.grid)
        gl.glMemoryBarrier(gl.GL_ALL_BARRIER_BITS)
        gl.glEndQuery(gl.GL_TIME_ELAPSED)
    return [1e-9 * _result(query) for query in queries]


def _result(query: int) -> int:
    value = (ctypes.c_uint64 * 1)()
    extension("VERSION.GL_3_3").glGetQueryObjectui64v(query, gl.GL_QUERY_RESULT, value)
    return int(value[0])
