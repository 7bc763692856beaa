import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from assocmem.sklearn import (
    FastfoodSampler,
    HadamardRandomProjection,
    MemoryClassifier,
    MemoryRegressor,
)

ESTIMATORS = [
    HadamardRandomProjection(),
    FastfoodSampler(n_components=7),
    MemoryClassifier(n_components=256),
    MemoryRegressor(n_components=256),
    MemoryClassifier("delta", n_tables=32, n_bits=6, n_passes=3),
    MemoryRegressor("delta", n_tables=32, n_bits=6, n_passes=3),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def output(estimator, X):
    for method in ("transform", "decision_function", "predict"):
        if hasattr(estimator, method):
            return getattr(estimator, method)(X)


@each_estimator
def test_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


@each_estimator
def test_other_containers_give_the_same(estimator, rng):
    X, y = rng.integers(4, size=(100, 6)).astype(float), rng.integers(3, size=100)
    expected = output(clone(estimator).fit(X, y), X)
    for form in (pd.DataFrame(X), sparse.coo_array(X), X.astype(">f8"), X.tolist(), X.astype(int)):
        assert_allclose(output(clone(estimator).fit(form, y), form), expected, atol=1e-12)


@each_estimator
def test_float32_stays(estimator, rng):
    X, y = rng.random((20, 6), np.float32), np.arange(20) % 3
    assert output(clone(estimator).fit(X, y), X).dtype == np.float32


@each_estimator
def test_a_refused_fit_leaves_the_model(estimator, rng):
    X, y = pd.DataFrame(rng.random((20, 3)), columns=list("abc")), np.arange(20) % 3
    model = clone(estimator).fit(X, y)
    before = output(model, X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((20, 4), np.nan), y)
    with pytest.raises(ValueError, match="random_state"):
        model.set_params(random_state=-1).fit(np.ones((20, 4)), y + 1)
    assert list(model.feature_names_in_) == list("abc")
    assert_allclose(output(model, X), before, rtol=0)


def test_grid_search_over_a_pipeline_of_data_frames():
    iris = load_iris(as_frame=True)
    pipeline = make_pipeline(
        HadamardRandomProjection(8), FastfoodSampler("scale"), MemoryClassifier(n_components=512)
    ).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"memoryclassifier__alpha": [0.1, 1]}, n_jobs=2)
    search.fit(iris.data, iris.target_names[iris.target])
    assert search.best_score_ > 0.92
    assert search.predict(iris.data[:1]) == ["setosa"]
    assert search.best_estimator_[:2].transform(iris.data).columns[-1] == "fastfoodsampler99"
