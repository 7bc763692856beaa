import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from assocmem.projection import Subspace, measure, negate
from reference.projection import draws, meet, projector

dims = st.integers(2, 7)


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-10, rtol=0)


def matrix(space):
    return space.project(np.eye(space.dim)).T


def related(draw, dim):
    """Return two subspaces and their projectors. They often share directions or right angles."""
    pool = draw.unitary(dim) if draw.rng.random() < 0.3 else draw(dim + 1, dim)
    for _ in range(2):
        vectors = pool[draw.rng.random(len(pool)) < 0.5]
        vectors = draw(len(vectors), len(vectors)) @ vectors
        space, dense = Subspace(vectors), projector(vectors)
        yield (~space, np.eye(dim) - dense) if draw.rng.random() < 0.5 else (space, dense)


@given(draws, dims)
def test_born_rule_equations_11_to_14(draw, dim):
    basis, amplitudes = draw.unitary(dim), draw(3, dim)
    amplitudes /= np.linalg.norm(amplitudes, axis=1, keepdims=True)
    states = amplitudes @ basis
    close(measure(7 * states, basis), abs(amplitudes) ** 2)
    close(measure(states, basis).sum(axis=1), 1)
    close(Subspace(basis[1]).probability(7 * states), abs(amplitudes[:, 1]) ** 2)


@given(draws, dims)
def test_operations_agree_with_dense_projectors(draw, dim):
    (s, p), (t, q) = related(draw, dim)
    one, x = np.eye(dim), draw(dim)
    join = one - meet(one - p, one - q)
    for space, dense in [
        (s, p),
        (~s, one - p),
        (s & t, meet(p, q)),
        (s | t, join),
        (s.implies(t), one - p + meet(p, q)),
    ]:
        close(matrix(space), dense)
        close(space.basis.T @ space.basis.conj(), dense)
        close(space.probability(x), np.vdot(x, dense @ x).real / np.vdot(x, x).real)
        assert space.rank == len(space.basis) == round(np.trace(dense).real)
        if space.rank:
            close(space.collapse(x), dense @ x / np.linalg.norm(dense @ x))
    assert (s <= t) == (t >= s) == np.allclose(q @ p, p)
    assert (s == t) == np.allclose(p, q)
    assert (s < t) == (s <= t and s != t)


@given(draws, dims)
def test_modus_ponens_and_the_orthomodular_law(draw, dim):
    (s, _), (t, _) = related(draw, dim)
    assert s & s.implies(t) <= t
    assert (s.implies(t).rank == dim) == (s <= t)
    assert s | (~s & (s | t)) == s | t


@given(draws)
def test_contraposition_and_distributivity_fail(draw):
    r, s, t = map(Subspace, draw(3, 2))
    assert s.implies(t) != (~t).implies(~s)
    assert (r & (s | t)).rank == 1
    assert ((r & s) | (r & t)).rank == 0


def in_turn(x, first, second):
    return first.probability(x) * second.probability(first.collapse(x))


@given(draws, dims)
def test_order_matters_but_agreement_does_not(draw, dim):
    s, t, x = Subspace(draw(dim // 2, dim)), Subspace(draw(dim - 1, dim)), draw(dim)
    assert abs(in_turn(x, s, t) - in_turn(x, t, s)) > 1e-9
    close(in_turn(x, s, t) + in_turn(x, ~s, ~t), in_turn(x, t, s) + in_turn(x, ~t, ~s))


@given(draws, dims)
def test_commuting_questions_have_no_order(draw, dim):
    basis, x = draw.unitary(dim + 1), draw(dim + 1)
    s, t = Subspace(basis[:2]), Subspace(basis[1:])
    close(in_turn(x, s, t), in_turn(x, t, s))


@given(draws, dims)
def test_total_probability_fails_by_the_interference_term(draw, dim):
    s, t, x = Subspace(draw(1, dim)), Subspace(draw(dim - 1, dim)), draw(dim)
    x /= np.linalg.norm(x)
    interference = 2 * np.vdot(s.project(x), t.project((~s).project(x))).real
    close(t.probability(x), in_turn(x, s, t) + in_turn(x, ~s, t) + interference)


@given(draws, dims)
def test_negation_removes_the_whole_span(draw, dim):
    unwanted, x = draw(2, dim + 1), draw(4, dim + 1)
    close(negate(x, unwanted), x - x @ projector(unwanted).T)
    close(negate(x, Subspace(unwanted)) @ unwanted.conj().T, 0)
    assert abs(negate(negate(x, unwanted[0]), unwanted[1]) @ unwanted[0].conj()).max() > 1e-6
    assert np.array_equal(negate(x, []), x)


@given(draws, dims, dims, st.sampled_from([1, 1e-3]))
def test_from_examples_is_the_uncentred_svd(draw, count, dim, fade):
    examples = (draw(count, dim) + 1) * np.r_[1, np.full(dim - 1, fade)]
    expected = projector(np.linalg.svd(examples)[2][:2])
    close(matrix(Subspace.from_examples(examples, 2)), expected)


@given(draws, st.sampled_from([(1e-2, 3), (1e-8, 3), (1e-14, 2), (0, 2)]))
def test_rank_of_nearly_dependent_vectors(draw, case):
    (gap, rank), (a, b, c) = case, draw(3, 20)
    space = Subspace([1e195 * a, 0 * a, 1e188 * b, 1e200 * (a - 2 * b + gap * c), a])
    assert space.rank == rank
    close(space.basis @ space.basis.conj().T, np.eye(rank))
    plane, line = Subspace([a, b]), Subspace(a + b + gap * c)
    assert ((plane | line).rank, (plane & line).rank) == (rank, 3 - rank)


def test_single_precision_rounding_adds_no_rank(rng):
    vectors = rng.normal(size=(3, 5000))
    mixed = Subspace((rng.normal(size=(9, 3)) @ vectors).astype(np.float32))
    assert mixed == Subspace(vectors) == mixed | Subspace(vectors)
    assert mixed.rank == 3


@pytest.mark.parametrize("vectors", [np.zeros((2, 3)), np.empty((0, 3))])
def test_the_zero_subspace(vectors):
    zero = Subspace(vectors)
    assert (zero.rank, (~zero).rank, zero.probability([1, 2, 3])) == (0, 3, 0)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_states_of_any_length(scale):
    x = np.array([3, 4]) * scale
    close(measure(x, np.eye(2)), [0.36, 0.64])
    close(Subspace([1, 0]).probability(x), 0.36)
    close((~Subspace([1, 0])).collapse(x), [0, 1])


def test_batch_shapes():
    s = Subspace([1, 0, 0])
    assert s.probability(np.ones((4, 2, 3))).shape == (4, 2)
    assert s.project([]).shape == s.collapse([]).shape == measure([], np.eye(3)).shape == (0, 3)
    assert isinstance(s.probability([1, 1, 1]), float)


def test_memory_follows_the_rank(rng):
    vectors = rng.normal(size=(6, 100_000))
    tracemalloc.start()
    s, t = Subspace(vectors[:4]), Subspace.from_examples(vectors[2:], 4)
    ranks = [(s & t).rank, (s | t).rank, (~s & t).rank, (~s & ~t).rank, s.implies(t).rank]
    answers = [~s <= t, ~(s | t) <= ~s, (~s).probability((~s).collapse(vectors[5])) > 0.999]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ranks, answers) == ([2, 6, 0, 99_994, 99_998], [False, True, True])
    assert peak < 10 * vectors.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.project([1, 2, 3]), "length 2"),
        (lambda s: s & Subspace([1, 2, 3]), "same dim"),
        (lambda s: s.probability([0, 0]), "zero vector"),
        (lambda s: s.collapse([1, -1]), "probability 0"),
        (lambda s: s.project([1, np.inf]), "finite"),
        (lambda _: measure([0, 0], np.eye(2)), "zero vector"),
        (lambda _: measure([1, 0], [[1, 0], [0.6, 0.8]]), "not orthonormal.*rows 0 and 1"),
        (lambda _: measure([1], [[1], [1]]), "not orthonormal"),
        (lambda _: Subspace([]), "shape"),
        (lambda _: Subspace.from_examples([[1, 1], [2, 2]], 2), "rank must be at most"),
        (lambda _: (~Subspace(np.ones(100_000))).basis, "limited to 20,000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(Subspace([1, 1]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_rounding_leaves_of_a_vector_adds_no_direction(rng, dtype):
    vectors = np.linalg.qr(rng.normal(size=(9, 3)))[0].T.astype(dtype)
    shadows = Subspace(vectors[:2]).project(vectors[1:])
    assert shadows[1].any()
    assert Subspace(shadows).rank == 1
