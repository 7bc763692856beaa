"""Draws the picture of docs/transform.md into the current folder."""

import matplotlib.pyplot as plt
import numpy as np

import assocmem as am

figure, axes = plt.subplots(
    1, 4, figsize=(10, 2.5), layout="constrained", width_ratios=[1, 1, 1, 2]
)
for panel, ordering in zip(axes, ["natural", "sequency", "dyadic"], strict=False):
    panel.imshow(am.fwht(np.eye(16), ordering=ordering), cmap="gray")
    panel.set(title=ordering, xticks=[0, 15], yticks=[0, 15])

vector = np.random.RandomState(0).standard_normal(1000)
vector[[130, 420, 800]] = [30, -22, 16]
axes[3].plot(vector, linewidth=0.7, label="x", zorder=3)
axes[3].plot(am.Rotation(1000).apply(vector), linewidth=0.7, label="rotated")
axes[3].set(title="Rotation(1000)", xlabel="coordinate")
axes[3].legend(loc="lower right")
figure.savefig("transform.png", dpi=100)
