"""Reads Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research, 2017; MIT licence)."""

import gzip
from pathlib import Path

import numpy as np

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")  # from dataset-fashion-mnist


def read_fashion(folder=DEBIAN_FOLDER):
    """Return training images, their labels, test images and theirs. Pixels run from 0 to 1."""

    def read(name, header):
        return np.frombuffer(gzip.decompress(Path(folder, name).read_bytes()), np.uint8)[header:]

    arrays = []
    for part in ("train", "t10k"):
        pixels = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
        arrays += [pixels / np.float32(255), read(f"{part}-labels-idx1-ubyte.gz", 8)]
    return arrays
