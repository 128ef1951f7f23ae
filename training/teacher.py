"""The teacher of movement: ridge regression from the encoder's features to the nine channels."""

from pathlib import Path

import numpy as np
import pandas as pd
from encoder import rows_at
from scipy.ndimage import gaussian_filter1d
from speech_files import Array, write_table

# Movement runs ahead of its sound.
OFFSETS_S = (-0.03, 0.0, 0.03, 0.06)
# Against features scaled to a mean squared length of one.
RIDGE = 2.0
# No recording counts for more than this much speech.
LONGEST_S = 8.0
# The encoder changes faster than a mouth does.
SMOOTHING_FRAMES = 1.2
SENSORS = [f"{sensor}_{axis}_mm" for sensor in ("tt", "tb", "td", "jaw", "ul", "ll") for axis in "xy"]


def resample(values: Array, from_s: Array, to_s: Array) -> Array:
    return np.column_stack([np.interp(to_s, from_s, column) for column in values.T])


def channels(mm: Array) -> Array:
    """The nine channels of the columns in SENSORS."""
    upper, lower = mm[:, 8:10], mm[:, 10:]
    return np.column_stack([mm[:, :6], mm[:, 7], np.linalg.norm(upper - lower, axis=1), (upper + lower)[:, 0] / 2])


def read_channels(path: Path, times_s: Array) -> Array:
    table = pd.read_csv(path, usecols=lambda name: name in ("time_s", *SENSORS))
    return channels(resample(table.reindex(columns=SENSORS).to_numpy(float), table.time_s.to_numpy(), times_s))


def write_channels(path: Path, times_s: Array, mm: Array) -> None:
    """The inverse of `read_channels`, up to each channel's offset."""
    rest = np.zeros(len(mm))
    columns = [times_s, *mm[:, :6].T, rest, mm[:, 6], mm[:, 8], rest, mm[:, 8], -50 - mm[:, 7]]
    write_table(path, pd.DataFrame(np.column_stack(columns), columns=["time_s", *SENSORS]))


def smoothed(values: Array) -> Array:
    return np.asarray(gaussian_filter1d(values.astype(np.float32), SMOOTHING_FRAMES, axis=0))


class Teacher:
    """Fitted to recordings given as features, times and measured channels."""

    def __init__(self, recordings: list[tuple[Array, Array, Array]]) -> None:
        inputs, targets, weights = [], [], []
        for hidden, times_s, mm in recordings:
            stacked = np.hstack([rows_at(smoothed(hidden), times_s + offset_s) for offset_s in OFFSETS_S])
            inputs.append(stacked - stacked.mean(axis=0))
            targets.append(((pd.DataFrame(mm) - pd.DataFrame(mm).mean()) / pd.DataFrame(mm).std()).to_numpy())
            weights.append(np.full(len(mm), min(1, LONGEST_S / np.ptp(times_s))))
        x, y, weight = np.vstack(inputs), np.vstack(targets), np.concatenate(weights)
        gram = x @ x.T
        gram += np.diag(RIDGE * np.trace(gram) / len(gram) / weight)
        dual = np.zeros(y.shape, dtype=np.float32)
        for channel, known in enumerate(np.isfinite(y).T):
            dual[known, channel] = np.linalg.solve(gram[np.ix_(known, known)], y[known, channel])
        self.weights = np.split(x.T @ dual, len(OFFSETS_S))
        self.sd_mm = pd.DataFrame([pd.DataFrame(mm).std() for _, _, mm in recordings]).mean().to_numpy()

    def predict(self, hidden: Array, times_s: Array) -> Array:
        """The channels, in standard deviations."""
        projected = np.split(smoothed(hidden.astype(np.float32) @ np.hstack(self.weights)), len(OFFSETS_S), axis=1)
        parts = zip(projected, OFFSETS_S, strict=True)
        return np.asarray(sum(rows_at(part, times_s + offset_s) for part, offset_s in parts))
