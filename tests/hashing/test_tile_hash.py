import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import assocmem as am
from reference import hashes

# Multiples of 1/64 are exact, so no point sits within rounding of a border.
POINTS = st.lists(st.integers(-200, 200).map(lambda n: n / 64), min_size=3, max_size=3)


@given(POINTS, POINTS, st.sampled_from([0, -1e6, 2.0**44]), st.sampled_from([1, 5, 16]))
def test_points_share_the_rows_of_the_tiles_that_they_share(a, b, shift, tilings):
    widths, points = [4.0, 2.0, 8.0], np.array([a, b]) + shift
    hash = am.TileHash(widths, 2**40, tilings=tilings, periods=[None, 6.0, None])
    rows, _ = hash.entries(points)
    tiles = [
        hashes.tiles(point - shift % 1 - shift // 24 * 24, widths, tilings, [0, 3, 0])
        for point in points
    ]
    assert list(rows[0] == rows[1]) == [one == other for one, other in zip(*tiles, strict=True)]


def test_overlap_falls_linearly_across_zero():
    rows, _ = am.TileHash([1.0], 2**30, tilings=8).entries(np.arange(-4, 6)[:, None] / 8)
    assert_array_equal((rows == rows[0]).sum(axis=1), [8, 7, 6, 5, 4, 3, 2, 1, 0, 0])


def test_a_wrapped_axis_has_no_seam():
    hash = am.TileHash([0.5], 2**30, periods=[2 * np.pi])
    rows, _ = hash.entries([[0.01], [2 * np.pi - 0.01], [0.01 - 20 * np.pi], [-1e-300], [np.pi]])
    assert_array_equal((rows == rows[0]).sum(axis=1), [16, 15, 16, 15, 0])


def test_huge_coordinates_have_tiles_of_their_own():
    points = [[1e19], [2e19], [-1e19], [1e300], [1e308], [1.1e308], [-1e308], [0.0]]
    rows, _ = am.TileHash([1e-3], 2**40).entries(points)
    assert len(np.unique(rows)) == rows.size


@pytest.mark.parametrize("coordinate", [np.nan, np.inf])
def test_points_must_be_finite(coordinate):
    with pytest.raises(ValueError, match="finite"):
        am.TileHash([1, 1], 64).entries([0, coordinate])
