"""The formant, normalisation and calibration figures of docs/accuracy.md.

    python benches/accuracy.py target/release/artinv DATA

DATA holds `hillenbrand/`, with the words and their `truth.csv`, and `vowels/JW12.csv`.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import soundfile
from scipy.signal import butter, resample_poly, sosfiltfilt

FORMANTS = ["f1_hz", "f2_hz", "f3_hz"]
GROSS_SHARE = 0.2
FOLDS = 5
# No tracker can be asked for a formant that the line has cut off.
TELEPHONE_TOP_HZ = 3_300


def table(*command: object) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout))


def by_telephone(path: Path, copy: Path) -> Path:
    samples, rate_hz = soundfile.read(path)
    passed = sosfiltfilt(butter(4, [300, 3_400], "band", fs=rate_hz, output="sos"), samples)
    soundfile.write(copy, 0.5 * resample_poly(passed, 8_000, rate_hz) / np.abs(passed).max(), 8_000, "ULAW")
    return copy


def formant_errors(binary: Path, folder: Path, telephone: Path | None = None) -> pd.DataFrame:
    """Each tracker's mean error and share of gross errors. A gap in a track counts as 0 Hz.

    With a `telephone` file to write, the words pass through one, and only Praat is told so, and the speaker's sex.
    """
    misses = []
    tracks = pd.read_csv(folder / "truth.csv")
    if telephone:
        tracks[FORMANTS] = tracks[FORMANTS].where(tracks[FORMANTS] < TELEPHONE_TOP_HZ)
    for name, truth in tracks.groupby("file"):
        path = by_telephone(folder / str(name), telephone) if telephone else folder / str(name)
        settings = (
            {"max_number_of_formants": 4 if str(name)[0] == "m" else 3.5, "maximum_formant": 4_000} if telephone else {}
        )
        track, burg = table(binary, "formants", path), parselmouth.Sound(str(path)).to_formant_burg(**settings)
        for number, formant in enumerate(FORMANTS, 1):
            found = {
                "artinv": np.interp(truth.time_s, track.time_s, track[formant]),
                "Praat": np.array([burg.get_value_at_time(number, time_s) for time_s in truth.time_s]),
            }
            for tracker, hz in found.items():
                miss_hz = (truth[formant] - np.nan_to_num(hz)).abs()
                rows = {"hz": miss_hz, "gross_percent": 100.0 * (miss_hz > GROSS_SHARE * truth[formant])}
                misses.append(
                    pd.DataFrame(rows).assign(tracker=tracker, formant=formant, speaker=truth.speaker).dropna()
                )
    every = pd.concat(misses)
    # The tracker's costs were fitted to the speakers numbered 1, 5, 9 and so on.
    left_out = every[every.speaker.str[1:].astype(int) % 4 == 3]
    both = pd.concat([every.assign(speakers="all"), left_out.assign(speakers="left out")])
    return both.pivot_table(["hz", "gross_percent"], ["tracker", "speakers"], "formant")


def channels(sensors: pd.DataFrame) -> pd.DataFrame:
    """The nine that `artinv eval` scores."""
    aperture = np.hypot(sensors.ul_x_mm - sensors.ll_x_mm, sensors.ul_y_mm - sensors.ll_y_mm)
    own = sensors.filter(regex="^(t[tbd]_[xy]|jaw_y)_mm$")
    return own.assign(aperture=aperture, protrusion=(sensors.ul_x_mm + sensors.ll_x_mm) / 2)


def calibration(binary: Path, path: Path, scratch: Path) -> dict[str, float]:
    """One speaker's tokens, each inverted with a codebook that was calibrated on the other folds' recordings."""
    tokens, parts = pd.read_csv(path), []
    seen, unseen, codebook = scratch / "seen.csv", scratch / "unseen.csv", scratch / "own.codebook"
    for _, held in tokens.groupby(tokens.groupby("recording", sort=False).ngroup() % FOLDS):
        tokens.drop(held.index).to_csv(seen, index=False)
        held[FORMANTS].to_csv(unseen, index=False)
        subprocess.run([binary, "codebook", "build", seen, "--tokens", "--calibrate", "-o", codebook], check=True)
        parts.append(table(binary, "invert", unseen, "--tokens", "--codebook", codebook).set_axis(held.index))
    truth, after = channels(tokens), channels(pd.concat(parts).sort_index())
    return {"r": after.corrwith(truth).mean(), "absolute_rms_mm": ((after - truth) ** 2).mean().pow(0.5).mean()}


def vowels_recognised(binary: Path, folder: Path, scratch: Path) -> pd.DataFrame:
    """How often a linear discriminant that learned from the men names a vowel, from its sensors at three moments."""
    output = scratch / "all.csv"
    subprocess.run([binary, "invert", folder, "--speaker-by", "^...", "--normalise", "-o", output], check=True)
    rows, truth = pd.read_csv(output), pd.read_csv(folder / "truth.csv")
    truth["file"] = truth.file.str.removesuffix(".wav")
    moments = truth.groupby("file").time_s.quantile(np.array([0.15, 0.5, 0.85])).round(2).reset_index()
    rows = moments.merge(rows, on=["file", "time_s"])
    words, shares = truth.groupby("file")[["group", "vowel"]].first(), {}
    for unit in ("mm", "z"):
        features = pd.DataFrame(rows.filter(regex=f"_[xy]_{unit}$").to_numpy().reshape(len(words), -1), words.index)
        men = features[words.group == "men"]
        means = men.groupby(words.vowel).mean()
        spread = (men - men.groupby(words.vowel).transform("mean")).cov().to_numpy()
        # Shrunk, since the sensors move together.
        precision = np.linalg.inv(spread + 0.1 * np.diag(np.diag(spread)))
        misses = features.to_numpy()[:, None] - means.to_numpy()
        named = means.index[np.einsum("wvi,ij,wvj->wv", misses, precision, misses).argmin(axis=1)]
        shares[unit] = 100 * (words.vowel == named).groupby(words.group).mean()
    return pd.DataFrame(shares)


def main(binary: Path, data: Path) -> None:
    print(formant_errors(binary, data / "hillenbrand").round(1).to_string())
    with tempfile.TemporaryDirectory() as scratch:
        print("On the telephone:")
        print(formant_errors(binary, data / "hillenbrand", Path(scratch, "telephone.wav")).round(1).to_string())
        print(vowels_recognised(binary, data / "hillenbrand", Path(scratch)).round(1).to_string())
        print(calibration(binary, data / "vowels/JW12.csv", Path(scratch)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
