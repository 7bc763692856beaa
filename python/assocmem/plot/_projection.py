"""A state, seen from two contexts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import (
    Array,
    as_floats,
    as_vectors,
)
from assocmem._inputs.vectors import (
    lengths,
)
from assocmem.plot._canvas import AS_TEXT, Axes, axes_or_new
from assocmem.projection import measure


def state_in_bases(
    state: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    names: Sequence[str] = ("first", "second"),
    outcomes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one state with the probability of each outcome in two orthonormal bases.

    In the real plane the picture is geometric: the state, the bases, and its shadow on each axis.
    Other states get a pair of bars for each outcome.

    Parameters
    ----------
    state : array_like, shape (dim,)
    first, second : array_like, shape (count, dim)
        A row for each outcome.
    names : pair of str
        What to call the bases.
    outcomes : sequence of str, optional
        What to call the rows. By default they are numbered.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from assocmem import plot
    >>> ax = plot.state_in_bases([2, 1], np.eye(2), [[0.6, 0.8], [-0.8, 0.6]])
    """
    vector = as_floats(state, "state", allow_complex=True)
    if vector.ndim != 1:
        raise ValueError(f"state must be one vector, got shape {vector.shape}")
    bases = [
        as_vectors(x, name, allow_complex=True)[0]
        for x, name in [(first, "first"), (second, "second")]
    ]
    chances = [measure(vector, basis) for basis in bases]
    count = len(chances[0])
    labels = [str(label) for label in (range(count) if outcomes is None else outcomes)]
    if not count == len(chances[1]) == len(labels):
        raise ValueError(
            "first, second and outcomes must be equally long, "
            f"got {count}, {len(chances[1])} and {len(labels)}"
        )
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names must be a pair, got {names!r}")
    ax = axes_or_new(ax, (5, 4.5))
    if len(vector) == 2 and not any(map(np.iscomplexobj, [vector, *bases])):
        unit = vector / lengths(vector[None])
        handles = [_draw_basis(ax, unit, bases[i], chances[i], labels, f"C{i}") for i in (0, 1)]
        ax.annotate(
            "", tuple(unit), (0, 0), arrowprops={"arrowstyle": "-|>", "lw": 2, "color": "k"}
        )
        tips = np.vstack([*bases, unit, [0, 0]])
        ax.update_datalim([tips.min(axis=0) - 0.3, tips.max(axis=0) + 0.3])
        ax.set_aspect("equal")
        ax.set_axis_off()
    else:
        places = np.arange(count)
        handles = [ax.bar(places + 0.4 * i - 0.2, chances[i], 0.4)[0] for i in (0, 1)]
        ax.set_xticks(places, labels, **AS_TEXT)
        ax.set_ylabel("probability")
    legend = ax.legend(
        handles,
        ["first", "second"],
        frameon=False,
        ncols=2,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.06),
    )
    # Given to the legend directly, a name that starts with an underscore could be dropped.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), **AS_TEXT)
    return ax


def _draw_basis(
    ax: Axes, state: Array, basis: Array, chances: Array, labels: list[str], color: str
) -> Any:
    for axis, chance, label in zip(basis, chances, labels, strict=True):
        shadow = (axis @ state) * axis
        ax.plot(*np.transpose([(0, 0), axis]), color=color, linewidth=1)
        ax.plot(*np.transpose([state, shadow]), color=color, linewidth=1, linestyle=":")
        (line,) = ax.plot(*np.transpose([(0, 0), shadow]), color=color, linewidth=4, alpha=0.6)
        x, y = 1.16 * axis
        ax.text(x, y, f"{label}\n{chance:.0%}", color=color, ha="center", va="center", **AS_TEXT)
    return line
