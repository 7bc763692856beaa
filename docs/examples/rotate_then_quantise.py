"""Compares `VectorMemory` with 4-bit quantisation by hand, with and without a rotation.

By hand, a vector is stored as 16 even levels between its least and greatest entry. A few large
entries stretch those levels for all the others, and a rotation spreads them out first. Rotated
entries are close to normal, so `VectorMemory` can use the best levels for that distribution. It
also corrects each code's scale, and searches the codes without expanding them.

The vectors are the principal components of real images. As in many embeddings, a few of their
coordinates are much larger than the rest. The images are scikit-learn's digits, or a gzipped IDX
file such as Fashion-MNIST's t10k-images-idx3-ubyte.gz.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

import assocmem as am

LEVELS = 16
QUERIES, K = 200, 10


def read_images(path):
    if path is None:
        from sklearn.datasets import load_digits

        return load_digits().data
    raw = gzip.decompress(path.read_bytes())
    _, count, height, width = np.frombuffer(raw, ">u4", 4)
    return np.frombuffer(raw, np.uint8, offset=16).reshape(count, height * width).astype(float)


def principal_components(images):
    centred = images - images.mean(0)
    return centred @ np.linalg.eigh(centred.T @ centred).eigenvectors


def quantise(vectors):
    low = vectors.min(1, keepdims=True)
    step = (vectors.max(1, keepdims=True) - low) / (LEVELS - 1)
    return low + step * np.round((vectors - low) / step)


def nearest(queries, vectors):
    distances = (vectors**2).sum(1) - 2 * queries @ vectors.T
    return np.argpartition(distances, K, axis=1)[:, :K]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="?", type=Path, help="a gzipped IDX file of images")
    components = principal_components(read_images(parser.parse_args().images))
    queries, vectors = components[:QUERIES], components[QUERIES:]
    count, dim = vectors.shape
    true = nearest(queries, vectors)

    def report(method, restored, found):
        error = np.linalg.norm(restored - vectors) / np.linalg.norm(vectors)
        kept = (true[:, :, None] == found[:, None, :]).any(2).mean()
        print(f"| {method} | {error:.1%} | {kept:.1%} |")

    print(f"{count:,} vectors of {dim} numbers\n")
    print(f"| method | relative error | {K} nearest neighbours found |\n|---|---|---|")
    for bits in (8, 4, 2):
        memory = am.VectorMemory(dim, bits=bits, metric="euclidean")
        memory.store(range(count), vectors)
        found, _ = memory.recall(queries, K)
        report(f"`am.VectorMemory`, {bits} bits", memory[range(count)], found)

    rotation = am.Rotation(dim)
    dense = np.linalg.qr(np.random.RandomState(0).standard_normal((dim, dim))).Q
    by_hand = {
        "16 even levels": quantise(vectors),
        "those after `am.Rotation`": rotation.invert(quantise(rotation.apply(vectors))),
        "those after a dense random rotation": quantise(vectors @ dense) @ dense.T,
    }
    for method, restored in by_hand.items():
        report(method, restored, nearest(queries, restored))


if __name__ == "__main__":
    main()
