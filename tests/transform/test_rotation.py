import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from reference.transform import rotate
from support import SAVED, copies

AROUND_POWERS = [2**k + step for k in range(6, 15) for step in (-1, 0, 1)]
MODEL_WIDTHS = [80, 768, 1000, 1536, 10944, 13696, 29568]


@pytest.mark.parametrize("dim", [*range(1, 35), 63, 64, 65, 127, 128, 129, 255, 256, 257])
def test_the_matrix_is_orthogonal_and_invert_is_its_transpose(dim):
    rotation = am.Rotation(dim, seed=dim)
    matrix = rotation.apply(np.eye(dim))
    assert_allclose(matrix @ matrix.T, np.eye(dim), atol=1e-14)
    assert_allclose(rotation.invert(np.eye(dim)), matrix.T, atol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dim", [*range(1, 10), 16, 24, 33, *AROUND_POWERS, *MODEL_WIDTHS, 70_001])
def test_bits_match_the_definition_on_every_target(dim, dtype, rng, targets):
    x = rng.standard_normal((53 if dim < 300 else 3, dim), dtype)
    rotation = am.Rotation(dim, seed=5)
    expected = rotate(x, 5)
    restored = rotation.invert(expected)
    assert_allclose(restored, x, atol=50 * np.finfo(dtype).eps, rtol=0)
    for _ in targets:
        assert np.array_equal(rotation.apply(x), expected)
        assert np.array_equal(rotation.invert(expected), restored)


@pytest.mark.parametrize("dim", [dim for dim in AROUND_POWERS + MODEL_WIDTHS if dim >= 64])
def test_spikes_and_halves_are_spread_evenly(dim, rng):
    rotation = am.Rotation(dim)
    places = np.linspace(0, dim - 1, min(dim, 2**21 // dim)).round().astype(int)
    spikes = np.zeros((len(places), dim), np.float32)
    spikes[np.arange(len(places)), places] = 1
    halves = np.ones((8, dim))
    halves[2:] = rng.standard_normal((6, dim))
    halves[::2, : dim // 2] = halves[1::2, dim // 2 :] = 0
    assert abs(rotation.apply(spikes)).max() < 7.5 / np.sqrt(dim)
    energy = rotation.apply(halves) ** 2
    share = energy[:, : dim // 2].sum(1) / energy.sum(1)
    # Under a dense random rotation the share has a deviation of 1 / sqrt(2 dim).
    assert abs(share - 0.5).max() < 4.5 / np.sqrt(2 * dim)


@pytest.mark.parametrize(
    ("dim", "dtype", "digest"),
    [
        (5, "<f4", "b4fd6520fe5a39f0"),
        (5, "<f8", "9410931fa62abec7"),
        (128, "<f4", "e6a75ec0fc36725f"),
        (128, "<f8", "ec00844df375af7a"),
        (1000, "<f4", "ee24b04d2e359e1b"),
        (1000, "<f8", "a7798b696cea8df2"),
        (13696, "<f4", "33a6f6f8378465b1"),
        (13696, "<f8", "38ee08a0fe5002e3"),
    ],
)
def test_golden_values(dim, dtype, digest, target):
    x = (np.arange(dim) % 17 - 8).astype(dtype)
    rotation = am.Rotation(dim, seed=2**64 - 1)
    both = np.array([rotation.apply(x), rotation.invert(x)], dtype)
    assert hashlib.sha256(both).hexdigest()[:16] == digest


@pytest.mark.parametrize("dim", [7, 100, 256])
def test_batches_and_threads_change_nothing(dim, rng, set_threads):
    x = rng.standard_normal((2, 1500, dim), np.float32)
    rotation = am.Rotation(dim)
    expected = [[rotation.apply(vector) for vector in batch] for batch in x]
    for count in (1, 3):
        set_threads(count)
        assert np.array_equal(rotation.apply(x), expected)


def test_python_threads_share_a_new_rotation(rng):
    x = rng.standard_normal((4, 20_000))
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(am.Rotation(20_000).apply, [x] * 8))
    assert all(np.array_equal(result, am.Rotation(20_000).apply(x)) for result in results)


def test_layouts_and_types(rng):
    rotation = am.Rotation(100)
    x = rng.integers(0, 100, (700, 100))
    expected = rotation.apply(x.astype(float))
    for variant in (
        x,
        x.tolist(),
        x.astype(">f8"),
        x.astype(np.uint8),
        np.asfortranarray(x, float),
    ):
        result = rotation.apply(variant)
        assert result.dtype == np.float64
        assert_array_equal(result, expected)
    assert_array_equal(rotation.apply(x.astype(np.float16)), rotation.apply(x.astype(np.float32)))
    assert rotation.apply([]).shape == rotation.invert(np.empty((0, 100))).shape == (0, 100)


@pytest.mark.parametrize("dim", [100, 128])
def test_out_may_be_the_input_strided_or_overlapping(dim, rng):
    rotation = am.Rotation(dim)
    memory = rng.standard_normal((1001, dim))
    for x, out in [
        (memory, memory),
        (memory[:-1], memory[1:]),
        (memory, memory[::-1, ::-1]),
        (memory[::2], memory[::2]),
    ]:
        expected = rotation.invert(x.copy())
        assert rotation.invert(x, out=out) is out
        assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dim", range(1, 41))
def test_short_rows_have_the_same_bits_in_any_batch(dim, dtype, rng, targets):
    x = rng.standard_normal((2100, dim), dtype)
    rotation, expected = am.Rotation(dim, seed=3), rotate(x, 3)
    restored = [rotation.invert(row) for row in expected[:40]]
    for _ in targets:
        for count in (2, 7, 9, 16, 37, len(x)):
            assert np.array_equal(rotation.apply(x[:count]), expected[:count])
        assert np.array_equal(rotation.invert(expected[:40]), restored)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("dim", "block"), [(96, 32), (96, 24), (96, 96), (6, 1), (5000, None)])
def test_blocks_along_any_axis(dim, block, dtype, rng, target):
    x = rng.standard_normal((3, 70, dim)).astype(dtype)
    rotation = am.Rotation(dim, seed=2, block=block)
    runs = x.astype(np.promote_types(dtype, "f")).reshape(-1, block or dim)
    expected = rotate(runs, 2).reshape(x.shape)
    for axis in (0, -2, 2):
        view = np.moveaxis(x, -1, axis)
        for moved in (view, view.copy()):
            result = rotation.apply(moved, axis=axis)
            assert_array_equal(np.moveaxis(result, axis, -1), expected)
        assert rotation.invert(result, axis=axis, out=result) is result
        assert_array_equal(np.moveaxis(result, axis, -1), rotation.invert(expected))


def test_a_block_is_saved(tmp_path):
    rotation = am.Rotation(12, seed=7, block=6)
    for other in copies(rotation, tmp_path):
        assert repr(other) == "Rotation(12, seed=7, block=6)"
        assert_array_equal(other.apply(np.eye(12)), rotation.apply(np.eye(12)))


def test_copies_and_the_saved_file_are_the_same_rotation(tmp_path, rng):
    rotation = am.Rotation(100, seed=7)
    x = rng.standard_normal(100)
    for other in [*copies(rotation, tmp_path), am.load(SAVED / "v1" / "Rotation.npz")]:
        assert repr(other) == "Rotation(100, seed=7)"
        assert_array_equal(other.apply(x), rotate(x, 7))
    assert abs(am.Rotation(100, seed=8).apply(x) - rotation.apply(x)).max() > 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: am.Rotation(0), ValueError, "dim must be at least 1"),
        (lambda: am.Rotation(2**40), ValueError, "dim must be at most"),
        (lambda: am.Rotation(8.0), TypeError, "dim must be an integer"),
        (lambda: am.Rotation(8, block=3), ValueError, "block must divide dim"),
        (lambda: am.Rotation(8).apply(np.ones((2, 8)), 0), ValueError, "an axis 0 of length 8"),
        (lambda: am.Rotation(8).apply(np.ones(8), 1), np.exceptions.AxisError, "axis 1"),
        (lambda: am.Rotation(8, seed=-1), ValueError, "seed"),
        (
            lambda: am.Rotation(8).apply(np.ones(9)),
            ValueError,
            "x must have a last axis of length 8",
        ),
        (lambda: am.Rotation(8).invert(np.ones((8, 2))), ValueError, "y must have a last axis"),
        (lambda: am.Rotation(1).apply(np.array(1.0)), ValueError, "last axis"),
        (lambda: am.Rotation(8).apply(np.ones(8, complex)), TypeError, "real numbers"),
        (lambda: am.Rotation(8).apply(np.ones(8), out=np.ones(8, "f4")), TypeError, "dtype"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
