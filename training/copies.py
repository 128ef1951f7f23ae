"""Each recording in other voices and rooms, with its model-labelled constrictions. No fold changes these."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from phone_teacher import constrictions, likeliest
from sounds import Sounds
from speech import Speech
from speech_files import read_audio, write_audio, write_phones, write_table
from variety import Surroundings, levels_db, other_voice

# How many copies are made of each kind of speech. The first keeps its voice.
COPIES = {
    "learners": 3,
    "words": 4,
    "lessons": 3,
    "prompts": 2,
    "synthetic": 2,
    "nonsense": 4,
    "vowels": 3,
    "measured": 12,
}
# These kinds have few voices, so their copies get a new pitch too.
FEW_VOICES = ("measured", "prompts", "synthetic", "nonsense")


def write_grids(speech: Speech, folder: Path) -> None:
    """The phone teacher's likeliest phones, as `<name>.TextGrid`."""
    for name in speech.names():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_phones(folder / f"{name}.TextGrid", likeliest(np.load(speech.work / f"phones/{name}.npy")))


def copy_one(speech: Speech, sounds: Sounds, talkers: list[Path], folder: Path, name: Path) -> None:
    samples, kind = read_audio(speech.audio(name)), name.parts[0]
    table = constrictions(np.load(speech.work / f"phones/{name}.npy"))
    for copy in range(COPIES[kind]):
        rng = speech.rng((name.as_posix(), copy))
        voice = other_voice(samples, rng, kind in FEW_VOICES) if copy else samples
        level_db, talker = levels_db(voice), speech.audio(talkers[rng.integers(len(talkers))])
        altered, _ = Surroundings(sounds, partial(read_audio, talker)).disturb(
            voice, level_db > level_db.max() - 35, rng
        )
        write_audio(folder / f"{name}.{copy}.wav", altered)
        rows = table.assign(time_s=table.time_s * len(altered) / len(samples))
        write_table(folder / f"{name}.{copy}.constrictions.csv", rows)


def write_copies(speech: Speech, folder: Path) -> None:
    copy = partial(copy_one, speech, Sounds(speech.sounds()), speech.names("prompts"), folder)
    with ProcessPoolExecutor() as pool:
        list(pool.map(copy, speech.names(), chunksize=64))
