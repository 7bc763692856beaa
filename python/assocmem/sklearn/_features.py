"""Random projections and random Fourier features, by Hadamard transforms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array
from assocmem._inputs.blocks import blocks
from assocmem._inputs.columns import is_table
from assocmem._inputs.scalars import check_choice, check_float, check_int
from assocmem.sklearn._inputs import (
    dense,
    draw_seed,
    float_type,
    moments,
    restored_on_failure,
)
from assocmem.transform import fwht

MAX_WIDTH = 2**24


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
            samples = validate_data(self, _readable(X), accept_sparse="csr")
            self._draw(samples, np.random.RandomState(draw_seed(self.random_state)))
        return self

    def transform(self, X: Any) -> Array:
        """Return ``(n_samples, n_components)`` features: float32 for float32, else float64."""
        check_is_fitted(self)
        # The core notices NaN and infinity, which saves a pass over the samples.
        samples = validate_data(
            self, _readable(X), accept_sparse="csr", ensure_all_finite=False, reset=False
        )
        return self._features(samples)

    def _features(self, samples: Any) -> Array:
        dtype = float_type(samples)
        out: Array = np.empty((samples.shape[0], self._n_features_out), dtype)
        flips: Array = self._flips.astype(dtype, copy=False)
        if self._frequencies.max(initial=0) > np.finfo(dtype).max:
            raise ValueError(f"gamma is too large for X of {out.dtype}: convert X to float64")
        angles: list[Array] = [self._frequencies.astype(dtype), self._phases.astype(dtype)]
        whole = isinstance(samples, np.ndarray)
        for rows in [slice(None)] if whole else blocks(*samples.shape):
            block = dense(samples[rows])
            if not _core.random_features(block, out[rows], flips, self._amplitude, *angles):
                assert_all_finite(block, input_name="X")
                raise ValueError(f"X has values too large to transform in {out.dtype}: scale it")
        return out

    def _draw(self, samples: Any, random: np.random.RandomState) -> None:
        raise NotImplementedError

    def _draw_flips(self, projections: int, random: np.random.RandomState) -> int:
        """Draw the signs, and return the length of a block."""
        width = check_int(self.n_features_in_, "the number of features", maximum=MAX_WIDTH)
        rounds, block = _core.projection_shape(width, projections)
        signs = random.randint(2, size=(rounds, block), dtype=np.int8)
        self._flips = (2 * signs - 1) / math.sqrt(block)
        return block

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

    __module__ = "assocmem.sklearn"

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
            _, block = _core.projection_shape(width, 1)
            # The Johnson-Lindenstrauss bound, which is infinite in floats for a tiny `eps`.
            bound = 4 * math.log(count) / eps / eps / (1 / 2 - eps / 3)
            components = max(1, int(min(bound, block)))
        else:
            components = check_int(self.n_components, "n_components", maximum=MAX_WIDTH)
        block = self._draw_flips(components, random)
        self._amplitude = math.sqrt(block / components)
        self.n_components_ = self._n_features_out = components

    def inverse_transform(self, X: Any) -> Array:
        """Return the shortest samples whose projections are nearest to `X`.

        That is the pseudo-inverse of the map. With at least as many components as features, it
        restores the samples. It is as quick as `transform` where the map keeps distances exactly,
        and otherwise inverts a square matrix of the lesser of the two widths on each call.

        Examples
        --------
        >>> from assocmem.sklearn import HadamardRandomProjection
        >>> projection = HadamardRandomProjection(8).fit(np.eye(3))
        >>> projection.inverse_transform(projection.transform([[1, 2, 3]])).round(6)
        array([[1., 2., 3.]])
        """
        check_is_fitted(self)
        features = check_array(_readable(X), accept_sparse="csr", input_name="X")
        width, components = self.n_features_in_, self.n_components_
        if features.shape[1] != components:
            raise ValueError(
                f"X must have the {components} columns that transform gives, "
                f"got {features.shape[1]}"
            )
        block = self._flips.shape[1]
        if components % block == 0 or components < block == width:
            # The columns or the rows of the map are orthogonal, and of one length.
            samples = self._transposed(features) * min(1, components / block)
        elif components < width:
            samples = self._transposed(features @ self._inverse_gram(components))
        else:
            samples = self._transposed(features) @ self._inverse_gram(width)
        return samples.astype(float_type(features), copy=False)

    def _transposed(self, features: Any) -> Array:
        """Return the product with the transposed map, by running its rounds backwards."""
        rounds, block = self._flips.shape
        mixing = rounds - math.ceil(self.n_components_ / block)
        samples = np.empty((features.shape[0], self.n_features_in_))
        for rows in blocks(len(samples), max(block, self.n_components_)):
            given, work = dense(features[rows]), np.zeros((rows.stop - rows.start, block))
            for index in reversed(range(rounds)):
                if index >= mixing:
                    projections = given[:, (index - mixing) * block :][:, :block]
                    work[:, : projections.shape[1]] += projections
                fwht(work, out=work)
                work *= self._flips[index]
            samples[rows] = work[:, : self.n_features_in_] * self._amplitude
        return samples

    def _inverse_gram(self, size: int) -> Array:
        """Return the pseudo-inverse of the Gram matrix of the map's shorter side, of `size`."""
        gram = np.empty((size, size))
        for rows in blocks(size, self._flips.size):
            units = np.eye(rows.stop - rows.start, size, rows.start)
            if size == self.n_features_in_:
                gram[rows] = self._transposed(self._features(units))
            else:
                gram[rows] = self._features(self._transposed(units))
        inverse: Array = np.linalg.pinv(gram, 1e-14, hermitian=True)
        return inverse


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

    __module__ = "assocmem.sklearn"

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
            gamma = _scaled_gamma(samples)
        else:
            gamma = check_float(self.gamma, "gamma", minimum=0, maximum=1e60)
        projections = (components + 1) // 2
        block = self._draw_flips(projections, random)
        padded = projections + -projections % block
        lengths = np.sqrt(2 * gamma * random.chisquare(block, padded))
        self._frequencies = lengths / (2 * math.pi)  # the core counts angles in turns
        self._phases = random.uniform(size=padded)
        self._amplitude = math.sqrt(2 / components)
        self._n_features_out = components


def _readable(X: Any) -> Any:
    """Return `X` for scikit-learn to validate, which knows sparse matrices and named columns."""
    kept = issparse(X) or (is_table(X) and not isinstance(X, np.ndarray))
    return X if kept else as_array(X, "X")


def _scaled_gamma(samples: Any) -> float:
    """Return ``1 / (n_features * samples.var())``, or 1 if all entries are equal."""
    means, variances = moments(samples)
    with np.errstate(over="ignore", invalid="ignore"):
        # Equal means have no variance as offsets, though their own mean may round.
        spread = float(variances.sum() + len(means) * (means - means[0]).var())
    if 1e-290 < spread < 1e290:
        return 1 / spread
    if samples.min() == samples.max():
        return 1.0
    raise ValueError("the variance of X is too large or too small for float64: scale it")
