"""Opens the pickles of 0.1.0, which hold a grammar's or a network's private parts.

The parts load as plain holders of their attributes, and give the state to rebuild the object from.
"""

import sys
from types import ModuleType
from typing import Any

from assocmem._storage import State

_GONE = {
    "_balances": ["Constraints"],
    "_dynamics": ["Field", "Landscape"],
    "_sparse": ["Groups", "Operator", "_PaddedRows"],
}


class _Part:
    def __new__(cls, *_: Any) -> "_Part":
        return super().__new__(cls)


def provide_old_names() -> None:
    """Let pickle find the classes that are gone. Call it once the package's modules are in."""
    for module, names in _GONE.items():
        path = f"{__package__}.{module}"
        vars(sys.modules.setdefault(path, ModuleType(path))).update(dict.fromkeys(names, _Part))


def grammar_state(old: dict[str, Any]) -> State:
    """Recover the rules in their old order, which the names of the fillers depend on."""
    form = old["_form"]

    def daughters(symbol: int) -> list[list[str]]:
        if symbol in form.hidden:
            return pair(form.branchings_of[symbol][0])
        kind = "quoted" if symbol in form.words else "nonterminal"
        return [[kind, form.words.get(symbol, form.fillers[symbol])]]

    def pair(branching: Any) -> list[list[str]]:
        return daughters(branching.left) + daughters(branching.right)

    productions = []
    for mother in vars(form)["_mothers"]:
        symbol = form.fillers.index(mother)
        sides = list(map(daughters, form.renamings[symbol]))
        for branching in form.branchings_of.get(symbol, ()):
            number = int(form.fillers[branching.bracketed].rpartition("[")[2][:-1])
            sides.insert(number - 1, pair(branching))
        productions += [[mother, side] for side in sides]
    rules = {"start": form.fillers[form.start], "productions": productions}
    return {"rules": rules, "size": old["_chart"].size}


def network_state(old: dict[str, Any]) -> State:
    """Recover the constructor's arguments. `balanced` left no trace if trees have one shape."""
    one_shape = old["_grammar"].chart.one_shape
    state = {name: old[f"_{name}"] for name in ["grammar", "space", "temperature", "seed", "calls"]}
    balanced = one_shape or old["_landscape"].has_balances
    return state | {"max_commitment": old["_end"], "balanced": balanced}
