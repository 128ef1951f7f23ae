"""The speech detector: its training, and its figures on the voices and sounds that were left out."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
from chain import run
from scenes import write_scenes
from speech import Speech, once

STEPS = 30_000


def scenes_of(speech: Speech) -> Path:
    return once(speech.work / "scenes", lambda folder: write_scenes(speech, folder))


def fit(artinv: Path, speech: Speech) -> Path:
    scenes, detector = scenes_of(speech), speech.work / "detector.bin"
    if not detector.exists():
        run(artinv, "train", "detector", scenes / "fitted", "--steps", STEPS, "--seed", speech.seed, "-o", detector)
    return detector


def report(artinv: Path, speech: Speech) -> None:
    """Of the detector that is built into `artinv`. A scene in which it finds no speech has no table."""
    scenes, tables = scenes_of(speech) / "left-out", speech.work / "detected"
    shutil.rmtree(tables, ignore_errors=True)
    subprocess.run([artinv, "formants", scenes, "-o", tables], check=False, capture_output=True)
    frames = []
    for path in sorted(scenes.glob("*.csv")):
        truth, table = pd.read_csv(path), tables / path.name
        frames.append(truth.assign(found=pd.read_csv(table).speech if table.exists() else 0))
    every = pd.concat(frames, ignore_index=True)
    spoken = every[every.speech == 1]
    parts = {
        "speech": spoken,
        "speech within 10 dB of the noise": spoken[spoken.noise > 0.6],
        "unfamiliar speech": spoken[spoken.unfamiliar == 1],
        "pauses and other sounds": every[every.speech == 0],
    }
    print(
        pd.Series({name: 100 * part.found.mean() for name, part in parts.items()}, name="taken for speech, %").round(1)
    )
