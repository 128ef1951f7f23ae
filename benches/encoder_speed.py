"""The encoder beside PyTorch on the same layers and one core: python encoder_speed.py ARTINV RECORDING.wav

With `--reference` alone, it prints the features of the transformers library that the tests compare with.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import torch
from timing import best_s
from transformers import Wav2Vec2FeatureExtractor, Wav2Vec2Model

MODEL, LAYERS, RATE_HZ, PIECE_S = "facebook/wav2vec2-base-960h", 5, 16_000, 10


class Reference:
    def __init__(self) -> None:
        self.extractor = Wav2Vec2FeatureExtractor.from_pretrained(MODEL)
        self.model = Wav2Vec2Model.from_pretrained(MODEL, num_hidden_layers=LAYERS).eval()

    def features(self, samples: np.ndarray) -> np.ndarray:
        """The mean of the last two layers, each scaled to a mean square of one."""
        heard = self.extractor(samples, sampling_rate=RATE_HZ, return_tensors="pt").input_values
        with torch.inference_mode():
            layers = torch.cat(self.model(heard, output_hidden_states=True).hidden_states[-2:])
        return np.asarray((layers / layers.square().mean(2, keepdim=True).sqrt()).mean(0))

    def each(self, pieces: list[np.ndarray]) -> list[np.ndarray]:
        return [self.features(piece) for piece in pieces]


def main() -> None:
    torch.set_num_threads(1)
    reference = Reference()
    if sys.argv[1:] == ["--reference"]:
        features = reference.features(soundfile.read(Path(__file__).parents[1] / "examples/arctic_a0007.wav")[0])
        print("step,feature,value")
        for feature in range(features.shape[1]):
            step = 7 * feature % len(features)
            print(f"{step},{feature},{features[step, feature]:.4f}")
        return
    artinv, (samples, rate_hz) = sys.argv[1], soundfile.read(sys.argv[2])
    assert rate_hz == RATE_HZ and samples.ndim == 1, "give one channel at 16 kHz"
    for seconds in (PIECE_S, 12 * PIECE_S):
        sound = np.resize(samples, seconds * RATE_HZ)
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(path := Path(folder, "speech.wav"), sound, RATE_HZ)
            command = [artinv, "invert", str(path), "--encoder", "--threads", "1", "-o", f"{folder}/out.csv"]
            own_s = best_s(partial(subprocess.run, command, check=True))
        pieces = np.split(sound, seconds // PIECE_S)
        torch_s = best_s(partial(reference.each, pieces))
        print(f"{seconds} s: the whole of `invert --encoder` {own_s:.2f} s; PyTorch, already loaded, {torch_s:.2f} s")


if __name__ == "__main__":
    main()
