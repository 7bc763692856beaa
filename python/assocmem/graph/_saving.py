"""Turns the core's snapshot of a graph into numeric arrays, and back."""

from itertools import accumulate
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, contiguous
from assocmem._inputs.scalars import check_int
from assocmem._storage import State

_DTYPES: dict[str, Any] = {
    **dict.fromkeys(["numbers", "us", "vs", "pinned"], np.int64),
    **dict.fromkeys(["masses", "offsets", "bases", "lifts", "pin_weights", "totals"], np.float64),
    **dict.fromkeys(["is_text", "text", "kept"], np.uint8),
}


def pack(native: _core.MassGraph) -> State:
    """Return the state. A str node is its length in ``numbers``, and a piece of ``text``."""
    state = native.snapshot()
    del state["weights"]
    numbers = state.pop("nodes")
    is_text, text = np.zeros(len(numbers), np.uint8), ""
    if numbers.dtype == object:
        nodes = numbers.tolist()
        is_text[:] = [isinstance(node, str) for node in nodes]
        text = "".join(node for node in nodes if isinstance(node, str))
        numbers = np.array([len(n) if isinstance(n, str) else n for n in nodes], np.int64)
    encoded = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
    return state | {"numbers": numbers, "is_text": is_text, "text": encoded}


def unpack(options: _core.GraphOptions, state: State) -> _core.MassGraph:
    """Rebuild the graph. Types are checked here, and lengths and values by the core."""
    arrays = {name: _checked(state[name], name, dtype) for name, dtype in _DTYPES.items()}
    rest = {
        "nodes": _nodes(arrays["numbers"], arrays["is_text"], arrays["text"]),
        "weights": np.empty(0),
        "phase": check_int(state["phase"], "phase", minimum=0),
        "has_had_text": bool(state["has_had_text"]),
    }
    return _core.MassGraph.restore(options, arrays | rest)


def _checked(array: object, name: str, dtype: Any) -> Array:
    if not isinstance(array, np.ndarray) or array.ndim != 1 or array.dtype != dtype:
        raise ValueError(f"{name} must be a one-dimensional array of {np.dtype(dtype)}")
    return contiguous(array, dtype)


def _nodes(numbers: Array, is_text: Array, encoded: Array) -> list[Any]:
    if len(is_text) != len(numbers):
        raise ValueError("numbers and is_text must have the same length")
    text = encoded.tobytes().decode("utf-8", "surrogatepass")
    positions = np.flatnonzero(is_text)
    lengths = numbers[positions].tolist()
    if min(lengths, default=0) < 0 or sum(lengths) != len(text):
        raise ValueError("the lengths of the names do not match their text")
    nodes: list[Any] = numbers.tolist()
    for position, length, end in zip(positions.tolist(), lengths, accumulate(lengths), strict=True):
        nodes[position] = text[end - length : end]
    return nodes
