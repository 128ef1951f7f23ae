"""The same movements in another voice, at another speed, in another room."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import parselmouth
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import butter, oaconvolve, resample_poly, sosfilt
from sounds import Sounds, between, noise
from speech_files import RATE_HZ, Array

# The samples in 10 ms.
HOP = RATE_HZ // 100
FORMANT_BAND = butter(2, [300, 3_500], "band", fs=RATE_HZ, output="sos").astype(np.float32)
# A flaw grows from 0 to 1 as the disturbance rises from this far below the voice to its level.
HARMLESS_DB = 25
# Echoes later than this blur one phone into the next.
LATE_S = 0.03


def other_voice(samples: Array, rng: np.random.Generator, new_pitch: bool) -> Array:
    """New formants and speed by resampling. If asked, mostly a new pitch too, by Praat's overlap-add."""
    if not new_pitch or rng.random() < 0.35:
        return np.asarray(resample_poly(samples, rng.integers(35, 46), 40))
    pitch_hz = float(np.exp(rng.uniform(np.log(80), np.log(300))))
    formant_ratio = (pitch_hz / 160) ** 0.12 * rng.uniform(0.9, 1.1)
    parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({rng.integers(1 << 30)})")
    change = (70, 450, formant_ratio, pitch_hz, rng.uniform(0.5, 1.2), rng.uniform(0.8, 1.35))
    return np.asarray(parselmouth.praat.call(parselmouth.Sound(samples, RATE_HZ), "Change gender", *change).values[0])


def hop_power(samples: Array) -> Array:
    return np.asarray((samples[: len(samples) // HOP * HOP].reshape(-1, HOP) ** 2).mean(axis=1) + 1e-14)


def levels_db(samples: Array) -> Array:
    return np.asarray(10 * np.log10(hop_power(samples)))


def flaw(disturbance: Array | float, voice: Array | float) -> Array:
    """From two powers."""
    return np.asarray(np.clip(1 + 10 * np.log10(disturbance / voice + 1e-9) / HARMLESS_DB, 0, 1))


def narrowed(samples: Array, rng: np.random.Generator) -> Array:
    """Now and then through a telephone, or another narrow band."""
    band = rng.random()
    if band < 0.09:
        edges_hz = [rng.uniform(100, 350), 3_400]
        samples = sosfilt(butter(rng.choice([2, 4, 8]), edges_hz, "band", fs=RATE_HZ, output="sos"), samples)
    if band < 0.16:
        samples = resample_poly(resample_poly(samples, 1, 2, window=("kaiser", 9)), 2, 1, window=("kaiser", 9))
    elif band < 0.24:
        samples = sosfilt(butter(8, rng.uniform(4_500, 7_000), fs=RATE_HZ, output="sos"), samples)
    return samples


@dataclass
class Surroundings:
    """A room, its noises and its other talkers. `harshness` scales how often each is bad."""

    sounds: Sounds
    talk: Callable[[], Array]
    harshness: float = 1.0

    def disturb(
        self, samples: Array, spoken: NDArray[np.bool_], rng: np.random.Generator
    ) -> tuple[Array, pd.DataFrame]:
        """The sound as recorded there, and how bad each flaw is in each hop. `spoken` marks the hops with speech."""
        count, table = len(samples), pd.DataFrame(0.0, range(len(spoken)), ["reverberation", "clipping", "talker"])
        own = hop_power(sosfilt(FORMANT_BAND, samples))
        nearby = np.maximum(uniform_filter1d(own * spoken, 80), 1e-14) / np.maximum(
            uniform_filter1d(1.0 * spoken, 80), 0.01
        )
        scale = float(np.sqrt(hop_power(samples)[spoken].mean())) if spoken.any() else float(samples.std())

        def at(low_db: float, high_db: float, sound: Array) -> Array:
            return np.asarray(sound / (sound.std() + 1e-9) * scale * 10 ** (-rng.uniform(low_db, high_db) / 20))

        def happens(share: float) -> bool:
            return bool(rng.random() < share * self.harshness)

        if rng.random() < 0.45:
            decay_s, direct_db = (
                (rng.uniform(0.4, 1.3), rng.uniform(-4, 10))
                if happens(0.15)
                else (rng.uniform(0.08, 0.6), rng.uniform(2, 20))
            )
            times_s = np.arange(int(decay_s * RATE_HZ)) / RATE_HZ
            tail = rng.normal(size=len(times_s)) * 10 ** (-3 * times_s / decay_s) * (times_s > 0.002)
            tail *= 10 ** (-direct_db / 20) / np.linalg.norm(tail)
            samples = samples + oaconvolve(samples, tail.astype(np.float32))[:count]
            late = float((tail[times_s > LATE_S] ** 2).sum())
            table["reverberation"] = flaw(late, 1 + float((tail**2).sum()) - late)
            samples /= np.sqrt(1 + (tail**2).sum())
        background = at(0, 14, noise(count, rng)) if happens(0.12) else at(14, rng.choice([45, 75]), noise(count, rng))
        if happens(0.13):
            background += at(1, 20, self.sounds.draw(count, rng))
        near = uniform_filter1d(hop_power(sosfilt(FORMANT_BAND, background)), 50).clip(1e-14)
        table["noise"], table["drowned"], table["other_voice"] = flaw(near, nearby), near > 3 * nearby, False
        if happens(0.09):
            talk = at(0, 18, np.resize(self.talk(), count))
            power = hop_power(sosfilt(FORMANT_BAND, talk))
            table["talker"] = flaw(uniform_filter1d(power, 50).clip(1e-14), nearby)
            table["other_voice"] = maximum_filter1d(power, 25) > 1e-3 * power.max()
            background += talk
        samples = samples + background
        if happens(0.05):
            limit = np.quantile(np.abs(samples), 1 - between(rng, 0.01, 0.5))
            excess = samples - np.clip(samples, -limit, limit)
            lost, kept = (uniform_filter1d(hop_power(part), 50).clip(1e-14) for part in (excess, samples))
            samples, table["clipping"] = samples - excess, flaw(lost, kept)
        return narrowed(samples, rng)[:count], table
