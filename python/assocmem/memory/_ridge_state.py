"""The saved form of the normal equations."""

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_flag, check_int
from assocmem._inputs.state import saved_array
from assocmem._storage import State


def save_equations(equations: _core.NormalEquations) -> State:
    """Return a snapshot. ``sums`` is R, and ``bin_sums`` its parts if it has several."""
    sums, bins = equations.sums(), equations.bins()
    state: State = {
        "sums": sums,
        "bins": np.array([index for index, _, _ in bins], np.int64),
        "checksums": np.array([each for _, _, each in bins], np.uint64).reshape(-1, sums.shape[1]),
        "weighted": equations.weighted,
        "decayed": equations.decayed,
    }
    if len(bins) > 1:
        state["bin_sums"] = np.array([each for _, each, _ in bins])
    if equations.listed:
        codes = equations.codes()
        weights = {"sample_weight": codes.weights()} if equations.weighted else {}
        return state | {"codes": codes.words()} | weights
    triangle = equations.triangle()
    counts = np.int32 if max(triangle.max(), -triangle.min()) < 2**31 else np.int64
    triangle = triangle.astype(np.float64 if equations.weighted else counts)
    return state | {"count": equations.pairs, "triangle": triangle}


def restore_equations(equations: _core.NormalEquations, state: State, sums: Array) -> None:
    """Fill empty equations from `state`, whose `sums` have been checked."""
    weighted = check_flag(state.get("weighted", False), "weighted")
    equations.restore_flags(weighted, check_flag(state.get("decayed", False), "decayed"))
    _restore_sums(equations, state, sums.reshape(len(sums), -1))
    if "codes" in state:
        weights = saved_array(state, "sample_weight", np.float64, (None,)) if weighted else None
        codes = saved_array(state, "codes", np.uint64, (None,))
        equations.restore_codes(codes, np.empty(0) if weights is None else weights)
    else:
        types = np.float64 if weighted else (np.int32, np.int64)
        triangle = saved_array(state, "triangle", types, (None,), finite=False)
        equations.restore_triangle(triangle, check_int(state["count"], "count", minimum=0))


def _restore_sums(equations: _core.NormalEquations, state: State, sums: Array) -> None:
    if "bins" not in state:
        # A file of 0.1.0. These checksums belong to no terms, so the sums are never cleared.
        equations.restore_sums(0, sums, np.ones(sums.shape[1], np.uint64))
        return
    bins = saved_array(state, "bins", np.int64, (None,))
    checksums = saved_array(state, "checksums", np.uint64, (len(bins), sums.shape[1]))
    parts = sums[None]
    if len(bins) > 1:
        parts = saved_array(state, "bin_sums", np.float64, (len(bins), sums.size))
    for index, part, checksum in zip(bins.tolist(), parts, checksums, strict=False):
        equations.restore_sums(index, part, checksum)
