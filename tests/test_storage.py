"""The saved-file format, on the pinned file of every class."""

import json
import os
import pickle
import random
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import assocmem as am
from assocmem import _storage
from support import SAVED, run_code

FILES = sorted(SAVED.glob("v*/*.npz"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def contents(item):
    arrays = {}
    header = _storage._encode(item, "", arrays)
    return header, {name: array.tobytes() for name, array in arrays.items()}


def rewritten(path, folder, change):
    """Copy a file with sound checksums, after change(header, arrays)."""
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    np.savez(folder / "new.npz", header=np.frombuffer(json.dumps(header).encode(), "u1"), **arrays)
    return folder / "new.npz"


def test_every_class_has_a_pinned_file():
    assert {type(am.load(path))._saved_as for path in FILES} == set(_storage._classes)


def test_a_new_interpreter_knows_every_class():
    code = f"print(len([am.load(path) for path in {list(map(str, FILES))!r}]))"
    assert int(run_code(code)) == len(FILES)


@each_file
def test_saving_and_pickling_lose_nothing(path, tmp_path):
    item = am.load(path)
    item.save(tmp_path / "no suffix")
    assert [each.name for each in tmp_path.iterdir()] == ["no suffix"]
    assert contents(am.load(tmp_path / "no suffix")) == contents(item)
    assert contents(pickle.loads(pickle.dumps(item))) == contents(item)


@each_file
def test_a_cut_or_flipped_file_is_never_misread(path, tmp_path):
    data, expected, rng = path.read_bytes(), contents(am.load(path)), random.Random(0)
    damaged = tmp_path / "damaged"
    for length in [0, len(data) - 1, *rng.sample(range(len(data)), 10)]:
        damaged.write_bytes(data[:length])
        with pytest.raises(ValueError, match="cannot load"):
            am.load(damaged)
    for bit in rng.sample(range(8 * len(data)), 100):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        damaged.write_bytes(flipped)
        try:
            item = am.load(damaged)
        except ValueError:
            continue
        assert contents(item) == expected  # the bit was in a date or the like


def nodes(header):
    yield header
    for child in header["objects"].values():
        yield from nodes(child)


ODD_VALUES = [None, -1, 0, 2**62, 2**70, 0.5, float("nan"), "text", [], [[1]], {}, True]
ODD_ARRAYS = [
    np.ravel,
    np.transpose,
    np.zeros_like,
    lambda array: array[None],
    lambda array: np.atleast_1d(array)[1:],
    lambda array: np.atleast_1d(array)[::-1],
    lambda array: np.zeros((0, 2**40)),
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, -(2**62)),
    lambda array: np.full(array.shape, 2**31 - 1).astype(array.dtype),
    lambda array: np.full(array.shape, "x"),
    lambda array: array.astype(complex),
]


@each_file
def test_crafted_contents_give_a_value_error_or_a_sound_object(path, tmp_path):
    rng, refused = random.Random(0), 0

    def change(header, arrays):
        node = rng.choice(list(nodes(header)))
        name = rng.choice([*node["values"], *node["arrays"], "class"])
        if name in node["values"]:
            node["values"][name] = rng.choice(ODD_VALUES)
        elif name in node["arrays"]:
            arrays[node["arrays"][name]] = rng.choice(ODD_ARRAYS)(arrays[node["arrays"][name]])
        else:
            node["class"] = rng.choice(sorted(_storage._classes))

    for _ in range(int(os.environ.get("ASSOCMEM_FUZZ_CASES", "60"))):
        crafted = rewritten(path, tmp_path, change)
        try:
            item = am.load(crafted)
        except ValueError:
            refused += 1
            continue
        item.save(crafted)
        assert contents(am.load(crafted)) == contents(item)
    assert refused > 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"version": 2}, "newer"), ({"format": "other"}, "not an assocmem"), ({"class": "X"}, "'X'")],
)
def test_a_newer_or_foreign_header_is_named(tmp_path, fields, message):
    with pytest.raises(ValueError, match=message):
        am.load(rewritten(FILES[0], tmp_path, lambda header, _: header.update(fields)))


def test_foreign_archives_are_refused(tmp_path):
    np.savez(tmp_path / "plain.npz", x=[1])
    np.savez(tmp_path / "pickled.npz", header=np.array([print], object))
    np.savez_compressed(tmp_path / "bomb.npz", header=np.zeros(10**6))
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open("x.npy", "w") as file:
        description = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
        np.lib.format.write_array_header_1_0(file, description)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not an assocmem file"):
            am.load(path)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        am.load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        am.ExactHash(8).save(tmp_path / "absent" / "hash")


@posix_only
def test_saving_follows_a_link_and_keeps_permissions(tmp_path):
    (tmp_path / "file").touch(mode=0o600)
    (tmp_path / "link").symlink_to("file")
    am.ExactHash(8).save(tmp_path / "link")
    assert am.load(tmp_path / "file") == am.ExactHash(8)
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


def save_with_no_room(path, on_full):
    return f"""if True:
        import resource, signal, assocmem as am
        signal.signal(signal.SIGXFSZ, signal.{on_full})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        am.Memory(am.ExactHash(100_000)).save({str(path)!r})
    """


@posix_only
def test_the_old_file_survives_a_full_disk(tmp_path):
    am.ExactHash(8).save(tmp_path / "file")
    with pytest.raises(AssertionError, match="OSError"):
        run_code(save_with_no_room(tmp_path / "file", "SIG_IGN"))
    assert [am.load(path) for path in tmp_path.iterdir()] == [am.ExactHash(8)]


@posix_only
def test_the_old_file_survives_the_death_of_the_process(tmp_path):
    am.ExactHash(8).save(tmp_path / "file")
    code = save_with_no_room(tmp_path / "file", "SIG_DFL")
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -signal.SIGXFSZ
    assert am.load(tmp_path / "file") == am.ExactHash(8)
