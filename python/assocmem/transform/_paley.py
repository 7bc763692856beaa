"""Hadamard matrices by Paley's two constructions, over any finite field of odd size."""

import itertools

import numpy as np

from assocmem._inputs.arrays import Array


def hadamard_matrix(order: int) -> Array:
    """Return the int8 Hadamard matrix of an order for which `paley_field` finds a field."""
    size = paley_field(order)
    assert size is not None
    first_kind = size % 4 == 3
    conference = np.ones((size + 1, size + 1), np.int8)
    conference[0, 0] = 0
    conference[1:, 0] = -1 if first_kind else 1
    conference[1:, 1:] = _jacobsthal_matrix(size)
    identity = np.eye(size + 1, dtype=np.int8)
    if first_kind:
        return conference + identity
    blocks = np.array([[[1, 1], [1, -1]], [[1, -1], [-1, -1]]], np.int8)
    matrix: Array = np.kron(conference, blocks[0]) + np.kron(identity, blocks[1])
    return matrix


def paley_field(order: int) -> int | None:
    """Return the size of the field that gives `order`: by the first construction if it can."""
    for size, residue in [(order - 1, 3), (order // 2 - 1, 1)]:
        if order % 4 == 0 and size % 4 == residue and _prime_power(size) is not None:
            return size
    return None


def _prime_power(number: int) -> tuple[int, int] | None:
    """Return p and k, if `number` is p**k for a prime p."""
    prime = next((p for p in range(2, number + 1) if number % p == 0), 0)
    for degree in range(1, number.bit_length()):
        if prime**degree == number:
            return prime, degree
    return None


def _jacobsthal_matrix(size: int) -> Array:
    """Return the quadratic character of a - b, for all elements a and b of the field.

    Element i is the polynomial whose coefficients are the digits of i in base p.
    """
    prime, degree = _prime_power(size) or (size, 1)
    places = prime ** np.arange(degree)
    digits = np.arange(size)[:, None] // places % prime
    character = np.zeros(size, np.int8)
    character[_powers_of_generator(prime, degree)] = np.resize([1, -1], size - 1)
    table: Array = character[(digits[:, None] - digits) % prime @ places]
    return table


def _powers_of_generator(prime: int, degree: int) -> list[int]:
    """List the nonzero elements as 1, t, t**2, ..., modulo the first primitive polynomial."""
    size = prime**degree
    # t**degree is the polynomial with the coefficients `rule`.
    for rule in itertools.product(range(1, prime), *[range(prime)] * (degree - 1)):
        digits, powers = [1] + [0] * (degree - 1), [1]
        while True:
            shifted = zip([0, *digits[:-1]], rule, strict=True)
            digits = [(low + digits[-1] * weight) % prime for low, weight in shifted]
            element = sum(digit * prime**place for place, digit in enumerate(digits))
            if element == 1:
                break
            powers.append(element)
        if len(powers) == size - 1:
            return powers
    raise AssertionError("every finite field has a primitive polynomial")
