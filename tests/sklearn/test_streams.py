"""Streams as they come: any scale, late classes, drift, and changes between batches."""

import enum
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from assocmem.sklearn import MemoryClassifier, MemoryRegressor
from reference.ridge import decays
from support import SAVED

each_solver = pytest.mark.parametrize("solver", ["ridge", "delta"])
each_kind = pytest.mark.parametrize("kind", [MemoryClassifier, MemoryRegressor])


def small(kind, solver="ridge", **options):
    return kind(solver, **{"n_components": 256, "n_tables": 64, "n_bits": 6} | options)


def output(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def feed(model, X, y, step):
    for start in range(0, len(y), step):
        model.partial_fit(X[start : start + step], y[start : start + step])
    return model


@each_solver
@pytest.mark.parametrize(
    ("offset", "scale", "step"), [(2000, 5, 1), (1.7e9, 1e3, 7), (0, 1e-200, 50), (0, 1e200, 1500)]
)
def test_a_stream_finds_its_scale(solver, offset, scale, step, rng):
    x = rng.uniform(-3, 3, (1500, 1))
    X, y = offset + scale * x, np.sin(x[:, 0])
    model = feed(small(MemoryRegressor, solver), X, y, step)
    assert model.score(X, y) > 0.99
    assert model.center_ / scale == pytest.approx(offset / scale, abs=0.2, rel=0)


def test_dates_in_their_order():
    years = np.linspace(1990, 2025, 12_000)[:, None]
    y = np.sin(years[:, 0])
    assert feed(small(MemoryRegressor, n_components=1024), years, y, 100).score(years, y) > 0.97


@pytest.mark.parametrize("form", ["smooth", "jittered", "whole"])
def test_dates_that_go_on_growing(form, rng):
    years = np.linspace(1990, 2000, 90_000, endpoint=False)
    years = {"smooth": years, "jittered": rng.normal(years, 0.02), "whole": years // 1}[form]
    X, y = years[:, None], np.sin(2 * years)
    model = feed(small(MemoryRegressor, n_components=1024), X, y, 300)
    assert model.score(X[::50], y[::50]) > 0.97


def test_a_slow_clock_beside_a_steady_feature(rng):
    X = np.column_stack([np.arange(60_000) / 1000, rng.normal(size=60_000)])
    model = feed(small(MemoryRegressor, n_components=32), X, X[:, 0], 500)
    assert model.center_[0] > 15


def test_a_sorted_stream_holds_a_bounded_number(monkeypatch):
    monkeypatch.setattr("assocmem.sklearn._placement.MOST_HELD_NUMBERS", 20_000)
    X = np.arange(12_000.0)[:, None]
    model = feed(small(MemoryRegressor, n_components=32), X, X[:, 0], 100)
    assert model.n_samples_seen_ == len(X)
    assert len(pickle.dumps(model)) < X.nbytes / 5


@each_kind
def test_lone_samples_are_held_in_order_and_compactly(kind, rng):
    X, y, weights = rng.normal(size=(1024, 2)), np.arange(1024) % 3, rng.uniform(1, 2, 1024)
    model = small(kind, n_components=32, half_life=300)
    for i in range(1024):
        size = len(pickle.dumps(model)) if i == 1023 else 0
        model.partial_fit(X[i : i + 1], y[i : i + 1], sample_weight=weights[i : i + 1])
    assert size < 5 * X.nbytes
    at_once = clone(model).partial_fit(X, y, sample_weight=weights)
    assert_allclose(output(model, X), output(at_once, X), atol=1e-8)


@each_kind
@each_solver
def test_samples_without_weight_do_not_fix_the_centre(kind, solver, rng):
    X, y = rng.normal(size=(1500, 2)), np.arange(1500) % 2
    model = small(kind, solver).partial_fit(X + 1e5, y, sample_weight=np.zeros(1500))
    X[:, 0] += 10 * y
    assert model.partial_fit(X, y).score(X, y) > 0.9


@each_solver
def test_members_of_a_string_enumeration_stay_apart(solver):
    kinds = list(enum.Enum("Kind", {"CAT": "cat", "DOG": "dog"}, type=str))
    model = feed(small(MemoryClassifier, solver), [[0, 1], [1, 0]], kinds, 1)
    cat, dog = model.predict([[0, 1], [1, 0]])
    assert cat is kinds[0]
    assert dog is kinds[1]


@each_solver
def test_a_class_without_samples_has_no_probability(solver):
    model = small(MemoryClassifier, solver).partial_fit([[0, 1]], ["b"], classes=["a", "b", "c"])
    assert_array_equal(model.predict_proba([[9, -9]]), [[0, 1, 0]])
    model.partial_fit([[9, -9]], ["a"])
    assert_array_equal(model.predict([[9, -9], [0, 1]]), ["a", "b"])


@each_kind
@pytest.mark.parametrize("dtype", ["M8[D]", "M8[ns]", "m8[s]"])
def test_times_must_be_given_as_numbers(kind, dtype):
    with pytest.raises(TypeError, match="convert times"):
        small(kind).fit(np.arange(4).astype(dtype)[:, None], [0, 0, 1, 1])


@pytest.mark.parametrize("each", [150, 1500, 9000])
def test_towns_that_come_one_after_another(each, rng):
    towns = np.array([[48.1, 11.5], [52.5, 13.4], [52.7, 13.5], [52.9, 13.6]])
    y = np.repeat(np.arange(4), each)
    X = towns[y] + rng.normal(0, 0.01, (len(y), 2))
    assert (
        feed(MemoryClassifier(n_components=2048), X, y, 10 if each < 9000 else 200).score(X, y)
        > 0.99
    )


@each_kind
def test_a_constant_start_fixes_nothing(kind, rng):
    X = np.vstack([np.full((1200, 1), 500.0), 500 + rng.normal(0, 1e-3, (600, 1))])
    y = (X[:, 0] > 500).astype(int)
    assert feed(small(kind), X, y, 100).score(X[1200:], y[1200:]) > 0.9


@each_kind
def test_held_samples_are_copied_and_then_dropped(kind, rng):
    X, y = rng.normal(size=(1024, 200)), np.arange(1024) % 2
    model, buffer = small(kind, n_components=32), np.empty((64, 200))
    for rows in np.arange(1024).reshape(-1, 64):
        buffer[:] = X[rows]
        model.partial_fit(sparse.csr_array(buffer) if rows[0] == 128 else buffer, y[rows])
    assert_allclose(output(model, X), output(clone(model).fit(X, y), X), atol=1e-9)
    assert len(pickle.dumps(model)) < X.nbytes / 20


@each_kind
@pytest.mark.parametrize("half_life", [None, 900])
def test_predicting_between_samples_changes_nothing(kind, half_life, rng):
    X = rng.normal(size=(640, 5))
    y = (X[:, 0] > 0) + (X[:, 1] > 1) * 1
    model = small(kind, n_components=512, center=0, bias=1, half_life=half_life)
    model.partial_fit(X[:600], y[:600])
    for i in range(600, 640):
        model.predict(X[i : i + 1])
        model.partial_fit(X[i : i + 1], y[i : i + 1])
    assert_allclose(output(model, X), output(clone(model).fit(X, y), X), atol=1e-6)


@each_kind
@each_solver
def test_a_half_life_is_a_sample_weight(kind, solver, rng):
    X, y = rng.normal(size=(400, 3)), rng.integers(3, size=400)
    decaying = small(kind, solver, half_life=80).fit(X, y)
    weighted = small(kind, solver).fit(X, y, decays(400, 80))
    assert_allclose(output(decaying, X), output(weighted, X), atol=1e-7)


@each_kind
@each_solver
def test_a_half_life_follows_drift(kind, solver, rng):
    X = rng.normal(size=(4000, 2))
    y = (X[:, 0] > 0) ^ (np.arange(4000) >= 3700)
    forgetting, keeping = (
        feed(
            small(kind, solver, half_life=half_life, rate=0.01 if not half_life else 0.5), X, y, 50
        )
        for half_life in (40, None)
    )
    assert np.mean(forgetting.predict(X).round() == (X[:, 0] < 0)) > 0.9
    assert np.mean(keeping.predict(X).round() == (X[:, 0] < 0)) < 0.8


def test_the_delta_table_decays_as_if_at_each_sample(rng):
    X, y = rng.normal(size=(300, 3)), np.arange(300) % 2
    weights = rng.integers(3, size=300) / 2
    model = small(MemoryClassifier, "delta", half_life=3, center=0, bias=1, rate=0.8)
    for rows in np.array_split(np.arange(300), 4):
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    codes = model.memory_.hash.encode(X)
    table = np.zeros(codes.shape[1])
    for code, label, weight in zip(codes, y, weights, strict=True):
        table *= 0.5 ** (1 / 3)
        table += 0.8 * weight * code * (2 * label - 1 - code @ table) / 64
    assert_allclose(model.decision_function(X), codes @ table, atol=1e-5)


def test_new_labels_seldom_copy_the_delta_table(rng):
    X, y = rng.normal(size=(100, 30)), rng.permutation(100)
    model, tables = small(MemoryClassifier, "delta", center=0, bias=1), []
    for i in range(100):
        tables.append(model.partial_fit(X[i : i + 1], y[i : i + 1]).memory_)
    assert len(set(map(id, tables))) <= 9
    assert_array_equal(model.predict(X), y)


@each_kind
@each_solver
def test_parameters_take_effect_or_are_refused(kind, solver, rng):
    X, y = rng.normal(size=(1100, 3)), np.arange(1100) % 2
    start = pickle.dumps(small(kind, solver).partial_fit(X, y))
    plain = output(pickle.loads(start).partial_fit(X[:50], y[:50]), X)
    for change in [{"half_life": 20}, {"alpha": 30} if solver == "ridge" else {"rate": 0.1}]:
        model = pickle.loads(start).set_params(**change).partial_fit(X[:50], y[:50])
        assert not np.allclose(output(model, X), plain)
    size = {"n_components": 99} if solver == "ridge" else {"n_bits": 3}
    other = {"solver": "delta" if solver == "ridge" else "ridge"}
    for change in [size, other, {"bias": 2}, {"center": np.zeros(3)}, {"random_state": 1}]:
        model = pickle.loads(start).set_params(**change)
        with pytest.raises(ValueError, match=f"{next(iter(change))} cannot change"):
            model.partial_fit(X, y)
        assert_array_equal(output(model, X), output(pickle.loads(start), X))
        assert_array_equal(output(model.fit(X, y), X), output(clone(model).fit(X, y), X))


@each_kind
def test_later_batches_are_checked_like_the_first(kind, rng):
    X, y = pd.DataFrame(rng.normal(size=(20, 2)), columns=["a", "b"]), np.arange(20) % 2
    named, plain = small(kind).partial_fit(X, y), small(kind).partial_fit(X.to_numpy(), y)
    for model, batch, message in [
        (named, X[["b", "a"]], "order"),
        (named, X.assign(a=np.inf), "infinity"),
        (plain, np.ma.masked_less(X.to_numpy(), 0), "masked"),
        (plain, X.to_numpy()[:0], "0 sample"),
        (plain, X.to_numpy()[0], "2D"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(batch, y)
    with pytest.warns(UserWarning, match="feature names"):
        named.predict(X.to_numpy())
    assert_array_equal(output(named, X), output(plain, X.to_numpy()))


def test_a_signal_keeps_the_class_counts_in_step(rng):
    X, y = rng.normal(size=(500_000, 1)), np.arange(500_000, dtype=np.uint8) % 2
    model = MemoryClassifier(n_components=2048, center=0, bias=1).partial_fit(X[:2], y[:2])

    def checkpoint(*_):
        pickle.dumps(model)

    before = signal.signal(signal.SIGALRM, checkpoint)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(RuntimeError, match="signal handler"):
            model.partial_fit(X, y)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert model.class_count_.sum() == model.memory_.count == model.memory_.gram[0, 0]


@each_kind
@each_solver
@pytest.mark.parametrize(("method", "count"), [("fit", 200), ("partial_fit", 30)])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickles_of_the_first_release(kind, solver, method, count):
    """The outputs are those of 0.1.0, before and after it learnt 100 more samples."""
    X = np.random.RandomState(0).normal(size=(400, 3)) + 1
    y = np.array(["a", "b", "c"])[X.argmax(1)] if kind is MemoryClassifier else np.sin(X[:, 0]) + 5
    name = f"{kind.__name__}-{solver}-{method}"
    with np.load(SAVED / "estimators" / "outputs.npz") as outputs:
        before, after = outputs[name]
    model = pickle.loads((SAVED / "estimators" / f"{name}.pickle").read_bytes())
    assert_allclose(output(model, X[390:]), before, atol=1e-6)
    model = pickle.loads(pickle.dumps(model))
    model.partial_fit(X[count : count + 100], y[count : count + 100])
    assert_allclose(output(model, X[390:]), after, atol=1e-6)
    if kind is MemoryClassifier:
        model.partial_fit(np.full((20, 3), -9), ["A"] * 20)
        assert model.predict([[-9, -9, -9]]) == ["A"]
        assert model.predict_proba([[-9, -9, -9]])[0, 0] > 0.5
    assert clone(model).fit(X, y).score(X, y) > 0.5
    assert b"assocmem.sklearn._" not in pickle.dumps(model)
