"""Harmonic grammars and their dynamics with dense matrices, for rules of two daughters."""

import itertools
import math

import numpy as np


def dense_weights(rules, grammar):
    """Return W and b from the definitions. What is live comes from listing the trees."""
    daughters = {}
    for rule in rules.split(";"):
        mother, alternatives = rule.split("->")
        for k, alternative in enumerate(alternatives.split("|"), 1):
            daughters[f"{mother.strip()}[{k}]"] = alternative.split()
    live = {binding for tree in grammar.trees() for binding in tree.bindings}
    numbers = {}
    for number, binding in enumerate(grammar.bindings):
        filler, role = binding.split("/")
        if binding in live:
            numbers[filler, tuple(map(int, role[1:-1].split(",")))] = number

    size = len(grammar.bindings)
    weights, biases = np.zeros((size, size)), np.full(size, -5.0)
    for (filler, role), number in numbers.items():
        if filler == "_":
            biases[number] = 0
        elif len(role) == 2:
            biases[number] = (-1 if role[1] == role[0] + 1 else -2) + (role == (0, grammar.size))
        else:
            biases[number] = -3
            i, j, k = role
            left, right = daughters[filler]
            for other in [(filler.split("[")[0], (i, k)), (left, (i, j)), (right, (j, k))]:
                weights[number, numbers[other]] = weights[numbers[other], number] = 2
    bracketed = [key for key in numbers if key[0] in daughters]
    for first, second in itertools.permutations(bracketed, 2):
        a, b = first[1], second[1]
        if a != b and (a[::2] == b[::2] or {a[:2], a[1:]} & {b[:2], b[1:]}):
            weights[numbers[first], numbers[second]] = -2
    return weights, biases


class DenseNetwork:
    """One trial at a time, in neural space, with three dense matrix-vector products a step."""

    def __init__(self, rules, grammar, space):
        weights, biases = dense_weights(rules, grammar)
        self.weights = weights + 2 * np.diag(biases)
        self.fillers = len(grammar.fillers)
        self.centre = 1 / math.sqrt(self.fillers)
        self.beta = 0.1 + max(0, np.linalg.eigvalsh(self.weights)[-1] / (1 - self.centre))
        self.to_neural = np.kron(space.role_codes, space.filler_codes)
        self.to_conceptual = np.linalg.pinv(self.to_neural)

    def gradient(self, c, commitment):
        lengths = (c * c).reshape(-1, self.fillers).sum(axis=1)
        return (
            self.weights @ c
            - self.beta * (c - self.centre)
            - 2 * commitment * c * (1 - c) * (1 - 2 * c)
            - 120 * c * np.repeat(lengths - 1, self.fillers)
        )

    def run(self, start, random, *, end=15.0, temperature=0.001, dt=0.005):
        a = self.to_neural @ start
        spread = math.sqrt(2 * temperature * dt)
        for step in range(round(end / dt)):
            gradient = self.gradient(self.to_conceptual @ a, step * dt)
            a += dt * (gradient @ self.to_conceptual) + spread * random.standard_normal(len(a))
        return self.to_conceptual @ a
