"""Sounds that are not speech: music, animals, machines and signals, recorded or made up."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.signal import lfilter, resample_poly
from speech_files import RATE_HZ, Array, is_audio, read_audio, write_audio

SHARE = Path("/usr/share")
RECORDED = {
    "music": (
        "asterisk/moh/*",
        "games/singularity/music/**/*",
        "hyperrogue/music/*",
        "games/xmoto/Textures/Musics/*",
        "games/neverball/bgm/*",
    ),
    "effects": (
        *("games/lincity-ng/sounds/*", "sonic-pi/samples/*", "sounds/Oxygen*", "tuxpaint/stamps/animals/**/*"),
        *("tuxpaint/stamps/household/**/*", "tuxpaint/stamps/hobbies/**/*", "tuxpaint/stamps/vehicles/**/*"),
    ),
}
# Files with these in their names have people's voices in them.
VOICED = ("_desc", "choir", "Market", "School", "Croud", "Residential", "University", "Commune", "Shanty", "Health")
EXCERPT_S, EXCERPTS_A_FILE = 12, 8
# General MIDI's choirs and voices, counted from 0.
SUNG_PROGRAMS = (52, 53, 54, 85, 91, 121, 126)


def excerpts(samples: Array, folder: Path, name: str, rng: np.random.Generator) -> None:
    length = EXCERPT_S * RATE_HZ
    starts = rng.permutation(np.arange(0, max(len(samples) - length, 1), length))[:EXCERPTS_A_FILE]
    for number, start in enumerate(starts):
        if len(part := samples[start : start + length]) > RATE_HZ // 20 and part.std() > 1e-4:
            write_audio(folder / name / f"{number}.wav", part)


def melody(program: int, rng: np.random.Generator) -> bytes:
    """A MIDI file in which one instrument plays random notes, at 24 ticks a second."""
    track = bytes([0, 0xC0, program])
    for _ in range(3):
        centre, longest = rng.integers(42, 78), rng.choice([8, 16, 40])
        for ticks in rng.integers(2, longest, 2 * EXCERPT_S * 24 // longest):
            note, pause = centre + rng.integers(-7, 8), rng.choice([0, 0, 0, 6])
            track += bytes([pause, 0x90, note, rng.integers(60, 127), ticks, 0x80, note, 0])
    track += bytes([0, 0xFF, 0x2F, 0])
    return b"MThd" + bytes([0, 0, 0, 6, 0, 0, 0, 1, 0, 12]) + b"MTrk" + len(track).to_bytes(4, "big") + track


def played(midi: bytes) -> Array:
    with tempfile.TemporaryDirectory() as scratch:
        score, sound = Path(scratch, "score.mid"), Path(scratch, "sound.wav")
        score.write_bytes(midi)
        font = str(SHARE / "sounds/sf2/TimGM6mb.sf2")
        command = ["fluidsynth", "-qni", "-R0", "-C0", "-r", str(RATE_HZ), "-F", str(sound), font, str(score)]
        subprocess.run(command, check=True, capture_output=True)
        return read_audio(sound)


def gather(folder: Path, rng: np.random.Generator) -> None:
    """Recorded sounds, as `<kind>/<source>/<n>.wav`."""
    for kind, patterns in RECORDED.items():
        paths = sorted(path for pattern in patterns for path in SHARE.glob(pattern) if path.is_file())
        for path in (path for path in paths if not any(word in path.name for word in VOICED) and is_audio(path)):
            excerpts(read_audio(path), folder / kind, path.stem, rng)
    for path in sorted((SHARE / "games/openttd/baseset/openmsx").glob("*.mid")):
        excerpts(played(path.read_bytes()), folder / "music", path.stem, rng)
    for program in (program for program in range(128) if program not in SUNG_PROGRAMS):
        excerpts(played(melody(program, rng)), folder / "solos", str(program), rng)


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def filtered(samples: Array, gain: Callable[[Array], Array]) -> Array:
    """Through a filter with this gain at each frequency in hertz."""
    padded = next_fast_len(len(samples), real=True)
    hz = rfftfreq(padded, 1 / RATE_HZ).astype(np.float32)
    return np.asarray(irfft(rfft(samples, padded) * gain(hz), padded)[: len(samples)], np.float32)


def noise(count: int, rng: np.random.Generator) -> Array:
    """Steady, of any colour, and now and then with the mains in it."""
    power, top_hz = rng.choice([0, rng.uniform(-0.3, 1.2)], p=[0.25, 0.75]), between(rng, 1_500, 60_000)
    samples = filtered(rng.standard_normal(count, np.float32), lambda hz: (hz + 100) ** -power / (1 + hz / top_hz))
    if rng.random() < 0.2:
        mains = periodic(np.full(count, rng.choice([50, 60])), rng.uniform(0, 1, 8))
        samples = samples / samples.std() + rng.uniform(0, 4) * mains / mains.std()
    return samples


def periodic(pitch_hz: Array, harmonics: Array) -> Array:
    """A wave with these amplitudes of its harmonics, less those that would alias."""
    kept = harmonics[: max(int(RATE_HZ / 2 / pitch_hz.max()), 1)]
    cycle = irfft(np.r_[0, -1j * kept], 8_192).astype(np.float32)
    position = np.cumsum(pitch_hz, dtype=np.float64) / RATE_HZ % 1
    return np.asarray(np.interp(position, np.linspace(0, 1, len(cycle) + 1), np.r_[cycle, cycle[0]]), np.float32)


def timbre(rng: np.random.Generator) -> Array:
    """The harmonics of a sine, a square, a sawtooth or something between."""
    number = np.arange(1, rng.choice([1, 1, 2, 4, 6, 10, 16, 24, 40, 150]) + 1)
    uneven = np.exp(rng.choice([0, 0, 0.7]) * rng.normal(size=len(number)))
    return np.asarray(uneven * number ** -rng.uniform(0, 2) * np.where(number % 2, 1, rng.random() < 0.75))


def signal(count: int, rng: np.random.Generator) -> Array:
    """Beeps, dial tones, sweeps and sirens."""
    times_s, harmonics = np.arange(count) / RATE_HZ, timbre(rng)
    wobble = np.sin(between(rng, 1, 40) * times_s) * between(rng, 0.01, 0.4)
    bend = [np.zeros(count), np.zeros(count), times_s / times_s[-1] * rng.normal(0, 0.8), wobble][rng.integers(4)]
    tones = (periodic(between(rng, 130, 3_500) * np.exp(bend), harmonics) for _ in range(rng.choice([1, 1, 1, 2])))
    gate = (times_s * between(rng, 0.5, 8)) % 1 < rng.choice([1, 1, 0.5, 0.3])
    return np.asarray(sum(tones) * gate, np.float32)


def buzz(count: int, rng: np.random.Generator) -> Array:
    """The mains, a dimmer or a motor."""
    pitch_hz = rng.choice([50, 60, 100, 120, between(rng, 40, 260)])
    number = np.arange(1, rng.integers(3, 120))
    uneven = np.exp(rng.choice([0, 0, 0.3, 1]) * rng.normal(size=len(number)))
    odd = np.where(number % 2, 1, rng.choice([1, 1, 0.3, 0]))
    return periodic(np.full(count, pitch_hz), uneven * odd * number ** -rng.uniform(0, 2))


def tune(count: int, rng: np.random.Generator) -> Array:
    """Notes or chords of a plain synthesiser."""
    length, harmonics = int(between(rng, 0.12, 1.2) * RATE_HZ), timbre(rng)
    lowest_hz, notes = between(rng, 70, 400), count // length + 1
    shape = np.exp(-rng.choice([0, between(rng, 0.5, 12)]) * (np.arange(count) % length) / RATE_HZ)
    pitches_hz = lowest_hz * 2 ** (rng.integers(0, 25, (rng.integers(1, 5), notes)) / 12)
    return np.asarray(shape * sum(periodic(hz.repeat(length)[:count], harmonics) for hz in pitches_hz), np.float32)


def knocks(count: int, rng: np.random.Generator) -> Array:
    """Clicks, thumps and bursts of noise."""
    hits = (rng.random(count) < between(rng, 1, 15) / RATE_HZ) * rng.uniform(0.2, 1, count)
    hits[0] = 1
    fading = lfilter([1], [1, -np.exp(-1 / RATE_HZ / between(rng, 0.0005, 0.2))], hits)
    return np.asarray(fading * noise(count, rng), np.float32)


class Sounds:
    """Draws on the recordings that `gather` left, and on the made-up kinds."""

    def __init__(self, paths: Iterator[Path]) -> None:
        self.paths: dict[str, list[Path]] = {}
        for path in sorted(paths):
            self.paths.setdefault(path.parts[-3], []).append(path)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """At unit power. A recording that is too short is repeated."""
        kind = rng.choice(8, p=[0.27, 0.22, 0.12, 0.09, 0.1, 0.08, 0.04, 0.08])
        if kind < len(recorded := ("music", "effects", "solos")):
            own = self.paths[recorded[kind]]
            samples = read_audio(own[rng.integers(len(own))])
            samples = samples[rng.integers(max(len(samples) - count, 1)) :][: 2 * count]
            # At another speed and through another filter, it is a new sound.
            tilt, corner_hz = rng.normal(0, 0.5), between(rng, 200, 3_000)
            samples = filtered(resample_poly(samples, rng.integers(6, 15), 10), lambda hz: (1 + hz / corner_hz) ** tilt)
            samples = np.resize(samples, count)
        else:
            samples = (signal, buzz, tune, knocks, noise)[kind - len(recorded)](count, rng)
        return np.asarray(samples / (samples.std() + 1e-9), np.float32)
