"""The teacher of place and manner: a perceptron from the encoder's features to phones.

It learns from the English that comes with phone times. It then aligns all the speech whose phones are known, in any
language, and learns again from that. At last it labels all the speech, transcribed or not.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from alignment import force, frame_shares, frame_times_s, implausible, runs, with_closures
from phones import FEATURES, GESTURES, PHONES, spelled
from speech import Speech
from speech_files import Array, Phone, read_audio, read_phones

HIDDEN_UNITS, BATCH = 512, 512
# The first teacher stops early, so that it does not learn its alignments' errors by heart.
STEPS = (1_200, 2_500, 5_000)
# Where a recording's phones are known, their times are this share of its labels.
ALIGNMENT_SHARE = 0.6
# Other languages are scarcer than English, and each of their frames is drawn this much more often.
FOREIGN_WEIGHT = 2.5
# A rare phone's frames are drawn more often, by this power of its rarity.
RARITY_POWER = 0.4


class Transcribed:
    """A recording whose phones are known, and the frames whose labels can be trusted."""

    def __init__(self, speech: Speech, name: Path) -> None:
        self.audio, self.features = speech.audio(name), speech.features(name).astype(np.float16)
        self.ruled_out = implausible(read_audio(self.audio), len(self.features))
        grid, timed = self.audio.with_suffix(".TextGrid"), []
        for start, end, label in read_phones(grid) if grid.exists() else []:
            parts = ["AH"] if label == "ɜ" and "en_GB" in str(name) else spelled(label)
            edges = np.linspace(start, end, len(parts) + 1)
            timed += list(zip(edges[:-1], edges[1:], parts, strict=True))
        self.phones = [phone for _, _, phone in timed] if timed else self.audio.with_suffix(".txt").read_text().split()
        self.weight = 1.0 if timed else FOREIGN_WEIGHT
        self.retime(timed, bool(timed))

    def retime(self, timed: list[Phone], fits: Any) -> None:
        self.shares = frame_shares(with_closures(read_audio(self.audio), timed), len(self.features))
        self.trusted = fits & ((self.shares * self.ruled_out).sum(axis=1) < 0.5)


def fit(recordings: list[Transcribed], steps: int, seed: int) -> Any:
    """Each frame is heard with the one before and the one after."""
    import torch

    torch.manual_seed(seed)
    inputs = torch.from_numpy(np.concatenate([recording.features for recording in recordings]))
    targets = torch.from_numpy(np.concatenate([recording.shares for recording in recordings]))
    weights = np.concatenate([recording.weight * recording.trusted for recording in recordings])[1:-1]
    weights *= targets[1:-1].numpy() @ np.maximum(targets.mean(dim=0).numpy(), 0.003) ** -RARITY_POWER
    batches = 1 + np.random.default_rng(seed).choice(len(weights), (steps, BATCH), p=weights / weights.sum())
    layers, width = torch.nn, inputs.shape[1]
    network = layers.Sequential(
        *(layers.LayerNorm(width, elementwise_affine=False), layers.Linear(width, HIDDEN_UNITS // 2), layers.GELU()),
        *(layers.Dropout(0.15), layers.Flatten(), layers.Linear(3 * HIDDEN_UNITS // 2, HIDDEN_UNITS), layers.GELU()),
        layers.Linear(HIDDEN_UNITS, len(PHONES)),
    )
    adam = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 2e-3, total_steps=steps, pct_start=0.1)
    for frames in torch.from_numpy(batches):
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(inputs[frames[:, None] + torch.arange(-1, 2)].bfloat16())
        adam.zero_grad()
        layers.functional.cross_entropy(logits.float(), targets[frames]).backward()
        adam.step()
        schedule.step()
    return network.eval().requires_grad_(False)


def posterior(network: Any, features: Array) -> Array:
    import torch

    each = network[:3](torch.from_numpy(np.pad(features, ((1, 1), (0, 0)), "edge")).float())
    return np.asarray(network[3:](torch.stack([each[:-2], each[1:-1], each[2:]], dim=1)).softmax(dim=1).numpy())


def label(speech: Speech, folder: Path) -> None:
    """Each recording's probability of each phone in each encoder frame, as `<name>.npy`."""
    import torch

    endings = (".TextGrid", ".txt")
    names = [name for name in speech.names() if any(speech.audio(name).with_suffix(end).exists() for end in endings)]
    known = {name: Transcribed(speech, name) for name in names}
    for steps in STEPS:
        network = fit(list(known.values()), steps, speech.seed)
        for recording in known.values() if steps != STEPS[-1] else []:
            recording.retime(*force(posterior(network, recording.features), recording.ruled_out, recording.phones))
    torch.save(network, folder / "teacher.pt")
    for name in speech.names():
        shares = posterior(network, speech.features(name))
        if name in known:
            shares += ALIGNMENT_SHARE * known[name].trusted[:, None] * (known[name].shares - shares)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{name}.npy", shares)


def constrictions(shares: Array) -> pd.DataFrame:
    """The table that `artinv train cue` learns place and manner from. A pause counts as open."""
    groups = {name: np.isin(PHONES, own.split()) for name, own in (GESTURES | FEATURES).items()}
    groups["open"][0] = True
    columns = {name: shares[:, own].sum(axis=1) for name, own in groups.items()} | {"speech": 1 - shares[:, 0]}
    return pd.DataFrame({"time_s": frame_times_s(len(shares))} | {name: p.clip(0, 1) for name, p in columns.items()})


def likeliest(shares: Array) -> list[Phone]:
    """The likeliest phone of each frame, as the engine spells it. A stop's breath belongs to the phone after it."""
    best = pd.Series(shares.argmax(axis=1)).replace(PHONES.index("-"), np.nan).bfill().fillna(0).to_numpy(int)
    # The engine has no label for a nasal vowel of any quality, and h asks as little.
    spelling = {"UE": "ø", "AN": "h", "X": "x"}
    return [(start, end, spelling.get(PHONES[phone], PHONES[phone])) for start, end, phone in runs(best)]
