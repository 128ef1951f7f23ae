"""Models and codebooks."""

import json
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from . import _native
from ._columns import Columns
from ._inputs import FilePath, Input, Options, Recipe, Table, absolute, speech_source


class Model:
    """A linear articulatory model: the one in a file, Maeda's for "maeda", or else the built-in one.

    A model that has only a tongue borrows the rest of its tract, with a warning.
    """

    def __init__(self, path: FilePath | None = None) -> None:
        self._native, notes = (_native.Model.built_in(), []) if path is None else _native.Model.find(path)
        for note in notes:
            warnings.warn(note, stacklevel=2)

    @classmethod
    def _of(cls, native: _native.Model) -> "Model":
        model = cls.__new__(cls)
        model._native = native
        return model

    @classmethod
    def from_json(cls, text: str) -> "Model":
        """The model in the text of a model file."""
        return cls._of(_native.Model.from_json(text))

    def to_json(self) -> str:
        """The text of the model's file."""
        return self._native.to_json()

    @property
    def name(self) -> str:
        """A short name."""
        return self._native.name()

    @property
    def parameters(self) -> list[str]:
        """The parameters' names, in the order of an array's columns."""
        return self._native.parameters()

    def resized(self, mouth_scale: float, pharynx_scale: float) -> "Model":
        """This model with its mouth and its pharynx this many times as long."""
        return self._of(self._native.resized(mouth_scale, pharynx_scale))

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[str]]:
        return type(self).from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"<artinv.Model {self.name}: {', '.join(self.parameters)}>"


class Codebook:
    """A model with a sample of its shapes: the one in a file, or else the built-in one."""

    def __init__(self, path: FilePath | None = None) -> None:
        self._native = _native.Codebook.built_in() if path is None else _native.Codebook.read(path)
        self.notes: list[str] = []
        """What the command line would have said about the inputs that it was built from."""

    @classmethod
    def _of(cls, native: _native.Codebook, notes: Iterable[str] = ()) -> "Codebook":
        codebook = cls.__new__(cls)
        codebook._native, codebook.notes = native, list(notes)
        return codebook

    @classmethod
    def build(
        cls,
        inputs: FilePath | Table | Iterable[Input] = (),
        *,
        sample_rate: float | None = None,
        model: Model | None = None,
        name: str = "speaker",
        size: int = _native.DEFAULT_CODEBOOK_SIZE,
        seed: int = 1,
        tokens: bool = False,
        calibrate: bool = False,
        encoder: bool | FilePath = False,
        palate: FilePath | None = None,
        sensors: str | None = None,
        textgrid: FilePath | None = None,
        tier: str | None = None,
        channel: int | None = None,
        ceiling_hz: float | None = None,
        all_speech: bool = False,
        threads: int | None = None,
    ) -> "Codebook":
        """A speaker's codebook from their files, folders, tables or arrays; without any, a model's generic one.

        `calibrate` also learns from the measured sensors beside each file, or in each table.
        """
        each: Iterable[Input] = [inputs] if isinstance(inputs, str | os.PathLike | Table) else inputs
        sources = [speech_source(given, sample_rate) for given in each]
        if calibrate and not sources:
            raise ValueError("calibrate needs inputs with measured sensors")
        if encoder and not calibrate:
            raise ValueError("the encoder is for calibration; give calibrate=True too")
        if palate is not None and not calibrate:
            raise ValueError("a palate trace is for calibration; give calibrate=True too")
        options = Options(channel, ceiling_hz, all_speech, tokens, absolute(textgrid), tier, sensors).with_encoder(
            encoder
        )
        recipe = Recipe(name, size, seed, calibrate, absolute(palate), threads)
        native, notes = _native.Codebook.build(sources, (model or Model())._native, options, recipe)
        return cls._of(native, notes)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Codebook":
        """The codebook in the contents of a codebook file."""
        return cls._of(_native.Codebook.from_bytes(data))

    def to_bytes(self) -> bytes:
        """The contents of the codebook's file."""
        return self._native.to_bytes()

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes the codebook's file, whole or not at all. Only `force` replaces a recording or its companions."""
        self._native.write(path, force)

    def query(
        self, f1_hz: float, f2_hz: float, f3_hz: float, *, areas: bool = False, contours: bool = False
    ) -> Columns:
        """The different shapes that make these formants: a row for each family, with its `probability`."""
        return Columns(self._native.query((f1_hz, f2_hz, f3_hz), areas, contours))

    @property
    def model(self) -> Model:
        """The model, at the speaker's size if the codebook is a speaker's."""
        return Model._of(self._native.model())

    @property
    def info(self) -> dict[str, Any]:
        """The speaker, model, size, coverage and checksum, as `artinv codebook info --json` gives them."""
        return dict(json.loads(self._native.info_json()))

    def __reduce__(self) -> tuple[Callable[..., "Codebook"], tuple[bytes, ...]]:
        return (type(self), ()) if self._native.is_built_in() else (type(self).from_bytes, (self.to_bytes(),))

    def __repr__(self) -> str:
        info = self.info
        return f"<artinv.Codebook {info['checksum']}: {info['size']} shapes of {info['model']['name']}>"
