"""Named vectors, and the way back from a noisy vector to a name."""

from assocmem.codebook._codebook import Codebook

__all__ = ["Codebook"]
