"""Times and half-lives: plain numbers, or datetimes and timedeltas, which become seconds."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_array, as_numbers, contiguous, require_finite
from assocmem._inputs.scalars import check_float

HalfLife = float | timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LARGEST = 1e100


def read_half_life(value: Any, name: str = "half_life") -> HalfLife | None:
    """Return a positive number as a float, any library's duration as a timedelta, or None."""
    if value is None:
        return None
    if isinstance(value, np.timedelta64):
        if np.datetime_data(value.dtype)[0] in ("Y", "M", "generic") or np.isnat(value):
            raise ValueError(f"{name} must be a duration in weeks or a finer unit, got {value!r}")
        value = timedelta(seconds=float(value / np.timedelta64(1, "s")))
    if isinstance(value, str):
        raise TypeError(f"{name} must be a number or a timedelta, got {value!r}")
    if not isinstance(value, timedelta):
        return check_float(value, name, minimum=1 / _LARGEST, maximum=_LARGEST)
    duration = timedelta(value.days, value.seconds, value.microseconds)
    if duration <= timedelta(0):
        raise ValueError(f"{name} must be at least a microsecond, got {value!r}")
    return duration


def seconds(half_life: HalfLife) -> float:
    """Return a half-life in the unit of `read_times`."""
    return half_life.total_seconds() if isinstance(half_life, timedelta) else half_life


def as_datetime(time: float) -> datetime:
    """Return what `read_times` made of a datetime as a datetime in UTC."""
    return _EPOCH + timedelta(seconds=time)


def read_time(time: Any, half_life: HalfLife | None, name: str) -> float:
    """Return one time, as `read_times` reads it."""
    if type(time) in (int, float) and not isinstance(half_life, timedelta):
        return check_float(time, name, minimum=-_LARGEST, maximum=_LARGEST)
    if type(time) is datetime and not isinstance(half_life, float):
        return _timestamp(time, name)
    array = read_times(time, half_life, name)
    if array.ndim:
        raise TypeError(f"{name} must be one time, got {len(array)} of them")
    return float(array)


def read_times(times: Any, half_life: HalfLife | None, name: str = "times") -> Array:
    """Return one time or a sequence of them as float64, with no axis or with one.

    Datetimes become seconds since 1970, and one without a time zone is read as UTC. They go with
    a timedelta `half_life`, and numbers with a number. If it is None, either kind will do.
    """
    if hasattr(getattr(times, "dtype", None), "tz"):
        # pandas would make an object of each time in a zone.
        times = getattr(times, "dt", times).tz_convert(None)
    elif isinstance(times, Iterable) and hasattr(times, "__next__"):
        times = list(times)
    are_objects = isinstance(times, (list, tuple)) and times and isinstance(times[0], date)
    array = np.fromiter(times, object, len(times)) if are_objects else as_array(times, name)
    if array.ndim > 1:
        raise ValueError(f"{name} must be one time or one-dimensional, got shape {array.shape}")
    if array.size == 0:
        return np.empty(0)

    are_dates = array.dtype.kind == "M" or isinstance(array.flat[0], date)
    if half_life is not None and are_dates != isinstance(half_life, timedelta):
        wanted, kind = ("numbers", "number") if are_dates else ("datetimes", "timedelta")
        raise TypeError(f"{name} must be {wanted}, as half_life is a {kind}, got {array.flat[0]!r}")
    if array.dtype.kind == "b":
        raise TypeError(f"{name} must be numbers or datetimes, got dtype bool")
    if array.dtype.kind == "M":
        values = _timestamps(array, name)
    elif are_dates:
        values = np.array([_timestamp(time, name) for time in array.flat]).reshape(array.shape)
    else:
        values = contiguous(as_numbers(array, name), np.float64)
    require_finite(values, name)
    if max(values.max(), -values.min()) > _LARGEST:
        raise ValueError(f"{name} must be within 1e100 of 0, got {np.abs(values).max()}")
    return values


def _timestamps(array: Array, name: str) -> Array:
    if np.isnat(array).any():
        raise ValueError(f"{name} has missing entries (NaT): fill or drop them first")
    whole = array.astype("M8[s]")
    return np.asarray(whole.astype(np.int64) + (array - whole) / np.timedelta64(1, "s"))


def _timestamp(time: Any, name: str) -> float:
    if time is None or type(time).__name__ == "NaTType":
        raise ValueError(f"{name} has missing entries (NaT): fill or drop them first")
    if isinstance(time, np.datetime64):
        return float(_timestamps(np.asarray(time), name))
    if not isinstance(time, date):
        raise TypeError(f"{name} must be all numbers or all datetimes, got {time!r}")
    moment = time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
    if moment.utcoffset() is None:
        moment = moment.replace(tzinfo=timezone.utc)
    return moment.timestamp()
