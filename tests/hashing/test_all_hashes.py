import zlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from support import SAVED, copies

KEYS = (np.arange(60).reshape(20, 3) * 37 % 23 - 11) / 3

# Saved weights are useless under other codes: these checksums must never change.
GOLDEN = [
    (am.ExactHash(1000, seed=1), 0x44246241),
    (am.ExactHash(1000, active=8, seed=1), 0x3A2FD52B),
    (am.SignHash(3, 1000, bias=0.5, seed=1), 0xE4B9EE95),
    (am.TopHash(3, 1000, 10, seed=1), 0xC29155D8),
    (am.BucketHash(3, 10, 6, seed=1), 0x5DCBD632),
    (am.TileHash([0.5, 1, 3], 1000, periods=[None, 2.2, None], seed=1), 0xFA1A8164),
]
HASHES = [hash for hash, _ in GOLDEN]


@pytest.mark.parametrize(("hash", "checksum"), GOLDEN)
def test_golden_codes(target, hash, checksum):
    assert zlib.crc32(hash.encode(KEYS)) == checksum


@pytest.mark.parametrize("hash", HASHES[1:])
def test_version_1_files_open(hash):
    assert am.load(SAVED / "v1" / f"{type(hash).__name__}.npz") == hash


@pytest.mark.parametrize("hash", HASHES)
def test_copies_are_equal(hash, tmp_path):
    for other in copies(hash, tmp_path):
        assert_array_equal(other.encode(KEYS), hash.encode(KEYS))
        assert [other == each for each in HASHES] == [hash is each for each in HASHES]
        assert other in {hash}


@pytest.mark.parametrize("hash", HASHES)
def test_entries_and_bits_belong_to_one_kind_each(hash):
    assert_array_equal(np.count_nonzero(hash.encode(KEYS), axis=1), hash.active)
    with pytest.raises(TypeError, match="needs a"):
        (hash.bits if hash.sparse else hash.entries)(KEYS)
    if hash.sparse:
        assert (np.diff(hash.entries(KEYS)[0]) > 0).all()


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: am.ExactHash(0), ValueError, "size"),
        (lambda: am.ExactHash(10**12), ValueError, "size"),
        (lambda: am.ExactHash(64.0), TypeError, "size"),
        (lambda: am.ExactHash(8, active=9), ValueError, "active"),
        (lambda: am.ExactHash(8, seed=-1), ValueError, "seed"),
        (lambda: am.SignHash(2**40, 8), ValueError, "dim"),
        (lambda: am.SignHash(2, 8, bias=np.nan), ValueError, "bias"),
        (lambda: am.TopHash(2, 8, 9), ValueError, "active"),
        (lambda: am.BucketHash(2, 8, 64), ValueError, "bits"),
        (lambda: am.BucketHash(2, 1024, 35), ValueError, "size"),
        (lambda: am.TileHash([1, 0], 64), ValueError, "widths"),
        (lambda: am.TileHash([], 64), ValueError, "widths"),
        (lambda: am.TileHash([1], 8), ValueError, "tilings"),
        (lambda: am.TileHash([1], 64, periods=[0]), ValueError, "periods"),
        (lambda: am.TileHash([1], 64, periods=[1, 2]), ValueError, "periods"),
    ],
)
def test_bad_arguments_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()
