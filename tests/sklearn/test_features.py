import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.random_projection import GaussianRandomProjection

from assocmem.sklearn import FastfoodSampler, HadamardRandomProjection
from support import SAVED

SHAPES = [(1, 1), (3, 129), (64, 128), (100, 515), (300, 7)]
PRECISIONS = [(np.float32, 2e-5), (np.float64, 1e-13)]


def projections(model, X, count):
    """Run the model's rounds as matrix products."""
    block = model._flips.shape[1]
    rounds = [np.pad(X.astype(np.float64), [(0, 0), (0, block - X.shape[1])])]
    for flips in model._flips:
        rounds.append(rounds[-1] * flips @ hadamard(block))
    return np.hstack(rounds[-count // block :])[:, :count]


@pytest.mark.parametrize(("width", "components"), SHAPES)
@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
def test_against_matrices(target, width, components, dtype, tolerance, rng):
    X = rng.normal(size=(70, width)).astype(dtype)
    model = HadamardRandomProjection(components).fit(X)
    expected = projections(model, X, components) * np.sqrt(model._flips.shape[1] / components)
    assert_allclose(model.transform(X), expected, atol=tolerance)

    model, half = FastfoodSampler(1 / width, components).fit(X), (components + 1) // 2
    turns = projections(model, X, half) * model._frequencies[:half] + model._phases[:half]
    waves = np.hstack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])[:, :components]
    assert_allclose(model.transform(X) * np.sqrt(components / 2), waves, atol=tolerance)
    assert_array_equal(model.transform(np.asfortranarray(X)), model.transform(X))


@pytest.mark.parametrize("X", [np.eye(256)[:60], np.tri(60, 2) * np.arange(60)[:, None] / 20])
@pytest.mark.parametrize("components", [101, 2048])
def test_kernel_error_is_no_worse_than_rbf_samplers(X, components):
    def error(sampler):
        models = (sampler(gamma=0.4, n_components=components, random_state=s) for s in range(20))
        features = (model.fit_transform(X) for model in models)
        return np.sqrt(np.mean([(Z @ Z.T - rbf_kernel(X, gamma=0.4)) ** 2 for Z in features]))

    assert error(FastfoodSampler) < 1.2 * error(RBFSampler)


@pytest.mark.parametrize("X", [np.eye(400, 1025), np.eye(400, 1024), hadamard(512) / 512**0.5])
def test_distortion_is_no_worse_than_gaussian(X):
    def distortion(model):
        return np.sqrt(np.mean((np.sum(model.fit_transform(X) ** 2, axis=1) - 1) ** 2))

    gaussian = GaussianRandomProjection(64, random_state=0)
    assert distortion(HadamardRandomProjection(64)) < 1.1 * distortion(gaussian)


def test_automatic_parameters_follow_scikit_learn(rng):
    X = rng.normal(size=(30, 400)) + np.arange(400) / 100
    ours, theirs = HadamardRandomProjection(eps=0.5), GaussianRandomProjection(eps=0.5)
    assert ours.fit(X).n_components_ == theirs.fit(X).n_components_
    whole = HadamardRandomProjection().fit_transform(X)
    assert whole.shape == (30, 512)
    assert_allclose(whole @ whole.T, X @ X.T)
    expected = FastfoodSampler(1 / (400 * X.var())).fit_transform(X)
    assert_allclose(FastfoodSampler("scale").fit_transform(X), expected, atol=1e-9)


def test_huge_values_stay_bounded_or_are_refused():
    X = np.float32([[1e30, -1e20, 1e9], [1e7, 0, 0]])
    assert np.abs(FastfoodSampler(n_components=2).fit_transform(X)).max() <= 1.0001
    with pytest.raises(ValueError, match="too large"):
        HadamardRandomProjection(4).fit(np.ones((1, 64))).transform(np.full((1, 64), 3e38, "f"))


@pytest.mark.parametrize(
    ("width", "components"), [*SHAPES, (64, 10), (64, 64), (50, 50), (63, 64), (100, 99), (64, 70)]
)
def test_inverse_transform_is_the_pseudo_inverse(width, components, rng):
    model = HadamardRandomProjection(components).fit(np.ones((1, width)))
    features = rng.normal(size=(5, components))
    expected = features @ np.linalg.pinv(model.transform(np.eye(width)))
    assert_allclose(model.inverse_transform(features), expected, atol=1e-8 * abs(expected).max())
    assert model.inverse_transform(features.astype(np.float32)).dtype == np.float32
    with pytest.raises(ValueError, match=f"the {components} columns"):
        model.inverse_transform(np.ones((1, components + 1)))


@pytest.mark.parametrize("eps", [1e-3, 1e-9, 1e-200])
def test_a_tiny_eps_keeps_distances_exactly(eps):
    assert HadamardRandomProjection(eps=eps).fit(np.ones((100, 300))).n_components_ == 512
    assert HadamardRandomProjection(eps=eps).fit(np.ones((1, 300))).n_components_ == 1


@pytest.mark.parametrize("value", [0, 0.1, 1e-200, 1e200])
def test_constant_samples_give_a_gamma_of_one(value):
    X = np.full((20, 3), value)
    scaled, plain = FastfoodSampler("scale").fit(X), FastfoodSampler(1.0).fit(X)
    assert_array_equal(scaled.transform(np.eye(3)), plain.transform(np.eye(3)))


def test_a_gamma_beyond_the_floats_is_refused():
    for X in ([[1e-170, 0], [0, 1e-170]], [[1e200, -1e200]]):
        with pytest.raises(ValueError, match="scale it"):
            FastfoodSampler("scale").fit(X)
    with pytest.raises(ValueError, match="convert X to float64"):
        FastfoodSampler("scale").fit(np.eye(2) * 1e-50).transform(np.eye(2, dtype=np.float32))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["FastfoodSampler", "HadamardRandomProjection"])
def test_pickles_of_the_first_release_transform_as_they_did(name):
    model, X, expected = pickle.loads((SAVED / "estimators" / f"{name}.pickle").read_bytes())
    assert_allclose(model.transform(X), expected, rtol=0, atol=1e-14)
    assert_allclose(type(model)(**model.get_params()).fit_transform(X), expected, atol=1e-12)
