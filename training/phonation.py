"""Speech that the corpora lack: whisper, creak, falsetto, held vowels and vowels from a formant synthesiser."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.ndimage import gaussian_filter1d
from scipy.signal import hilbert, istft, resample_poly, stft
from sounds import between, periodic
from speech_files import RATE_HZ, Array

WINDOW, HOP = 512, 128
HZ = rfftfreq(WINDOW, 1 / RATE_HZ)
# Cepstral coefficients below the period of a 400 Hz voice.
ENVELOPE_ORDER = 34


def spectra(samples: Array) -> Array:
    return np.asarray(stft(samples, nperseg=WINDOW, noverlap=WINDOW - HOP)[2].T)


def through(source: Array, transfer: Array) -> Array:
    """A source through a filter that has a row for each hop, or a single row."""
    shaped = spectra(source)
    shaped = shaped * transfer[np.minimum(np.arange(len(shaped)), len(transfer) - 1)]
    return np.asarray(istft(shaped.T, nperseg=WINDOW, noverlap=WINDOW - HOP)[1][: len(source)], np.float32)


def envelope(samples: Array) -> Array:
    """The smooth spectrum of each hop, with the minimum phase that a vocal tract has."""
    size = np.abs(spectra(samples))
    cepstrum = irfft(np.log(gaussian_filter1d(size, 1.5, axis=1) + 1e-4 * size.max()))[:, :ENVELOPE_ORDER]
    cepstrum[:, 1:] *= 2
    return np.asarray(np.exp(rfft(cepstrum, WINDOW)))


def wandering(count: int, scale_s: float, rng: np.random.Generator) -> Array:
    knots = rng.normal(size=int(count / RATE_HZ / scale_s) + 2)
    return np.asarray(np.interp(np.arange(count) / RATE_HZ / scale_s, np.arange(len(knots)), knots))


def source(count: int, rng: np.random.Generator, kind: str) -> Array:
    """At unit power and with a flat spectrum."""
    samples: Array
    if kind == "whisper":
        samples = rng.standard_normal(count)
    elif kind == "creak":
        periods = RATE_HZ / between(rng, 25, 80) * np.exp(between(rng, 0.005, 0.4) * rng.normal(size=count // 100 + 1))
        pulses = (np.cumsum(periods) - periods[0]).astype(int)
        samples = np.zeros(count)
        samples[pulses[pulses < count]] = rng.uniform(rng.choice([0.4, 1]), 1, (pulses < count).sum())
    else:
        pitch_hz = between(rng, 370, 750) if kind == "falsetto" else between(rng, 65, 370)
        vibrato = np.sin(rng.uniform(28, 42) * np.arange(count) / RATE_HZ) * rng.choice([0, 0, 0, 0.03])
        drift = wandering(count, between(rng, 0.1, 1), rng) * rng.choice([0, 0, 0.005, 0.02, 0.08])
        samples = periodic(pitch_hz * np.exp(drift + vibrato), np.ones(120))
    return np.asarray(samples / samples.std() + between(rng, 1e-4, 0.15) * rng.standard_normal(count), np.float32)


def revoiced(samples: Array, kind: str, rng: np.random.Generator) -> Array:
    """The same words in whisper, creak, falsetto or a monotone. Fricatives keep their noise."""
    transfer = envelope(samples)
    if kind == "whisper":
        transfer = transfer * (HZ + 100) ** rng.uniform(0, 0.7) / (1 + (rng.uniform(200, 700) / (HZ + 1)) ** 3)
    power = np.abs(transfer) ** 2
    hiss = power[:, HZ > 2_500].sum(axis=1, keepdims=True) / power.sum(axis=1, keepdims=True)
    voiced, unvoiced = (source(len(samples), rng, own) for own in (kind, "whisper"))
    return through(voiced, transfer * (1 - hiss)) + through(unvoiced, transfer * hiss)


def distorted(samples: Array, rng: np.random.Generator) -> Array:
    """Played at quite the wrong speed, or shifted as by a mistuned radio."""
    if rng.random() < 0.5:
        return np.asarray(resample_poly(samples, rng.choice([9, 10, 11, 29, 33, 37]), 20))
    shift = np.exp(2j * np.pi * between(rng, 250, 900) * np.arange(len(samples)) / RATE_HZ)
    analytic = hilbert(samples, next_fast_len(len(samples)))[: len(samples)]
    return np.asarray((analytic * (shift if rng.random() < 0.5 else shift.real)).real, np.float32)


def resonators(count: int, rng: np.random.Generator) -> Array:
    """A cascade that holds one vowel or glides between two, behind a glottal slope."""

    def vowel_hz() -> Array:
        f1 = rng.uniform(240, 820)
        f2 = rng.uniform(f1 + 270, 2_750 - 1.3 * f1)
        return np.array([f1, f2, rng.uniform(max(f2 + 250, rng.choice([1_600, 2_200, 2_200])), max(f2 + 800, 2_700))])

    start, end, scale = vowel_hz(), vowel_hz(), rng.uniform(0.9, 1.45)
    progress = (1 - np.cos(np.linspace(0, np.pi, count // HOP + 1 if rng.random() < 0.35 else 1)))[:, None] / 2
    upper = np.tile(np.arange(3_500, 3_500 + 1_000 * rng.integers(0, 6), 1_000), (len(progress), 1))
    delay = np.exp(-2j * np.pi * HZ / RATE_HZ)
    transfer, widening = (1 + 1j * HZ / 100) ** -rng.uniform(0, 1.6), rng.uniform(0.01, 0.06)
    for hz in scale * np.hstack([start + progress * (end - start), upper]).T[..., None]:
        if hz.max() < 7_600:
            pole = np.exp((-np.pi * (rng.uniform(35, 80) + widening * hz) + 2j * np.pi * hz) / RATE_HZ)
            transfer = transfer / ((1 - pole * delay) * (1 - pole.conj() * delay))
    return np.asarray(transfer)


def held(samples: Array, kind: str, rng: np.random.Generator) -> Array:
    """One vowel, from a loud moment of some speech or from resonators."""
    count = int(between(rng, 0.2, 4) * RATE_HZ)
    transfer = envelope(samples)
    loudest = np.argsort(np.abs(transfer[:, (HZ > 250) & (HZ < 2_500)]).sum(axis=1))[-len(transfer) // 6 :]
    transfer = transfer[[rng.choice(loudest)]] if rng.random() < 0.3 else resonators(count, rng)
    edge = np.minimum(np.arange(count) + 1, np.arange(count, 0, -1)) / rng.choice([1, 160, 640])
    swell = np.exp(rng.choice([0, 0.1]) * wandering(count, 0.3, rng))
    return np.asarray(through(source(count, rng, kind), transfer) * np.minimum(edge, 1) * swell, np.float32)
