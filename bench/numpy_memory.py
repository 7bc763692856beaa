"""The peer of the dense memory: the same mathematics in NumPy, BLAS and fht-cpu."""

import fht_cpu
import numpy as np
from scipy.linalg.blas import sgemm, ssyrk, strsm

from reference.hashes import rounds

BATCH = 128


class NumpyMemory:
    def __init__(self, dim, size, value_dim):
        self.flips, self.mixing = rounds(dim, size)
        self.weights = np.zeros((size, value_dim), np.float32)

    def encode(self, keys):
        size, block = len(self.weights), self.flips.shape[1]
        state = np.zeros((len(keys), block), np.float32)
        state[:, : keys.shape[1]] = keys
        positive = np.empty((len(keys), len(self.flips) - self.mixing, block), np.int8)
        for index, flip in enumerate(self.flips):
            state *= flip
            # Batches are too small for fht-cpu's threads, which also fight those of BLAS.
            fht_cpu.fht(state, num_threads=1)
            if index >= self.mixing:
                positive[:, index - self.mixing] = state >= 0
        positive += positive
        positive -= 1
        return positive.reshape(len(keys), -1)[:, :size].astype(np.float32)

    def recall(self, keys):
        starts = range(0, len(keys), BATCH)
        return np.vstack([self.encode(keys[at : at + BATCH]) @ self.weights for at in starts])

    def store(self, keys, values):
        """The pair-by-pair rule, a batch at a time, as one triangular solve.

        Everything is transposed for BLAS, and it is all SciPy's: its threads fight NumPy's.
        """
        weights = self.weights.T
        for at in range(0, len(keys), BATCH):
            codes = self.encode(keys[at : at + BATCH]).T
            errors = sgemm(-1, weights, codes, 1, values[at : at + BATCH].T)
            steps = strsm(1, ssyrk(1, codes, trans=True), errors, side=1)
            sgemm(1, steps, codes, 1, weights, trans_b=True, overwrite_c=True)

    def store_singly(self, keys, values):
        for at in range(0, len(keys), BATCH):
            for code, value in zip(self.encode(keys[at : at + BATCH]), values[at:], strict=False):
                self.weights += np.outer(code, (value - code @ self.weights) / len(code))
