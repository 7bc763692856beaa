"""Calls the user's embedding function, and checks what it returns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_floats
from assocmem._inputs.blocks import blocks, slices

Embed = Callable[[list[str]], Any]

NO_VECTOR = np.empty(0, np.float32)
_BATCH = 2048  # the most that hosted models commonly take in one request


def embed_texts(embed: Embed, texts: Sequence[str]) -> Array:
    """Return the direction of each text's vector, as a row of int8 whose largest entry is 127."""
    codes = None
    for batch in slices(0, len(texts), _BATCH):
        vectors = _call(embed, texts[batch])
        if codes is None:
            codes = np.empty((len(texts), vectors.shape[1]), np.int8)
        require_dim(vectors.shape[1], codes.shape[1])
        for block in blocks(len(vectors), maximum=128):
            scaled = _scaled(vectors[block], 127)
            codes[batch][block] = np.rint(scaled, out=scaled)
    assert codes is not None
    return codes


def embed_question(embed: Embed, question: str, context: Sequence[str]) -> tuple[Array, Array]:
    """Return the question's vector and the direction in which the context steers it.

    That is the projection, on the span of the context, of the question plus the context's mean.
    So those texts of the context that bear on the question count most.
    """
    vectors = _scaled(_call(embed, [question, *context]), 1).astype(np.float32, copy=False)
    vector = _unit(vectors[0])
    if not context:
        return vector, NO_VECTOR
    from assocmem.projection import Subspace

    mean = _unit(sum(map(_unit, vectors[1:]), np.zeros_like(vector)))
    if not mean.any():
        return vector, NO_VECTOR
    return vector, _unit(Subspace(vectors[1:]).project(vector + mean))


def require_dim(dim: int, expected: int | None) -> None:
    """Refuse vectors that are not as long as the earlier ones, if there were any."""
    if expected not in (None, dim):
        raise ValueError(
            f"embed must return vectors of dimension {expected}, as this memory holds, got "
            f"dimension {dim}: use the same model, or add the texts to a new memory"
        )


def _call(embed: Embed, texts: Sequence[str]) -> Array:
    # A lone surrogate is kept in the text, but no tokenizer takes one.
    encodable = [t if t.isascii() else t.encode(errors="replace").decode() for t in texts]
    vectors = as_floats(embed(encodable), "the result of embed")
    if vectors.ndim != 2 or len(vectors) != len(texts) or vectors.size == 0:
        raise ValueError(
            f"embed must return one vector for each text, shape ({len(texts)}, dim), "
            f"got shape {vectors.shape}"
        )
    return vectors


def _scaled(vectors: Array, peak: float) -> Array:
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    scaled: Array = vectors / np.maximum(peaks / peak, np.finfo(vectors.dtype).tiny)
    return scaled


def _unit(vector: Array) -> Array:
    return vector / (float(vector @ vector) ** 0.5 or 1)
