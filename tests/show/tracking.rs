//! From films to contours. Tests with `with_ffmpeg` in their name need that program.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use artinv::formats::table::Table;
use image::{GrayImage, imageops};
use nalgebra::Complex;
use serde_json::json;

use crate::{artinv, assert_fails, browser, example};

type Place = Complex<f64>;

const FRAMES: usize = 21;

/// The height of a tongue whose hump moves to and fro.
fn tongue_y(frame: usize, x: f64) -> f64 {
    58.0 - 11.0 * (-((x - 45.0 - 12.0 * (0.9 * frame as f64).sin()) / 16.0).powi(2)).exp()
}

/// A mottled skull above a dark mouth and a bright tongue, in pixels of 1.5 mm.
fn head(frame: usize) -> GrayImage {
    GrayImage::from_fn(90, 80, |x, y| {
        let (x, y, edge) = (f64::from(x), f64::from(y), |depth: f64| 0.5 + 0.5 * (1.5 * depth).tanh());
        let skull = 110.0 + 45.0 * (0.43 * x).sin() * (0.37 * y + 0.1 * x).cos() + 30.0 * (0.19 * x - 0.29 * y).sin();
        [(15.0 + skull * edge(34.0 - y) + 170.0 * edge(y - tongue_y(frame, x))) as u8].into()
    })
}

fn keys(frames: &[usize]) -> String {
    let mut text = "frame,part,x_px,y_px\n1,Palate,30,33.5\n1,Palate,45,33\n1,Palate,60,33.5\n".to_owned();
    for (index, frame) in frames.iter().enumerate() {
        // Tracers differ in their direction, and in their number of points.
        let along = |point: usize| point as f64 / (12 + index) as f64;
        for x in (0..=12 + index)
            .map(|point| if index % 2 == 0 { 20.0 + 50.0 * along(point) } else { 70.0 - 50.0 * along(point) })
        {
            writeln!(text, "{frame},tongue,{x:.3},{:.3}", tongue_y(*frame, x)).unwrap();
        }
    }
    text
}

/// A folder with the film in `film`, whose names sort rightly only as numbers, and with `keys.csv`.
fn desk(key_frames: &[usize]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("film")).unwrap();
    (1..=FRAMES).for_each(|frame| head(frame).save(folder.path().join(format!("film/{frame}.png"))).unwrap());
    std::fs::write(folder.path().join("keys.csv"), keys(key_frames)).unwrap();
    folder
}

fn run(folder: &Path, line: &str) -> assert_cmd::assert::Assert {
    let words: Vec<&str> = line.split(' ').collect();
    artinv(folder, &Vec::from_iter(words.iter().map(|word| word as _)))
}

fn tracked(folder: &Path, film: &str, pixel_mm: f64) -> Table {
    Table::parse(
        &run(folder, &format!("track {film} --keys keys.csv --pixel-mm {pixel_mm}")).success().get_output().stdout,
    )
    .unwrap()
}

/// One curve's points and its confidence.
fn curve(table: &Table, frame: usize, part: &str) -> (Vec<Place>, f64) {
    let ([frames, x, y, confidence], parts) = (
        ["frame", "x_px", "y_px", "confidence"].map(|name| table.numbers(name).unwrap()),
        table.texts("part").unwrap(),
    );
    let rows = Vec::from_iter((0..table.len()).filter(|row| frames[*row] == frame as f64 && parts[*row] == part));
    (rows.iter().map(|row| Place::new(x[*row], y[*row])).collect(), confidence[rows[0]])
}

#[test]
fn a_deforming_tongue_is_followed_and_the_keys_stay_as_they_are() {
    let folder = desk(&[1, 3, 5, 7]);
    let (table, given) = (tracked(folder.path(), "film", 1.5), Table::read(&folder.path().join("keys.csv")).unwrap());
    for frame in 1..=FRAMES {
        let (tongue, _) = curve(&table, frame, "tongue");
        let worst_px = tongue.iter().map(|place| (place.im - tongue_y(frame, place.re)).abs()).fold(0.0, f64::max);
        assert!(
            worst_px < 0.8 && (curve(&table, frame, "palate").0[1] - Place::new(45.0, 33.0)).norm() < 0.1,
            "{frame}: {worst_px}"
        );
    }
    let [is_key, x_px, y_px, y_mm] = ["is_key", "x_px", "y_px", "y_mm"].map(|name| table.numbers(name).unwrap());
    let sorted = |mut values: Vec<f64>| (values.sort_by(f64::total_cmp), values).1;
    let kept = x_px.iter().zip(is_key).filter(|(_, is_key)| *is_key == 1.0).map(|(x, _)| *x);
    assert_eq!(sorted(kept.collect()), sorted(given.numbers("x_px").unwrap()));
    assert!((y_mm[0] + 1.5 * y_px[0]).abs() < 0.001);
    run(folder.path(), "track film --keys keys.csv --pixel-mm 1.5 -o contours.csv").success();
    run(folder.path(), "model build contours.csv --recipe maeda -o model.json").success();
}

#[test]
fn a_frame_unlike_the_keys_is_doubted_and_named_first() {
    let folder = desk(&[1, 3, 5, 7]);
    imageops::flip_vertical(&head(12)).save(folder.path().join("film/12.png")).unwrap();
    GrayImage::new(90, 80).save(folder.path().join("film/21.png")).unwrap();
    let ran = run(folder.path(), "track film --keys keys.csv --pixel-mm 1.5").success();
    let (table, said) =
        (Table::parse(&ran.get_output().stdout).unwrap(), String::from_utf8_lossy(&ran.get_output().stderr));
    assert!(said.contains("next: 12, 21") || said.contains("next: 21, 12"), "{said}");
    for part in ["tongue", "palate"] {
        let [usual, odd, blank] = [11, 12, 21].map(|frame| curve(&table, frame, part).1);
        assert!(usual > 0.8 && odd < 0.65 && blank < 0.1, "{part}: {usual} {odd} {blank}");
    }
}

/// Tracks turned, shifted and dimmed copies of a frame, and returns the largest miss of the palate and of the tongue.
fn rigid_misses_px(frame: &GrayImage, keys: &str, pixel_mm: f64) -> [f64; 2] {
    let folder = tempfile::tempdir().unwrap();
    let centre = Place::new(frame.width().into(), frame.height().into()) / 2.0;
    let moves = [(0.0, 0.0, 0.0), (0.0, 0.4, -0.3), (3.0, -1.6, 2.2), (-6.0, 3.3, 1.5), (2.0, -4.5, -3.8)];
    let moves = moves.map(|(degrees, x, y): (f64, f64, f64)| (Place::cis(degrees.to_radians()), Place::new(x, y)));
    for (index, (turn, shift)) in moves.iter().enumerate() {
        let moved = GrayImage::from_fn(frame.width(), frame.height(), |x, y| {
            let from = (Place::new(x.into(), y.into()) - centre - shift) / turn + centre;
            let value =
                imageops::interpolate_bilinear(frame, from.re as f32, from.im as f32).map_or(0, |pixel| pixel[0]);
            [(f32::from(value) * (1.0 - 0.05 * index as f32)) as u8].into()
        });
        moved.save(folder.path().join(format!("{index}.tif"))).unwrap();
    }
    std::fs::write(folder.path().join("keys.csv"), keys).unwrap();
    let table = tracked(folder.path(), ".", pixel_mm);
    ["palate", "tongue"].map(|part| {
        // A soft part has points of its own, so they are measured from the traced curve.
        let traced = curve(&table, 1, part).0;
        let miss = |point: usize, back: Place| {
            let from_side = |ends: &[Place]| {
                let along = (back - ends[0]) / (ends[1] - ends[0]);
                ((along - along.re.clamp(0.0, 1.0)) * (ends[1] - ends[0])).norm()
            };
            if part == "palate" {
                (back - traced[point]).norm()
            } else {
                traced.windows(2).map(from_side).fold(f64::MAX, f64::min)
            }
        };
        let misses = (2..).zip(&moves[1..]).flat_map(|(frame, (turn, shift))| {
            let found = curve(&table, frame, part).0.into_iter().enumerate();
            Vec::from_iter(found.map(|(point, place)| miss(point, (place - centre - shift) / turn + centre)))
        });
        misses.fold(0.0, f64::max)
    })
}

#[test]
fn a_known_movement_of_the_head_is_recovered() {
    let [palate_px, tongue_px] = rigid_misses_px(&head(1), &keys(&[1]), 1.5);
    assert!(palate_px < 0.2 && tongue_px < 0.4, "{palate_px} {tongue_px}");
}

#[test]
#[ignore = "needs ARTINV_TEST_DATA, and ffmpeg"]
fn on_outside_data_a_known_movement_of_a_real_frame_is_recovered() {
    for clip in ["F2_033", "M1_033", "M3_033"] {
        let [video, traced] =
            ["avi", "csv"].map(|ending| crate::common::outside_data(&format!("images/{clip}.{ending}")));
        let png = Command::new("ffmpeg")
            .arg("-i")
            .arg(video)
            .args("-frames:v 1 -c:v png -f image2pipe -".split(' '))
            .output()
            .unwrap()
            .stdout;
        let first = std::fs::read_to_string(traced)
            .unwrap()
            .lines()
            .filter(|line| line.starts_with("frame") || line.starts_with("1,"))
            .collect::<Vec<_>>()
            .join("\n");
        let [palate_px, tongue_px] = rigid_misses_px(&image::load_from_memory(&png).unwrap().to_luma8(), &first, 2.9);
        println!("{clip}: {palate_px:.3} and {tongue_px:.3} pixels");
        assert!(palate_px < 0.2 && tongue_px < 0.5, "{clip}: {palate_px} {tongue_px}");
    }
}

#[test]
fn bad_films_and_keys_are_refused_with_their_place() {
    let folder = desk(&[1]);
    let folder = folder.path();
    let refuses = |film: &str, parts: &[&str]| {
        assert_fails(run(folder, &format!("track {film} --keys keys.csv --pixel-mm 1.5 -o out.csv")), parts)
    };
    assert!(
        String::from_utf8_lossy(&run(folder, "track film --keys keys.csv").code(2).get_output().stderr)
            .contains("--pixel-mm")
    );
    assert_fails(run(folder, "track film --keys keys.csv --pixel-mm 0.15"), &["14 mm wide"]);
    assert_fails(run(folder, "track film --keys keys.csv --pixel-mm 1.5 -o keys.csv"), &["never replaced"]);
    for (row, part) in [
        ("0,tongue,1,1", "from 1"),
        ("22,tongue,1,1", "only 21 frames"),
        ("1,tongue,90,1", "90 by 80"),
        ("1,nose,1,1", "not a part"),
    ] {
        std::fs::write(folder.join("keys.csv"), format!("frame,part,x_px,y_px\n{row}\n")).unwrap();
        refuses("film", &["keys.csv", "line 2", part]);
    }
    std::fs::write(folder.join("keys.csv"), keys(&[1])).unwrap();
    for (image, part) in [(GrayImage::new(90, 81), "90 by 81"), (GrayImage::new(5_000, 2), "4096 pixels")] {
        image.save(folder.join("film/9.png")).unwrap();
        refuses("film", &["9.png", part]);
    }
    refuses(".", &["no PNG"]);
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_artinv"));
    command.current_dir(folder).env("PATH", "").arg("trace").arg(example("arctic_a0007.wav"));
    assert_fails(command.assert(), &["ffmpeg", "not installed", "folder of images"]);
    assert!(!folder.join("out.csv").exists());
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_ffmpeg_a_video_is_tracked_as_its_images_are_and_its_sound_gives_formants() {
    let folder = desk(&[1, 3, 5, 7]);
    let folder = folder.path();
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .current_dir(folder)
        .args("-v error -framerate 10 -i film/%d.png -i".split(' '))
        .arg(example("arctic_a0007.wav"));
    assert!(ffmpeg.args("-c:v ffv1 -c:a flac film.mkv".split(' ')).status().unwrap().success());
    assert_eq!(
        tracked(folder, "film.mkv", 1.5).numbers("y_px").unwrap(),
        tracked(folder, "film", 1.5).numbers("y_px").unwrap()
    );
    for _ in 0..2 {
        run(folder, "track film.mkv --keys keys.csv --pixel-mm 1.5 -o out.csv").success();
    }
    let measures = Table::read(&folder.join("out.measures.csv")).unwrap();
    let all = artinv(folder, &[&"formants", &example("arctic_a0007.wav")]);
    let (own_hz, all_hz) =
        (measures.numbers("f2_hz").unwrap(), Table::parse(&all.get_output().stdout).unwrap().numbers("f2_hz").unwrap());
    let agreeing = own_hz.iter().enumerate().filter(|(frame, hz)| (*hz - all_hz[10 * frame + 5]).abs() < 1.0).count();
    assert!(
        agreeing >= 8 && agreeing == own_hz.iter().filter(|hz| hz.is_finite()).count() && own_hz[0].is_nan(),
        "{own_hz:?}"
    );
    assert_fails(run(folder, "track keys.csv --keys keys.csv --pixel-mm 1.5"), &["keys.csv", "not a whole video"]);
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_curves_are_drawn_dragged_and_saved_and_outlast_the_page() {
    let folder = desk(&[1, 3]);
    let page = run(folder.path(), "trace film --keys keys.csv --pixel-mm 1.5").success().get_output().stdout.clone();
    let script = r##"
        const point = (kind, x, y) => {
          const at = new DOMPoint(x, y).matrixTransform(find("#film").getScreenCTM());
          find("#film").dispatchEvent(new PointerEvent(kind, { clientX: at.x, clientY: at.y, bubbles: true }));
        };
        const click = (x, y) => ["pointerdown", "pointerup"].forEach((kind) => point(kind, x, y));
        if (!sessionStorage.traced) {
          choose("#frame", 5);
          sessionStorage.traced = find("#curve").textContent;
          const [x, y] = ["cx", "cy"].map((name) => +find("circle").getAttribute(name));
          point("pointerdown", x, y), point("pointermove", 11, 70), point("pointerup", 11, 70);
          press("ArrowRight");
          choose("#part", "velum");
          click(70, 30), click(80, 40), click(75, 35), click(5, 5), click(85, 50);
          find("#undo").click();
          point("contextmenu", 5, 5);
          location.reload();
          await new Promise(() => {});
        }
        const status = find("#status").textContent;
        const csv = download(() => find("#save").click());
        return { tracked: sessionStorage.traced, status, csv, keys: [...find("#keys").children].map((key) => +key.textContent) };"##;
    let seen = browser::drive(&String::from_utf8(page).unwrap(), script);
    assert!(
        seen["tracked"].as_str().unwrap().contains("confidence") && seen["status"].as_str().unwrap().contains("keeps")
    );
    assert_eq!(seen["keys"], json!([1, 3, 5, 6]));
    std::fs::write(folder.path().join("keys.csv"), seen["csv"].as_str().unwrap()).unwrap();
    let table = tracked(folder.path(), "film", 1.5);
    let (velum, _) = curve(&table, 6, "velum");
    let drawn = [Place::new(70.0, 30.0), Place::new(75.0, 35.0), Place::new(80.0, 40.0)];
    assert!(
        velum.len() == 3 && velum.iter().zip(drawn).all(|(found, drawn)| (found - drawn).norm() < 0.15),
        "{velum:?}"
    );
    assert!((curve(&table, 5, "tongue").0[0] - Place::new(11.0, 70.0)).norm() < 0.15);
    assert_eq!(curve(&table, 1, "palate").0[1], Place::new(45.0, 33.0));
}
