"""`train all` on corpora in their distributed layouts. The files are made here, from what their readers describe."""

import pickle
import subprocess
import zipfile

import numpy as np
import pytest
from conftest import COMMAND, RECORDING
from scipy.io import savemat, wavfile

import artinv

SENSORS = ["tt", "tb", "td", "jaw", "ul", "ll"]


def mview(path, audio, rate_hz, signals):
    rows = [("AUDIO", float(rate_hz), audio[:, None] / 32768), *((name, 100.0, rows) for name, rows in signals.items())]
    savemat(path, {path.stem: np.array(rows, dtype=[("NAME", "O"), ("SRATE", "O"), ("SIGNAL", "O")])})


def hprc(root, speaker, audio, mm):
    (folder := root / speaker / "data").mkdir(parents=True)
    zero = np.zeros(len(mm["tt"]))
    names = dict(zip(SENSORS, ["TT", "TB", "TR", "JAW", "UL", "LL"], strict=True))
    signals = {names[name]: np.column_stack([x, zero, y, zero, zero, zero]) for name in mm for x, y in [mm[name].T]}
    mview(folder / f"{speaker}_B01_S01_R01_N.mat", audio, 16_000, signals)


def usc_timit(root, speaker, audio, mm):
    stem = f"usctimit_ema_{speaker.lower()}_001_005"
    for kind in ("mat", "wav"):
        (root / speaker / kind).mkdir(parents=True)
    signals = {name.upper(): np.column_stack([rows, np.zeros(len(rows))]) for name, rows in mm.items()}
    mview(root / speaker / "mat" / f"{stem}.mat", audio, 16_000, signals)
    wavfile.write(root / speaker / "wav" / f"{stem}.wav", 16_000, audio)


def mocha(root, speaker, audio, mm):
    (root / speaker).mkdir(parents=True)
    fields = f"channel_count -i 1\nsample_count -i {len(audio)}\nsample_rate -i 16000\nsample_n_bytes -i 2"
    head = f"NIST_1A\n   1024\n{fields}\nsample_byte_format -s2 01\nend_head\n".ljust(1024)
    (root / speaker / f"{speaker}_001.wav").write_bytes(head.encode() + audio.tobytes())
    names = [f"{name.replace('jaw', 'li')}_{axis}" for name in mm for axis in "xy"]
    rows = np.column_stack([rows * [-100, 100] for rows in mm.values()])
    head = f"EST_File Track\nDataType binary\nByteOrder 01\nNumFrames {len(rows)}\nNumChannels 12\nBreaksPresent true\n"
    head += "".join(f"Channel_{index} {name}\n" for index, name in enumerate(names)) + "EST_Header_End\n"
    frames = np.column_stack([np.arange(len(rows)) / 100, np.ones(len(rows)), rows]).astype("<f4")
    (root / speaker / f"{speaker}_001.ema").write_bytes(head.encode() + frames.tobytes())


def spire(root, speaker, audio, mm):
    for kind in ("audios", "processed"):
        (root / kind / speaker).mkdir(parents=True)
    wavfile.write(root / "audios" / speaker / "1.wav", 16_000, audio)
    rows = np.column_stack([mm[name] for name in ["ul", "ll", "ll", "ll", "jaw", "jaw", "tt", "tb", "td"]])[20:-20]
    ends = [20, 20 + len(rows)] if speaker == "F1" else np.array([20, 20 + len(rows)])
    with zipfile.ZipFile(root / "processed" / speaker / "1.pt", "w") as archive:
        entries = {"ema_raw": rows[:1], "ema_trimmed": rows, "phonemes": ["a"], "begin_end": ends}
        archive.writestr("archive/data.pkl", pickle.dumps(entries, protocol=2))


@pytest.mark.parametrize("layout", [hprc, usc_timit, mocha, spire])
def test_a_corpus_gives_a_codebook_that_invert_takes(layout, samples, tmp_path):
    estimate = artinv.invert(RECORDING)
    # The sensors are the engine's own, so only a wrong axis, order or clock can lower the correlation.
    mm = {name: np.column_stack([estimate[f"{name}_{axis}_mm"] for axis in "xy"]) for name in SENSORS}
    for speaker in ("F1", "M1"):
        layout(tmp_path / "corpus", speaker, samples, mm)
    command = [COMMAND, "train", "all", tmp_path / "corpus", "--steps", "2", "-o", tmp_path / "lab.codebook"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "fitted to 1 speaker" in done.stderr and "M1" in done.stderr
    built_in_r = float(next(line for line in done.stderr.splitlines() if line.endswith("mean")).split()[2].strip(","))
    assert built_in_r > 0.98, done.stderr
    fitted = artinv.invert(RECORDING, codebook=tmp_path / "lab.codebook")["tb_y_mm"]
    assert np.corrcoef(fitted, estimate["tb_y_mm"])[0, 1] > 0.8 and not np.allclose(fitted, estimate["tb_y_mm"])
