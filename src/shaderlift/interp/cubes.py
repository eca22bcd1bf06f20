"""Between directions and the faces of a cube, which are +x, -x, +y, -y, +z and -z."""

import numpy as np

from shaderlift.interp.columns import Column

# For each face, the directions of its right, down and outward.
_AXES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)


def project(direction: Column) -> tuple[Column, Column]:
    """The face, and the point on it, from 0 to 1."""
    axis = 2 - abs(direction[::-1]).argmax(0)
    face = 2 * axis + (direction[axis, np.arange(len(axis))] < 0)
    local = _on_face(face, direction)
    return face, local[:2] / local[2] / 2 + 0.5


def project_gradient(face: Column, direction: Column, gradient: Column) -> Column:
    local, change = _on_face(face, direction), _on_face(face, gradient)
    return np.asarray((change[:2] * local[2] - local[:2] * change[2]) / local[2] ** 2 / 2)


def across_edges(face: Column, x: Column, y: Column, size: Column) -> list[Column]:
    """For a texel that may lie just off its face: x, y and the face on which it does lie."""
    local = np.array([(2 * x + 1) / size - 1, (2 * y + 1) / size - 1, np.ones(len(x))])
    face, point = project(np.einsum("nij,in->jn", _AXES[face], local))
    return [*(point * size).astype(np.int64).clip(0, size - 1), face]


def _on_face(face: Column, vector: Column) -> Column:
    return np.asarray(np.einsum("nij,jn->in", _AXES[face], vector))
