"""Estimators for scikit-learn. Needs the ``sklearn`` extra."""

from assocmem._extras import needs_extra

with needs_extra("sklearn"):
    from sklearn.utils.validation import validate_data  # noqa: F401 (new in 1.6)

from assocmem.sklearn._classifier import MemoryClassifier
from assocmem.sklearn._features import FastfoodSampler, HadamardRandomProjection
from assocmem.sklearn._regressor import MemoryRegressor

__all__ = ["FastfoodSampler", "HadamardRandomProjection", "MemoryClassifier", "MemoryRegressor"]
