"""Changes one answer of two stacked memories, and measures how far the other answers move.

The second memory stays as it is. A Hooke-Jeeves pattern search finds a hidden response for which
it gives the new answer, and the first memory stores that response for the one input. The search
needs no gradient, and a hash has none.

Usage: python edit_hidden_layer.py
"""

import numpy as np

import assocmem as am

INPUTS, DIM, HIDDEN, EDITS = 200, 32, 8, 20


def explore(loss, point, step):
    """Try a step each way along each axis in turn, and keep those that help."""
    for move in step * np.eye(len(point)):
        trials = np.array([point, point + move, point - move])
        point = trials[loss(trials).argmin()]
    return point


def hooke_jeeves(loss, base, step=0.5, least_step=0.002):
    """Return a point near `base` at which `loss` is low."""
    while step >= least_step:
        point = explore(loss, base, step)
        if loss(point) >= loss(base):
            step /= 2
        while loss(point) < loss(base):  # go on in the direction that paid
            base, point = point, explore(loss, 2 * point - base, step)
    return base


def edit(first, second, key, wanted):
    """Make the stack answer `wanted` for `key`."""
    start = first.recall([key])[0]
    response = hooke_jeeves(lambda hidden: abs(second.recall(hidden) - wanted), start)
    first.store(key, response)


def rms(numbers):
    return np.sqrt(np.mean(np.square(numbers)))


random = np.random.RandomState(0)
inputs = random.normal(size=(INPUTS, DIM))
responses, answers = random.normal(size=(INPUTS, HIDDEN)), random.normal(size=INPUTS)
second = am.Memory(am.SignHash(HIDDEN, 4096, bias=2.0))
second.fit(responses, answers)

print(f"Each of {EDITS} edits moves one of {INPUTS} answers by 1. Root mean squares:\n")
print("| first layer | error of the edited answer | change of the others |\n|---|--:|--:|")
for name, hash in {
    "SignHash(32, 4096)": am.SignHash(DIM, 4096),
    "ExactHash(4096)": am.ExactHash(4096),
    "TopHash(32, 4096, 32)": am.TopHash(DIM, 4096, 32),
    "BucketHash(32, 32, 12)": am.BucketHash(DIM, 32, 12),
}.items():
    first, errors, changes = am.Memory(hash, HIDDEN), [], []
    for index in range(EDITS):
        first.fit(inputs, responses)
        before = second.recall(first.recall(inputs))
        wanted = before[index] - np.sign(before[index])
        edit(first, second, inputs[index], wanted)
        after = second.recall(first.recall(inputs))
        errors.append(after[index] - wanted)
        changes.append(np.delete(after - before, index))
    print(f"| `{name}` | {rms(errors):.4f} | {rms(changes):.4f} |")
