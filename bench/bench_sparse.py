"""Sparse memories

`Memory` on the sparse hashes, in float32.
"""

import math
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import assocmem as am
from measuring import peak_megabytes


@pytest.mark.large
@pytest.mark.parametrize("threads", [am.get_num_threads()])
def test_millions_of_keys(row, rng, threads):
    """`fit` on millions of exact keys

    `ExactHash(active=8)` at a load of 0.8 with 4 values a key, until each pair holds to 1e-4.
    """

    def fit(count):
        keys, values = np.arange(count), rng.standard_normal((count, 4), np.float32)
        memory = am.Memory(am.ExactHash(count * 5 // 4, active=8), 4)
        start = time.perf_counter()
        peak = peak_megabytes(lambda: memory.fit(keys, values))
        return time.perf_counter() - start, peak * 2**20 / memory.weights.nbytes

    (small, _), (large, memory) = row.once(lambda: (fit(10**6), fit(10**7)))
    row.record(
        one_million_seconds=small,
        ten_million_seconds=large,
        time_a_key_ratio=large / small / 10,
        memory_over_weights_ratio=memory,
    )


@pytest.mark.parametrize("keys", ["int array", "str list", "pandas", "polars", "Arrow"])
@pytest.mark.peer("dict")
def test_lookup(row, rng, keys):
    """`recall` of a million exact keys

    `ExactHash(active=8)` at a load of 0.5 with scalar values, in shuffled order, against a `dict`.
    The peer always gets its keys in a list, where ours may be a column of strings.
    """
    order = rng.permutation(10**6)
    batch = order if keys == "int array" else [f"user-{number}" for number in order]
    names = order.tolist() if keys == "int array" else batch
    values = rng.standard_normal(10**6)
    table = {names[i]: values[i].item() for i in np.argsort(order)}
    memory = am.Memory(am.ExactHash(2 * 10**6, active=8))
    memory.fit(batch, values)

    def peer():
        return np.fromiter(map(table.__getitem__, names), np.float32, len(names))

    assert np.allclose(memory.recall(batch), peer(), atol=0.01)
    batch = {"pandas": pd.Series, "polars": pl.Series, "Arrow": pa.array}.get(keys, lambda x: x)(
        batch
    )
    row.race(lambda: memory.recall(batch), peer)


@pytest.mark.peer("NumPy")
def test_noisy_cues(row, rng, threads):
    """`recall` on `TopHash(256, 20480, 80)`

    1,000 patterns of 256 bits, against `read` of `torchhd.memory.SparseDistributed` with as many
    rows. The peer runs at the one of five activation probabilities that restores most. The
    percentages are patterns restored exactly in eight steps from 10% of flipped bits.
    """
    import torch
    import torchhd

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    patterns = rng.choice(np.float32([-1, 1]), (1000, 256))
    cues = np.where(rng.random(patterns.shape) < 0.1, -patterns, patterns)
    memory = am.Memory(am.TopHash(256, 20480, 80), 256)
    memory.fit(patterns, patterns)

    def tried(probability):
        peer = torchhd.memory.SparseDistributed(20480, 256, 256, p=probability)
        peer.write(torch.from_numpy(patterns), torch.from_numpy(patterns))
        state = torch.from_numpy(cues[:250])
        for _ in range(8):
            state = torch.where(peer.read(state) >= 0, 1.0, -1.0)
        return (state.numpy() == patterns[:250]).all(axis=1).mean(), peer

    restored, peer = max(map(tried, [0.001, 0.002, 0.004, 0.008, 0.016]), key=lambda pair: pair[0])
    row.race(lambda: memory.recall(cues), lambda: peer.read(torch.from_numpy(cues)))
    ours = (memory.complete(cues) == patterns).all(axis=1).mean()
    row.record(restored=f"{ours:.0%}", peer_restored=f"{restored:.0%}")


def plain_tiles(point, widths, size, tilings=16):
    cells = [math.floor(x / width * tilings) for x, width in zip(point, widths, strict=True)]
    rows = []
    for tiling in range(tilings):
        tile = [(cell + tiling * (2 * i + 1)) // tilings for i, cell in enumerate(cells)]
        rows.append(hash((tiling, *tile)) % size)
    return rows


@pytest.mark.parametrize("dim", [2, 4])
@pytest.mark.parametrize("call", ["entries", "recall", "store"])
@pytest.mark.peer("Python")
def test_tile_coding(row, call, dim):
    """`TileHash`, one point a call

    16 tilings, with the point given as a list, against a plain Python tile coder on a list of
    weights.
    """
    point, widths, size = [0.3, -1.2, 4.1, 0.02][:dim], [0.25] * dim, 4096
    memory, weights = am.Memory(am.TileHash(widths, size)), [0.0] * size
    tiles = memory.hash

    def recall():
        return sum([weights[i] for i in plain_tiles(point, widths, size)])

    def store():
        rows = plain_tiles(point, widths, size)
        step = 0.5 * (1.0 - sum([weights[i] for i in rows])) / 16
        for i in rows:
            weights[i] += step

    store()
    memory.store(point, 1.0, rate=0.5)
    assert memory.recall(point) == pytest.approx(recall(), rel=0.15)
    row.race(
        *{
            "entries": (lambda: tiles.entries(point), lambda: plain_tiles(point, widths, size)),
            "recall": (lambda: memory.recall(point), recall),
            "store": (lambda: memory.store(point, 1.0, rate=0.5), store),
        }[call]
    )
