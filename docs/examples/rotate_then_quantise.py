"""Shows what a rotation does for the error of 4-bit quantisation.

A vector is stored as 16 even levels between its least and greatest entry. A few large entries
stretch those levels for all the others, and a rotation spreads them out first.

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


def neighbours_kept(vectors, restored, queries=200, k=10):
    """The share of each query's k nearest vectors that a search of `restored` finds."""

    def nearest(stored):
        distances = (stored**2).sum(1) - 2 * vectors[:queries] @ stored.T
        return np.argpartition(distances, k, axis=1)[:, :k]

    true, found = nearest(vectors[queries:]), nearest(restored[queries:])
    return (true[:, :, None] == found[:, None, :]).any(2).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="?", type=Path, help="a gzipped IDX file of images")
    vectors = principal_components(read_images(parser.parse_args().images))
    count, dim = vectors.shape

    rotation = am.Rotation(dim)
    dense = np.linalg.qr(np.random.RandomState(0).standard_normal((dim, dim))).Q
    results = {
        "nothing": quantise(vectors),
        "`am.Rotation`": rotation.invert(quantise(rotation.apply(vectors))),
        "a dense random rotation": quantise(vectors @ dense) @ dense.T,
    }
    print(f"{count:,} vectors of {dim} numbers\n")
    print("| before quantising | relative error | 10 nearest neighbours kept |\n|---|---|---|")
    for name, restored in results.items():
        error = np.linalg.norm(restored - vectors) / np.linalg.norm(vectors)
        print(f"| {name} | {error:.1%} | {neighbours_kept(vectors, restored):.1%} |")


if __name__ == "__main__":
    main()
