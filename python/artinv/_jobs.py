"""The commands, as functions. A keyword means what the command line's flag of the same name does."""

import warnings
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._columns import Columns
from ._inputs import (
    FilePath,
    Input,
    Options,
    Source,
    Table,
    absolute,
    corpus_paths,
    listed,
    speech_source,
    table_source,
)
from ._inversion import Inversion
from ._models import Codebook, Model


def _joined(cues: str | Iterable[str] | None) -> str | None:
    return None if cues is None else ",".join(listed(cues))


def _tabulate(
    job: str,
    speech: Input | Sequence[FilePath],
    sample_rate: float | None,
    codebook: Codebook | None,
    options: Options,
    threads: int | None,
) -> tuple[Columns, Source | None]:
    """The table, and its source if there was only one."""
    corpus = corpus_paths(speech, sample_rate)
    sources = corpus or [speech_source(cast(Input, speech), sample_rate)]
    native = codebook._native if codebook else None
    table, notes, failures = _native.tabulate(sources, corpus is not None, job, native, options, threads)
    if table is None:
        raise failures[0]
    if failures:
        first = f"the first: {failures[0]}"
        warnings.warn(f"{len(failures)} of the inputs failed, and are listed in `failures`; {first}", stacklevel=3)
    return Columns(table, notes, failures), None if corpus else sources[0]


def invert(
    speech: Input | Sequence[FilePath],
    sample_rate: float | None = None,
    *,
    codebook: Codebook | FilePath | None = None,
    textgrid: FilePath | None = None,
    tier: str | None = None,
    tokens: bool = False,
    speaker_by: str | None = None,
    cues: str | Iterable[str] | None = None,
    trust_formants: bool = False,
    alphabet: str | None = None,
    phone_table: FilePath | None = None,
    spectral_cue: FilePath | None = None,
    encoder: bool | FilePath = False,
    predictions: FilePath | None = None,
    channel: int | None = None,
    ceiling_hz: float | None = None,
    all_speech: bool = False,
    sensors: str | None = None,
    step_s: float | None = None,
    per_interval: Iterable[float] | None = None,
    areas: bool = False,
    contours: bool = False,
    velocities: bool = False,
    normalise: bool = False,
    threads: int | None = None,
) -> Inversion:
    """Recovers articulatory trajectories from a file, a formant table, or samples with their `sample_rate`.

    A folder or a list of files gives one table, which starts with `file` and `speaker`.
    """
    codebook = codebook if isinstance(codebook, Codebook) else Codebook(codebook)
    options = Options(
        channel=channel,
        ceiling_hz=ceiling_hz,
        all_speech=all_speech,
        tokens=tokens,
        textgrid=absolute(textgrid),
        tier=tier,
        sensors=sensors,
        speaker_by=speaker_by,
        cues=_joined(cues),
        trust_formants=trust_formants,
        alphabet=alphabet,
        phone_table=absolute(phone_table),
        spectral_cue=absolute(spectral_cue),
        predictions=absolute(predictions),
        step_s=step_s,
        per_interval=None if per_interval is None else list(per_interval),
        areas=areas,
        contours=contours,
        velocities=velocities,
        normalise=normalise,
    ).with_encoder(encoder)
    return Inversion(*_tabulate("invert", speech, sample_rate, codebook, options, threads), codebook, options)


def formants(
    speech: Input | Sequence[FilePath],
    sample_rate: float | None = None,
    *,
    textgrid: FilePath | None = None,
    tier: str | None = None,
    channel: int | None = None,
    ceiling_hz: float | None = None,
    all_speech: bool = False,
    step_s: float | None = None,
    per_interval: Iterable[float] | None = None,
    threads: int | None = None,
) -> Columns:
    """Tracks formants, pitch and level in a file, a folder or a list of files, or in samples with their rate."""
    points = None if per_interval is None else list(per_interval)
    options = Options(
        channel, ceiling_hz, all_speech, textgrid=absolute(textgrid), tier=tier, step_s=step_s, per_interval=points
    )
    return _tabulate("formants", speech, sample_rate, None, options, threads)[0]


def gestures(
    speech: Input | Sequence[FilePath],
    sample_rate: float | None = None,
    *,
    threshold_percent: float | None = None,
    codebook: Codebook | FilePath | None = None,
    textgrid: FilePath | None = None,
    tier: str | None = None,
    speaker_by: str | None = None,
    cues: str | Iterable[str] | None = None,
    alphabet: str | None = None,
    encoder: bool | FilePath = False,
    predictions: FilePath | None = None,
    channel: int | None = None,
    sensors: str | None = None,
    threads: int | None = None,
) -> Columns:
    """A row for each gesture of the lips, tip and dorsum, in recordings, in a trajectory or in measured sensors."""
    codebook = codebook if isinstance(codebook, Codebook) else Codebook(codebook)
    options = Options(
        channel,
        textgrid=absolute(textgrid),
        tier=tier,
        sensors=sensors,
        speaker_by=speaker_by,
        cues=_joined(cues),
        alphabet=alphabet,
        predictions=absolute(predictions),
        threshold_percent=threshold_percent,
    ).with_encoder(encoder)
    return _tabulate("gestures", speech, sample_rate, codebook, options, threads)[0]


def forward(
    shapes: Input, model: Model | FilePath | None = None, *, areas: bool = False, contours: bool = False
) -> Columns:
    """The formants, bandwidths, sensors and tract variables of shapes.

    `shapes` is a table with a column for each parameter, its file, or an array with a row for each shape.
    """
    model = model if isinstance(model, Model) else Model(model)
    source: Source | None = table_source(shapes)
    if source is None:
        rows = np.atleast_2d(np.asarray(shapes, dtype=np.float32))
        if rows.ndim > 2:
            raise ValueError(
                f"give a row of {', '.join(model.parameters)} for each shape, not an array of {rows.shape}"
            )
        source = (rows.ravel(), rows.shape[1], 0)
    return Columns(*_native.forward(source, model._native, areas, contours))


def synth(trajectory: FilePath | Table, model: Model | FilePath | None = None) -> tuple[NDArray[np.float32], int]:
    """The sound of a trajectory, and its sample rate. By default an `Inversion` is played through its own model.

    Edits that cannot be met give a warning.
    """
    if model is None and isinstance(trajectory, Inversion):
        model = trajectory.codebook.model
    if (source := table_source(trajectory)) is None:
        raise TypeError("give a table with a column for each parameter, or its file")
    samples, rate_hz, notes = _native.synth(source, (model if isinstance(model, Model) else Model(model))._native)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return samples, rate_hz


def track(film: FilePath, keys: FilePath | Table, pixel_mm: float, *, threads: int | None = None) -> Columns:
    """The contours of every frame of a video or a folder of images, from those of the key frames."""
    if (source := table_source(keys)) is None:
        raise TypeError("give the keys as a table of frame, part, x_px and y_px, or its file")
    return Columns(_native.track(film, source, pixel_mm, threads))
