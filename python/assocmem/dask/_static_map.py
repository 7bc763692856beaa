"""Builds a `StaticMap` from a Dask frame, a shard at a time."""

import itertools
import os
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import delayed

from assocmem import _core
from assocmem._extras import needs_extra
from assocmem._inputs.arrays import Array
from assocmem._inputs.keys import exact_keys
from assocmem._inputs.scalars import check_seed
from assocmem._storage import load
from assocmem._storage.adoption import aligned_bytes
from assocmem.tables._static_map import (
    Parts,
    StaticMap,
    check_bits,
    check_error_rate,
    digest_seed,
    from_parts,
)
from assocmem.tables._values import Labels, read_values, value_rows


class _Survey(NamedTuple):
    """What the values of some rows are like."""

    rows: int
    dtype: np.dtype[Any]
    value_dim: int | None
    ranges: Array
    labels: Labels | None


class _Job(NamedTuple):
    """What every task of one attempt needs."""

    key: Any
    value: Any
    dtype: np.dtype[Any]
    ranges: Array
    label_indices: StaticMap | None
    check_bits: int
    shard_bits: int
    seed: int


class _Shard(NamedTuple):
    number: int
    keys: int
    layout: Array
    size: int
    words: Any  # an array, or the path of its bytes


class _Clash(NamedTuple):
    """A digest that has two values."""

    low: int
    high: int


def static_map(
    frame: Any,
    key: Any,
    value: Any,
    *,
    error_rate: float = 2**-32,
    seed: int = 0,
    path: str | os.PathLike[str] | None = None,
    **compute_options: Any,
) -> StaticMap:
    """Return the `StaticMap` of a Dask frame, which no machine has to hold whole.

    The frame is read twice: once for the range of its values, and once to shuffle the keys' digests
    into shards of one to two million, which are solved apart.

    Parameters
    ----------
    frame
        A Dask DataFrame.
    key, value
        Each the name of a column, or a list of names: for keys that are tuples, or values that are
        rows.
    error_rate, seed
        As for `StaticMap`.
    path
        For a table that is itself too large for memory. It is saved there, and returned mapped.
        The workers write their shards beside it, so they must share that folder.
    **compute_options
        Passed to Dask's ``compute``, such as ``scheduler="processes"``.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import assocmem.dask
    >>> frame = dd.from_dict({"word": ["a", "b", "c"], "count": [5, 1, 9]}, npartitions=2)
    >>> assocmem.dask.static_map(frame, "word", "count")["c"]
    9
    """
    error_rate, seed = check_error_rate(error_rate), check_seed(seed)
    frame = _needed_columns(frame, key, value)
    # Made first, so that a folder that cannot be written fails before the work.
    scratch = None if path is None else tempfile.TemporaryDirectory(dir=Path(path).resolve().parent)
    with scratch or nullcontext() as folder:
        survey = _joined(_on_partitions(frame, compute_options, _survey, value))
        labels = survey.labels
        indices = None if labels is None else _index_table(labels)
        bits = check_bits(error_rate), _core.shard_bits_for(survey.rows)
        for attempt in itertools.count():
            coding = survey.dtype, survey.ranges, indices
            job = _Job(key, value, *coding, *bits, digest_seed(seed, attempt))
            if shards := _solve_all(frame, job, folder, compute_options):
                break
        parts = Parts(
            error_rate,
            seed,
            attempt,
            sum(shard.keys for shard in shards),
            survey.dtype.name,
            survey.value_dim,
            survey.ranges,
            np.concatenate([shard.layout for shard in shards]),
            _joined_words(shards, folder),
        )
        if path is None:
            return from_parts(parts, labels)
        from_parts(parts, labels).save(path)
        del parts  # Windows cannot delete a file that is mapped
    table: StaticMap = load(path, mmap=True)
    return table


def _needed_columns(frame: Any, key: Any, value: Any) -> Any:
    # Not at the top: the rest of this package works with dask[array] alone.
    with needs_extra("dask"):
        import dask.dataframe as dd
        import pandas as pd

    if not isinstance(frame, dd.DataFrame):
        raise TypeError(f"frame must be a Dask DataFrame, got {type(frame).__name__}")
    needed = []
    for argument, given in (("key", key), ("value", value)):
        names = given if isinstance(given, list) else [given]
        if not names or not all(pd.api.types.is_hashable(x) and x in frame.columns for x in names):
            raise ValueError(
                f"{argument} must be one of the columns {list(frame.columns)}, or a list of them, "
                f"got {given!r}"
            )
        needed += names
    return frame[list(dict.fromkeys(needed))]


def _on_partitions(frame: Any, options: dict[str, Any], call: Any, *arguments: Any) -> list[Any]:
    shared = [delayed(each, traverse=False) for each in arguments]
    tasks = [delayed(call)(part, *shared) for part in frame.to_delayed()]
    return list(delayed(tasks).compute(**options))


def _survey(part: Any, value: Any) -> _Survey:
    numbers, labels = read_values(part[value])
    rows, value_dim = value_rows(numbers, (len(part),), labels is not None)
    return _Survey(len(part), rows.dtype, value_dim, _core.value_ranges(rows), labels)


def _kind(survey: _Survey) -> str:
    if survey.labels:
        return "str" if survey.labels.is_text else "bytes"
    return survey.dtype.name + (f" rows of {survey.value_dim}" if survey.value_dim else "")


def _joined(surveys: list[_Survey]) -> _Survey:
    surveys = [survey for survey in surveys if survey.rows] or surveys[:1]
    rows = sum(survey.rows for survey in surveys)
    kinds = {_kind(survey) for survey in surveys}
    if len(kinds) > 1:
        raise TypeError(
            f"the values must have one type in all partitions, got {' and '.join(sorted(kinds))}: "
            "convert them with astype"
        )
    if surveys[0].labels:
        lists = [survey.labels.as_list() for survey in surveys if survey.labels]
        indices, labels = read_values(list(itertools.chain(*lists)))
        return _Survey(rows, indices.dtype, None, _core.value_ranges(indices[:, None]), labels)
    lowest, highest, ones = np.array([survey.ranges for survey in surveys]).T
    ranges = [lowest.min(axis=1), highest.max(axis=1), np.bitwise_or.reduce(ones, axis=1)]
    return _Survey(rows, surveys[0].dtype, surveys[0].value_dim, np.stack(ranges, axis=1), None)


def _index_table(labels: Labels) -> StaticMap:
    return StaticMap(labels.as_list(), np.arange(len(labels.ends)), error_rate=2**-64)


def _digests(part: Any, job: _Job) -> tuple[Array, Array]:
    return _core.digest_keys(exact_keys(part[job.key]), True, job.seed).split()


def _records(part: Any, job: _Job) -> Any:
    """Return each row's shard, digest and value. The values travel as their bits."""
    import pandas as pd

    shape = (len(part), len(job.ranges))
    if len(part) == 0:
        low, high, rows = np.empty(0, np.uint64), np.empty(0, np.uint32), np.empty(shape, job.dtype)
    else:
        low, high = _digests(part, job)
        rows = _surveyed_rows(part[job.value], job).reshape(shape)
    shard = (low >> np.uint64(32) >> np.uint64(32 - job.shard_bits)).astype(np.uint32)
    columns = {str(i): column for i, column in enumerate(rows.view(f"u{rows.itemsize}").T)}
    return pd.DataFrame({"shard": shard, "low": low, "high": high, **columns})


def _surveyed_rows(values: Any, job: _Job) -> Array:
    """Return values as the table holds them, if the first reading of the frame allowed for them."""
    numbers, labels = read_values(values)
    if labels is not None and job.label_indices is not None:
        indices = job.label_indices.get(labels.as_list(), -1)
        numbers = indices.astype(np.uint32)[numbers]
    if numbers.dtype == job.dtype:
        lowest, highest, ones = _core.value_ranges(numbers.reshape(len(numbers), -1)).T
        least, most, known_ones = job.ranges.T
        if (lowest >= least).all() and (highest <= most).all() and not (ones & ~known_ones).any():
            return numbers
    raise ValueError("the frame gave other values when it was read again: persist() it first")


def _solve_all(frame: Any, job: _Job, folder: str | None, options: dict[str, Any]) -> list[_Shard]:
    """Return all the shards in order, or none if two different keys have one digest."""
    import pandas as pd

    count = 2**job.shard_bits
    empty = _records((), job)
    records = frame.map_partitions(_records, delayed(job, traverse=False), meta=empty)
    # The shuffle hashes a shard's number, so a partition gets about one of them, and some get none.
    shuffled = records.shuffle("shard", npartitions=count, ignore_index=True)
    results = list(itertools.chain(*_on_partitions(shuffled, options, _solve_part, job, folder)))
    for clash in (result for result in results if isinstance(result, _Clash)):
        rows = pd.concat(_on_partitions(frame, options, _rows_with, job, clash))
        StaticMap(rows[job.key], rows[job.value])  # raises if a key has two values
        return []
    shards = {shard.number: shard for shard in results}
    return [shards.get(i) or _solve_shard(i, empty, job, folder) for i in range(count)]


def _solve_part(records: Any, job: _Job, folder: str | None) -> list[Any]:
    return [_solve_shard(int(i), group, job, folder) for i, group in records.groupby("shard")]


def _solve_shard(number: int, records: Any, job: _Job, folder: str | None) -> Any:
    low, high = records["low"].to_numpy(), records["high"].to_numpy()
    rows = records[[str(i) for i in range(len(job.ranges))]].to_numpy().view(job.dtype)
    try:
        solution = _core.KeyDigests(low, high).solve(
            rows, job.ranges, job.check_bits, job.shard_bits
        )
    except _core.Clash as clash:
        return _Clash(int(low[clash.args[0]]), int(high[clash.args[0]]))
    keys, layout, words = solution
    if folder is None:
        return _Shard(number, keys, layout, len(words), words)
    # A name of its own, since Dask may run a task twice.
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(words.data)
    return _Shard(number, keys, layout, len(words), Path(file.name))


def _rows_with(part: Any, job: _Job, clash: _Clash) -> Any:
    if len(part) == 0:
        return part
    low, high = _digests(part, job)
    return part[(low == np.uint64(clash.low)) & (high == clash.high)].drop_duplicates()


def _joined_words(shards: list[_Shard], folder: str | None) -> Array:
    """Return the words of all shards, in memory or in a mapped file. They start on a cache line."""
    size = sum(shard.size for shard in shards)
    if folder is None:
        parts = [shard.words for shard in shards]
        return np.concatenate(parts, out=aligned_bytes(8 * size).view(np.uint64))
    with (Path(folder) / "words").open("wb") as file:
        for shard in shards:
            file.write(shard.words.read_bytes())
            shard.words.unlink()
    return np.memmap(file.name, np.uint64, "r+", shape=size)
