"""The data and the peers of VectorMemory's benchmarks and figures."""

import functools
import os
import sys
from pathlib import Path

os.environ.setdefault("RAYON_NUM_THREADS", "1")  # turbovec reads this once

import faiss
import numpy as np
import turbovec

import assocmem as am

sys.path.append(str(Path(__file__).parents[1] / "docs" / "examples"))
from fashion import read_fashion

FILES = {"MiniLM": "wordnet_minilm.npy", "e5": "wordnet_e5.npy"}
NAMES = [*FILES, "Fashion-MNIST", "random"]
QUERIES, CALIBRATION = 2000, 4096


def unit(vectors):
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


@functools.lru_cache(2)
def read(name, path=None):
    """Return vectors of length 1 in their own order, and queries that were taken out at random."""
    rng = np.random.default_rng(0)
    if name == "random":
        vectors = rng.standard_normal((60_000 + QUERIES, 384), np.float32)
    elif name == "Fashion-MNIST":
        train, _, test, _ = read_fashion()
        vectors = np.vstack([train, test[:QUERIES]])
    else:
        vectors = np.load(path)
    chosen = rng.choice(len(unit(vectors)), QUERIES, replace=False)
    return np.delete(vectors, chosen, 0), vectors[chosen]


def nearest(queries, vectors, k=10):
    parts = np.array_split(queries, -(-len(queries) // 50))
    return np.vstack([np.argpartition(part @ vectors.T, -k)[:, -k:].copy() for part in parts])


def recall(found, true):
    """The share of the true nearest that were found."""
    return (np.asarray(found)[:, :, None] == true[:, None, :]).any(2).mean()


def sample(vectors):
    return vectors[np.random.default_rng(1).choice(len(vectors), CALIBRATION, replace=False)]


def ours(vectors, bits=4):
    memory = am.VectorMemory(vectors.shape[1], bits=bits)
    memory.store(np.arange(len(vectors)), vectors)
    return memory


def empty_turbovec(vectors, bits=4):
    index = turbovec.IdMapIndex(dim=vectors.shape[1], bit_width=bits)
    index.calibrate(sample(vectors))
    return index


def filled_turbovec(vectors, bits=4):
    index = empty_turbovec(vectors, bits)
    index.add_with_ids(vectors, np.arange(len(vectors), dtype=np.uint64))
    index.prepare()
    return index


def filled_faiss(vectors, bits=4):
    description = f"RR,RaBitQfs{bits if bits > 1 else ''}"
    index = faiss.index_factory(vectors.shape[1], description, faiss.METRIC_INNER_PRODUCT)
    index.train(sample(vectors))
    index.add(vectors)
    return index
