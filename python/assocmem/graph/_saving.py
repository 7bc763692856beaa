"""Turns a graph's options and the core's snapshot of it into a saved state, and back."""

from dataclasses import asdict
from datetime import timedelta

import numpy as np

from assocmem import _core
from assocmem._inputs.scalars import check_int
from assocmem._inputs.state import pack_ids, saved_array, saved_ids
from assocmem._storage import State
from assocmem.graph._inputs import Options, read_options

_DTYPES = {
    **dict.fromkeys(["us", "vs", "pinned"], "i8"),
    **dict.fromkeys(["masses", "offsets", "bases", "lifts", "pin_weights", "totals"], "f8"),
    "kept": "u1",
}
# Only a graph with a half-life has these.
_TIMED = ("lifespans", "clock")


def pack(options: Options, native: _core.MassGraph) -> State:
    """Return the state. A timedelta is its days, seconds and microseconds."""
    state, saved = native.snapshot(), asdict(options)
    del state["weights"]
    if isinstance(span := options.half_life, timedelta):
        saved["half_life"] = [span.days, span.seconds, span.microseconds]
    elif span is None:
        del saved["half_life"], state["lifespans"], state["clock"]
    nodes = pack_ids(state.pop("nodes"))
    return {"options": saved, **state, **nodes}


def unpack(state: State) -> tuple[Options, _core.MassGraph]:
    """Rebuild the graph. Types are checked here, and lengths and values by the core."""
    saved = dict(state["options"])
    if isinstance(saved.get("half_life"), list):
        saved["half_life"] = timedelta(*saved["half_life"])
    options = read_options(**saved)
    dtypes = _DTYPES | dict.fromkeys(() if options.half_life is None else _TIMED, "f8")
    arrays = {
        **dict.fromkeys(["weights", *_TIMED], np.empty(0)),
        **{name: saved_array(state, name, dtype, (None,)) for name, dtype in dtypes.items()},
        "nodes": saved_ids(state),
        "phase": check_int(state["phase"], "phase", minimum=0),
        "has_had_text": bool(state["has_had_text"]),
    }
    return options, _core.MassGraph.restore(options.native(), arrays)
