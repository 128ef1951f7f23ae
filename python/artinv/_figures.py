"""Figures for a paper."""

from collections.abc import Iterable, Sequence
from typing import cast

from . import _native
from ._inputs import FilePath, Input, Options, absolute, corpus_paths, listed, speech_source
from ._inversion import Inversion
from ._models import Codebook


class Figure:
    """A drawing with a scale and a key, which a notebook shows."""

    def __init__(self, native: _native.Figure, notes: list[str]) -> None:
        self._native = native
        self.notes = notes
        """What the command line would have said about the inputs, and the groups that were left out."""

    @property
    def svg(self) -> str:
        """The text of its SVG file."""
        return self._native.svg()

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes it as SVG or PNG, as the name's ending says."""
        self._native.write(path, force)

    def _repr_svg_(self) -> str:
        return self.svg


def plot(
    shapes: Input | Sequence[FilePath],
    sample_rate: float | None = None,
    *,
    by: str | Iterable[str] | None = None,
    only: str | Iterable[str] | None = None,
    at: float | None = None,
    codebook: Codebook | FilePath | None = None,
    textgrid: FilePath | None = None,
    tier: str | None = None,
    tokens: bool = False,
    speaker_by: str | None = None,
    threads: int | None = None,
) -> Figure:
    """The mean tongue for each value of the columns `by`, or the whole head `at` a time in seconds.

    `shapes` is a table from `invert`, its file, or anything that `invert` takes, which is then inverted first.
    """
    if at is not None and (by is not None or only is not None):
        raise ValueError("at draws one moment; leave out by and only")
    if codebook is None and isinstance(shapes, Inversion):
        codebook = shapes.codebook
    codebook = codebook if isinstance(codebook, Codebook) else Codebook(codebook)
    sources = corpus_paths(shapes, sample_rate) or [speech_source(cast(Input, shapes), sample_rate)]
    options = Options(tokens=tokens, textgrid=absolute(textgrid), tier=tier, speaker_by=speaker_by)
    return Figure(*_native.plot(sources, (at, listed(by), listed(only)), codebook._native, options, threads))
