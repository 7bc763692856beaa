"""Pictures of tensor-product representations."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import Array, as_floats
from assocmem._inputs.names import Name
from assocmem._inputs.scalars import check_choice, check_int
from assocmem.plot._canvas import AS_TEXT, Axes, axes_or_new
from assocmem.tpr import ConceptualArray, Outcome, Space
from assocmem.tpr._bindings import Binding, Bindings

_MAX_LABELS = 40


def tpr_codes(space: Space, of: str = "fillers", *, ax: Axes | None = None) -> Axes:
    """Draw the codes of the ``"fillers"`` or the ``"roles"``, one column each.

    Examples
    --------
    >>> from assocmem import plot
    >>> ax = plot.tpr_codes(am.tpr.Space(["A", "B"], ["left", "right"]), "roles")
    """
    if check_choice(of, "of", ["fillers", "roles"]) == "fillers":
        codes, names = space.filler_codes, space.fillers
    else:
        codes, names = space.role_codes, space.roles
    ax = _heatmap(codes, _units(of[0], len(codes)), names, ax)
    ax.set(title=f"Codes of the {of}", ylabel="unit")
    return ax


def tpr_binding(space: Space, binding: Binding, *, ax: Axes | None = None) -> Axes:
    """Draw a binding as the outer product of its filler, on the left, and its role, on top.

    Examples
    --------
    >>> from assocmem import plot
    >>> ax = plot.tpr_binding(am.tpr.Space(["A", "B"], ["left", "right"]), "A/left")
    """
    f, r = Bindings(space.fillers, space.roles).find(binding)
    filler, role = space.filler_codes[:, f], space.role_codes[:, r]
    # The factors' strips grow with the product, so that they stay visible.
    high, wide = 1 + len(filler) // 20, 1 + len(role) // 20
    picture = np.full((2 * high + len(filler), 2 * wide + len(role)), np.nan)
    picture[2 * high :, :wide] = filler[:, None]
    picture[:high, 2 * wide :] = role
    picture[2 * high :, 2 * wide :] = np.outer(filler, role)
    ax = _heatmap(picture, [], [], ax)
    ax.set_xticks([(wide - 1) / 2], [str(space.fillers[f])], rotation=0, **AS_TEXT)
    ax.set_yticks([(high - 1) / 2], [str(space.roles[r])], **AS_TEXT)
    ax.set_title(f"{space.fillers[f]}/{space.roles[r]}", **AS_TEXT)
    ax.set_frame_on(False)
    return ax


def tpr_state(
    space: Space, a: ArrayLike, coordinates: str = "conceptual", *, ax: Axes | None = None
) -> Axes:
    """Draw the neural vector `a` as a matrix, in ``"conceptual"`` or ``"neural"`` coordinates.

    A row of `Outcome.states` will do for `a` too.

    Examples
    --------
    >>> from assocmem import plot
    >>> space = am.tpr.Space(["A", "B"], ["left", "right"])
    >>> ax = plot.tpr_state(space, space.encode(["A/left", "B/right"]))
    """
    check_choice(coordinates, "coordinates", ["conceptual", "neural"])
    vector = as_floats(space.to_neural(a) if isinstance(a, ConceptualArray) else a, "a")
    if vector.shape != (space.dim,):
        raise ValueError(f"a must be one vector, of shape ({space.dim},), got {vector.shape}")
    rows, columns = space.fillers, space.roles
    if coordinates == "conceptual":
        vector = space.to_conceptual(vector)
    else:
        rows, columns = _units("f", len(space.filler_codes)), _units("r", len(space.role_codes))
    ax = _heatmap(vector.reshape(len(columns), len(rows)).T, rows, columns, ax)
    ax.set_title(f"{coordinates.capitalize()} coordinates")
    return ax


def tpr_run(
    outcome: Outcome,
    trial: int = 0,
    *,
    bindings: Sequence[Binding] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw activations over the time of one trial, which must have run with ``trace=True``.

    By default it shows up to ten bindings, nulls aside, that reach the highest activations.

    Examples
    --------
    >>> from assocmem import plot
    >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
    >>> ax = plot.tpr_run(network.settle(trials=1, trace=True))
    """
    if outcome.trace is None or outcome.times is None:
        raise ValueError("the outcome has no trace: run with trace=True")
    trial = check_int(trial, "trial", minimum=0, maximum=len(outcome.trees) - 1)
    grammar, trace = outcome.grammar, outcome.trace[:, trial]
    width = len(grammar.fillers)
    if bindings is None:
        peaks = abs(trace).max(axis=0)
        peaks[width - 1 :: width] = 0
        shown = sorted(number for number in np.argsort(-peaks)[:10] if peaks[number] > 0.15)
    else:
        shown = grammar.chart.bindings.numbers(bindings).tolist()

    ax = axes_or_new(ax, (7, 3.5))
    # The bindings of one tree move together, so dashes keep one line from hiding the next.
    dashes = ["-", "--", ":", "-."]
    lines = [
        ax.plot(outcome.times, trace[:, number], linestyle=dashes[number // width % 4])[0]
        for number in shown
    ]
    legend = ax.legend(lines, ["binding"] * len(lines), loc="center left", bbox_to_anchor=(1, 0.5))
    for text, number in zip(legend.get_texts(), shown, strict=True):
        text.set(text=grammar.bindings[number], **AS_TEXT)
    ax.set(xlabel="time, which is also the commitment", ylabel="activation")
    ax.set_title(str(outcome.trees[trial] or "no tree"), **AS_TEXT)
    return ax


def tpr_reading(outcome: Outcome, *, ax: Axes | None = None) -> Axes:
    """Draw the reading cost of each word of a `Network.parse` beside its exact surprisal.

    An infinite value is marked, and has no bar.

    Examples
    --------
    >>> from assocmem import plot
    >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | A C | X Y", size=2))
    >>> ax = plot.tpr_reading(network.parse("A C"))
    """
    if not outcome.words:
        raise ValueError("the outcome has no words: draw one that Network.parse returned")
    places = np.arange(len(outcome.words))
    ax = axes_or_new(ax, (max(4.5, 1.5 + 0.7 * len(places)), 3.2))
    exact = outcome.grammar.surprisal(outcome.words)
    for shift, bits, label in [(-0.2, outcome.costs, "reading cost"), (0.2, exact, "surprisal")]:
        bars = ax.bar(places + shift, np.where(np.isinf(bits), 0, bits), 0.4, label=label)
        ax.bar_label(bars, np.where(np.isinf(bits), "∞", ""))
    ax.set_xticks(places, outcome.words, **AS_TEXT)
    ax.set_ylabel("bits")
    ax.legend()
    return ax


def _units(letter: str, count: int) -> tuple[Name, ...]:
    return tuple(f"{letter}{unit}" for unit in range(count))


def _heatmap(values: Array, rows: Sequence[Name], columns: Sequence[Name], ax: Axes | None) -> Axes:
    height, width = np.minimum(values.shape, _MAX_LABELS)
    ax = axes_or_new(ax, (2.8 + 0.2 * width, 2 + 0.17 * height))
    extent = float(np.nanmax(abs(values))) or 1.0
    image = ax.imshow(values, cmap="RdBu_r", vmin=-extent, vmax=extent, aspect="auto")
    ax.figure.colorbar(image, ax=ax)
    for axis, names, rotation in [(ax.xaxis, columns, 90), (ax.yaxis, rows, 0)]:
        places = range(0, len(names), -(-len(names) // _MAX_LABELS) or 1)
        axis.set_ticks(places, [str(names[i]) for i in places], rotation=rotation, **AS_TEXT)
    return ax
