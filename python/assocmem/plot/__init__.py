"""Pictures of the models. Needs the ``plot`` extra."""

from assocmem.plot._graph import graph
from assocmem.plot._projection import state_in_bases
from assocmem.plot._tpr import tpr_binding, tpr_codes, tpr_reading, tpr_run, tpr_state

__all__ = [
    "graph",
    "state_in_bases",
    "tpr_binding",
    "tpr_codes",
    "tpr_reading",
    "tpr_run",
    "tpr_state",
]
