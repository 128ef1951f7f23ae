"""Arguments in the form that the native module reads. Each class has a namesake in python/src."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray


@runtime_checkable
class Table(Protocol):
    """Columns by name: a dict, a pandas DataFrame or a result."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: str, /) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = FilePath | Table | ArrayLike
# A path; a table as CSV; or an array's values, its width and its sample rate.
Source: TypeAlias = str | bytes | tuple[NDArray[np.float32], int, int]


@dataclass(frozen=True)
class Options:
    channel: int | None = None
    ceiling_hz: float | None = None
    all_speech: bool = False
    tokens: bool = False
    textgrid: str | None = None
    tier: str | None = None
    sensors: str | None = None
    speaker_by: str | None = None
    cues: str | None = None
    trust_formants: bool = False
    alphabet: str | None = None
    phone_table: str | None = None
    spectral_cue: str | None = None
    encoder: bool = False
    encoder_folder: str | None = None
    predictions: str | None = None
    step_s: float | None = None
    per_interval: list[float] | None = None
    areas: bool = False
    contours: bool = False
    velocities: bool = False
    normalise: bool = False
    threshold_percent: float | None = None

    def __post_init__(self) -> None:
        if self.channel is not None and self.channel < 1:
            raise ValueError("channels are counted from 1")

    def with_encoder(self, encoder: bool | FilePath) -> "Options":
        """These options with the encoder on or off, or taken from a folder."""
        return replace(
            self, encoder=bool(encoder), encoder_folder=None if isinstance(encoder, bool) else absolute(encoder)
        )


@dataclass(frozen=True)
class Recipe:
    name: str
    size: int
    seed: int
    calibrate: bool
    palate: str | None
    threads: int | None


def absolute(path: FilePath | None) -> str | None:
    """A path that still holds when the working folder has changed."""
    return None if path is None else os.path.abspath(path)


def listed(names: str | Iterable[str] | None) -> list[str]:
    """Names given as a list, or with commas between them."""
    return [] if names is None else names.split(",") if isinstance(names, str) else [str(name) for name in names]


def table_source(given: Input) -> str | bytes | None:
    """A path or a table, as the one table reader takes it. None for anything else."""
    if isinstance(given, str | os.PathLike):
        return absolute(given)
    if not isinstance(given, Table) or getattr(given, "ndim", 2) == 1:
        return None
    names = list(given.keys())
    try:
        columns = np.broadcast_arrays(*(np.atleast_1d(given[name]) for name in names))
    except ValueError:
        raise ValueError("the table's columns differ in length") from None
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    writer.writerows(zip(*((c.astype(int) if c.dtype == bool else c).tolist() for c in columns), strict=True))
    return text.getvalue().encode()


def speech_source(given: Input, sample_rate: float | None) -> Source:
    """A path, a formant table, or samples with their rate."""
    if (source := table_source(given)) is not None:
        if sample_rate is not None:
            raise ValueError("sample_rate is for an array of samples; leave it out for a file or a table")
        return source
    samples = np.asarray(given)
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise TypeError("give a path, a formant table, or an array of samples with one or two axes")
    if sample_rate is None or not 0 < sample_rate < 2**32 or sample_rate % 1:
        raise ValueError("an array of samples needs its sample_rate, as a whole number of hertz")
    if samples.size == 0:
        raise ValueError("the array has no samples")
    # Libraries disagree on which axis is time, but it is always the longer one.
    samples = samples.reshape(len(samples), -1)
    samples = samples.T if samples.shape[1] > samples.shape[0] else samples
    floats = np.array(samples, dtype=np.float32, order="C").ravel()
    if samples.dtype.kind != "f":
        floats /= 2.0 ** (8 * samples.dtype.itemsize - 1)
        floats -= samples.dtype.kind == "u"
    return floats, samples.shape[1], int(sample_rate)


def corpus_paths(given: Input | Sequence[FilePath], sample_rate: float | None) -> list[Source] | None:
    """A folder or a list of paths, as sources. None for a single input."""
    if isinstance(given, str | os.PathLike):
        return [speech_source(given, sample_rate)] if os.path.isdir(given) else None
    if isinstance(given, list | tuple) and given and all(isinstance(path, str | os.PathLike) for path in given):
        return [speech_source(path, sample_rate) for path in given]
    return None
