import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from assocmem.sklearn import MemoryClassifier, MemoryRegressor
from support import run_example

each_solver = pytest.mark.parametrize("solver", ["ridge", "delta"])


@pytest.fixture(scope="module")
def digits():
    X, y = datasets.load_digits(return_X_y=True)
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    return train_test_split(X / 16, np.array(names)[y], random_state=0)


@pytest.mark.parametrize("components", [512, 4096])
def test_classes_in_turn_give_the_shuffled_model(digits, components):
    X, test_X, y, test_y = digits
    in_turn, shuffled = (
        MemoryClassifier(n_components=components, center=0.3, bias=1) for _ in range(2)
    )
    for label in dict.fromkeys(y):
        in_turn.partial_fit(X[y == label], [label] * np.sum(y == label))
        in_turn = pickle.loads(pickle.dumps(in_turn))
    shuffled.partial_fit(X, y)
    assert_array_equal(in_turn.decision_function(test_X), shuffled.decision_function(test_X))
    assert in_turn.score(test_X, test_y) > 0.95


def test_late_classes_equal_declared_ones_under_delta(digits):
    X, test_X, y, _ = digits
    late, declared = (MemoryClassifier("delta", n_tables=32) for _ in range(2))
    for rows in np.split(np.arange(300), [1, 3, 8]):
        late.partial_fit(X[rows], y[rows])
        declared.partial_fit(X[rows], y[rows], classes=np.unique(y))
    assert_allclose(late.decision_function(test_X), declared.decision_function(test_X), atol=1e-5)


@each_solver
@pytest.mark.parametrize(
    ("name", "least"), [("iris", 0.92), ("wine", 0.95), ("breast_cancer", 0.94), ("diabetes", 0.1)]
)
def test_defaults_on_bundled_data(solver, name, least):
    data = getattr(datasets, f"load_{name}")(return_X_y=True)
    X, test_X, y, test_y = train_test_split(*data, random_state=1)
    model = (MemoryRegressor if name == "diabetes" else MemoryClassifier)(solver)
    assert make_pipeline(StandardScaler(), model).fit(X, y).score(test_X, test_y) > least


@each_solver
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1.7e9, 10), (0, 1e-25), (0, 1e25)])
def test_one_dimension_in_any_units(solver, offset, scale, rng):
    x = rng.uniform(-3, 3, (600, 1))
    X, y = offset + scale * x, 1e6 + np.sin(2 * x[:, 0])
    assert MemoryRegressor(solver).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.98


def test_a_stream_is_ridge_on_centred_targets(rng):
    X, y = rng.normal(size=(300, 4)), 50 + rng.normal(size=(300, 2))
    model = MemoryRegressor(n_components=128, alpha=0.3, center=None, bias=1)
    for rows in np.array_split(np.argsort(y[:, 0]), 7):
        model.partial_fit(X[rows], y[rows])
    assert (model.bias_, model.center_.tolist()) == (1, [0] * 4)
    codes = model.memory_.hash.encode(X)
    ridge = Ridge(0.3 * 128, fit_intercept=False).fit(codes.astype(float), y - y.mean(axis=0))
    assert_allclose(model.predict(X), ridge.predict(codes) + y.mean(axis=0))


def test_fit_measures_the_centre_and_the_bias():
    X = [[10, 0], [16, 8]]
    model = MemoryClassifier().fit(X, [0, 1])
    assert (model.center_.tolist(), model.bias_) == ([13, 4], 2.5)
    assert MemoryClassifier(center=[10, 4]).fit(X, [0, 1]).bias_ == pytest.approx(34**0.5 / 2)
    assert MemoryClassifier().fit([[3], [3]], [0, 1]).bias_ == 1


@each_solver
def test_a_refused_batch_changes_nothing(solver, rng):
    X, y = rng.random((5000, 2)), np.arange(5000) % 3
    late_nan = np.vstack([X[1:], [0, np.nan]])
    for kind, bad_targets in [
        (MemoryClassifier, [y + 0.5, y.astype(str), y[1:]]),
        (MemoryRegressor, [X, late_nan[:, 1], np.append(y[1:], 1e300)]),
    ]:
        model = kind(solver, 64, n_tables=4).partial_fit(X[:50], y[:50])
        before = pickle.dumps(model)
        for batch in [(late_nan, y + 9), (X[:, :1], y + 9), *((X, bad) for bad in bad_targets)]:
            with pytest.raises(ValueError):  # noqa: PT011 (most messages are scikit-learn's)
                model.partial_fit(*batch)
        assert pickle.dumps(model) == before


def test_eight_threads_lose_nothing(digits):
    X, test_X, y, _ = digits
    model = MemoryClassifier(n_components=128, center=0.3, bias=1)
    with ThreadPoolExecutor(8) as pool:
        batches = np.array_split(np.argsort(y), 40)
        list(pool.map(lambda rows: model.partial_fit(X[rows], y[rows]).predict(X[:2]), batches))
    expected = MemoryClassifier(n_components=128, center=0.3, bias=1).partial_fit(X, y)
    assert_array_equal(model.decision_function(test_X), expected.decision_function(test_X))


def test_the_example(tmp_path):
    ridge, delta = run_example("continual_learning.py", cwd=tmp_path).splitlines()
    assert ridge.endswith("100.0% the same predictions")
    assert not delta.endswith("100.0% the same predictions")
    assert (tmp_path / "continual_learning.png").exists()
