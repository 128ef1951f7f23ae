"""The speech encoder's features, as `artinv train encode` stores them. Both teachers read them."""

from pathlib import Path

import numpy as np
from speech_files import Array

WIDTH, STEP_S, FIRST_S = 768, 0.02, 0.0125


def read_features(path: Path) -> Array:
    """Less the recording's mean."""
    rows = np.fromfile(path, "<f2").reshape(-1, WIDTH).astype(np.float32)
    return np.asarray(rows - rows.mean(axis=0))


def rows_at(values: Array, times_s: Array) -> Array:
    """Rows of the encoder's frames, interpolated."""
    position = np.clip((times_s - FIRST_S) / STEP_S, 0, len(values) - 1.001)
    before, share = position.astype(int), (position % 1)[:, None].astype(np.float32)
    return np.asarray(values[before] * (1 - share) + values[before + 1] * share)
