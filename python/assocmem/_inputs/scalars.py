"""Checks of scalar arguments, with errors that name the argument."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

_NOT_NUMBERS = (bool, np.timedelta64)  # though both count as integers


def _unwrapped(value: Any) -> object:
    """Return the Python number in a NumPy scalar or in an array or tensor with no axes."""
    if getattr(value, "ndim", None) != 0 or np.ma.is_masked(value):
        return value
    return value if getattr(value.dtype, "kind", "") in ("m", "M") else value.item()


def check_int(value: object, name: str, *, minimum: int = 1, maximum: int = 2**63 - 1) -> int:
    """Return `value` as an int, if it is a Python or NumPy integer within the bounds."""
    given = value if type(value) is int else _unwrapped(value)
    if isinstance(given, _NOT_NUMBERS) or not isinstance(given, (int, numbers.Integral)):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    number = int(given)
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum:,}, got {number:,}")
    if number > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}, got {number:,}")
    return number


def check_seed(seed: object) -> int:
    """Return `seed` as an int of 64 unsigned bits."""
    return check_int(seed, "seed", minimum=0, maximum=2**64 - 1)


def check_float(
    value: object,
    name: str,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    above: float = -math.inf,
    below: float = math.inf,
) -> float:
    """Return `value` as a finite float. `minimum` and `maximum` are allowed values."""
    given = value if type(value) is float else _unwrapped(value)
    if isinstance(given, _NOT_NUMBERS) or not isinstance(given, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a real number, got {value!r}")
    try:
        number = float(given)
    except OverflowError:
        number = math.inf
    if not (minimum <= number <= maximum and above < number < below):
        bounds = {"at least": minimum, "above": above, "at most": maximum, "below": below}
        wanted = [f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound)]
        raise ValueError(f"{name} must be {' and '.join(['finite', *wanted])}, got {value!r}")
    return number


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    """Return `value` if it is one of the named modes."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def check_flag(value: object, name: str) -> bool:
    """Return `value` as a bool, if it is a Python or NumPy boolean."""
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def check_dtype(dtype: Any, default: type) -> np.dtype[Any]:
    """Return `dtype` if it is float32 or float64. None stands for the model's `default`."""
    chosen: np.dtype[Any] = np.dtype(default if dtype is None else dtype)
    if chosen not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, got {chosen}")
    return chosen
