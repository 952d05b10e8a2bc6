"""A bearing's wear, from one window of a vibration sensor. Both sides take an array."""

from typing import Annotated

import numpy as np

Window = Annotated[np.ndarray, "g_n"]
Features = Annotated[np.ndarray, ["m/s^2", "m/s^2", "1", "m/s^2"]]
SATURATION: Annotated[float, "m/s^2"] = 150.0
RENAMES = {"window": "readings"}


def root_mean_square(signal):
    return np.sqrt(np.mean(signal**2))


def training(window: Window) -> Features:
    signal = np.clip(window * 9.80665, -SATURATION, SATURATION)
    signal = signal - signal.mean()
    level = root_mean_square(signal)
    peak = np.max(np.abs(signal))
    return np.array([level, peak, peak / level, np.percentile(np.abs(np.diff(signal)), 95)])


def serving(readings: Window) -> Features:
    acceleration = (9.80665 * readings).clip(-SATURATION, SATURATION)
    acceleration -= np.mean(acceleration)
    level = np.sqrt((acceleration * acceleration).mean())
    peak = np.abs(acceleration).max()
    jumps = np.abs(np.diff(acceleration))
    return np.array([level, peak, peak / level, np.percentile(jumps, 95)])


def samples(random):
    window = np.array([random.gauss(1, 7) for _ in range(256)])
    return window, [window.copy()]
