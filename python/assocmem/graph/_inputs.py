"""Reads the options, events and cues that users give to a graph."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers, contiguous
from assocmem._inputs.columns import mapping_columns
from assocmem._inputs.ids import Ids, is_lone, read_id, read_ids
from assocmem._inputs.scalars import check_choice, check_flag, check_float, check_int
from assocmem._inputs.times import HalfLife, read_half_life, read_time, read_times, seconds

Node = int | str | np.integer[Any]
Nodes = Iterable[Node]
Cues = Node | Nodes | Mapping[Any, float]

# In the order of the core's enumeration.
REPEATS = ("add", "replace", "error")

_NOT_GIVEN = np.empty(0)


@dataclass(frozen=True)
class Options:
    """The arguments of `MassGraph`, as plain Python values."""

    mu: float
    sigma: float
    initial_mass: float
    repeats: str
    threshold: float | None
    max_edges: int | None
    ageing: bool
    half_life: HalfLife | None

    def native(self) -> _core.GraphOptions:
        """Return them as the core wants them."""
        return _core.GraphOptions(
            self.mu,
            self.sigma,
            self.initial_mass,
            REPEATS.index(self.repeats),
            self.threshold,
            self.max_edges,
            self.ageing,
            None if self.half_life is None else seconds(self.half_life),
        )

    def read_time(self, time: Any, name: str) -> float:
        """Return one time in the core's unit."""
        return read_time(time, self.required_half_life(name), name)

    def required_half_life(self, name: str) -> HalfLife:
        """Return the half-life, which the argument `name` needs."""
        if self.half_life is None:
            raise ValueError(f"{name} needs a graph with a half_life, and this has none")
        return self.half_life


def read_options(
    mu: object,
    sigma: object,
    initial_mass: object,
    repeats: object,
    threshold: object,
    max_edges: object,
    ageing: object,
    half_life: float | timedelta | np.timedelta64 | None = None,
) -> Options:
    """Check the arguments of `MassGraph`."""
    return Options(
        check_float(mu, "mu"),
        check_float(sigma, "sigma", above=0),
        check_float(initial_mass, "initial_mass", above=1),
        check_choice(repeats, "repeats", REPEATS),
        None if threshold is None else check_float(threshold, "threshold"),
        None if max_edges is None else check_int(max_edges, "max_edges"),
        check_flag(ageing, "ageing"),
        read_half_life(half_life),
    )


def read_nodes(nodes: Any, name: str, *, ordered: bool = True) -> Ids:
    """Return an int64 array, or a list whose elements the core will check one by one."""
    return read_ids(nodes, name, ordered=ordered, checked=False)


def read_ends(us: Any, vs: Any, names: tuple[str, str] = ("us", "vs")) -> tuple[Ids, Ids]:
    """Return the two ends of some edges. A lone node on one side stands for all."""
    if is_lone(us) == is_lone(vs):
        return read_nodes(us, names[0]), read_nodes(vs, names[1])
    if is_lone(vs):
        seconds, firsts = read_ends(vs, us, names[::-1])
        return firsts, seconds
    node, others = read_id(us, names[0]), read_nodes(vs, names[1])
    count = len(others)
    return [node] * count if isinstance(node, str) else np.full(count, node, np.int64), others


def read_reals(values: Any, name: str) -> Array:
    """Return `values` as float64, in their own shape."""
    array = as_numbers(values, name)
    if array.dtype.kind == "b":
        raise TypeError(f"{name} must hold real numbers, got dtype bool")
    return contiguous(array, np.float64)


def read_events(
    options: Options, us: Any, vs: Any, values: Any, name: str, times: Any
) -> tuple[Ids, Ids, Array, Array]:
    """Return a batch's ends, values and times. What is None becomes an empty array."""
    firsts, seconds = read_ends(us, vs)
    inputs = when = _NOT_GIVEN
    if values is not None:
        inputs = _one_or_each(read_reals(values, name), name, len(firsts))
    if times is not None:
        when = read_times(times, options.required_half_life("times"))
        when = _one_or_each(when, "times", len(firsts))
    return firsts, seconds, inputs, when


def _one_or_each(array: Array, name: str, count: int) -> Array:
    if array.ndim > 1:
        raise ValueError(f"{name} must be a number or one-dimensional, got shape {array.shape}")
    if array.ndim == 1 and len(array) != count:
        raise ValueError(
            f"us and {name} must have the same length, got {count} and {len(array)}: "
            f"the edge at index {min(count, len(array))} is incomplete"
        )
    return array


def read_cues(cues: Any) -> tuple[Ids, Array | None]:
    """Return the nodes, and their strengths unless all are 1."""
    if is_lone(cues):
        return [cues], None
    columns = mapping_columns(cues)
    if columns is None or _lists_nodes(cues):
        return read_nodes(cues, "cues", ordered=False), None
    strengths = read_reals(columns[1], "the strengths of cues")
    if strengths.ndim != 1:
        raise ValueError(f"cues must have one strength each, got shape {strengths.shape}")
    return read_nodes(columns[0], "cues"), strengths


def _lists_nodes(cues: Any) -> bool:
    """Tell a pandas Series of nodes from one of strengths, or refuse one that could be either."""
    if isinstance(cues, Mapping) or cues.dtype.kind == "f":
        return False
    if cues.dtype.kind not in "iu":
        return True
    if type(cues.index).__name__ != "RangeIndex" or len(cues) == 0:
        return False
    raise TypeError(
        "cues is a Series of ints with a default index, so it could hold nodes or strengths: "
        "pass cues.tolist() for nodes, or cues.to_dict() for strengths"
    )


def read_spreading(
    restart: object, mass_prior: object, tol: object, missing: object
) -> tuple[float, float, float, bool]:
    """Return the settings of a recall."""
    return (
        check_float(restart, "restart", above=0, maximum=1),
        check_float(mass_prior, "mass_prior"),
        check_float(tol, "tol", above=0),
        check_choice(missing, "missing", ("error", "skip")) == "skip",
    )
