"""Sound and phone labels, in and out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

Array = NDArray[np.floating[Any]]
# Its start and end in seconds, and its label, which is empty for a pause.
Phone = tuple[float, float, str]

RATE_HZ = 16_000


def is_audio(path: Path) -> bool:
    """Whether it opens. A few of the games' files do not."""
    try:
        return bool(soundfile.info(path).frames > 0)
    except soundfile.LibsndfileError:
        return False


def read_audio(path: Path) -> Array:
    """The first channel at 16 kHz."""
    samples, rate_hz = soundfile.read(path, always_2d=True)
    return np.asarray(resample_poly(samples[:, 0], RATE_HZ, rate_hz), dtype=np.float32)


def write_audio(path: Path, samples: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.7 * samples / np.abs(samples).max(), RATE_HZ)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Times to the millisecond, and the rest to two decimals. Pandas's own writer is several times slower."""
    formats = ["%.3f" if name == "time_s" else "%.2f" for name in table.columns]
    np.savetxt(path, table.to_numpy(float), formats, ",", header=",".join(table.columns), comments="")


def write_phones(path: Path, phones: list[Phone]) -> None:
    """A TextGrid in Praat's short layout."""
    span = f"0\n{phones[-1][1]:.4f}"
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{span}\n<exists>\n1\n"IntervalTier"\n"phones"\n'
    body = "".join(f'{start:.4f}\n{end:.4f}\n"{text}"\n' for start, end, text in phones)
    path.write_text(f"{head}{span}\n{len(phones)}\n{body}")


def read_phones(path: Path) -> list[Phone]:
    """The inverse of `write_phones`."""
    lines = path.read_text().splitlines()[12:]
    return [(float(lines[at]), float(lines[at + 1]), lines[at + 2].strip('"')) for at in range(0, len(lines), 3)]
