"""``.npz`` archives that are written atomically, and read or mapped without trusting them."""

import math
import mmap
import os
import shutil
import struct
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._storage.adoption import ALIGNMENT, aligned_bytes, unshared

# A ZIP member's local header: fixed fields, then the lengths of its name and its extra fields.
_LOCAL_HEADER = struct.Struct("<26xHH")
_ZIP64_FIELD_BYTES = 20
_PADDING_FIELD = struct.Struct("<HHH")  # zipalign's: its id, its length and the alignment
_READ_BYTES = 2**18
_SMALLEST_MAPPED_BYTES = 2**12


def replace(path: str | os.PathLike[str], arrays: dict[str, Array]) -> None:
    """Write `arrays` to a temporary file, and rename that to `path` once it is on disk."""
    target = Path(path).resolve()
    if target.exists():
        if not target.is_file():
            raise ValueError(f"path must name a regular file, got {os.fspath(path)!r}")
        # A rename asks only for the folder's permission.
        if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise PermissionError(f"path {os.fspath(path)!r} is a read-only file")
    elif not target.parent.is_dir():
        raise FileNotFoundError(f"the folder of path {os.fspath(path)!r} does not exist")
    temporary = target.with_name(f".assocmem-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            write(file, arrays)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


class _Forward:
    """Hides `seek` from zipfile, which would trust it on compressed and appending streams."""

    def __init__(self, file: IO[bytes]) -> None:
        self.flush = file.flush
        self._file, self._count = file, 0

    def write(self, data: bytes) -> int:
        rest = memoryview(data).cast("B")
        self._count += (size := len(rest))
        while rest:  # An unbuffered file may take only a part.
            rest = rest[self._file.write(rest) :]
        return size

    def tell(self) -> int:
        return self._count


def write(file: IO[bytes], arrays: dict[str, Array]) -> None:
    """Write what `numpy.savez` would, with each array's data aligned so that it can be mapped."""
    output = _Forward(file)
    with zipfile.ZipFile(output, "w") as archive:  # type: ignore[call-overload]
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            fields = _LOCAL_HEADER.size + _ZIP64_FIELD_BYTES + _PADDING_FIELD.size
            gap = -(output.tell() + fields + len(member.filename.encode())) % ALIGNMENT
            member.extra = _PADDING_FIELD.pack(0xD935, 2 + gap, ALIGNMENT) + bytes(gap)
            data = np.asarray(array, order="C")
            with archive.open(member, "w", force_zip64=True) as stream:
                # NumPy pads its header to a multiple of 64 bytes.
                header = np.lib.format.header_data_from_array_1_0(data)
                np.lib.format.write_array_header_1_0(stream, header)
                stream.write(data.reshape(-1).view(np.uint8).data)


def read(file: IO[bytes], *, mapped: bool) -> dict[str, Array]:
    """Read or map every array, allocating no more than the file's own size."""
    size = file.seek(0, os.SEEK_END)
    pages = None
    if mapped and size:
        pages = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > size:
                raise ValueError("its members are larger than the file")
            if members[0].header_offset > 0:
                raise ValueError("other data comes first, and a file holds only one object")
            return {
                member.filename.removesuffix(".npy"): _read_member(archive, member, pages)
                for member in members
            }
    except MemoryError:
        raise
    except Exception as error:  # zipfile and NumPy report damage through a dozen types
        raise ValueError(f"it is damaged, cut short or not an assocmem file ({error})") from error


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, pages: Array | None) -> Array:
    with archive.open(member) as stream:
        np.lib.format.read_magic(stream)
        shape, column_major, dtype = np.lib.format.read_array_header_1_0(stream)
        count = math.prod(shape) * dtype.itemsize
        if dtype.hasobject or member.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{member.filename} is pickled or compressed")
        # An array that ends with its member is also read up to the checksum.
        if stream.tell() + count != member.file_size:
            raise ValueError(f"the shape of {member.filename} does not match its size")
        if pages is not None and count >= _SMALLEST_MAPPED_BYTES:
            lengths = _LOCAL_HEADER.unpack_from(pages.data, member.header_offset)
            start = member.header_offset + _LOCAL_HEADER.size + sum(lengths) + stream.tell()
            data = pages[start : start + count]
            while stream.read(_READ_BYTES):  # for the checksum alone
                pass
        else:
            data = aligned_bytes(count)
            for start in range(0, count, _READ_BYTES):
                data.data[start : start + _READ_BYTES] = stream.read(_READ_BYTES)
    array: Array = np.ndarray(shape, dtype, unshared(data), order="F" if column_major else "C")
    # The members of a 0.1.0 file start anywhere.
    return np.require(array, dtype.newbyteorder("="), "A")
