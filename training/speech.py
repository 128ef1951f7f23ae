"""All the training speech, as `speech/<kind>/<speaker>/<name>.wav` under the work folder, with its encoder features."""

import shutil
import subprocess
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from encoder import read_features
from speech_files import Array, read_audio, write_audio

SYNTHETIC_MINUTES = 30


def once(folder: Path, make: Callable[[Path], object]) -> Path:
    """Makes a folder under another name first, so that an interrupted step is done again."""
    if not folder.exists():
        unfinished = folder.with_name(f".{folder.name}")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder


def encode(artinv: Path, speech: Path, features: Path) -> None:
    subprocess.run([artinv, "train", "encode", speech, "-o", features], check=True)


@dataclass
class Speech:
    data: Path
    work: Path
    seed: int

    @property
    def index(self) -> pd.DataFrame:
        """The recordings that have measured sensors."""
        return pd.read_csv(self.data / "speech-ema/corpus.csv")

    def rng(self, purpose: object) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(str(purpose).encode())])

    def gather(self, artinv: Path) -> None:
        import sounds
        import synthesis
        import voices

        def synthetic(folder: Path, english: bool) -> None:
            synthesis.piper(folder, 0.65 * SYNTHETIC_MINUTES, self.rng(("piper", english)), english)
            synthesis.flite(folder, 0.35 * SYNTHETIC_MINUTES, self.rng(("flite", english)), english)

        kinds: dict[str, Callable[[Path], object]] = {
            "measured": self.measured,
            "vowels": self.vowels,
            "learners": lambda folder: voices.learners(folder, self.data / "speechocean762"),
            "synthetic": lambda folder: synthetic(folder, english=True),
            "nonsense": lambda folder: synthetic(folder, english=False),
            "prompts": lambda folder: voices.prompts(folder, self.rng("prompts")),
            "words": lambda folder: voices.words(folder, self.rng("words")),
            "lessons": lambda folder: voices.lessons(folder, self.data / "GCompris-voices", self.rng("lessons")),
        }
        for kind, make in kinds.items():
            once(self.work / "speech" / kind, make)
            once(self.work / "features" / kind, partial(encode, artinv, self.work / "speech" / kind))
        once(self.work / "sounds", lambda folder: sounds.gather(folder, self.rng("sounds")))

    def measured(self, folder: Path) -> None:
        for speaker, recording in zip(self.index.speaker, self.index.recording, strict=True):
            write_audio(folder / speaker / f"{recording}.wav", read_audio(self.data / f"speech-ema/{recording}.wav"))

    def vowels(self, folder: Path) -> None:
        words = sorted((self.data / "hillenbrand").glob("*.wav"))
        for speaker in {word.stem[:3] for word in words}:
            own = [read_audio(word) for word in words if word.stem[:3] == speaker]
            write_audio(folder / speaker / "all.wav", np.concatenate(own))

    def names(self, kind: str = "[a-z]*") -> list[Path]:
        """Each recording as `<kind>/<speaker>/<name>`."""
        speech = self.work / "speech"
        return [path.relative_to(speech).with_suffix("") for path in sorted(speech.glob(f"{kind}/*/*.wav"))]

    def sounds(self) -> Iterator[Path]:
        """The recordings that hold no speech."""
        return (self.work / "sounds").glob("*/*/*.wav")

    def audio(self, name: Path) -> Path:
        return self.work / f"speech/{name}.wav"

    def features(self, name: Path) -> Array:
        return read_features(self.work / f"features/{name}.hidden")
