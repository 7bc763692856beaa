"""The quick digest, BlockHash and a static map's lookup, as docs/saved-files.md defines them."""

import struct

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15
SCRAMBLER = 0xD6E8FEB86659FD93


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def salts(seed):
    return [mix(seed + GOLDEN * step & MASK) for step in range(1, 9)]


def absorb(state, block):
    a, b = (x ^ word for x, word in zip(state, struct.unpack("<QQ", block), strict=True))
    return a * b + b & MASK, (a * b >> 64) + a & MASK


def quick_digest(key, seed):
    """Return the low and the high part, for an int, a str or bytes."""
    s = salts(seed)
    if isinstance(key, int):
        low = mix(key + (s[0] ^ s[1] if key < 0 else s[0]) & MASK)
        return low, ((low ^ MASK if key < 0 else low) * SCRAMBLER & MASK) >> 32
    kind, data = (2, key.encode("utf-8", "surrogatepass")) if isinstance(key, str) else (3, key)
    n, state = len(data), (s[2], s[3])
    if n > 16:
        other = (s[4], s[5])
        for at in range(0, n - 32, 32):
            state, other = absorb(state, data[at : at + 16]), absorb(other, data[at + 16 : at + 32])
        state, other = absorb(state, data[max(n - 32, 0) :][:16]), absorb(other, data[-16:])
        state = state[0] ^ other[0], state[1] ^ other[1]
    elif n >= 4:
        step = n // 8 * 4
        state = absorb(state, b"".join(data[at : at + 4] for at in (0, step, n - 4, n - 4 - step)))
    elif n:
        state = absorb(state, bytes([data[0], data[n // 2], data[-1]]) + bytes(13))
    product = (state[0] ^ s[6] ^ (8 * n + kind)) * (state[1] ^ s[7])
    return product & MASK ^ product >> 64, (product & MASK) >> 32


def colliding_keys(seed):
    """Return two different keys with one digest: their second blocks undo their first."""
    start, keys = tuple(salts(seed)[2:4]), []
    for first in (b"a" * 16, b"b" * 16):
        keys.append(first + bytes(16) + struct.pack("<QQ", *absorb(start, first)) + bytes(16))
    return keys


def block_entries(key, size, active, blocks, seed):
    word, length, entries = quick_digest(key, seed)[0], size // 512 // blocks, []
    for segment in range(blocks):
        block = segment * length + ((word * SCRAMBLER & MASK) * length >> 64)
        for lane in sorted(((word >> 48) + step) % 8 for step in range(active // blocks)):
            row = 512 * block + 64 * lane + (word >> 6 * lane & 63)
            entries.append((row, -1 if word >> 51 + lane & 1 else 1))
        word = mix(word + GOLDEN & MASK)
    return entries


def look_up(state, key, check_bits):
    """Return the value of a key in the saved state of a table of unsigned integers, or None."""
    low, high = quick_digest(key, state["seed"] + state["attempt"] * 0xD1B54A32D192ED03 & MASK)
    lowest, highest, ones = state["ranges"][0].tolist()
    shift = (ones & -ones).bit_length() - 1 if ones else 0
    width = check_bits + (highest - lowest >> shift).bit_length()
    shards = state["shards"].tolist()
    shard_bits = len(shards).bit_length() - 1
    number = low >> 64 - shard_bits
    first = 64 * sum(-(-(starts + (3 << b)) * width // 64) + 1 for _, starts, b in shards[:number])
    multiplier, starts, bits = shards[number]
    place = (low << shard_bits) * multiplier & MASK
    offsets, start = (place + high) * GOLDEN & MASK, (place >> 32) * starts >> 32
    slots = [start] + [
        start + (j << bits) ^ offsets >> 64 - 13 * j & 2**bits - 1 for j in (1, 2, 3)
    ]
    data, total = state["words"].view("u1"), 0
    for at in (first + slot * width for slot in slots):
        total ^= int.from_bytes(data[at // 8 : at // 8 + 20].tobytes(), "little") >> at % 8
    check = high | low * 0xC2B2AE3D27D4EB4F & MASK >> 32 << 32
    if (total ^ check) % 2**check_bits:
        return None
    return lowest + (total % 2**width >> check_bits << shift)
