"""What all plots share."""

from typing import Any

from assocmem._extras import needs_extra

with needs_extra("plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

__all__ = ["AS_TEXT", "Axes", "Figure", "axes_or_new", "plt"]

# Text properties for users' names, so that "$x$" is drawn as written and not read as TeX.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes_or_new(ax: Axes | None, figsize: tuple[float, float] | None = None) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    return ax if ax is not None else plt.figure(figsize=figsize, layout="constrained").add_subplot()
