"""The figures of docs/accuracy.md: each speaker scored by a chain that was fitted without them."""

import io
import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from alignment import frame_times_s
from chain import Chain
from phone_teacher import likeliest
from scipy.signal import butter, oaconvolve, resample_poly, sosfiltfilt
from speech import Speech, once
from speech_files import RATE_HZ, Array, Phone, read_audio, write_phones
from teacher import SENSORS, channels

Row = dict[str, Any]
Tuning = dict[str, object]

PHYSICS, DEFAULT = "formants,level", "formants,level,spectrum"
ENCODER = f"{DEFAULT} --encoder"
DISTURBED = ("telephone", "white noise at 5 dB", "music at 5 dB", "a talker at 5 dB", "reverberation", "clipping")
# Each set of recordings, and the cues with which it is scored. The last four have labels and no sensors.
CUES = {
    "measured": ["formants", PHYSICS, "spectrum", DEFAULT, ENCODER],
    "labelled": [PHYSICS, f"{PHYSICS},phones", DEFAULT, f"{DEFAULT},phones"],
    "8 kHz": [PHYSICS, DEFAULT],
    "white noise at 10 dB": [PHYSICS, DEFAULT],
    **{condition: [DEFAULT] for condition in DISTURBED},
    "words": [DEFAULT, ENCODER],
    "words in other rooms": [DEFAULT],
    "learners": [DEFAULT],
    "learners in other rooms": [DEFAULT],
}
MUSIC = Path("/usr/share/games/frozen-bubble/snd/frozen-mainzik-1p.ogg")
# A phone is scored if the teacher is this sure of it in two frames.
SURE = 0.8
CLOSURES = ["lips", "tip", "dorsum", "wrong_percent", "vowels_open_percent", "sibilants_narrow_percent"]


def disturbed(speech: Speech, samples: Array, condition: str, rng: np.random.Generator) -> Array:
    """The talker is a learner, who is under no speech in the training, and the music is a game's that is in none."""
    if condition == "telephone":
        return np.asarray(sosfiltfilt(butter(4, [300, 3_400], "band", fs=RATE_HZ, output="sos"), samples))
    if condition == "clipping":
        return np.asarray(np.clip(samples, -0.1 * samples.max(), 0.1 * samples.max()))
    if condition == "reverberation":
        # A reverberation time of 0.8 s, and as much power in the echoes as in the direct sound.
        tail = rng.normal(size=RATE_HZ) * 10 ** (-3 * np.arange(RATE_HZ) / RATE_HZ / 0.8)
        return np.asarray(samples + oaconvolve(samples, tail / np.linalg.norm(tail))[: len(samples)])
    if not condition.endswith(" dB"):
        return samples
    if "music" in condition:
        other = read_audio(MUSIC)[rng.integers(100 * RATE_HZ) :]
    elif "talker" in condition:
        learners = speech.names("learners")
        other = read_audio(speech.audio(learners[rng.integers(len(learners))]))
    else:
        other = rng.normal(size=len(samples))
    other = np.resize(other, len(samples))
    return np.asarray(samples + other / other.std() * samples.std() / 10 ** (float(condition.split()[-2]) / 20))


def write_measured(chain: Chain, condition: str, folder: Path) -> None:
    index = chain.speech.index[chain.speech.index.speaker.isin(chain.left_out)]
    has_labels = [(chain.speech.data / f"speech-ema/{name}.TextGrid").exists() for name in index.recording]
    chain.corpus(folder, index[has_labels] if condition == "labelled" else index)
    for path in sorted(folder.glob("*.wav")) if condition not in ("measured", "labelled") else []:
        samples = disturbed(chain.speech, read_audio(path), condition, chain.speech.rng(path.name))
        if condition in ("8 kHz", "telephone"):
            soundfile.write(path, resample_poly(samples, 1, 2), RATE_HZ // 2, "FLOAT")
        else:
            soundfile.write(path, samples, RATE_HZ, "FLOAT")


def sure_phones(shares: Array) -> list[Phone]:
    """The teacher's phones, with a question mark for those too doubtful or too short to judge anything by."""
    times_s, sureness = frame_times_s(len(shares)), shares.max(axis=1)

    def is_sure(start_s: float, end_s: float) -> bool:
        return int((sureness[(times_s > start_s) & (times_s < end_s)] > SURE).sum()) >= 2

    return [(start, end, label if not label or is_sure(start, end) else "?") for start, end, label in likeliest(shares)]


def write_voices(chain: Chain, condition: str, folder: Path) -> None:
    """The voices without sensors that the chain left out, with their model-labelled phones."""
    speech, kind = chain.speech, condition.split()[0]
    names = [name for name in speech.names(kind) if chain.leaves_out(name)]
    # Only some of the words have a transcript to hold their labels in place.
    for name in (name for name in names if kind != "words" or speech.audio(name).with_suffix(".txt").exists()):
        (folder / name.parent).mkdir(parents=True, exist_ok=True)
        write_phones(folder / f"{name}.TextGrid", sure_phones(np.load(speech.work / f"phones/{name}.npy")))
        audio = speech.work / f"copies/{name}.0.wav" if "rooms" in condition else speech.audio(name)
        (folder / f"{name}.wav").hardlink_to(audio)


def scores(chain: Chain, condition: str, cues: str = DEFAULT, tuning: Tuning | None = None) -> Row:
    """What `artinv eval` says of one set."""
    write = write_voices if condition.startswith(("words", "learners")) else write_measured
    corpus = once(chain.out / "left-out" / condition, partial(write, chain, condition))
    engine = ["--codebook", chain.codebook, "--spectral-cue", chain.cue, "--cues", *cues.split()]
    row: Row = json.loads(chain.run("eval", corpus, *engine, "--json", tuning=tuning))
    closures = row.pop("closures") or {"stops": {}}
    return row | closures | {name: stops["closed_at_percent"][name] for name, stops in closures["stops"].items()}


def token_scores(chain: Chain, tokens: Path, tuning: Tuning | None = None) -> Row:
    output = chain.run("invert", tokens, "--tokens", "--codebook", chain.codebook, tuning=tuning)
    tables = (pd.read_csv(io.StringIO(output)), pd.read_csv(tokens))
    estimate, truth = (pd.DataFrame(channels(table[SENSORS].to_numpy())) for table in tables)
    return {
        "speaker": tokens.stem,
        "r": estimate.corrwith(truth).mean(),
        "rmse_mm": (estimate - truth).std(ddof=0).mean(),
        "amplitude": (estimate.std() / truth.std()).median(),
    }


def by_speaker(row: Row) -> list[Row]:
    """Each speaker's own figures, with those that only their fold has."""
    shared = {name: row[name] for name in ("speed_ratio", "band_90_coverage_percent", "stated_sd_mm")}
    return [shared | {"speaker": name} | own for name, own in row["speakers"].items() if own["r"] is not None]


def report(chains: list[Chain]) -> None:
    runs: list[tuple[str, str, Tuning]] = [(data, cues, {}) for data, choices in CUES.items() for cues in choices]
    runs += [(data, DEFAULT, {"searches": False}) for data in ("measured", "words", "learners")]
    movement: list[Row] = []
    closures: list[Row] = []
    for chain in chains:
        for data, cues, tuning in runs:
            row, run = scores(chain, data, cues, tuning), {"data": data, "cues": cues + ", no search" * bool(tuning)}
            movement += [run | own for own in by_speaker(row)]
            closures.append(run | row)
        for path in chain.token_tables(left_out=True):
            for cues, searches in (("formants", True), ("formants, no search", False)):
                movement.append(
                    {"data": "vowel tokens", "cues": cues} | token_scores(chain, path, {"searches": searches})
                )
    table = pd.DataFrame(movement)
    figures = ["r", "rmse_mm", "amplitude", "speed_ratio", "band_90_coverage_percent", "stated_sd_mm"]
    print(table.pivot(index=["data", "cues"], columns="speaker", values="r").round(2).to_string(na_rep=""))
    print(table.groupby(["data", "cues"])[figures].mean().round(3).to_string())
    for cues in (DEFAULT, ENCODER):
        found = pd.json_normalize(
            [row["gestures"] for row in closures if (row["data"], row["cues"]) == ("measured", cues)]
        )
        print(f"Gestures from {cues}, with each fold weighted by its count of", list(found["count"]))
        print((found.drop(columns="count").T @ found["count"] / found["count"].sum()).round(2).to_string())
    print(pd.DataFrame(closures).groupby(["data", "cues"])[CLOSURES].mean().round(1).to_string())
