"""``.npz`` archives that are written atomically, and read without trusting them."""

import math
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np

from assocmem._inputs.arrays import Array


def write(path: str | os.PathLike[str], arrays: dict[str, Array]) -> None:
    """Write `arrays` to a temporary file, and rename that to `path` once it is on disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"path must name a regular file, got {os.fspath(path)!r}")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"the folder of path {os.fspath(path)!r} does not exist")
    temporary = target.with_name(f".assocmem-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            np.savez(file, **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> dict[str, Array]:
    """Read every array, allocating no more than the file's own size."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if sum(member.file_size for member in members) > os.fstat(file.fileno()).st_size:
                    raise ValueError("its members are larger than the file")
                return {
                    member.filename.removesuffix(".npy"): _read_member(archive, member)
                    for member in members
                }
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy report damage through a dozen types
            raise ValueError(
                f"it is damaged, cut short or not an assocmem file ({error})"
            ) from error


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        # An array that ends with its member is also read up to the checksum.
        if stream.tell() + math.prod(shape) * dtype.itemsize != member.file_size:
            raise ValueError(f"the shape of {member.filename} does not match its size")
        stream.seek(0)
        array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
