"""What `Memory.fit` tells its caller."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from assocmem import _core
from assocmem._extras import needs_extra


@dataclass(frozen=True)
class FitReport:
    """How well `Memory.fit` did.

    Attributes
    ----------
    iterations
        Steps of conjugate gradients.
    max_error
        The largest absolute error of any recalled value.
    residual
        The norm of the errors over the norm of the values, in the worst column.
    converged
        Whether each pair holds to `tol`. It can be False only with ``strict=False``.
    """

    __module__ = "assocmem.memory"

    iterations: int
    max_error: float
    residual: float
    converged: bool


class ConvergenceError(ValueError):
    """`Memory.fit` could not make all pairs hold, and left the weights as they were."""

    __module__ = "assocmem.memory"


def explain_failure(report: _core.FitReport, size: int, dtype: str) -> ConvergenceError:
    """Return the error for a fit that did not converge, with its likeliest cause."""
    pairs = report.pairs
    if report.conflict is not None:
        cause = (
            "keys {} and {} share a code (or have opposite ones) but have different values. "
            "Remove duplicate keys, or use a finer hash; vectors on one line need a bias"
        ).format(*report.conflict)
    elif report.outcome == "out of precision":
        remedy = (
            "Use dtype=np.float64"
            if dtype == "float32"
            else "Use a larger tol, or StaticMap, which keeps any values exactly"
        )
        cause = (
            f"{dtype} has too little precision for these values, of which each must hold to tol "
            f"and whole numbers must round back. {remedy}"
        )
    elif report.outcome == "out of iterations" and pairs < size:
        cause = f"max_iter was reached. Raise it, or use a larger size for these {pairs:,} pairs"
    elif pairs > 0.9 * size:
        cause = f"too many pairs ({pairs:,}) for the size ({size:,}). Use a larger size"
    else:
        cause = (
            f"the codes of these {pairs:,} keys are too much alike: too many pairs for the rows "
            "that they reach. Use a larger size, more active entries or a finer hash"
        )
    return ConvergenceError(
        f"fit stopped after {report.iterations} iterations with residual {report.residual:.2g} and "
        f"largest error {report.max_error:.2g}: {cause}. "
        "strict=False would keep the least-squares answer."
    )


@contextmanager
def progress_bar(shown: bool, name: str = "fit") -> Iterator[Callable[[int, float], None] | None]:
    """Yield the solver's callback for a tqdm bar, or None."""
    if not shown:
        yield None
        return
    with needs_extra("progress"):
        from tqdm.auto import tqdm

    with tqdm(desc=name) as bar:

        def show(iteration: int, residual: float) -> None:
            bar.set_postfix_str(f"residual {residual:.1e}", refresh=False)
            bar.update(iteration - bar.n)

        yield show
