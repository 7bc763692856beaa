"""Transforms of runs, and of lengths that are a Hadamard order times a power of two."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from reference.transform import butterflies

TYPES = ["float32", "float64", "complex64", "int64", "float16", "int8"]


def is_prime_power(number):
    divisors = [d for d in range(2, number + 1) if number % d == 0]
    return bool(divisors) and all(d % divisors[0] == 0 for d in divisors)


PALEY_ORDERS = sorted(
    {q + 1 for q in range(3, 1024, 4) if is_prime_power(q)}
    | {2 * q + 2 for q in range(5, 512, 4) if is_prime_power(q)}
)


def matrix_of(order):
    return am.fwht(np.eye(order, dtype=np.float32), factor=order).T


def kronecker(x, matrix):
    """Multiply the last axis by kron(matrix, Sylvester's matrix), without forming that."""
    parts = x.astype(np.promote_types(x.dtype, float)).reshape(*x.shape[:-1], len(matrix), -1)
    return (matrix @ butterflies(parts)).reshape(x.shape)


def scrambled(order, rng):
    """A Hadamard matrix that is neither symmetric nor normalised."""
    matrix = rng.permutation(matrix_of(order))[:, rng.permutation(order)]
    return matrix * rng.choice([-1, 1], order) * rng.choice([-1, 1], (order, 1))


def test_every_order_of_paley_gives_a_hadamard_matrix():
    assert {12, 20, 28, 36, 52, 60, 100, 108, 140, 148, 244, 344, 684, 924} < set(PALEY_ORDERS)
    for order in [1, 2, 16, 40, *PALEY_ORDERS]:
        matrix = matrix_of(order)
        assert (abs(matrix) == 1).all(), order
        assert np.array_equal(matrix @ matrix.T, order * np.eye(order)), order


def test_the_built_matrices_never_change():
    # Paley's first construction for 11, whose squares are 1, 3, 4, 5 and 9.
    assert matrix_of(12)[:, 1].tolist() == [1, 1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1]
    assert_array_equal(matrix_of(32), scipy.linalg.hadamard(32))
    assert_array_equal(matrix_of(40), np.kron(matrix_of(20), scipy.linalg.hadamard(2)))
    checks = {m: int(np.arange(m) @ matrix_of(m) @ np.arange(m) ** 2.0) for m in (28, 36, 52, 344)}
    assert checks == {28: 104922, 36: -86344, 52: 669424, 344: -1025937696}


@pytest.mark.parametrize("order", [1, 2, 4, 12, 28, 36, 148])
@pytest.mark.parametrize("rest", [1, 2, 8, 16, 128, 2048])
def test_a_factor_gives_the_kronecker_product(order, rest, rng, targets):
    matrix = scrambled(order, rng)
    x = rng.integers(-9, 10, (37 if order * rest < 1000 else 2, order * rest))
    expected, transposed = kronecker(x, matrix), kronecker(x, matrix.T)
    for _ in targets:
        for dtype in TYPES if order * rest < 30_000 else ["float32", "float16"]:
            given = x.astype(dtype)
            assert np.array_equal(am.fwht(given, factor=matrix), expected)
            assert np.array_equal(am.fwht(given.T.copy(), axis=0, factor=matrix), expected.T)
            assert np.array_equal(am.ifwht(given, norm="forward", factor=matrix), transposed)


@pytest.mark.parametrize(
    ("width", "order"), [(80, 20), (768, 12), (3584, 28), (10944, 684), (18944, 148), (29568, 924)]
)
def test_the_widths_of_real_models(width, order, rng, targets, set_threads):
    x = rng.standard_normal((5, width), np.float32)
    y = am.fwht(x, norm="ortho", factor=order)
    assert_allclose(y, kronecker(x, matrix_of(order)) / width**0.5, atol=1e-5)
    assert_allclose(am.ifwht(y, norm="ortho", factor=order), x, atol=1e-5)
    set_threads(3)
    for _ in targets:
        columns, spaced = x.T.copy(), np.repeat(x, 2, axis=1)[:, ::2]
        assert_array_equal(am.fwht(columns, axis=0, norm="ortho", factor=order, out=columns), y.T)
        assert_array_equal(am.fwht(spaced, norm="ortho", factor=order, out=spaced), y)
        assert_array_equal(am.fwht(x[0], norm="ortho", factor=order), y[0])


@pytest.mark.parametrize("call", [am.fwht, am.ifwht])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("block", "options"),
    [
        (1, {}),
        (4, {"norm": "ortho"}),
        (64, {}),
        (16, {"ordering": "sequency"}),
        (24, {"factor": 12}),
    ],
)
def test_each_block_is_transformed_by_itself(block, options, dtype, call, rng):
    x = (20 * rng.standard_normal((70, 192))).astype(dtype)
    expected = call(x.reshape(-1, block), **options).reshape(x.shape)
    for same in (x, np.asfortranarray(x), np.pad(x, [(0, 0), (0, 5)])[:, :192]):
        assert_array_equal(call(same, block=block, **options), expected)
        assert_array_equal(call(same.T, axis=0, block=block, **options), expected.T)
    x[:, 150:] = 0
    padded = call(x[:, :150], 192, block=block, **options)
    assert_array_equal(padded, call(x, block=block, **options))
    assert call(x[:0], block=block, **options).shape == (0, 192)
    assert call(x[:, :0], block=block, **options).shape == (70, 0)


def test_integers_need_only_fit_in_each_block():
    assert am.fwht([2**62, 1, 2**62, 1], block=2).tolist() == [2**62 + 1, 2**62 - 1] * 2
    with pytest.raises(OverflowError):
        am.fwht([1, 1, 2**62, 2**62], block=2)


def test_a_changed_matrix_is_checked_again():
    matrix = matrix_of(12).copy()
    am.fwht(np.ones(24), factor=matrix)
    matrix[3, 4] *= -1
    with pytest.raises(ValueError, match="not orthogonal"):
        am.fwht(np.ones(24), factor=matrix)
