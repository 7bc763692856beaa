"""Every public class gives the same result for every container, alone and in batches."""

import importlib
import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
import assocmem.sklearn

# Exact in every float type, bfloat16 included.
ROWS = np.random.default_rng(0).integers(-16, 17, (6, 4)) / 8
NUMBERS = [1.5, 2.0, 4.25, 3.0, 8.0, 6.5]
INTEGERS = [5, -3, 2**40 + 1, 0, 17, 9]
WORDS = ["ant", "bee", "é", "a word longer than twelve bytes", "猫", "fox"]
NAMES = list("wxyz")


def tensor(x, dtype=None):
    torch = pytest.importorskip("torch")
    return torch.tensor(x).to(getattr(torch, dtype or np.asarray(x).dtype.name))


def by_name(rows):
    return dict(zip(NAMES, np.asarray(rows).T.copy(), strict=True))


COLUMNS = {
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas nullable": pd.array,
    "pandas object": lambda x: pd.Series(x, dtype=object),
    "pandas category": lambda x: pd.Series(x, dtype="category"),
    "pandas shuffled index": lambda x: pd.Series(x, index=range(len(x), 0, -1)),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda x: pa.chunked_array([x[:1], x[1:]]),
    "arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
}
FLAT = COLUMNS | {
    "numpy": np.array,
    "numpy strided": lambda x: np.repeat(x, 2)[::2],
    "numpy swapped": lambda x: np.array(x, np.array(x).dtype.newbyteorder()),
    "numpy object": lambda x: np.array(x, object),
    "numpy scalars": lambda x: list(np.array(x)),
}
FLAT_NUMBERS = FLAT | {"torch": tensor, "torch scalars": lambda x: list(tensor(x))}
FLOAT_COLUMNS = {
    f"{name} floats": lambda x, column=column: column([float(i) for i in x])
    for name, column in COLUMNS.items()
}
KEY_BATCHES = {
    f"{kind}, {name}": (keys, container)
    for kind, keys, containers in [
        ("int", INTEGERS, FLAT_NUMBERS | FLOAT_COLUMNS),
        ("str", WORDS, FLAT),
    ]
    for name, container in containers.items()
}
ANY_RANK = {
    "list": lambda x: x.tolist(),
    "float16": lambda x: x.astype(np.float16),
    "swapped": lambda x: x.astype(">f8"),
    "ml_dtypes": lambda x: x.astype(pytest.importorskip("ml_dtypes").bfloat16),
    "torch": tensor,
    "torch bfloat16": lambda x: tensor(x, "bfloat16"),
}
MATRICES = ANY_RANK | {
    "column-major": np.asfortranarray,
    "tuples": lambda x: [tuple(row) for row in x],
    "arrays": list,
    "tensors": lambda x: list(tensor(x)),
    "pandas": lambda x: pd.DataFrame(by_name(x)),
    "pandas nullable": lambda x: pd.DataFrame(by_name(x)).astype("Float64"),
    "polars": lambda x: pl.DataFrame(by_name(x)),
    "arrow": lambda x: pa.table(by_name(x)),
}
EMBEDDING_COLUMNS = {
    "pandas of arrays": lambda x: pd.Series(list(x)),
    "polars of lists": lambda x: pl.Series(x.tolist()),
    "polars of arrays": pl.Series,
    "arrow of lists": lambda x: pa.array(x.tolist()),
}
VECTORS = ANY_RANK | {"tuple": tuple, "pandas": pd.Series, "polars": pl.Series, "arrow": pa.array}


def filled(model, method, *arguments):
    getattr(model, method)(*arguments)
    return model


def conceptual_space():
    space = am.projection.ConceptualSpace({"first": NAMES[:2], "second": NAMES[2:]})
    return filled(space, "add_concept", "origin", [0.0] * 4)


def text_memory(ids):
    memory = am.TextMemory()
    memory.add([f"note {animal}" for animal in ["ox", "cat", "hen", "elk", "eel", "yak"]], ids=ids)
    return memory


def sparse_codebook():
    return am.projection.word_space(
        [0, 1, 0, 0, 1, 1, 0], window=2, min_count=1, weighting="counts"
    )


def tpr_space():
    return am.tpr.Space(["a", "b"], ["left", "right"])


def estimator(name, *y):
    return getattr(assocmem.sklearn, name)(random_state=0).fit(ROWS, *y)


SIGNS, EXACT = am.SignHash(4, 256, bias=1), am.ExactHash(256, active=8)

# Each takes a batch of vectors or a lone one, and gives a result for each.
VECTOR_QUERIES = {
    "SignHash": lambda: SIGNS.encode,
    "TopHash": lambda: am.TopHash(4, 64, 8).encode,
    "BucketHash": lambda: am.BucketHash(4, 4, 3).encode,
    "TileHash": lambda: am.TileHash([1] * 4, 256).encode,
    "Memory": lambda: filled(am.Memory(SIGNS), "fit", ROWS, NUMBERS).recall,
    "RidgeMemory": lambda: filled(am.RidgeMemory(SIGNS), "store", ROWS, NUMBERS).recall,
    "ErrorCorrectingMemory": lambda: (
        filled(am.ErrorCorrectingMemory(SIGNS), "fit", ROWS, NUMBERS).recall
    ),
    "BloomFilter": lambda: filled(am.BloomFilter(am.BucketHash(4, 9, 3)), "add", ROWS[:2]).score,
    "VectorMemory": lambda: (
        lambda x: filled(am.VectorMemory(4), "store", INTEGERS, ROWS).recall(x, 2)[1]
    ),
    "fwht": lambda: am.fwht,
    "Rotation": lambda: am.Rotation(4).apply,
    "Codebook": lambda: am.Codebook(range(6), ROWS).nearest,
    "SparseCodebook": lambda: sparse_codebook().nearest,
    "Subspace": lambda: am.projection.Subspace(ROWS[:2]).project,
    "ContextMemory": lambda: filled(am.projection.ContextMemory(4, 4), "store", ROWS, ROWS).recall,
    "MatrixMemory": lambda: (
        lambda x: filled(am.projection.MatrixMemory(4, 4, 4), "store", ROWS, ROWS, ROWS).recall(
            x, x
        )
    ),
    "ConceptualSpace": lambda: lambda x: conceptual_space().distance(x, "origin"),
    "Space": lambda: tpr_space().to_conceptual,
}

# Each takes a batch of vectors to keep, or to learn from.
VECTOR_BATCHES = {
    "ExactHash": EXACT.encode,
    "Memory": lambda x: filled(am.Memory(SIGNS, 4), "store", x, x).weights,
    "Memory.fit": lambda x: filled(am.Memory(EXACT, 4), "fit", x, x).weights,
    "RidgeMemory": lambda x: filled(am.RidgeMemory(SIGNS, 4), "store", x, x).recall(ROWS),
    "ErrorCorrectingMemory": lambda x: filled(
        am.ErrorCorrectingMemory(SIGNS, 4), "fit", x, x
    ).recall(ROWS),
    "StaticMap": lambda x: am.StaticMap(x, x).get(ROWS),
    "VectorMemory": lambda x: filled(am.VectorMemory(4), "store", WORDS, x).recall(ROWS, 2)[1],
    "Codebook": lambda x: am.Codebook(WORDS, x).vectors,
    "Subspace": lambda x: am.projection.Subspace.from_examples(x, 2).project(ROWS),
    "ContextMemory": lambda x: filled(am.projection.ContextMemory(4, 4), "store", x, x).weights,
    "MatrixMemory": lambda x: filled(am.projection.MatrixMemory(4, 4, 4), "store", x, x, x).weights,
}

# Each takes keys or ids, with `NUMBERS` or `ROWS` in their order, and then asks for `asked`.
KEYED = {
    "ExactHash": lambda keys, asked: EXACT.encode(asked) @ EXACT.encode(keys).T,
    "BlockHash": lambda keys, asked: (
        am.BlockHash(1024, active=4).encode(asked) @ am.BlockHash(1024, active=4).encode(keys).T
    ),
    "Memory": lambda keys, asked: filled(am.Memory(EXACT), "store", keys, NUMBERS).recall(asked),
    "RidgeMemory": lambda keys, asked: filled(am.RidgeMemory(EXACT), "store", keys, NUMBERS).recall(
        asked
    ),
    "BloomFilter": lambda keys, asked: filled(
        am.BloomFilter.for_capacity(99, 1e-4), "add", keys
    ).contains(asked),
    "StaticMap": lambda keys, asked: am.StaticMap(keys, NUMBERS).get(asked),
    "VectorMemory": lambda keys, asked: filled(am.VectorMemory(4), "store", keys, ROWS).score(
        ROWS[0], asked
    ),
    "MassGraph": lambda keys, asked: [
        strength
        for _, strength in filled(am.MassGraph(), "add_edges", keys, range(50, 56)).recall(asked)
    ],
    "TextMemory": lambda keys, asked: len(filled(text_memory(keys), "remove", asked)),
    "Codebook": lambda keys, asked: am.Codebook(keys, ROWS).vectors,
}

# Each takes a number for each of `WORDS`, or a lone one for all.
VALUED = {
    "Memory": lambda x: filled(am.Memory(EXACT), "store", WORDS, x).recall(WORDS),
    "Memory.fit": lambda x: filled(am.Memory(EXACT), "fit", WORDS, x).recall(WORDS),
    "RidgeMemory": lambda x: filled(am.RidgeMemory(EXACT), "store", WORDS, x).recall(WORDS),
    "ErrorCorrectingMemory": lambda x: filled(
        am.ErrorCorrectingMemory(SIGNS), "fit", ROWS, x
    ).recall(ROWS),
    "StaticMap": lambda x: am.StaticMap(WORDS, x).get(WORDS),
    "MassGraph": lambda x: filled(am.MassGraph(), "add_edges", WORDS, INTEGERS, x).edges()[2],
}


def cases(table):
    return pytest.mark.parametrize("model", table)


def failures(containers, check):
    """Run `check` on every container, and return what went wrong with each."""
    found = {}
    for name, container in containers.items():
        try:
            check(container)
        except pytest.skip.Exception:
            continue
        except Exception as error:
            found[name] = repr(error)[:300]
    return found


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(np.asarray(found, float), expected, rtol=1e-4, atol=1e-4)


@cases(VECTOR_QUERIES)
def test_a_batch_of_queries(model):
    ask = VECTOR_QUERIES[model]()
    expected = ask(ROWS)
    containers = MATRICES | EMBEDDING_COLUMNS
    assert not failures(containers, lambda make: assert_close(ask(make(ROWS)), expected))
    assert len(ask(ROWS[:0])) == 0


@cases(VECTOR_QUERIES)
def test_a_lone_query(model):
    ask = VECTOR_QUERIES[model]()
    expected = ask(ROWS)[1]
    assert not failures(VECTORS, lambda make: assert_close(ask(make(ROWS[1])), expected))


@cases(VECTOR_BATCHES)
def test_a_batch_of_vectors_to_keep(model):
    keep = VECTOR_BATCHES[model]
    containers = MATRICES | EMBEDDING_COLUMNS
    assert not failures(containers, lambda make: assert_close(keep(make(ROWS)), keep(ROWS)))


@pytest.mark.parametrize(
    "use",
    [pytest.param(lambda x, f=f: f()(x), id=name) for name, f in VECTOR_QUERIES.items()]
    + [pytest.param(f, id=f"{name} keeps") for name, f in VECTOR_BATCHES.items()],
)
def test_masked_entries_and_nulls_are_refused(use):
    masked = np.ma.array(ROWS, mask=np.arange(ROWS.size).reshape(ROWS.shape) == 5)
    nulls = dict(zip(NAMES, masked.T.tolist(), strict=True))
    for x in (masked, list(masked), pl.DataFrame(nulls), pa.table(nulls)):
        with pytest.raises(ValueError, match=r"masked|missing"):
            use(x)


@cases(KEYED)
def test_a_batch_of_keys(model):
    def check(case):
        keys, make = case
        expected = KEYED[model](keys, keys[1:4])
        assert_close(KEYED[model](make(keys), keys[1:4]), expected)
        asked = make(keys[1:4])
        if not (model == "MassGraph" and isinstance(asked, pd.Series)):  # which is a mapping
            assert_close(KEYED[model](keys, asked), expected)

    assert not failures(KEY_BATCHES, check)


@cases(KEYED)
def test_a_lone_key(model):
    def check(case):
        keys, key = case
        expected = np.asarray(KEYED[model](keys, keys[:1]))
        assert_close(np.ravel(KEYED[model](keys, key())), expected.ravel())

    lone = {
        "int": (INTEGERS, lambda: 5),
        "numpy int": (INTEGERS, lambda: np.uint8(5)),
        "numpy array": (INTEGERS, lambda: np.array(5)),
        "torch": (INTEGERS, lambda: tensor(5)),
        "str": (WORDS, lambda: "ant"),
        "numpy str": (WORDS, lambda: np.str_("ant")),
    }
    assert not failures(lone, check)


@cases(KEYED)
def test_bad_keys_are_refused_alike(model):
    def check(case):
        keys, error = case
        with pytest.raises(error):
            KEYED[model](keys, [5])

    bad = {
        f"{name} with {entry}": (column([1.0, 2.0, 3.0, 4.0, 5.0, entry]), ValueError)
        for name, column in [("pandas", pd.Series), ("polars", pl.Series), ("arrow", pa.array)]
        for entry in [None, 0.5]
    } | {
        "pandas words": (pd.Series([*WORDS[:5], None]), ValueError),
        "polars words": (pl.Series([*WORDS[:5], None]), ValueError),
        "masked": (np.ma.masked_equal(INTEGERS, 0), ValueError),
        "flat floats": (np.array(NUMBERS), (TypeError, ValueError)),
    }
    if model != "BloomFilter":
        bad["set"] = (set(INTEGERS), TypeError)
    assert not failures(bad, check)


@cases(VALUED)
def test_values(model):
    use = VALUED[model]
    containers = FLAT_NUMBERS | {"bfloat16": lambda x: tensor(x, "bfloat16"), "tuple": tuple}
    assert not failures(containers, lambda make: assert_close(use(make(NUMBERS)), use(NUMBERS)))
    lone = {"float": float, "numpy": np.float32, "array": np.array, "torch": tensor}
    assert not failures(lone, lambda make: assert_close(use(make(2.5)), use([2.5] * 6)))
    with pytest.raises(TypeError):
        use(set(NUMBERS))
    with pytest.raises(ValueError, match="missing"):
        use(pl.Series([*NUMBERS[:5], None]))


def test_lernmatrix():
    patterns = (ROWS > 0).astype(float)

    def check(make):
        matrix = filled(am.Lernmatrix(4, 4), "store", make(patterns), make(patterns))
        assert_array_equal(matrix.weights, patterns.T @ patterns > 0)
        assert_array_equal(matrix.recall(make(patterns)), matrix.recall(patterns))

    assert not failures(MATRICES | EMBEDDING_COLUMNS, check)


@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("name", assocmem.sklearn.__all__)
def test_estimators(name):
    model = estimator(name, [0, 1] * 3)
    ask = model.predict if hasattr(model, "predict") else model.transform
    assert not failures(MATRICES, lambda make: assert_close(ask(make(ROWS)), ask(ROWS)))


def test_no_public_class_is_left_out():
    covered = {*VECTOR_QUERIES, *VECTOR_BATCHES, *KEYED, "Lernmatrix"}
    # These are results and bases, or take grammars and sentences, which come in no container.
    others = {"FitReport", "Hash", "Grammar", "Network", "Outcome", "Tree", "ConceptualArray"}
    for module in map(importlib.import_module, ["assocmem", "assocmem.projection", "assocmem.tpr"]):
        members = {name: getattr(module, name) for name in module.__all__}
        classes = {
            name
            for name, member in members.items()
            if inspect.isclass(member) and not issubclass(member, Exception)
        }
        assert classes <= covered | others
