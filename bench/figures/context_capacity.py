"""Prints the capacity table of docs/projection.md."""

import numpy as np

import assocmem as am
from assocmem.projection import ContextMemory, Subspace

DIM, CANDIDATES, LISTS, SEEDS = 64, 1000, 4, 20


def share_recalled(pairs, reused, kind, seed):
    """Store `pairs` in equal lists, one context each, and return the share that comes back."""
    size = pairs // LISTS
    items = am.Codebook.random(range(CANDIDATES), DIM, seed=seed)
    cue_names = [f"cue {i % size if reused else i}" for i in range(pairs)]
    cues = am.Codebook.random(list(dict.fromkeys(cue_names)), DIM, seed=seed)[cue_names]
    contexts = {
        "none": [None] * LISTS,
        "subspaces": [Subspace(axes) for axes in np.split(np.eye(DIM), LISTS)],
        "rotations": [am.Rotation(DIM, seed=LISTS * seed + i) for i in range(LISTS)],
    }[kind]
    lists = list(zip(np.split(np.arange(pairs), LISTS), contexts, strict=True))
    memory = ContextMemory(DIM, DIM)
    for members, context in lists:
        memory.store(cues[members], items[members], context)
    return np.mean([items.nearest(memory.recall(cues[m], context)) == m for m, context in lists])


if __name__ == "__main__":
    print("| cues | pairs | no context | orthogonal subspaces | rotations |")
    print("|---|--:|--:|--:|--:|")
    for reused, pairs in [(True, 64), (True, 128), *((False, n) for n in (64, 128, 256, 512))]:
        shares = [
            f"{np.mean([share_recalled(pairs, reused, kind, seed) for seed in range(SEEDS)]):.1%}"
            for kind in ("none", "subspaces", "rotations")
        ]
        label = "the same in each list" if reused else "all different"
        print("|", " | ".join([label, str(pairs), *shares]), "|")
