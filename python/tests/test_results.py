"""The functions give what the commands give."""

import html
import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import RECORDING, SHAPES, Run
from numpy.typing import NDArray

import artinv

TEXTGRID = '"ooTextFile"\n"TextGrid"\n0 3 <exists> 1 "IntervalTier" "phones" 0 3 2\n0 1.5 "AA1"\n1.5 3 "S"\n'
VOWELS = {"vowel": ["i", "a, long"], "f1_hz": [280, 700], "f2_hz": [2250, 1200], "f3_hz": [2900, np.nan]}


def assert_rounds_to(result: artinv.Columns, csv: bytes) -> None:
    table = pd.read_csv(io.BytesIO(csv), dtype=str, keep_default_na=False)
    assert list(result) == list(table)
    for name, values in result.items():
        cells = list(table[name])
        if values.dtype.kind == "U":
            assert list(values) == cells
        else:
            last_digit = 10.0 ** -max(len(cell.partition(".")[2]) for cell in cells)
            written = [float(cell or "nan") for cell in cells]
            np.testing.assert_allclose(values, written, rtol=0, atol=0.501 * last_digit, err_msg=name)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, []),
        ({"contours": True}, ["--contours"]),
        ({"areas": True, "velocities": True, "step_s": 0.025}, ["--areas", "--velocities", "--step=0.025"]),
        ({"cues": ["formants"], "trust_formants": True}, ["--cues=formants", "--trust-formants"]),
    ],
)
def test_invert_equals_the_command(run: Run, keywords: dict[str, Any], flags: list[str]) -> None:
    assert_rounds_to(artinv.invert(RECORDING, **keywords), run("invert", RECORDING, *flags))


def test_labels_choose_the_same_rows(run: Run, tmp_path: Path) -> None:
    (labels := tmp_path / "a.TextGrid").write_text(TEXTGRID)
    result = artinv.invert(RECORDING, textgrid=labels, per_interval=[20, 80])
    assert list(result["phone"]) == ["AA1", "AA1", "S", "S"]
    assert_rounds_to(result, run("invert", RECORDING, "--textgrid", labels, "--per-interval=20,80"))


def test_formants_and_forward_equal_their_commands(run: Run) -> None:
    assert_rounds_to(artinv.formants(RECORDING, step_s=0.005), run("formants", RECORDING, "--step=0.005"))
    for shapes in (SHAPES, pd.read_csv(SHAPES), np.asfortranarray(pd.read_csv(SHAPES))):
        assert_rounds_to(artinv.forward(shapes, areas=True), run("forward", SHAPES, "--areas"))


def test_a_table_of_tokens_equals_its_file(run: Run, tmp_path: Path) -> None:
    pd.DataFrame(VOWELS).to_csv(path := tmp_path / "vowels.csv", index=False)
    assert_rounds_to(artinv.invert(VOWELS, tokens=True), run("invert", path, "--tokens"))


def test_arrays_of_any_type_and_layout_equal_the_file(samples: NDArray[np.int16]) -> None:
    expected, stereo = artinv.invert(RECORDING), np.stack([0 * samples, samples])
    for array in (samples, samples / 32768, samples.astype(np.int32) << 16, stereo, stereo.T):
        assert artinv.invert(array, sample_rate=16_000) == expected
    assert artinv.invert(stereo, 16_000).notes == ["using channel 2 of 2"]
    assert artinv.invert(samples[::-1], 16_000) != expected


def test_synth_equals_the_command(run: Run) -> None:
    sound, rate_hz = artinv.synth(pd.read_csv(SHAPES))
    written = np.frombuffer(run("synth", SHAPES)[-2 * len(sound) :], dtype=np.int16)
    assert rate_hz == 16_000
    np.testing.assert_allclose(32768 * sound, written, atol=0.51)


def test_a_speakers_codebook_equals_the_commands(run: Run, tmp_path: Path) -> None:
    artinv.Codebook.build(RECORDING, name=RECORDING.name, size=2_000).save(path := tmp_path / "own.codebook")
    assert path.read_bytes() == run("codebook", "build", RECORDING, "--size=2000")
    assert_rounds_to(artinv.invert(RECORDING, codebook=path), run("invert", RECORDING, "--codebook", path))


def test_a_query_equals_the_command(run: Run) -> None:
    assert_rounds_to(artinv.Codebook().query(450, 1300, 1650), run("codebook", "query", "450", "1300", "1650"))


def test_maedas_model_is_found_by_name(run: Run) -> None:
    assert_rounds_to(artinv.forward(SHAPES, "maeda"), run("forward", SHAPES, "--model=maeda"))


def test_a_folder_gives_one_table_and_lists_its_failures(run: Run, tmp_path: Path) -> None:
    for name in ("anna_1", "anna_2", "ben_1"):
        (tmp_path / f"{name}.wav").write_bytes(RECORDING.read_bytes())
    (tmp_path / "ben_2.wav").write_text("no sound")
    with pytest.warns(UserWarning, match="ben_2.wav"):
        result = artinv.invert(tmp_path, speaker_by="^[a-z]+")
    table = result.to_pandas()
    assert table.groupby("speaker").file.nunique().to_dict() == {"anna": 2, "ben": 1}
    assert len(result.failures) == 1
    np.testing.assert_allclose(table[table.speaker == "ben"].jaw, artinv.invert(RECORDING)["jaw"], atol=1e-3)


def test_a_broken_sensor_file_is_ignored_as_the_command_ignores_it(run: Run, tmp_path: Path) -> None:
    (path := tmp_path / "a.wav").write_bytes(RECORDING.read_bytes())
    (tmp_path / "a.ema.csv").write_text("not,sensors\n")
    assert_rounds_to(artinv.invert(path), run("invert", path))


def test_a_smaller_model_has_higher_formants() -> None:
    child = artinv.forward(np.zeros(7), artinv.Model().resized(0.7, 0.7))
    assert child["f3_hz"][0] > 1.3 * artinv.forward(np.zeros(7))["f3_hz"][0]


def test_a_notebook_shows_the_commands_report(run: Run) -> None:
    result = artinv.invert(RECORDING)
    assert result.report().encode() == run("report", RECORDING)
    assert html.escape(result.report()) in (result._repr_html_() or "")
    assert artinv.invert(VOWELS, tokens=True)._repr_html_() is None


def test_a_result_becomes_a_data_frame() -> None:
    result = artinv.invert(RECORDING)
    assert result.to_pandas().shape == (result.rows, len(result))


@pytest.mark.parametrize(
    ("speech", "keywords", "kind", "message"),
    [
        ("absent.wav", {}, FileNotFoundError, "absent.wav"),
        (__file__, {}, ValueError, "test_results.py"),
        (np.ones(1_000), {}, ValueError, "sample_rate"),
        (np.zeros(16_000), {"sample_rate": 16_000}, ValueError, "silent"),
        (np.full(1_000, np.nan), {"sample_rate": 16_000}, ValueError, "NaN"),
        (np.ones((9, 9, 9)), {"sample_rate": 16_000}, TypeError, "axes"),
        (RECORDING, {"cues": "vision"}, ValueError, "vision"),
        (RECORDING, {"threads": 0}, ValueError, "threads"),
        (RECORDING, {"codebook": SHAPES}, ValueError, "shapes.csv"),
        ({"f1_hz": [1, 2], "f2_hz": [1, 2, 3]}, {}, ValueError, "length"),
    ],
)
def test_bad_input_raises_an_ordinary_exception(
    speech: Any, keywords: dict[str, Any], kind: type[Exception], message: str
) -> None:
    with pytest.raises(kind, match=message):
        artinv.invert(speech, **keywords)


@pytest.mark.parametrize("shapes", [np.zeros((2, 6)), np.full(7, np.nan), {"jaw": [0]}])
def test_forward_refuses_shapes_that_are_not_the_models(shapes: Any) -> None:
    with pytest.raises(ValueError, match=r"tongue_position|finite"):
        artinv.forward(shapes)


def test_gestures_are_the_commands_from_a_recording_and_from_its_inversion(run, tmp_path):
    ours = artinv.gestures(RECORDING, threshold_percent=30)
    run("gestures", RECORDING, "--threshold", "30", "-o", tmp_path / "gestures.csv")
    theirs = pd.read_csv(tmp_path / "gestures.csv")
    assert list(ours) == list(theirs.columns) and list(ours["articulator"]) == list(theirs.articulator)
    assert np.allclose(ours["onset_s"], theirs.onset_s, atol=1e-4, equal_nan=True)
    inversion = artinv.invert(RECORDING, normalise=True)
    assert abs(inversion["tt_y_z"][inversion["speech"] == 1].std() - 1) < 1e-3
    again = artinv.gestures(inversion, threshold_percent=30)
    assert np.allclose(again["maximum_s"], ours["maximum_s"], atol=1e-3)


def test_a_figure_is_the_commands(run: Run, tmp_path: Path) -> None:
    assert artinv.plot(RECORDING, at=1.0).svg.encode() == run("plot", RECORDING, "--at=1")
    figure = artinv.plot(artinv.invert(VOWELS, tokens=True), by="vowel", only=["i"])
    assert figure.svg.count('class="mean"') == 1 and ">i (1)<" in figure.svg
    figure.save(tmp_path / "vowels.png")
    assert (tmp_path / "vowels.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="png"):
        figure.save(tmp_path / "vowels.pdf")


def test_predictions_and_edits_reach_the_engine(run: Run, tmp_path: Path) -> None:
    np.save(path := tmp_path / "sparc.npy", np.sin(np.arange(200)[:, None] / 5 + np.arange(12)))
    assert_rounds_to(artinv.invert(RECORDING, predictions=path), run("invert", RECORDING, "--predictions", path))
    assert artinv.forward({"lip_aperture_mm": [3.0]})["lip_aperture_mm"] == pytest.approx(3.0, abs=0.1)
    with pytest.warns(UserWarning, match="tb_y_mm"):
        artinv.synth({"tb_y_mm": [90.0]})
    with pytest.raises(ValueError, match="safetensors"):
        artinv.invert(RECORDING, encoder=tmp_path)
