import tracemalloc
import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from assocmem import tpr
from support import SAVED, copies

FILLERS, ROLES = ["A", "B", "C"], ["x", "y"]
GRAM = [[1, 0.5, 0], [0.5, 1, -0.2], [0, -0.2, 1]]


@pytest.mark.parametrize(
    "options",
    [{}, {"filler_dim": 5, "role_dim": 4}, {"filler_similarity": GRAM, "role_similarity": 0.6}],
)
def test_against_the_kronecker_matrix(options, rng):
    space = tpr.Space(FILLERS, ROLES, **options)
    basis = np.kron(space.role_codes, space.filler_codes)
    assert space.bindings == ("A/x", "B/x", "C/x", "A/y", "B/y", "C/y")
    assert_allclose(space.encode_many([b] for b in space.bindings), basis.T, atol=1e-12)
    c, a = rng.standard_normal((2, 4, 6)), rng.standard_normal((2, 4, space.dim))
    assert_allclose(space.to_neural(c), c @ basis.T, atol=1e-12)
    assert_allclose(space.to_conceptual(a), a @ np.linalg.pinv(basis).T, atol=1e-12)
    unbound = space.unbind(space.to_neural(c), "y")
    assert_allclose(unbound, c[..., 3:] @ space.filler_codes.T, atol=1e-12)
    assert space.decode(space.encode(["C/y"])) == {"y": "C"}


@pytest.mark.parametrize(
    ("count", "dim", "similarity"),
    [(300, None, None), (3, 7, 0.3), (3, 2, -0.5), (3, 1, 1), (3, 3, 1), (3, 4, GRAM), (1, 1, 0.5)],
)
def test_similarities_are_met(count, dim, similarity):
    space = tpr.Space(range(count), ROLES, filler_dim=dim, filler_similarity=similarity)
    expected = np.where(np.eye(count), 1, similarity or 0)
    assert_allclose(space.filler_codes.T @ space.filler_codes, expected, atol=1e-12)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-10), ("f4", 1e-4)])
@pytest.mark.parametrize("dim", [20, 150, 400])
def test_the_similarities_of_embeddings(dim, dtype, tolerance, rng):
    embeddings = rng.standard_normal((300, dim)) + 0.3
    embeddings = (embeddings / np.linalg.norm(embeddings, axis=1)[:, None]).astype(dtype)
    gram = embeddings @ embeddings.T
    space = tpr.Space(range(300), ["x"], filler_dim=dim, filler_similarity=gram)
    assert_allclose(space.filler_codes.T @ space.filler_codes, gram, atol=tolerance)
    vectors = space.encode_many([(filler, "x")] for filler in range(300))
    assert space.decode(vectors) == [{"x": filler} for filler in range(300)]
    if dim >= 300:
        assert_allclose(space.to_conceptual(np.eye(dim)).T, np.linalg.pinv(vectors.T), atol=1e-9)


def test_dependent_codes_have_no_conceptual_coordinates(rng):
    vectors = rng.standard_normal((200, 300))
    vectors[150] = vectors[3] - vectors[140]
    space = tpr.Space(am.Codebook(range(200), vectors), ["x"])
    assert space.decode(space.encode("150/x")) == {"x": 150}
    with pytest.raises(ValueError, match="linearly dependent"):
        space.to_conceptual(vectors[150])


def test_ways_to_write_a_structure():
    space = tpr.Space(["and/or", "é", 7], [0, "S/NP"])
    expected = space.to_neural([1, 0, 1, 0, 1, 0])
    decomposed = unicodedata.normalize("NFD", "é")
    for structure in [
        ["and/or/0", "7/0", "é/S/NP"],
        {("and/or", 0), (np.int64(7), 0), (decomposed, "S/NP")},
        iter([["and/or", 0], "7/0", f"{decomposed}/S/NP"]),
        {"and/or/0": 1, (7, 0): 0.25, "7/0": 0.75, "é/S/NP": np.float32(1)},
    ]:
        assert_allclose(space.encode(structure), expected, atol=1e-12)
    assert_allclose(space.encode(["7/0", "7/0"]), 2 * space.encode("7/0"))
    assert not space.encode([]).any()


def test_a_structure_of_several_blocks(rng):
    space = tpr.Space(range(50), range(30), filler_dim=1024)
    c = rng.standard_normal(1500)
    assert_allclose(space.encode(dict(zip(space.bindings, c, strict=True))), space.to_neural(c))


@pytest.mark.parametrize("filler_dim", [None, 40])
def test_threshold_and_batches(filler_dim):
    space = tpr.Space(range(60), ROLES, filler_dim=filler_dim)
    a = space.encode({"1/x": 0.25, "2/y": 0.2})
    assert space.decode(a) == {"x": 1}
    assert space.decode(a, threshold=0.1) == {"x": 1, "y": 2}
    assert space.decode([[a, 0 * a, 1e200 * a]]) == [[{"x": 1}, {}, {"x": 1, "y": 2}]]
    assert space.decode([]) == space.decode(space.encode_many([])) == []


def test_arrays_as_people_have_them():
    space = tpr.Space(FILLERS, ROLES)
    a = space.encode_many([["A/x"], ["B/y"]])
    for other in [a.astype(">f8"), a.astype("f4"), np.asfortranarray(a), a.repeat(2, 1)[:, ::2]]:
        assert space.decode(other) == [{"x": "A"}, {"y": "B"}]
        assert_allclose(space.to_conceptual(other), np.eye(6)[[0, 4]], atol=1e-6)


def test_a_large_vocabulary_in_few_dimensions(rng):
    sentences = [dict(enumerate(rng.integers(5000, size=n).tolist())) for n in range(61)]
    tracemalloc.start()
    space = tpr.Space(range(5000), range(60), filler_dim=256)
    vectors = space.encode_many([(word, i) for i, word in s.items()] for s in sentences)
    decoded = space.decode(vectors)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert decoded == sentences
    assert peak < 100e6
    assert_allclose(np.linalg.norm(space.filler_codes, axis=0), 1)
    with pytest.raises(ValueError, match="5,000 fillers in 256 dimensions"):
        space.to_conceptual(vectors[0])


@pytest.mark.parametrize("filler_dim", [None, 32])
def test_compressed_roles_decode_exactly(filler_dim, rng):
    space = tpr.Space(range(100), range(31), filler_dim=filler_dim, role_dim=16)
    structures = [
        dict(zip(rng.permutation(31)[:n].tolist(), rng.integers(100, size=n).tolist(), strict=True))
        for n in range(21)
    ]
    vectors = space.encode_many(structures)
    assert space.decode(vectors) == space.decode(1e200 * vectors) == structures
    assert space.decode(vectors + rng.normal(0, 0.02, vectors.shape)) == structures
    assert space.decode(space.encode({"1/0": 0.4, "2/0": 0.6, "3/1": 0.2, "4/2": -1})) == {0: 2}


def test_own_codes():
    fillers = am.Codebook(FILLERS, [[2, 0], [0, 1], [5, 5]])
    space = tpr.Space(fillers, am.Codebook(ROLES, [[1, 0], [1, 3]]))
    assert_array_equal(space.encode(["A/y"]), [2, 0, 6, 0])
    assert space.decode(space.encode(["A/x", "B/y"])) == {"x": "A", "y": "B"}


def test_seeds():
    first, again, other = (tpr.Space(FILLERS, ROLES, seed=s).filler_codes for s in (1, 1, 2**40))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert not first.flags.writeable


def test_copies(tmp_path):
    space = tpr.Space(["a", 1, "1"], ROLES, filler_similarity=0.4)
    a = space.encode([(1, "x"), ("1", "y")])
    for other in copies(space, tmp_path):
        assert_array_equal(other.to_conceptual(a), space.to_conceptual(a))
        assert other.decode(a) == {"x": 1, "y": "1"}


def test_the_saved_file_and_its_codes_are_pinned():
    saved, fresh = am.load(SAVED / "v1" / "Space.npz"), tpr.Space(FILLERS, ROLES, filler_dim=4)
    assert saved.decode(fresh.encode(["B/x", "C/y"])) == {"x": "B", "y": "C"}
    assert_allclose(saved.to_neural(np.eye(6)), fresh.to_neural(np.eye(6)), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"fillers": "AB"}, TypeError, "fillers must be a sequence"),
        ({"fillers": ["A", "A"]}, ValueError, "twice"),
        ({"roles": []}, ValueError, "roles must not be empty"),
        ({"filler_dim": 10**12}, ValueError, "smaller filler_dim"),
        ({"filler_similarity": -0.6}, ValueError, "at least -0.5"),
        ({"filler_similarity": 0.2, "filler_dim": 2}, ValueError, "rank 3"),
        ({"filler_similarity": 0.2, "filler_dim": 1}, ValueError, "cannot be met"),
        ({"role_similarity": GRAM}, ValueError, "shape"),
        ({"role_similarity": [[1, 0], [1, 1]]}, ValueError, "symmetric"),
        ({"role_similarity": [[1, 2], [2, 1]]}, ValueError, "from -1 to 1"),
        ({"filler_similarity": 2 * np.eye(3) - 1}, ValueError, "semidefinite"),
        ({"roles": am.Codebook(ROLES, np.eye(2)), "role_dim": 3}, ValueError, "Codebook"),
        ({"roles": am.Codebook(ROLES, 1j * np.eye(2))}, TypeError, "real"),
        ({"roles": am.Codebook(ROLES, np.zeros((2, 2)))}, ValueError, "zero"),
    ],
)
def test_refused_spaces(options, error, cause):
    with pytest.raises(error, match=cause):
        tpr.Space(**{"fillers": FILLERS, "roles": ROLES} | options)


@pytest.mark.parametrize(
    ("method", "argument", "error", "cause"),
    [
        ("encode", ["Z/c"], KeyError, "unknown filler 'Z'"),
        ("encode", ["a/z"], KeyError, "unknown role 'z'"),
        ("encode", [("a", "z")], KeyError, "unknown role 'z'"),
        ("encode", ["ac"], ValueError, "filler/role"),
        ("encode", ["a/b/c"], ValueError, "ambiguous"),
        ("encode", [("a", "c", 1)], TypeError, "filler/role"),
        ("encode", {"a/c": np.nan}, ValueError, "activation of 'a/c'"),
        ("encode", None, TypeError, "structure"),
        ("decode", np.ones(5), ValueError, "length 4"),
        ("decode", [1, np.inf, 0, 0], ValueError, "finite"),
    ],
)
def test_refused_calls(method, argument, error, cause):
    with pytest.raises(error, match=cause):
        getattr(tpr.Space(["a", "a/b"], ["c", "b/c"]), method)(argument)


@pytest.mark.parametrize(("fillers", "roles"), [([3, 7], [0, 1]), (["x", "a/b"], ["r", "a/b/r"])])
def test_encode_takes_what_decode_gives(fillers, roles):
    space, structure = tpr.Space(fillers, roles), dict(zip(roles, fillers, strict=True))
    assert space.decode(space.encode(structure)) == structure
    assert np.allclose(
        space.encode({f"{fillers[0]}/{roles[0]}": 3}), 3 * space.encode({roles[0]: fillers[0]})
    )
