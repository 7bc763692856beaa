"""Rows of bits, packed into 64-bit words as the core and the saved files hold them."""

import numpy as np

from assocmem._inputs.arrays import Array, contiguous


def check_packed(words: Array, name: str, batch_shape: tuple[int, ...], bits: int) -> Array:
    """Return saved `words` as the core wants them, if they hold exactly rows of `bits` bits."""
    shape = (*batch_shape, -(-bits // 64))
    if words.shape != shape or words.dtype != np.uint64:
        raise ValueError(
            f"{name} must be uint64 of shape {shape}, got {words.dtype} of shape {words.shape}"
        )
    if bits % 64 and (words[..., -1:] >> np.uint64(bits % 64)).any():
        raise ValueError(f"{name} has bits set past the first {bits}")
    return contiguous(words, np.uint64)


def unpack(words: Array, bits: int) -> Array:
    """Return the first `bits` bits of each row as booleans."""
    return np.unpackbits(words.view(np.uint8), -1, bits, bitorder="little").view(bool)
