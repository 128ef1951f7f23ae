"""Time every command, small and ten times larger, with peak memory, and beside Praat and VocalTractLab.

    python benches/commands.py target/release/artinv [FOLDER OF 16 kHz WAVs]

Needs benches/requirements.txt, GNU time and the `praat` program. Each figure is the best of three rounds.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import soundfile
import vocaltractlab_cython as vtl
from scipy.signal import resample_poly
from timing import best_s

ROOT = Path(__file__).resolve().parent.parent
RATE_HZ = 16_000


class Bench:
    def __init__(self, binary: Path, speech: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary.resolve(), scratch
        clips = [soundfile.read(path) for path in sorted(speech.glob("*.wav"))]
        self.samples = np.concatenate([clip for clip, rate_hz in clips if rate_hz == RATE_HZ])

    def sound(self, name: str, seconds: int, rate_hz: int = RATE_HZ, channels: int = 1, start_s: int = 0) -> str:
        (self.scratch / name).parent.mkdir(exist_ok=True)
        samples = np.roll(self.samples, -start_s * RATE_HZ)[: seconds * RATE_HZ]
        samples = np.resize((24_000 * resample_poly(samples, rate_hz, RATE_HZ)).astype(np.int16), seconds * rate_hz)
        soundfile.write(self.scratch / name, np.column_stack([samples] * channels), rate_hz)
        return name

    def call(self, *command: object) -> str:
        done = subprocess.run(list(map(str, command)), cwd=self.scratch, check=True, capture_output=True, text=True)
        return done.stderr

    def seconds(self, line: str, threads: int = 1) -> float:
        return best_s(lambda: self.call(self.binary, *line.split(), "--threads", threads))

    def cost(self, line: str) -> list[float]:
        """Seconds and peak megabytes, on every core."""
        seconds, kilobytes = self.call("/usr/bin/time", "-f", "%e %M", self.binary, *line.split()).split()[-2:]
        return [float(seconds), float(kilobytes) / 1024]

    def corpus(self, name: str, recordings: int) -> str:
        """Six-second recordings. Their sensors are the engine's own, stretched so that calibration has work to do."""
        for index in range(recordings):
            self.sound(f"{name}/{index}.wav", 6, start_s=6 * index)
        self.call(self.binary, "invert", name, "-o", f"{name}-tables")
        for index in range(recordings):
            table = (
                pd.read_csv(self.scratch / f"{name}-tables/{index}.csv").set_index("time_s").filter(regex="_[xy]_mm")
            )
            (table + 0.1 * table.diff(3)).to_csv(self.scratch / f"{name}/{index}.ema.csv")
        return name

    def contours(self, name: str, frames: int) -> str:
        """Tongues and walls of Maeda's model."""
        lines = json.loads((ROOT / "models/maeda.json").read_text())["lines"]
        shapes = np.random.default_rng(1).normal(size=(frames, 7))
        parts = {"tongue": ("inner", 3, 27), "pharynx": ("outer", 2, 13), "palate": ("outer", 17, 27)}
        tables = [
            pd.DataFrame({"frame": range(frames), "part": part}).assign(
                **{axis: value["mean"] + shapes @ value["loadings"] for axis, value in line[side].items()}
            )
            for part, (side, first, end) in parts.items()
            for line in lines[first:end]
        ]
        pd.concat(tables).sort_values("frame", kind="stable").to_csv(self.scratch / name, index=False)
        return name

    def ratios(self) -> dict[str, float]:
        long, short = self.sound("long.wav", 300), self.sound("short.wav", 3)
        for index in range(300):
            self.sound(f"many/{index}.wav", 3, start_s=3 * index)
        praat_s = best_s(lambda: parselmouth.Sound(str(self.scratch / long)).to_formant_burg(time_step=0.01))
        invert_s = self.seconds(f"invert {long} -o out.csv")
        (self.scratch / "formants.praat").write_text(
            f'Read from file: "{short}"\nTo Formant (burg): 0.01, 5, 5500, 0.025, 50\n'
        )
        shape = vtl.get_shape("a", params="tract")
        shape_s = best_s(lambda: [vtl.tract_state_to_transfer_function(shape, 512) for _ in range(50)]) / 50
        figures = {
            "invert / real time": 300 / invert_s,
            "invert / Praat": praat_s / invert_s,
            "formants / Praat": praat_s / self.seconds(f"formants {long} -o out.csv"),
            "with / without the spectral cue": self.seconds(f"invert {long} --cues formants,level -o out.csv")
            / invert_s,
            "codebook / VocalTractLab": 1e6 * shape_s / self.seconds("codebook build --size 1000000 -o out.codebook"),
            "2 / 1 threads, one long file": invert_s / self.seconds(f"invert {long} -o out.csv", 2),
            "2 / 1 threads, 300 short files": self.seconds("invert many -o o") / self.seconds("invert many -o o", 2),
            "3 s, start to exit / praat --run": best_s(lambda: self.call("praat", "--run", "formants.praat"))
            / self.seconds(f"invert {short} -o out.csv"),
        }
        for rate_hz in (44_100, 48_000):
            name = self.sound("fine.wav", 300, rate_hz)
            figures[f"{rate_hz} / 16000 Hz"] = invert_s / self.seconds(f"invert {name} -o out.csv")
        if importlib.util.find_spec("artinv"):
            import artinv

            samples = soundfile.read(self.scratch / long, dtype="float32")[0]
            figures["Python, arrays / command, files"] = invert_s / best_s(
                lambda: artinv.invert(samples, RATE_HZ, threads=1)
            )
        return figures

    def costs(self, times: int) -> dict[str, list[float]]:
        speech, corpus = self.sound("speech.wav", 60 * times), self.corpus(f"corpus{times}", 3 * times)
        stereo = self.sound("stereo.wav", 360 * times, 48_000, 2)
        return {
            "invert, 1 min": self.cost(f"invert {speech} -o moves.csv"),
            "invert, 6 min of 48 kHz stereo": self.cost(f"invert {stereo} -o out.csv"),
            "formants, 1 min": self.cost(f"formants {speech} -o out.csv"),
            "gestures, 1 min": self.cost(f"gestures {speech} -o out.csv"),
            "invert, 18 s in three files": self.cost(f"invert {corpus} --speaker-by folder -o all.csv"),
            "the same with --normalise": self.cost(f"invert {corpus} --speaker-by folder --normalise -o all.csv"),
            "forward, 6,000 shapes": self.cost("forward moves.csv -o out.csv"),
            "synth, 1 min": self.cost("synth moves.csv -o out.wav"),
            "report, 1 min": self.cost(f"report {speech} -o out.html"),
            "plot, 1 min": self.cost(f"plot {speech} -o out.svg"),
            "plot of 6,000 shapes, as PNG": self.cost("plot moves.csv -o out.png"),
            "invert --encoder, 1 min": self.cost(f"invert {speech} --encoder -o out.csv"),
            "codebook build, 100,000 entries": self.cost(f"codebook build --size {100_000 * times} -o out.codebook"),
            "codebook build, 18 s of speech": self.cost(f"codebook build {corpus} -o out.codebook"),
            "the same with --calibrate": self.cost(f"codebook build {corpus} --calibrate -o out.codebook"),
            "eval, 18 s": self.cost(f"eval {corpus}"),
            "model build, 500 frames": self.cost(
                f"model build {self.contours('c.csv', 500 * times)} --recipe maeda -o m.json"
            ),
        }


def main(binary: Path, speech: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary, speech, Path(scratch))
        print("Speed ratios; one thread unless stated", pd.Series(bench.ratios()).round(2).to_string(), sep="\n")
        sizes = {f"x{times}": pd.DataFrame(bench.costs(times), ["s", "MB"]).T for times in (1, 10)}
        print(pd.concat(sizes, axis=1).round(2).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else ROOT / "examples")
