"""Whether a recogniser hears a resynthesis as it hears the recording: python intelligibility.py ARTINV WAV...

Each recording is inverted without labels. The words that differ between openai/whisper-base's two transcripts are
counted. Flags after `--` go to `invert`.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor

RECOGNISER, RATE_HZ = "openai/whisper-base", 16_000
# A recogniser that has lost its way repeats itself without end.
MOST_TOKENS = 60


class Recogniser:
    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained(RECOGNISER)
        self.model = WhisperForConditionalGeneration.from_pretrained(RECOGNISER)

    def words(self, path: Path) -> list[str]:
        samples, rate_hz = soundfile.read(path, always_2d=True)
        heard = self.processor(
            resample_poly(samples[:, 0], RATE_HZ, rate_hz), sampling_rate=RATE_HZ, return_tensors="pt"
        )
        tokens = self.model.generate(heard.input_features, language="en", task="transcribe", max_new_tokens=MOST_TOKENS)
        return re.findall(r"[\w']+", self.processor.decode(tokens[0], skip_special_tokens=True).lower())


def edits(wanted: list[str], found: list[str]) -> int:
    """The fewest words to change, add or drop."""
    row = np.arange(len(found) + 1)
    for count, word in enumerate(wanted, 1):
        above, row = row, np.full(len(found) + 1, count)
        for index, other in enumerate(found):
            row[index + 1] = min(above[index] + (word != other), above[index + 1] + 1, row[index] + 1)
    return int(row[-1])


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    (artinv, *recordings), flags = sys.argv[1:split], sys.argv[split + 1 :]
    recogniser, wrong, total = Recogniser(), 0, 0
    for recording in map(Path, recordings):
        with tempfile.TemporaryDirectory() as folder:
            table, again = Path(folder, "trajectory.csv"), Path(folder, "again.wav")
            subprocess.run([artinv, "invert", recording, *flags, "-o", table], check=True)
            subprocess.run([artinv, "synth", table, "-o", again], check=True)
            wanted, found = recogniser.words(recording), recogniser.words(again)
        wrong, total = wrong + edits(wanted, found), total + len(wanted)
        print(f"{recording.stem}\n  {' '.join(wanted)}\n  {' '.join(found)}")
    print(f"{wrong} of {total} words differ: {100 * wrong / total:.0f} %")


if __name__ == "__main__":
    main()
