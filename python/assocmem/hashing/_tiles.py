"""Tile coding."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import as_numbers, require_ordered
from assocmem._inputs.scalars import check_float, check_int, check_seed
from assocmem.hashing._base import MAX_ACTIVE, MAX_SPARSE_SIZE, Hash


class TileHash(Hash, saved_as="TileHash"):
    """Albus's CMAC: overlapping grids, each of which gives a point one signed row.

    Points share more rows the closer they are, and none, bar collisions, from one width apart.
    The grids are unbounded. Tiling j is shifted by ``j * (2 * i + 1) / tilings`` of a tile along
    axis i, which avoids artefacts along the diagonal.

    Parameters
    ----------
    widths
        The width of a tile along each axis.
    size
        The number of rows that tiles are hashed into, at most 2**40.
    tilings
        The number of grids. A power of two, four times the number of axes or more, works best.
    periods
        For each axis, the length after which it wraps, or None. A wrapped axis takes the nearest
        width that fits a whole number of times.
    seed
        Different seeds give independent rows and signs.

    Examples
    --------
    >>> hash = am.TileHash([0.5, 1.0], 4096, periods=[2 * np.pi, None])
    >>> np.array_equal(hash.encode([0.1, 3.0]), hash.encode([0.1 - 2 * np.pi, 3.0]))
    True
    """

    def __init__(
        self,
        widths: ArrayLike,
        size: int,
        *,
        tilings: int = 16,
        periods: Iterable[float | None] | None = None,
        seed: int = 0,
    ) -> None:
        array = as_numbers(widths, "widths")
        if array.ndim != 1 or array.size == 0:
            raise ValueError(f"widths must list one width for each axis, got shape {array.shape}")
        axes = [check_float(width, "widths", above=0) for width in array.tolist()]
        if periods is None:
            periods = [None] * len(axes)
        if not isinstance(periods, Iterable):
            raise TypeError(f"periods must list a length or None for each axis, got {periods!r}")
        require_ordered(periods, "periods")
        wraps = [
            None if length is None else check_float(length, "periods", above=0)
            for length in periods
        ]
        size = check_int(size, "size", maximum=MAX_SPARSE_SIZE)
        tilings = check_int(tilings, "tilings", maximum=min(size, MAX_ACTIVE))
        seed = check_seed(seed)
        native = _core.TileHash(axes, [length or 0.0 for length in wraps], size, tilings, seed)
        super().__init__(native, widths=axes, size=size, tilings=tilings, periods=wraps, seed=seed)

    @property
    def widths(self) -> list[float]:
        """The width of a tile along each axis, as given."""
        return list(self._arguments["widths"])

    @property
    def tilings(self) -> int:
        """The number of grids."""
        return self.active

    @property
    def periods(self) -> list[float | None]:
        """For each axis, the length after which it wraps, or None."""
        return list(self._arguments["periods"])
