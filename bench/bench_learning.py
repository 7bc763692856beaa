"""Learning from streams"""

import functools
import os
import runpy
import time
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.kernel_approximation import RBFSampler
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.random_projection import GaussianRandomProjection

import assocmem as am
import assocmem.dask
from assocmem.sklearn import FastfoodSampler, HadamardRandomProjection, MemoryClassifier
from measuring import peak_megabytes

LARGE, CORES = pytest.mark.large, len(os.sched_getaffinity(0))
FASHION = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "examples" / "fashion.py"))


@functools.cache
def fashion():
    if not FASHION["DEBIAN_FOLDER"].exists():
        pytest.skip("needs Debian's dataset-fashion-mnist")
    return FASHION["read_fashion"]()


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


@functools.cache
def fourier_ridge(threads):
    """The peer's accuracy and seconds. It is slow, so it runs once for each thread count."""
    X, y, test_X, test_y = fashion()

    def fit_and_predict():
        sampler = RBFSampler(gamma=0.01, n_components=4096, random_state=0).fit(X[:1])
        gram, sums = 0.1 * np.eye(4096, dtype=np.float32, order="F"), 0
        for rows in np.split(np.arange(len(X)), 10):
            features = sampler.transform(X[rows])
            gram = linalg.blas.ssyrk(1, features.T, 1, gram, overwrite_c=True)
            sums = sums + features.T @ np.eye(10, dtype=np.float32)[y[rows]]
        weights = linalg.cho_solve(linalg.cho_factor(gram, overwrite_a=True), sums)
        return np.mean((sampler.transform(test_X) @ weights).argmax(axis=1) == test_y)

    return timed(fit_and_predict)


@pytest.mark.peer("RBFSampler with ridge")
@pytest.mark.parametrize("threads", [1] if CORES == 1 else [1, pytest.param(CORES, marks=LARGE)])
@pytest.mark.parametrize("how", ["fit", "class by class", "fit, delta"])
def test_fashion_mnist(row, how, threads):
    """`MemoryClassifier` on Fashion-MNIST

    Learns 60,000 images and predicts 10,000, with the default parameters: through `fit`, through
    one `partial_fit` for each class, and through `fit` with `solver="delta"`. The peer is
    `RBFSampler(gamma=0.01, n_components=4096)` in float32, with ridge regression by `syrk` and
    Cholesky. Ours is the better of two runs, and the peer runs once.
    """
    X, y, test_X, test_y = fashion()
    classes = [(X[y == label], y[y == label]) for label in range(10)]

    def fit_and_predict():
        model = MemoryClassifier("delta" if "delta" in how else "ridge")
        if how.startswith("fit"):
            return model.fit(X, y).score(test_X, test_y)
        for batch in classes:
            model.partial_fit(*batch)
        return model.score(test_X, test_y)

    accuracy, seconds = row.once(lambda: min(timed(fit_and_predict) for _ in range(2)))
    peer_accuracy, peer_seconds = fourier_ridge(threads)
    row.record(
        accuracy=f"{accuracy:.2%}",
        peer_accuracy=f"{peer_accuracy:.2%}",
        assocmem_seconds=seconds,
        peer_seconds=peer_seconds,
        speed_ratio=peer_seconds / seconds,
    )
    assert accuracy >= (0.877 if "delta" in how else 0.86)


def predict_then_learn(model, X, y):
    """Return the share of right predictions."""
    right = 0
    for i in range(len(y)):
        right += model.predict(X[i : i + 1]).item() == y.item(i)
        model.partial_fit(X[i : i + 1], y[i : i + 1])
    return right / len(y)


@pytest.mark.peer("solving anew")
@pytest.mark.parametrize(("half_life", "steps"), [(None, 100), pytest.param(5000, 10, marks=LARGE)])
def test_ridge_step(row, half_life, steps):
    """`MemoryClassifier`: predict and learn one sample

    The mean time for a Fashion-MNIST image, after 6,000 others. The peer is the same model when it
    factorises anew, as it does after a large batch and once in 640 single samples.
    """
    X, y, _, _ = fashion()
    model = MemoryClassifier(alpha=0.25, half_life=half_life).fit(X[:6000], y[:6000])
    _, solve = timed(lambda: model.set_params(alpha=0.5).partial_fit(X[:1], y[:1]).predict(X[:1]))
    rows = slice(6000, 6000 + steps)
    _, seconds = row.once(lambda: timed(lambda: predict_then_learn(model, X[rows], y[rows])))
    row.record(
        assocmem_seconds=seconds / steps, peer_seconds=solve, speed_ratio=solve * steps / seconds
    )


@pytest.mark.peer("river ARFClassifier")
@pytest.mark.parametrize("stream", ["Phishing", "ImageSegments", "Bananas"])
def test_delta_stream(row, stream):
    """`solver="delta"`: predict and learn one at a time

    A whole stream that is bundled with river, of 1,250, 2,310 and 5,300 samples, from a new model.
    Both have default parameters, and get the raw features in their own form. Each time is the
    better of two runs.
    """
    river = pytest.importorskip("river.datasets"), pytest.importorskip("river.forest")
    rows, labels = zip(*getattr(river[0], stream)(), strict=True)
    X, y = np.array([list(each.values()) for each in rows], float), np.array(labels)

    def ours():
        return predict_then_learn(MemoryClassifier("delta").partial_fit(X[:1], y[:1]), X[1:], y[1:])

    def peer():
        model, right = river[1].ARFClassifier(seed=0), 0
        for sample, label in zip(rows, labels, strict=True):
            right += model.predict_one(sample) == label
            model.learn_one(sample, label)
        return right / (len(rows) - 1)

    accuracy, seconds = row.once(lambda: min(timed(ours) for _ in range(2)))
    peer_accuracy, peer_seconds = min(timed(peer) for _ in range(2))
    row.record(
        accuracy=f"{accuracy:.1%}",
        peer_accuracy=f"{peer_accuracy:.1%}",
        assocmem_seconds=seconds,
        peer_seconds=peer_seconds,
        speed_ratio=peer_seconds / seconds,
    )


@LARGE
@pytest.mark.parametrize("solver", ["ridge", "delta"])
def test_memory_of_a_stream(row, solver, rng):
    """Memory against the number of samples

    The rise in peak resident memory, in megabytes, while a default `MemoryClassifier` takes batches
    of 2,000 samples of 64 features in 10 classes and then predicts.
    """
    X, y = rng.random((2000, 64), np.float32), rng.integers(10, size=2000)

    def stream(samples):
        model = MemoryClassifier(solver)
        for _ in range(samples // len(X)):
            model.partial_fit(X, y)
        model.predict(X)

    for samples in (20_000, 100_000):
        row.record(**{f"{samples:,} samples": round(peak_megabytes(lambda n=samples: stream(n)))})
    row.once(lambda: None)


@pytest.mark.peer("RBFSampler")
@pytest.mark.parametrize(
    ("width", "components", "samples"),
    [(784, 4096, 2000), (784, 4096, 1), (64, 4096, 2000), (2, 4096, 2000)]
    + [(width, 100, 20_000) for width in (2, 8, 16, 32, 128)],
)
def test_fastfood(row, width, components, samples, rng):
    """`FastfoodSampler.transform`

    Uniform float32 samples, beside `RBFSampler`. The error ratio is our root-mean-square error in
    the kernel matrix of 200 samples over the peer's, each over five seeds.
    """
    X, gamma = rng.random((max(samples, 200), width), np.float32), 6 / width
    kernel = rbf_kernel(X[:200], gamma=gamma)

    def fitted(kind, seed=0):
        return kind(gamma=gamma, n_components=components, random_state=seed).fit(X[:1])

    def error(kind):
        features = (fitted(kind, seed).transform(X[:200]) for seed in range(5))
        return np.sqrt(np.mean([(Z @ Z.T - kernel) ** 2 for Z in features]))

    ours, peer = fitted(FastfoodSampler), fitted(RBFSampler)
    row.race(lambda: ours.transform(X[:samples]), lambda: peer.transform(X[:samples]))
    row.record(error_ratio=float(error(FastfoodSampler) / error(RBFSampler)))


@pytest.mark.peer("GaussianRandomProjection")
@pytest.mark.parametrize(
    ("width", "components", "order"),
    [(4096, 512, "C"), (4096, 512, "F"), (4096, 32, "C"), (784, 128, "C"), (128, 32, "C")],
)
def test_projection(row, width, components, order, threads, rng):
    """`HadamardRandomProjection.transform`

    2,000 uniform float32 samples, beside `GaussianRandomProjection`; order F is a data frame's. The
    distortion ratio is our root-mean-square relative error in 1,000 squared distances over the
    peer's.
    """
    X = np.asarray(rng.random((2000, width), np.float32), order=order)
    ours = HadamardRandomProjection(components).fit(X)
    peer = GaussianRandomProjection(components, random_state=0).fit(X)

    def distortion(model):
        before, after = (np.sum((Z[::2] - Z[1::2]) ** 2, axis=1) for Z in (X, model.transform(X)))
        return np.sqrt(np.mean((after / before - 1) ** 2))

    row.race(lambda: ours.transform(X), lambda: peer.transform(X), rounds=4)
    row.record(distortion_ratio=float(distortion(ours) / distortion(peer)))


def numpy_ridge(hash, keys, values, weights):
    """Solve for the weights through the smaller of B'B and BB'."""
    if hash.sparse:
        rows, signs = hash.entries(keys)
        starts = np.arange(0, rows.size + 1, hash.active)
        entries = signs.ravel().astype(np.float32), rows.ravel(), starts
        codes = sparse.csr_array(entries, (len(keys), hash.size))
    else:
        codes = hash.encode(keys).astype(np.float32)
    if weights is not None:
        roots = np.sqrt(weights)[:, None]
        codes, values = (
            sparse.csr_array(codes * roots) if hash.sparse else codes * roots,
            values * roots,
        )
    few = len(keys) < hash.size
    gram = codes @ codes.T if few else codes.T @ codes
    gram = (gram.toarray() if hash.sparse else gram).astype(np.float64)
    gram.flat[:: len(gram) + 1] += 0.1 * hash.active
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    if few:
        return codes.T @ linalg.cho_solve(factor, values)
    return linalg.cho_solve(factor, codes.T @ values)


HASHES = {
    "SignHash(64, 256)": am.SignHash(64, 256),
    "SignHash(64, 2048)": am.SignHash(64, 2048),
    "BucketHash(64, 32, 6)": am.BucketHash(64, 32, 6),
}


@pytest.mark.peer("NumPy and SciPy")
@pytest.mark.parametrize(
    ("pairs", "weighted"),
    [(100, False), (1500, False), (5000, False), (5000, True)]
    + [pytest.param(20_000, weighted, marks=LARGE) for weighted in (False, True)],
)
@pytest.mark.parametrize("hash", HASHES)
def test_ridge_memory(row, hash, pairs, weighted, rng):
    """`RidgeMemory`: store and solve

    Normal keys with 10 values each. The peer takes the same codes from our hash, multiplies them in
    float32 (as SciPy sparse arrays if they are sparse), and solves the smaller of the primal and
    the dual system by Cholesky in float64. With a random weight for each pair, both multiply in
    float64.
    """
    weights = rng.random(pairs) if weighted else None
    keys = rng.standard_normal((pairs, 64), np.float32)
    values = rng.integers(10, size=(pairs, 10)).astype(np.float32)

    def ours():
        memory = am.RidgeMemory(HASHES[hash], 10)
        memory.store(keys, values, sample_weight=weights)
        return memory.weights

    np.testing.assert_allclose(ours(), numpy_ridge(HASHES[hash], keys, values, weights), atol=1e-6)
    row.race(ours, lambda: numpy_ridge(HASHES[hash], keys, values, weights), rounds=2)


@pytest.mark.peer("one store")
@pytest.mark.parametrize("chunk", [2000, 20_000])
def test_dask(row, chunk, threads, rng):
    """`assocmem.dask.fit`

    40,000 keys of 64 numbers into `SignHash(64, 2048)` on Dask's threaded scheduler. The peer is
    our own `store` of the whole array in memory, so the ratio shows what chunks and merging cost.
    """
    keys, values = rng.standard_normal((40_000, 64), np.float32), rng.integers(9, size=40_000)
    chunked = da.from_array(keys, (chunk, -1)), da.from_array(values, chunk)
    empty = functools.partial(am.RidgeMemory, HASHES["SignHash(64, 2048)"])
    row.race(
        lambda: am.dask.fit(empty(), *chunked, num_workers=threads),
        lambda: empty().store(keys, values),
        rounds=2,
    )
