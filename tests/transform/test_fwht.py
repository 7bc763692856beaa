"""What the transform computes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from reference.transform import butterflies, walsh_matrix

ORDERINGS = ["natural", "sequency", "dyadic"]
KEPT_TYPES = ["float32", "float64", "complex64", "complex128", "int64"]


def sample(rng, shape, dtype):
    values = 20 * rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 20j * rng.standard_normal(shape)
    return (abs(values) if np.dtype(dtype).kind == "u" else values).astype(dtype)


def test_published_values():
    assert am.fwht([1, 0, 1, 0, 0, 1, 1, 0]).tolist() == [4, 2, 0, -2, 0, 2, 0, 2]
    signal, matlab = [19, -1, 11, -9, -7, 13, -15, 5], [2, 3, 0, 4, 0, 0, 10, 0]
    assert am.fwht(signal, norm="forward", ordering="sequency").tolist() == matlab
    assert am.ifwht(matlab, norm="forward", ordering="sequency").tolist() == signal


@pytest.mark.parametrize("n", [2**k for k in range(13)])
def test_every_length_matches_the_matrix(n, target, rng):
    x = rng.integers(-100, 100, (3, n))
    expected = np.einsum("ij,kj->ik", x, walsh_matrix(n))
    for dtype in KEPT_TYPES:
        result = am.fwht(x.astype(dtype))
        assert result.dtype == dtype
        assert_array_equal(result, expected)


@pytest.mark.parametrize("ordering", ORDERINGS[1:])
@pytest.mark.parametrize("n", [2**k for k in range(13)])
def test_orderings_match_their_definitions(n, ordering, rng):
    x = rng.integers(-100, 100, (n, 3))
    expected = np.einsum("kj,ji->ki", walsh_matrix(n, ordering), x)
    for dtype in KEPT_TYPES:
        assert_array_equal(am.fwht(x.astype(dtype), axis=0, ordering=ordering), expected)
        assert_array_equal(am.fwht(x.T.astype(dtype, order="C"), ordering=ordering), expected.T)


def test_a_long_walsh_function_changes_sign_as_often_as_its_sequency():
    coefficients = np.zeros(2**18, np.float32)
    coefficients[123_456] = 1
    function = am.ifwht(coefficients, ordering="sequency")
    assert np.count_nonzero(np.diff(function)) == 123_456


# Each shape is (outer, length, inner); together they reach every pass of the core.
SHAPES = [
    *[(3, 2**k, 1) for k in range(17)],
    *[(2, 2**k, inner) for k in (0, 1, 3, 4, 7, 12) for inner in (2, 3, 4, 16, 37)],
    *[(5000, 4, 1), (1100, 128, 1), (1, 2**17, 1), (1, 2**18, 1), (1, 2**20, 1), (1, 2**16, 3)],
    *[(1, 1, 70_001), (1, 2, 70_001), (2, 16, 9001), (1, 256, 1000), (1, 512, 512)],
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_bits_are_the_same_on_every_target_at_any_alignment(shape, dtype, rng, targets):
    x = sample(rng, shape, dtype)
    expected = butterflies(x, 1)
    for _ in targets:
        margin = rng.integers(1, 17)
        memory = np.full(x.size + 2 * margin, 7, dtype)
        out = memory[margin:-margin].reshape(shape)
        assert np.array_equal(am.fwht(x, axis=1, out=out), expected)
        if dtype != "int64":
            out[...] = x
            assert np.array_equal(am.ifwht(out, axis=1, out=out), expected / shape[1])
        assert (memory[:margin] == 7).all()
        assert (memory[-margin:] == 7).all()


@pytest.mark.parametrize("shape", [(2**22,), (300, 2048)])
def test_the_thread_count_changes_nothing(shape, rng, set_threads):
    x = rng.random(shape, np.float32)
    expected = butterflies(x)
    for count in (1, 3):
        set_threads(count)
        assert np.array_equal(am.fwht(x), expected)


@st.composite
def layouts(draw, shape, dtype):
    """An empty array whose axes are permuted, spaced and reversed."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, -3])) for _ in shape]
    dtype = np.dtype(dtype).newbyteorder(draw(st.sampled_from("===S")))
    base = np.zeros([shape[i] * abs(step) for i, step in zip(order, steps, strict=True)], dtype)
    return base[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))


@settings(max_examples=120)
@given(data=st.data())
def test_any_shape_layout_type_and_option(data, target, rng):
    shape = data.draw(st.lists(st.integers(0, 5), min_size=1, max_size=4))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    length = 2 ** data.draw(st.integers(0, 8))
    n = data.draw(st.sampled_from([None, length]))
    shape[axis] = length if n is None else data.draw(st.integers(0, 2 * length))
    dtype = data.draw(st.sampled_from([*KEPT_TYPES, "float16", "bool", "int8", "uint8", "uint64"]))
    norm = data.draw(st.sampled_from(["backward", "ortho", "forward", None]))
    ordering = data.draw(st.sampled_from(ORDERINGS))
    inverse = data.draw(st.booleans())
    x = data.draw(layouts(shape, dtype))
    x[...] = sample(rng, shape, dtype)
    x.flags.writeable = False

    matrix = walsh_matrix(length, ordering).astype(float)
    matrix /= {"ortho": length**0.5, "forward": length}.get(norm, 1)
    matrix = matrix.T / (matrix[0] @ matrix[0]) if inverse else matrix
    kept = np.moveaxis(x, axis, -1)[..., :length]
    expected = np.moveaxis(kept @ matrix[:, : kept.shape[-1]].T, -1, axis)
    if x.dtype.kind in "biu":
        unscaled = norm == "forward" if inverse else norm in ("backward", None)
        result_type = "int64" if unscaled else "float64"
    else:
        result_type = "float32" if dtype == "float16" else dtype

    call = am.ifwht if inverse else am.fwht
    result = call(x, n, axis, norm, ordering=ordering)
    assert (result.dtype, result.shape) == (result_type, expected.shape)
    tolerance = 1e-5 if result_type in ("float32", "complex64") else 1e-13
    assert_allclose(result, expected, atol=tolerance * abs(expected).max(initial=1), rtol=0)
    out = data.draw(layouts(result.shape, result_type))
    assert call(x, n, axis, norm, ordering=ordering, out=out) is out
    assert_array_equal(out, result)


def test_nan_and_infinity_pass_through(target):
    x = np.zeros((3, 64), np.float32)
    x[0, 5], x[1, 5] = np.nan, np.inf
    result = am.fwht(x)
    assert np.isnan(result[0]).all()
    assert_array_equal(result[1], np.inf * walsh_matrix(64)[5])
    assert not result[2].any()


def test_integers_are_exact_up_to_the_edge_of_int64():
    assert am.fwht(np.full(256, 127, np.int8))[0] == 127 * 256
    assert am.fwht([2**62, 2**62 - 1]).tolist() == [2**63 - 1, 1]
    assert am.fwht([[2**62 + 1, 0], [0, -(2**62)]]).tolist() == [[2**62 + 1] * 2, [-(2**62), 2**62]]
    assert am.fwht([2**62, 2**62], norm="forward").tolist() == [2.0**62, 0]


@pytest.mark.parametrize(
    "x", [[2**62, 2**62], [2**62, -(2**62)], [0, -(2**63)], np.array([2**63, 0], np.uint64)]
)
def test_integers_never_wrap(x):
    out = np.zeros(2, np.int64)
    with pytest.raises(OverflowError, match="int64"):
        am.fwht(x, out=out)
    assert not out.any()
