"""Random projections and random Fourier features, by Hadamard transforms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.random_projection import johnson_lindenstrauss_min_dim
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_choice, check_float, check_int
from assocmem.sklearn._inputs import (
    dense,
    draw_seed,
    float_type,
    moments,
    restored_on_failure,
    row_blocks,
)

MAX_WIDTH = 2**24


def _block_length(width: int) -> int:
    return max(64, 1 << (width - 1).bit_length())


class _RandomFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Rounds of sign flips and transforms. A few only mix, and each later one gives projections."""

    random_state: Any
    _n_features_out: int
    _amplitude: float
    _frequencies: Array = np.empty(0)
    _phases: Array = np.empty(0)

    def fit(self, X: Any, y: Any = None) -> Any:
        """Draw the random map for samples as wide as `X`."""
        with restored_on_failure(self):
            samples = validate_data(self, X, accept_sparse="csr")
            self._draw(samples, np.random.RandomState(draw_seed(self.random_state)))
        return self

    def transform(self, X: Any) -> Array:
        """Return ``(n_samples, n_components)`` features: float32 for float32, else float64."""
        check_is_fitted(self)
        # The core notices NaN and infinity, which saves a pass over the samples.
        samples = validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, reset=False)
        dtype = float_type(samples)
        out: Array = np.empty((samples.shape[0], self._n_features_out), dtype)
        flips: Array = self._flips.astype(dtype, copy=False)
        waves: list[Array] = [self._frequencies.astype(dtype), self._phases.astype(dtype)]
        whole = isinstance(samples, np.ndarray)
        for rows in [slice(None)] if whole else row_blocks(*samples.shape):
            block = dense(samples[rows])
            if not _core.random_features(block, out[rows], flips, self._amplitude, *waves):
                assert_all_finite(block, input_name="X")
                raise ValueError(f"X has values too large to transform in {out.dtype}: scale it")
        return out

    def _draw(self, samples: Any, random: np.random.RandomState) -> None:
        raise NotImplementedError

    def _draw_flips(self, projections: int, random: np.random.RandomState) -> tuple[int, int]:
        """Draw the signs, and return the length of a block and how many rounds are read."""
        width = check_int(self.n_features_in_, "the number of features", maximum=MAX_WIDTH)
        block = _block_length(width)
        # Smaller blocks need more rounds before sparse samples project like any others.
        mixing = 2 if block >= 1024 else 3 if block >= 256 else 4
        rounds = -(-projections // block)
        signs = random.randint(2, size=(mixing + rounds, block), dtype=np.int8)
        self._flips = (2 * signs - 1) / math.sqrt(block)
        return block, rounds

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class HadamardRandomProjection(_RandomFeatures):
    """A random linear map that nearly keeps distances, like ``GaussianRandomProjection``.

    A sample of width d costs O(d log d), and the map takes O(d) memory.

    Parameters
    ----------
    n_components
        The width of the output, at most 2**24. ``"auto"`` takes the Johnson-Lindenstrauss bound
        for the number of samples and `eps`, but no more than the input's width rounded up to a
        power of two (64 or more), where distances are kept exactly.
    random_state
        An integer, a ``RandomState``, or None for NumPy's global one.
    eps
        The distortion of squared distances that ``"auto"`` allows.

    Attributes
    ----------
    n_components_ : int
        The width of the output.

    Examples
    --------
    >>> from assocmem.sklearn import HadamardRandomProjection
    >>> short = HadamardRandomProjection(512).fit_transform(np.eye(3, 4096))
    >>> short.shape, np.linalg.norm(short, axis=1).round(0)
    ((3, 512), array([1., 1., 1.]))
    """

    def __init__(
        self, n_components: int | str = "auto", random_state: Any = 0, *, eps: float = 0.1
    ) -> None:
        self.n_components = n_components
        self.random_state = random_state
        self.eps = eps

    def _draw(self, samples: Any, random: np.random.RandomState) -> None:
        count, width = samples.shape
        if isinstance(self.n_components, str):
            check_choice(self.n_components, "n_components", ["auto"])
            eps = check_float(self.eps, "eps", above=0, below=1)
            bound = int(johnson_lindenstrauss_min_dim(count, eps=eps))
            components = min(max(1, bound), _block_length(width))
        else:
            components = check_int(self.n_components, "n_components", maximum=MAX_WIDTH)
        block, _ = self._draw_flips(components, random)
        self._amplitude = math.sqrt(block / components)
        self.n_components_ = self._n_features_out = components


class FastfoodSampler(_RandomFeatures):
    """Features whose dot products approach ``exp(-gamma * |x - y|**2)``, like ``RBFSampler``'s.

    They are the cosines, then the sines, of ``w . x + phase``, times ``sqrt(2 / n_components)``.
    The directions of the w come from Hadamard transforms, and their lengths are those of normal
    vectors with the variance ``2 * gamma``.

    Parameters
    ----------
    gamma
        The kernel's parameter, or ``"scale"`` for ``1 / (n_features * X.var())``.
    n_components
        The exact width of the output, at most 2**24.
    random_state
        An integer, a ``RandomState``, or None for NumPy's global one.

    Examples
    --------
    >>> from assocmem.sklearn import FastfoodSampler
    >>> x, y = FastfoodSampler(gamma=0.5, n_components=4096).fit_transform([[0, 0], [1, 0]])
    >>> round(float(x @ y), 1), round(float(np.exp(-0.5)), 1)
    (0.6, 0.6)
    """

    def __init__(
        self, gamma: float | str = 1.0, n_components: int = 100, random_state: Any = 0
    ) -> None:
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state

    def _draw(self, samples: Any, random: np.random.RandomState) -> None:
        components = check_int(self.n_components, "n_components", maximum=MAX_WIDTH)
        if isinstance(self.gamma, str):
            check_choice(self.gamma, "gamma", ["scale"])
            means, variances = moments(samples)
            spread = variances.sum() + len(means) * means.var()
            gamma = 1 / spread if spread > 0 else 1.0
        else:
            gamma = check_float(self.gamma, "gamma", minimum=0, maximum=1e60)
        block, rounds = self._draw_flips((components + 1) // 2, random)
        lengths = np.sqrt(2 * gamma * random.chisquare(block, block * rounds))
        self._frequencies = lengths / (2 * math.pi)  # the core counts angles in turns
        self._phases = random.uniform(size=block * rounds)
        self._amplitude = math.sqrt(2 / components)
        self._n_features_out = components
