"""Stores small pictures under themselves, and restores them from noisy and half-hidden copies.

Usage: python restore_patterns.py [--plot PICTURE.png]
"""

import argparse

import numpy as np

import assocmem as am

COUNT, SIDE = 300, 24
PIXELS = SIDE * SIDE


def draw_blots(random):
    """Return ink blots of +1 and -1: the signs of smooth noise, mirrored left to right."""
    places = np.arange(SIDE)
    blur = np.exp(-(((places[:, None] - places) / 2) ** 2))
    fields = blur @ random.normal(size=(COUNT, SIDE, SIDE)) @ blur
    return np.sign(fields + fields[:, :, ::-1]).reshape(COUNT, PIXELS)


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--plot", help="where to save a picture of the first few")
arguments = parser.parse_args()

random = np.random.RandomState(0)
pictures = draw_blots(random)
memory = am.Memory(am.TopHash(PIXELS, 16_384, 80), PIXELS)
memory.fit(pictures, pictures)

damaged = {
    "15% flipped": np.where(random.rand(COUNT, PIXELS) < 0.15, -pictures, pictures),
    "a third hidden": np.where(np.arange(PIXELS) < PIXELS * 2 // 3, pictures, 0),
}
shown = {"stored": pictures}
for damage, cues in damaged.items():
    restored = memory.complete(cues)
    print(f"{damage}: {(restored == pictures).all(axis=1).mean():.0%} of {COUNT} restored exactly")
    shown |= {damage: cues, f"restored from\n{damage}": restored}

if arguments.plot:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(len(shown), 8, figsize=(8, 4.4), layout="constrained")
    for row, (label, patterns) in zip(axes, shown.items(), strict=True):
        for ax, pattern in zip(row, patterns, strict=False):
            ax.imshow(pattern.reshape(SIDE, SIDE), cmap="gray_r", vmin=-1, vmax=1)
            ax.set(xticks=[], yticks=[])
        row[0].set_ylabel(label, rotation=0, ha="right", va="center")
    figure.savefig(arguments.plot)
