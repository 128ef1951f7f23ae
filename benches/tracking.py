"""`artinv track` beside optical flow, in error and in time on one core: python tracking.py ARTINV CLIPS.csv EVERY...

CLIPS.csv lists `video` and `pixel_mm`, and each video has all its tracings beside it in <stem>.csv. One frame in EVERY
is given as a key. The flow is OpenCV's DIS (medium), from the nearest key frame. Both times include decoding by ffmpeg.
"""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from timing import best_s

MOVING = ["tongue", "lower_lip", "upper_lip", "velum"]
# By frame and part.
Curves = dict[Any, np.ndarray]


def curves_of(table: pd.DataFrame) -> Curves:
    return {name: rows[["x_px", "y_px"]].to_numpy(float) for name, rows in table.groupby(["frame", "part"])}


def mean_distance(points: np.ndarray, curve: np.ndarray) -> float:
    starts, steps = curve[:-1] @ [1, 1j], np.diff(curve @ [1, 1j]) + 1e-12
    along = ((points @ [1, 1j])[:, None] - starts) / steps
    return float(np.abs((along - along.real.clip(0, 1)) * steps).min(axis=1).mean())


def decoded(video: Path) -> np.ndarray:
    flags = ["-v", "error", "-fps_mode", "passthrough", "-pix_fmt", "gray", "-c:v", "pgm", "-f", "image2pipe", "-"]
    stream = subprocess.run(["ffmpeg", "-i", video, *flags], capture_output=True, check=True).stdout
    head = stream[: stream.index(b"\n255\n") + 5]
    width, height = map(int, head.split()[1:3])
    rows = np.frombuffer(stream, np.uint8).reshape(-1, len(head) + width * height)
    return np.ascontiguousarray(rows[:, len(head) :]).reshape(-1, height, width)


def by_flow(video: Path, keys: Curves) -> Curves:
    frames = decoded(video)
    dis, found, key_frames = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), {}, {key for key, _ in keys}
    for frame, image in enumerate(frames, 1):
        nearest = min(key_frames, key=lambda key: abs(key - frame))
        flow = dis.calc(frames[nearest - 1], image, None)
        for part, curve in ((part, curve) for (key, part), curve in keys.items() if key == nearest):
            found[frame, part] = curve + cv2.remap(flow, curve[None].astype(np.float32), None, cv2.INTER_LINEAR)[0]
    return found


def measure(artinv: str, video: Path, pixel_mm: float, every: int) -> dict[str, float]:
    traced = pd.read_csv(video.with_suffix(".csv"))
    keys = traced[traced.frame % every == 1]
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        keys.to_csv(file.name, index=False)
        command = [artinv, "track", str(video), "--keys", file.name, "--pixel-mm", str(pixel_mm), "--threads", "1"]
        track = partial(subprocess.run, command, capture_output=True, check=True, text=True)
        table, track_s = pd.read_csv(io.StringIO(track().stdout)), best_s(track)
    flow = partial(by_flow, video, curves_of(keys))
    found, confidence = (
        {"artinv": curves_of(table), "flow": flow()},
        table.groupby(["frame", "part"]).confidence.first(),
    )
    errors = pd.DataFrame(
        {"part": name[1], "doubt": 1 - confidence[name]}
        | {
            way: pixel_mm * (mean_distance(truth, own[name]) + mean_distance(own[name], truth)) / 2
            for way, own in found.items()
            if name in own
        }
        for name, truth in curves_of(traced[(traced.frame % every != 1) & traced.part.isin(MOVING)]).items()
    )
    tongues = errors[errors.part == "tongue"]
    return {f"{way}_mm": errors.groupby("part")[way].mean().mean() for way in found} | {
        "tongue_mm": tongues.artinv.mean(),
        "doubt_error_rho": tongues.doubt.corr(tongues.artinv, method="spearman"),
        "artinv_s": track_s,
        "flow_s": best_s(flow),
        "decoding_s": best_s(partial(decoded, video)),
    }


def main(artinv: str, clips: Path, spacings: list[int]) -> None:
    cv2.setNumThreads(1)
    for every in spacings:
        listed = pd.read_csv(clips).set_index("video").pixel_mm
        table = pd.DataFrame(
            {name: measure(artinv, clips.parent / str(name), mm, every) for name, mm in listed.items()}
        )
        print(f"One key frame in {every}", table.assign(mean=table.mean(axis=1)).T.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), [int(every) for every in sys.argv[3:]])
