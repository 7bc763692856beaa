"""Checks of scalar arguments, with errors that name the argument."""

import math
import numbers
from collections.abc import Collection

import numpy as np


def check_int(value: object, name: str, *, minimum: int = 1, maximum: int = 2**63 - 1) -> int:
    """Return `value` as an int, if it is a Python or NumPy integer within the bounds."""
    if isinstance(value, bool) or not isinstance(value, (int, numbers.Integral)):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    number = int(value)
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
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a real number, got {value!r}")
    number = float(value)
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
