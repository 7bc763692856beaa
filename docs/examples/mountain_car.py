"""Learns to drive out of a valley by SARSA, with the action values in a memory on `TileHash`.

The task is Mountain Car as in Sutton and Barto's Reinforcement Learning: the engine is too weak to
climb, so the car must first back up the opposite slope. Each step costs 1.

Usage: python mountain_car.py [--episodes 300] [--plot PICTURE.png]
"""

import argparse
import math

import numpy as np

import assocmem as am

LEFT, GOAL, TOP_SPEED = -1.2, 0.5, 0.07
ONLY = np.eye(3, dtype=bool)  # for each action (reverse, coast, forward), the mask of its value


def drive(state, action):
    position, speed = state
    speed += 0.001 * (action - 1) - 0.0025 * math.cos(3 * position)
    speed = min(max(speed, -TOP_SPEED), TOP_SPEED)
    position += speed
    return (position, speed) if position > LEFT else (LEFT, 0.0)


def run_episode(values, state):
    """Drive to the goal, learning on the way, and return the number of steps."""
    # Values start at 0, above any true one, so the greedy choice explores by itself.
    action, steps = int(values.recall(state).argmax()), 1
    while (next_state := drive(state, action))[0] < GOAL:
        ahead = values.recall(next_state)
        next_action = int(ahead.argmax())
        values.store(state, [float(ahead[next_action]) - 1] * 3, rate=0.4, where=ONLY[action])
        state, action, steps = next_state, next_action, steps + 1
    values.store(state, [-1.0] * 3, rate=0.4, where=ONLY[action])
    return steps


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--episodes", type=int, default=300)
parser.add_argument("--plot", help="where to save the learning curve and the learned values")
arguments = parser.parse_args()

values = am.Memory(am.TileHash([(GOAL - LEFT) / 8, 2 * TOP_SPEED / 8], 2**16, tilings=8), 3)
starts = np.random.RandomState(0).uniform(-0.6, -0.4, arguments.episodes)
lengths = [run_episode(values, (start, 0.0)) for start in starts.tolist()]
print(f"Steps to the goal, first 10 episodes: {np.mean(lengths[:10]):.0f}")
print(f"Steps to the goal, last 50 episodes: {np.mean(lengths[-50:]):.0f}")

if arguments.plot:
    import matplotlib.pyplot as plt

    figure, (curve, chart) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    curve.plot(np.arange(len(lengths)) + 1, lengths)
    curve.set(xlabel="episode", ylabel="steps to the goal", ylim=0)
    grid = np.meshgrid(np.linspace(LEFT, GOAL, 128), np.linspace(-TOP_SPEED, TOP_SPEED, 128))
    image = chart.pcolormesh(*grid, -values.recall(np.stack(grid, axis=-1)).max(axis=-1), vmin=0)
    chart.set(xlabel="position", ylabel="speed")
    figure.colorbar(image, label="expected steps to go")
    figure.savefig(arguments.plot)
