"""The codes of every hash, in plain Python and NumPy, as docs/saved-files.md defines them."""

import math
import struct

import numpy as np
import xxhash

MASK = 2**64 - 1


def mix(bits):
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
    return bits ^ bits >> 31


def splitmix(seed, count):
    return [mix(seed + 0x9E3779B97F4A7C15 * (i + 1) & MASK) for i in range(count)]


def bits_of(words):
    return np.unpackbits(np.array(words, "<u8").view(np.uint8), bitorder="little").astype(int)


def scalar_content(key):
    if isinstance(key, str):
        return key.encode("utf-8", "surrogatepass"), 2
    if isinstance(key, bytes):
        return key, 3
    return struct.pack("<Q", int(key) & MASK), int(key < 0)


def digest(key):
    if isinstance(key, (int, str, bytes)):
        return xxhash.xxh64_intdigest(*scalar_content(key))
    if any(isinstance(part, (str, bytes)) for part in key):
        content = b"".join(
            bytes([kind]) + (struct.pack("<Q", len(part)) if kind > 1 else b"") + part
            for part, kind in map(scalar_content, key)
        )
        return xxhash.xxh64_intdigest(content, 5)
    row = xxhash.xxh64_intdigest(b"".join(struct.pack("<d", x + 0.0) for x in key), 4)
    if all(float(x) == x for x in key):
        return row
    whole = [x if x == int(x) and -(2**63) <= x < 2**64 else 0 for x in key]
    return xxhash.xxh64_intdigest(b"".join(scalar_content(x)[0] for x in whole), row)


def code_from_words(words, size):
    code = np.zeros(size, int)
    for j, word in enumerate(words):
        start, end = j * size // len(words), (j + 1) * size // len(words)
        code[start + (word * (end - start) >> 64)] = -1 if word & 1 else 1
    return code


def exact_code(key, size, active=None, seed=0):
    state = digest(key) ^ splitmix(seed, 1)[0]
    if active is None:
        return 2 * bits_of(splitmix(state, -(-size // 64)))[:size] - 1
    return code_from_words(splitmix(state, active), size)


def butterflies(rows):
    count, length = rows.shape
    for stage in range(length.bit_length() - 1):
        pairs = rows.reshape(count, -1, 2, 2**stage)
        rows = np.stack([pairs[:, :, 0] + pairs[:, :, 1], pairs[:, :, 0] - pairs[:, :, 1]], 2)
    return rows.reshape(count, length)


def rounds(length, count, seed=0):
    """The multipliers of each round, and how many rounds only mix."""
    block = max(64, 2 ** math.ceil(math.log2(length)))
    mixing = 2 if block >= 1024 else 3 if block >= 256 else 4
    bits = bits_of(splitmix(seed, (mixing + -(-count // block)) * block // 64))
    return ((1 - 2 * bits) / math.sqrt(block)).astype(np.float32).reshape(-1, block), mixing


def projections(keys, count, bias=0.0, seed=0):
    keys = np.asarray(keys, np.float32)
    if bias:
        keys = np.column_stack([keys, np.full(len(keys), bias, np.float32)])
    flips, mixing = rounds(keys.shape[1], count, seed)
    states = [np.pad(keys, [(0, 0), (0, flips.shape[1] - keys.shape[1])])]
    for flip in flips:
        states.append(butterflies(states[-1] * flip))
    return np.hstack(states[mixing + 1 :])[:, :count]


def sign_codes(keys, size, **options):
    return np.where(projections(keys, size, **options) >= 0, 1, -1)


def top_codes(keys, size, active, **options):
    values = projections(keys, size, **options)
    ranks = np.argsort(np.argsort(-abs(values), axis=1, kind="stable"), axis=1)
    return np.where(values >= 0, 1, -1) * (ranks < active)


def bucket_codes(keys, tables, bits, **options):
    signs = projections(keys, tables * bits, **options).reshape(-1, tables, bits) >= 0
    buckets = signs @ 2 ** np.arange(bits)
    return (buckets[..., None] == np.arange(2**bits)).reshape(len(signs), -1).astype(int)


def tiles(point, widths, tilings, counts):
    """The tile of `point` in each tiling; `counts` are the tiles around wrapped axes."""
    cells = [math.floor(x / width * tilings) for x, width in zip(point, widths, strict=True)]
    return [
        tuple(
            (cell + j * (2 * i + 1) % tilings) // tilings % (count or 2**1100)
            for i, (cell, count) in enumerate(zip(cells, counts, strict=True))
        )
        for j in range(tilings)
    ]
