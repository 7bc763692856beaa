"""Reads the options, nodes, weights and cues that users give to a graph."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, as_numbers, contiguous
from assocmem._inputs.scalars import check_choice, check_float, check_int

Node = int | str | np.integer[Any]
Cues = Node | Iterable[Node] | Mapping[Any, float]

# In the order of the core's enumeration.
REPEATS = ("add", "replace", "error")


def read_options(
    mu: object,
    sigma: object,
    initial_mass: object,
    repeats: object,
    threshold: object,
    max_edges: object,
    ageing: object,
) -> dict[str, Any]:
    """Return the options as plain Python values."""
    if not isinstance(ageing, (bool, np.bool_)):
        raise TypeError(f"ageing must be True or False, got {ageing!r}")
    return {
        "mu": check_float(mu, "mu"),
        "sigma": check_float(sigma, "sigma", above=0),
        "initial_mass": check_float(initial_mass, "initial_mass", above=1),
        "repeats": check_choice(repeats, "repeats", REPEATS),
        "threshold": None if threshold is None else check_float(threshold, "threshold"),
        "max_edges": None if max_edges is None else check_int(max_edges, "max_edges"),
        "ageing": bool(ageing),
    }


def core_options(options: dict[str, Any]) -> _core.GraphOptions:
    """Return the result of `read_options` as the core wants it."""
    numbered: dict[str, Any] = options | {"repeats": REPEATS.index(options["repeats"])}
    return _core.GraphOptions(*numbered.values())


def read_nodes(nodes: Any, name: str) -> Array | list[Any]:
    """Return an int64 array, or a list whose elements the core will check one by one."""
    if isinstance(nodes, list):
        return nodes
    if hasattr(nodes, "__array__") or hasattr(nodes, "__dlpack__"):
        array = as_array(nodes, name)
        if array.ndim != 1:
            raise ValueError(f"{name} must be one-dimensional, got shape {array.shape}")
        kind = array.dtype.kind
        if array.size == 0:
            return np.empty(0, np.int64)
        if kind == "i" or (kind == "u" and int(array.max()) < 2**63):
            return contiguous(array, np.int64)
        if kind not in "uUOT":
            raise TypeError(f"{name} must hold ints or strs, got dtype {array.dtype}")
        return as_list(array)
    if isinstance(nodes, (str, bytes, bytearray, set, frozenset)) or not isinstance(
        nodes, Iterable
    ):
        raise TypeError(f"{name} must be a sequence of nodes, got {type(nodes).__name__}")
    return list(nodes)


def as_list(nodes: Array | list[Any]) -> list[Any]:
    """Return the result of `read_nodes` as a list."""
    listed: list[Any] = nodes if isinstance(nodes, list) else nodes.tolist()
    return listed


def read_reals(values: Any, name: str) -> Array:
    """Return `values` as float64, in their own shape."""
    array = as_numbers(values, name)
    if array.dtype.kind == "b":
        raise TypeError(f"{name} must hold real numbers, got dtype bool")
    return contiguous(array, np.float64)


def read_weights(weights: Any, count: int) -> Array:
    """Return one weight for all `count` edges, or one for each."""
    array = read_reals(weights, "weights")
    if array.ndim > 1:
        raise ValueError(f"weights must be a number or one-dimensional, got shape {array.shape}")
    if array.ndim == 1 and len(array) != count:
        raise ValueError(
            f"us and weights must have the same length, got {count} and {len(array)}: "
            f"the edge at index {min(count, len(array))} is incomplete"
        )
    return array


def read_cues(cues: Any) -> tuple[list[Any], list[float]]:
    """Return the nodes and their strengths."""
    if isinstance(cues, (str, bytes)) or not isinstance(cues, Iterable):
        return [cues], [1.0]
    if isinstance(cues, Mapping):
        return list(cues), [check_float(cues[cue], f"cues[{cue!r}]", minimum=0) for cue in cues]
    if isinstance(cues, (set, frozenset)):
        # A set's order changes from run to run, and would show in the last digits.
        cues = sorted(cues, key=repr)
    nodes = as_list(read_nodes(cues, "cues"))
    return nodes, [1.0] * len(nodes)


def read_spreading(restart: object, mass_prior: object, tol: object) -> tuple[float, float, float]:
    """Return the settings of a recall."""
    return (
        check_float(restart, "restart", above=0, maximum=1),
        check_float(mass_prior, "mass_prior"),
        check_float(tol, "tol", above=0),
    )
