"""The saved-file format, on the pinned file of every class."""

import gzip
import io
import json
import os
import pickle
import pickletools
import random
import signal
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest

import assocmem as am
from assocmem import _storage
from support import SAVED, run_code

FILES = sorted(SAVED.glob("v*/*.npz"))
PICKLES = [path for file in FILES if (path := file.with_suffix(".pickle")).exists()]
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


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.stem)
def test_a_pickle_of_the_first_release_opens_whole(path):
    assert contents(pickle.loads(path.read_bytes())) == contents(am.load(path.with_suffix(".npz")))


@each_file
def test_a_new_pickle_holds_only_public_names(path):
    steps = pickletools.genops(pickle.dumps(am.load(path), protocol=2))
    names = [name for step, name, _ in steps if step.name == "GLOBAL" and "assocmem" in name]
    assert names
    assert [name for name in names if "._" in name or " _" in name] == []


@each_file
def test_a_mapped_object_equals_a_loaded_one(path, tmp_path):
    item = am.load(path)
    item.save(tmp_path / "new")
    assert contents(am.load(path, mmap=True)) == contents(item)
    assert contents(am.load(tmp_path / "new", mmap=True)) == contents(item)


@pytest.fixture(params=[4, None], ids=["sparse", "dense"])
def memory(request):
    memory = am.Memory(am.ExactHash(1_000_001, active=request.param), 4)
    memory.store(np.arange(10), np.ones((10, 4)))
    return memory


def test_a_mapped_object_never_changes_its_file(memory, tmp_path):
    memory.save(tmp_path / "file")
    first, second = (am.load(tmp_path / "file", mmap=True) for _ in range(2))
    first.store("new", [1, 2, 3, 4])
    assert first.recall("new").round().tolist() == [1, 2, 3, 4]
    assert contents(am.load(tmp_path / "file")) == contents(memory)
    first.save(tmp_path / "file")
    assert contents(second) == contents(memory)


@pytest.mark.parametrize(("mmap", "copies"), [(False, 1), (True, 0)])
def test_loading_makes_no_spare_copy(memory, tmp_path, mmap, copies):
    memory.save(tmp_path / "file")
    tracemalloc.start()
    am.load(tmp_path / "file", mmap=mmap)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / memory.weights.nbytes == pytest.approx(copies, abs=0.1)


def test_damage_is_found_in_a_mapped_array(memory, tmp_path):
    memory.save(tmp_path / "file")
    with (tmp_path / "file").open("r+b") as file:
        file.seek(2**20)
        file.write(b"damage")
    with pytest.raises(ValueError, match="damaged"):
        am.load(tmp_path / "file", mmap=True)


@pytest.mark.parametrize(("opener", "mode"), [(open, "wb"), (open, "ab"), (gzip.open, "wb")])
def test_file_objects_are_written_and_read_from_where_they_stand(opener, mode, tmp_path):
    item = am.load(SAVED / "v1" / "Memory.npz")
    with opener(tmp_path / "file", mode) as file:
        file.write(b"title")
        item.save(file)
    with opener(tmp_path / "file", "rb") as file:
        assert file.read(5) == b"title"
        assert contents(am.load(file)) == contents(item)


def test_misused_file_objects_are_named():
    with pytest.raises(TypeError, match="binary file, got StringIO"):
        am.ExactHash(8).save(io.StringIO())
    with pytest.raises(TypeError, match="needs a path"):
        am.load(io.BytesIO(), mmap=True)
    file = io.BytesIO()
    am.ExactHash(8).save(file)
    with pytest.raises(ValueError, match=r"seek\(0\)"):
        am.load(file)
    am.ExactHash(16).save(file)
    file.seek(0)
    with pytest.raises(ValueError, match="only one object"):
        am.load(file)


def test_a_read_only_file_is_kept(tmp_path):
    am.ExactHash(8).save(tmp_path / "file")
    (tmp_path / "file").chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        am.ExactHash(16).save(tmp_path / "file")
    assert [am.load(path) for path in tmp_path.iterdir()] == [am.ExactHash(8)]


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
