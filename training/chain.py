"""Everything that is fitted to measured articulation: the model, its codebook and the spectral cue."""

import json
import os
import shutil
import subprocess
import zlib
from importlib.metadata import distribution
from pathlib import Path

import extended
import maeda
import numpy as np
import pandas as pd
import soundfile
from copies import COPIES
from encoder import STEP_S
from speech import Speech, once
from speech_files import Array
from teacher import Teacher, read_channels, write_channels

ROOT = Path(__file__).resolve().parent.parent
# F01 and M01 say the same sentence, so they share a fold.
FOLDS = [
    ["F01", "M01", "sf2"],
    ["F02", "JW11", "JW12", "mo1", "fsew0"],
    ["M02", "M04", "sub003", "ema2wav-demo"],
]
# MOCHA's terms exclude commercial use, so this speaker is only ever scored.
NEVER_FITTED = ["fsew0"]
# Each fold also leaves out one in this many of the voices that have no sensors.
ONE_VOICE_IN = 7
# The teacher's share of a label. The rest is the engine's own estimate from formants and model-labelled phones.
# The teacher knows least about the tongue's forward position.
TEACHER_SHARE = np.array([0.75, 0.5, 0.75, 0.5, 0.7, 0.45, 0.5, 0.55, 0.6])
# The engine's estimate follows the sound, and so runs this far behind the teacher's.
ENGINE_LAG_S = 0.015
# A label is an estimate, so it should move a little less than the truth does.
SHRINKAGE = 0.9
HEAD_STEPS = 6_000
# Otherwise glibc hands each step's matrices back to the system, which takes a third of the training's time.
KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": "1000000000", "MALLOC_MMAP_THRESHOLD_": "30000000"}

# A recording's times, and its channels at them.
Labels = dict[Path, tuple[Array, Array]]


def run(*command: object, tuning: dict[str, object] | None = None) -> str:
    """`tuning` changes the constants of src/tuning.rs, in a build that has the feature of that name."""
    environment = KEEP_MEMORY | os.environ | ({"ARTINV_TUNING": json.dumps(tuning)} if tuning else {})
    done = subprocess.run(list(map(str, command)), check=False, capture_output=True, text=True, env=environment)
    # The notes on thousands of files would bury everything else.
    if done.returncode:
        raise RuntimeError(done.stderr[-2_000:])
    return done.stdout


class Chain:
    """Fitted without one fold's speakers, or to all."""

    def __init__(self, artinv: Path, speech: Speech, fold: int | None) -> None:
        self.artinv, self.speech, self.fold = artinv, speech, fold
        self.left_out = [] if fold is None else FOLDS[fold]
        self.seen = speech.index[~speech.index.speaker.isin(self.left_out + NEVER_FITTED)]
        self.out = speech.work / ("all" if fold is None else f"fold{fold}")
        self.model, self.codebook = self.out / "model/extended.json", self.out / "model/extended.codebook"
        self.cue = self.out / "spectrum.cue"

    def run(self, *arguments: object, tuning: dict[str, object] | None = None) -> str:
        return run(self.artinv, *arguments, tuning=tuning)

    def leaves_out(self, name: Path) -> bool:
        """Whether a recording without sensors is by a voice that is left out."""
        kind, voice, _ = name.parts
        return kind in ("words", "lessons", "learners") and zlib.crc32(voice.encode()) % ONE_VOICE_IN == self.fold

    def corpus(self, folder: Path, rows: pd.DataFrame) -> Path:
        """Some of the measured recordings, as a corpus of their own."""
        folder.mkdir(parents=True, exist_ok=True)
        rows.to_csv(folder / "corpus.csv", index=False)
        for recording in rows.recording:
            for path in (self.speech.data / "speech-ema").glob(f"{recording}.*"):
                shutil.copyfile(path, folder / path.name)
        return folder

    def token_tables(self, left_out: bool) -> list[Path]:
        tables = sorted((self.speech.data / "vowels").glob("*.csv"))
        return [path for path in tables if (path.stem in self.left_out) == left_out]

    def fit_model(self) -> None:
        """Maeda's tables and their extension, then the prior and sensors, then the codebook."""

        def fit(folder: Path) -> None:
            spec = distribution("maedeep").locate_file("maedeep/parametric/models/model_spec.json").read_text()
            plain, model, corpus = (
                folder / "plain.json",
                folder / self.model.name,
                self.corpus(folder / "seen", self.seen),
            )
            plain.write_text(json.dumps(extended.extend(maeda.convert(spec))))
            for speaker, recording in zip(self.seen.speaker, self.seen.recording, strict=True):
                if not (grid := corpus / f"{recording}.TextGrid").exists():
                    shutil.copyfile(self.speech.work / f"grids/measured/{speaker}/{recording}.TextGrid", grid)
            fitted = self.run("train", "prior", *self.token_tables(False), corpus, "--model", plain)
            whole = extended.with_velum(extended.centred(json.loads(fitted)))
            model.write_text(json.dumps(whole, separators=(",", ":")) + "\n")
            self.run("codebook", "build", "--model", model, "-o", folder / self.codebook.name)

        once(self.model.parent, fit)

    def measured(self) -> Labels:
        labels = {}
        for row in self.seen.to_dict("records"):
            times_s = np.arange(row["start_s"], row["end_s"], STEP_S)
            mm = read_channels(self.speech.data / f"speech-ema/{row['recording']}.ema.csv", times_s)
            labels[Path("measured", row["speaker"], row["recording"])] = (times_s, mm)
        return labels

    def taught(self, teacher: Teacher, kind: str) -> Labels:
        """One kind of speech, labelled by the teacher and the engine together."""
        work, tables = self.speech.work, self.out / "engine"
        cues = ["--all-speech", "--cues", "formants,level,phones", "--textgrid", work / "grids" / kind]
        self.run("invert", work / "speech" / kind, "--codebook", self.codebook, *cues, "-o", tables / kind, "--force")
        times, pairs = {}, {}
        for name in (name for name in self.speech.names(kind) if not self.leaves_out(name)):
            hidden = self.speech.features(name)
            times[name] = np.arange(len(hidden)) * STEP_S
            own = read_channels(tables / f"{name}.csv", times[name] + ENGINE_LAG_S)
            pairs[name] = np.stack([teacher.predict(hidden, times[name]), own - own.mean(axis=0)])
        shutil.rmtree(tables)
        weights = np.array([TEACHER_SHARE, 1 - TEACHER_SHARE]) / np.concatenate(list(pairs.values()), axis=1).std(
            axis=1
        )
        mixed = {name: (weights[:, None] * pair).sum(axis=0) for name, pair in pairs.items()}
        scale_mm = SHRINKAGE * teacher.sd_mm / np.concatenate(list(mixed.values())).std(axis=0)
        return {name: (times[name], scale_mm * mix) for name, mix in mixed.items()}

    def label(self, corpora: Path) -> None:
        """With measured sensors or else taught ones: `copies` for the small network, and `originals` for the head."""
        labels, work = self.measured(), self.speech.work
        teacher = Teacher([(self.speech.features(name), times_s, mm) for name, (times_s, mm) in labels.items()])
        for kind in sorted(COPIES.keys() - {"measured"}):
            labels |= self.taught(teacher, kind)
        copies, originals = corpora / "copies", corpora / "originals"
        for name, (times_s, mm) in labels.items():
            for corpus in (copies, originals):
                (corpus / name).parent.mkdir(parents=True, exist_ok=True)
            for copy in (f"{name}.{copy}" for copy in range(COPIES[name.parts[0]])):
                for file in (f"{copy}.wav", f"{copy}.constrictions.csv"):
                    (copies / file).hardlink_to(work / "copies" / file)
                stretch = soundfile.info(copies / f"{copy}.wav").frames / soundfile.info(self.speech.audio(name)).frames
                write_channels(copies / f"{copy}.ema.csv", times_s * stretch, mm)
            # The first copy keeps the original's times.
            for ending in ("ema.csv", "constrictions.csv"):
                (originals / f"{name}.{ending}").hardlink_to(copies / f"{name}.0.{ending}")
            (originals / f"{name}.wav").hardlink_to(self.speech.audio(name))
            (originals / f"{name}.hidden").hardlink_to(work / f"features/{name}.hidden")

    def fit_cue(self, steps: int) -> None:
        """The small network, and then the encoder's head beside it."""
        corpora, small = once(self.out / "labelled", self.label), self.out / "small.cue"
        shared = ["--codebook", self.codebook, "--seed", self.speech.seed]
        if not small.exists():
            self.run("train", "cue", corpora / "copies", *shared, "--steps", steps, "-o", small)
        if not self.cue.exists():
            self.run("train", "head", small, corpora / "originals", *shared, "--steps", HEAD_STEPS, "-o", self.cue)
