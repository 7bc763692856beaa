"""The classifier's labels, rare classes, probabilities and class weights."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss, recall_score

from assocmem.sklearn import MemoryClassifier

each_solver = pytest.mark.parametrize("solver", ["ridge", "delta"])


def small(solver="ridge", **options):
    return MemoryClassifier(solver, 1024, n_tables=128, **options)


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


def test_scores_are_those_of_discriminant_analysis(digits):
    X, y = digits[0][:500], digits[1][:500]
    model = MemoryClassifier(n_components=200, alpha=0.2).fit(X, y)
    codes = model.memory_.hash.encode(X - model.center_).astype(float)
    means = np.array([codes[y == label].mean(axis=0) for label in range(10)])
    scatter = (codes - means[y]).T @ (codes - means[y])
    directions = np.linalg.solve(scatter + 0.2 * 200 * np.eye(200), (means - codes.mean(0)).T)
    ours, expected = (each - each[0] for each in (model.decision_function(X), codes @ directions))
    assert_allclose(ours / ours.std(), expected / expected.std(), atol=1e-5)


@pytest.mark.parametrize(("late", "count", "least"), [(7, 1, 0), (3, 4, 0.35), (5, 12, 0.8)])
def test_a_late_class_is_predicted_and_takes_no_others(digits, late, count, least, rng):
    X, y = digits
    old, new = np.flatnonzero(y != late), rng.permutation(np.flatnonzero(y == late))
    model = small().partial_fit(X[old[::2]], y[old[::2]])
    model.partial_fit(X[new[:count]], y[new[:count]])
    assert model.score(X[new[:count]], y[new[:count]]) == 1
    assert model.score(X[new[count:]], y[new[count:]]) >= least
    assert model.score(X[old[1::2]], y[old[1::2]]) > 0.96


@each_solver
@pytest.mark.parametrize(("count", "most"), [(10, 2.2), (100, 0.6), (1000, 0.15)])
def test_probabilities_are_calibrated(digits, solver, count, most, rng):
    order = np.r_[:10, rng.permutation(np.arange(10, 1797))]
    X, y = digits[0][order], digits[1][order]
    model = small(solver).fit(X[:count], y[:count])
    assert log_loss(y[count:], model.predict_proba(X[count:])) < most


@each_solver
@pytest.mark.parametrize("count", [30, 300])
def test_random_labels_give_about_the_priors(solver, count, rng):
    X, y = rng.normal(size=(1000, 10)), rng.random(1000) < 0.3
    model = small(solver).fit(X[:count], y[:count])
    assert log_loss(y[count:], model.predict_proba(X[count:])) < 0.72


@each_solver
def test_class_weights_move_the_boundary(solver):
    X, y = make_classification(2000, 8, weights=[0.93], class_sep=0.6, random_state=0)
    counts = np.bincount(y[:1000])
    models = [
        small(solver, class_weight=weights, n_passes=1).fit(X[:1000], y[:1000])
        for weights in ({1: 0}, None, "balanced", dict(enumerate(500 / counts)), {1: 1000})
    ]
    never, plain, balanced, same, eager = (
        recall_score(y[1000:], model.predict(X[1000:])) for model in models
    )
    assert never == 0 < plain < balanced == same < eager
    with pytest.raises(ValueError, match="'1', which is not in y"):
        small(solver, class_weight={"1": 5}).fit(X, y)


def test_weights_that_sum_to_one_are_like_equal_ones(digits):
    X, y = digits[0][:300], digits[1][:300]
    plain, scaled = (small().fit(X, y, weight).predict_proba(digits[0]) for weight in (1, 1 / 256))
    assert_allclose(scaled, plain, atol=1e-6)


def test_a_class_without_samples_is_never_predicted(digits):
    X, y = digits[0][:100], digits[1][:100]
    model = small().partial_fit(X[:1], y[:1], classes=range(12), sample_weight=0)
    assert_allclose(model.predict_proba(X), 1 / 12)
    model.partial_fit(X, y, sample_weight=y != 3)
    assert not model.predict_proba(X)[:, [3, 10, 11]].any()
    assert_array_equal(model.class_count_, np.bincount(y[y != 3], minlength=12))


@pytest.mark.parametrize("alpha", [1e-12, 1e30])
def test_an_extreme_alpha_gives_finite_probabilities(digits, alpha):
    X, y = digits[0][:100], digits[1][:100]
    model = small(alpha=alpha).fit(X, y)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert alpha > 1 or model.score(X, y) == 1


def test_wide_samples_with_many_zeros_keep_their_origin(digits):
    X, y = np.tile(digits[0][:50], 2), digits[1][:50]
    assert not small().fit(X, y).center_.any()
    assert_allclose(small().fit(X + 1, y).center_, X.mean(axis=0) + 1)


@each_solver
@pytest.mark.parametrize(
    ("first", "second", "dtype"),
    [
        (np.array([2**63 + 1], np.uint64), [2**60 + 1], np.uint64),
        (np.array([2**63 + 1], np.uint64), [-(2**60) - 1], object),
        (np.array([3], np.int8), [2.0], np.int8),
        (np.array([3], np.int8), [300], np.int64),
        ([2.0], [2**60 + 1], np.int64),
        ([True], [False], bool),
        (["b"], ["a longer one"], "U12"),
        (pd.Series([2**60 + 1], dtype="Int64"), pd.Series([2**60 + 2], dtype=object), np.int64),
        (pd.Series(["x"], dtype="category"), pd.Series(["y"], dtype="string"), object),
    ],
)
def test_labels_keep_their_type(solver, first, second, dtype):
    model = small(solver).partial_fit([[0, 1]], first).partial_fit([[1, 0]], second)
    predicted = model.predict([[0, 1], [1, 0]])
    assert predicted.tolist() == [*np.asarray(first).tolist(), *np.asarray(second).tolist()]
    assert predicted.dtype == dtype


@pytest.mark.filterwarnings("error")
def test_many_distinct_labels_are_not_taken_for_regression(rng):
    X = rng.normal(size=(40, 20))
    assert small().partial_fit(X, np.arange(40)).score(X, np.arange(40)) == 1


@pytest.mark.parametrize("labels", [[1, "a"], ["a", None], [0, np.nan], [0.5, 1], {0, 1}, [0]])
def test_bad_labels_are_refused(labels):
    with pytest.raises((ValueError, TypeError), match=r"\by\b"):
        small().fit([[0], [1]], labels)
