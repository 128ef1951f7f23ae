"""What the speech detector learns from: voices, pauses and other sounds in turn, in rooms good and bad."""

import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import phonation
from alignment import frame_times_s
from scipy.ndimage import binary_closing, binary_dilation
from sounds import Sounds, between
from speech import Speech
from speech_files import RATE_HZ, Array, read_audio, write_audio, write_table
from variety import HOP, Surroundings, levels_db, other_voice

SCENES, SCENE_S = 22_000, 10
# So many more are a series of short vowels and other sounds, as the stimuli of an experiment are.
SERIES = 3_500
# This share of the scenes has a single short event, as a file of one word or one beep does.
SHORT_SHARE = 0.7
# One in this many of the voices and of the recorded sounds is kept for scoring.
ONE_IN = 9
# Flite's nonsense words often come out without a voice.
KINDS = ("learners", "words", "lessons", "prompts", "synthetic", "vowels")
PHONATIONS = ("modal", "falsetto", "creak", "whisper")
# The detector's other outputs.
FLAWS = ("noise", "reverberation", "clipping", "talker", "unfamiliar")


def is_left_out(path: Path) -> bool:
    return zlib.crc32(path.parent.name.encode()) % ONE_IN == 0


class Stage:
    """Draws scenes from the voices and sounds that are left out, or from the others."""

    def __init__(self, speech: Speech, left_out: bool) -> None:
        self.speech = speech
        self.names = [[name for name in speech.names(kind) if is_left_out(name) == left_out] for kind in KINDS]
        self.names = [names for names in self.names if names]
        self.sounds = Sounds(path for path in speech.sounds() if is_left_out(path) == left_out)

    def name(self, rng: np.random.Generator) -> Path:
        weights = np.sqrt([len(names) for names in self.names])
        names = self.names[rng.choice(len(weights), p=weights / weights.sum())]
        return names[int(rng.integers(len(names)))]

    def voice(self, rng: np.random.Generator, held_share: float) -> tuple[Array, Array, bool]:
        """Some speech, its truth, and whether it is unlike the corpora's.

        The truth of a hop is 1 in speech, 0 in a pause and NaN where the teacher and the level disagree.
        """
        name, way = self.name(rng), rng.random()
        samples = read_audio(self.speech.audio(name))[: 12 * RATE_HZ]
        if rng.random() < held_share:
            kind = str(rng.choice(PHONATIONS, p=[0.64, 0.12, 0.13, 0.11]))
            vowel = phonation.held(samples[: 2 * RATE_HZ], kind, rng)
            return vowel, np.ones(len(vowel) // HOP), kind != "modal"
        pause, level_db = np.load(self.speech.work / f"phones/{name}.npy")[:, 0], levels_db(samples)
        level_db -= np.quantile(level_db, 0.9)
        heard = np.interp(np.arange(len(level_db)) * HOP / RATE_HZ, frame_times_s(len(pause)), pause) < 0.5
        spoken = binary_closing(np.pad(heard & (level_db > -38), 20), np.ones(20))[20:-20]
        doubtful = heard | binary_dilation(spoken, iterations=2) | (level_db > -18)
        truth = np.where(spoken, 1, np.where(doubtful, np.nan, 0))
        kind = "modal"
        if way < 0.28:
            kind = str(rng.choice(PHONATIONS, p=[0.25, 0.2, 0.2, 0.35]))
            samples = phonation.revoiced(samples, kind, rng)
        elif way < 0.33:
            kind, samples = "distorted", phonation.distorted(samples, rng)
        elif way < 0.65:
            samples = other_voice(samples, rng, new_pitch=False)
        return samples, truth[np.linspace(0, len(truth) - 1, len(samples) // HOP).astype(int)], kind != "modal"

    def event(self, rng: np.random.Generator, voice_share: float, is_short: bool) -> tuple[Array, Array, bool]:
        if rng.random() < voice_share:
            samples, truth, is_unfamiliar = self.voice(rng, 0.7 if is_short else 0.17)
            # A cut falls anywhere, as an editor's does.
            first = int(rng.integers(len(truth) // 2)) if rng.random() < 0.3 else 0
            truth = truth[first : first + int(100 * between(rng, 1, 12))]
            return samples[first * HOP :][: len(truth) * HOP] / samples.std(), truth, is_unfamiliar
        hops = int(100 * between(rng, 0.12, 3 if is_short else 7))
        return self.sounds.draw(hops * HOP, rng), np.zeros(hops), False

    def stimulus(self, rng: np.random.Generator, voice_share: float) -> tuple[Array, Array, bool]:
        hops = int(100 * between(rng, 0.15, 1.0))
        if rng.random() >= voice_share:
            return self.sounds.draw(hops * HOP, rng), np.zeros(hops), False
        samples, truth, is_unfamiliar = self.voice(rng, 1)
        return samples[: len(truth[:hops]) * HOP] / samples.std(), truth[:hops], is_unfamiliar

    def series(self, rng: np.random.Generator) -> tuple[Array, pd.DataFrame]:
        parts: list[Array] = []
        truths: list[Array] = []
        unfamiliar: list[float] = []
        voice_share, pause = rng.choice([0, 0.5, 1, 1]), int(rng.choice([0, 1, 1, 1]) * 100 * between(rng, 0.08, 0.8))
        while sum(map(len, truths)) < 300:
            samples, truth, is_unfamiliar = self.stimulus(rng, voice_share)
            parts += [samples, np.zeros(pause * HOP)]
            truths += [truth, np.full(pause, 0 if pause > 25 else np.nan)]
            unfamiliar += [float(is_unfamiliar)] * (len(truth) + pause)
        samples, truth = np.concatenate(parts).astype(np.float32), np.concatenate(truths)
        if rng.random() < 0.5:
            return self.recorded(samples, truth, unfamiliar, rng)
        clean = pd.DataFrame(0.0, range(len(truth)), list(FLAWS)).assign(unfamiliar=unfamiliar)
        clean.loc[truth != 1] = np.nan
        return samples, clean.assign(speech=truth)

    def scene(self, rng: np.random.Generator) -> tuple[Array, pd.DataFrame]:
        parts: list[Array] = []
        truths: list[Array] = []
        unfamiliar: list[float] = []
        spread_db, voice_share = rng.choice([3, 3, 8, 16]), rng.choice([0, 0.5, 0.7, 1], p=[0.04, 0.5, 0.26, 0.2])
        is_short = rng.random() < SHORT_SHARE
        while sum(map(len, truths)) < (1 if is_short else 100 * SCENE_S):
            samples, truth, is_unfamiliar = self.event(rng, 0.6 if is_short else voice_share, is_short)
            pause = 0 if is_short else int(rng.choice([0, 100 * between(rng, 0.1, 2)]))
            # The level of other sounds owes nothing to that of the voices.
            gain_db = rng.normal(0, spread_db) + (0 if truth.any() else rng.uniform(-15, 12))
            parts += [samples * 10 ** (gain_db / 20), np.zeros(pause * HOP)]
            truths += [truth, np.full(pause, 0 if pause > 25 else np.nan)]
            unfamiliar += [float(is_unfamiliar)] * (len(truth) + pause)
        samples, truth = np.concatenate(parts).astype(np.float32), np.concatenate(truths)
        if is_short:
            hops = min(len(truth), int(100 * between(rng, 0.2, 2.5)))
            first = int(rng.integers(len(truth) - hops + 1))
            samples, truth = samples[first * HOP :][: hops * HOP], truth[first : first + hops]
        return self.recorded(samples, truth, unfamiliar, rng)

    def recorded(
        self, samples: Array, truth: Array, unfamiliar: list[float], rng: np.random.Generator
    ) -> tuple[Array, pd.DataFrame]:
        surroundings = Surroundings(self.sounds, lambda: read_audio(self.speech.audio(self.name(rng))), harshness=1.6)
        samples, table = surroundings.disturb(samples, truth == 1, rng)
        table["unfamiliar"] = unfamiliar[: len(table)]
        table.loc[truth != 1, list(FLAWS)] = np.nan
        # A voice that is drowned, and a second one in a pause, may count as speech or not.
        unsure = np.where(truth == 1, table.drowned, table.other_voice)
        return samples, table[list(FLAWS)].assign(speech=np.where(unsure, np.nan, truth))


def write_scene(stage: Stage, folder: Path, scenes: int, number: int) -> None:
    samples, table = (stage.scene if number < scenes else stage.series)(stage.speech.rng((folder.name, number)))
    if samples.any():
        write_audio(folder / f"{number:05}.wav", samples)
        write_table(folder / f"{number:05}.csv", table.assign(time_s=table.index * HOP / RATE_HZ))


def write_scenes(speech: Speech, folder: Path) -> None:
    """Under `fitted` and `left-out`: `<n>.wav`, and `<n>.csv` with a row for each 10 ms."""
    with ProcessPoolExecutor() as pool:
        for part, one_in in (("fitted", 1), ("left-out", ONE_IN)):
            write = partial(write_scene, Stage(speech, part == "left-out"), folder / part, SCENES // one_in)
            list(pool.map(write, range((SCENES + SERIES) // one_in), chunksize=100))
