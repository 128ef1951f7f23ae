use artinv::audio::wav_bytes;
use artinv::formats::textgrid::{Interval, Labels};
use artinv::model::{Anatomy, AreaLaw, Linear, LipArea, Prior};
use artinv::report::Report;
use artinv::{Codebook, Inverter, Model, Trajectory, Utterance};
use serde_json::json;

use crate::browser::drive;
use crate::{artinv, assert_fails, example};

const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!-- \"'/* style */";

fn inverted(codebook: &Codebook) -> (Utterance, Trajectory) {
    let utterance = Utterance::read(&example("arctic_a0007.wav"), &Default::default()).unwrap();
    let trajectory = Inverter::new(codebook, &Default::default()).invert(&utterance).unwrap();
    (utterance, trajectory)
}

fn plain<'a>(utterance: &'a Utterance, trajectory: &'a Trajectory) -> Report<'a> {
    Report { title: "plain", utterance, trajectory, audio: None, summary: None, calibrated: false }
}

fn page_of(outcome: assert_cmd::assert::Assert) -> String {
    String::from_utf8(outcome.success().get_output().stdout.clone()).unwrap()
}

/// A child-sized model with five parameters and half the grid lines, far from the origin.
fn unusual_model() -> Model {
    let mut model = Model::maeda().with_anatomy(Anatomy { mouth_scale: 0.8, pharynx_scale: 0.65 });
    model.lines = model.lines.into_iter().step_by(2).collect();
    let (tube, sections) = (model.tube.as_mut().unwrap(), model.lines.len() - 1);
    tube.area_law = AreaLaw::AlphaBeta { alpha: vec![2.5; sections], beta: vec![1.4; sections] };
    let LipArea::Ellipse { width_mm } = &mut tube.lips.area else { panic!("the built-in lips are an ellipse") };
    let mut quantities: Vec<&mut Linear> = vec![width_mm, &mut tube.lips.height_mm, &mut tube.lips.length_mm];
    let on_lines = model.lines.iter_mut().flat_map(|line| std::iter::once(&mut line.inner).chain(&mut line.outer));
    for point in on_lines.chain(&mut model.sensors) {
        (point.x_mm.mean, point.y_mm.mean) = (point.x_mm.mean + 140.0, point.y_mm.mean - 90.0);
        quantities.extend([&mut point.x_mm, &mut point.y_mm]);
    }
    quantities.into_iter().for_each(|quantity| quantity.loadings.truncate(5));
    model.parameters.truncate(5);
    Model { prior: Prior::standard(5), ..model }
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_the_keyboard_moves_the_tongue_and_every_control_works() {
    let page = page_of(artinv(&example(""), &[&"report", &"arctic_a0007.wav"]));
    let script = r##"
        const [tongue, palate] = [outline("tongue"), outline("hard-palate")];
        for (let step = 0; step < 10; step++) press("ArrowRight", true);
        press("ArrowLeft");
        const stepped = [find("#clock").textContent, outline("tongue") !== tongue, outline("hard-palate") === palate];
        press("Home");
        const returned = outline("tongue") === tongue;
        const pictures = ["heights", "advances", "constrictions", "parameters"].map((lanes) => {
            choose("#lanes", lanes);
            return find("#timeline").toDataURL();
        });
        press("+");
        pictures.push(find("#timeline").toDataURL());

        const played = [];
        HTMLMediaElement.prototype.play = async function () { played.push([this.src, this.playbackRate]); };
        press(" ");
        choose("#speed", "0.25");
        press("r");
        press(" ");
        const sounds = [played.map(([, rate]) => rate), new Set(played.map(([source]) => source)).size];
        const saved = new DOMParser().parseFromString(download(() => press("s")), "image/svg+xml");
        const savedTongue = saved.querySelector(".tongue").getAttribute("d") === tongue;
        return [stepped, returned, new Set(pictures).size, sounds, savedTongue];"##;
    let result = drive(&page, script);
    assert_eq!(result, json!([["0.99 s", true, true], true, 5, [[1, 0.25, 0.25], 2], true]));
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_hostile_names_and_labels_stay_text() {
    let (mut utterance, _) = inverted(Codebook::built_in());
    let tier = vec![Interval { start_s: 0.0, end_s: 2.0, text: HOSTILE.into() }];
    utterance.set_labels(Labels { phones: tier.clone(), words: tier, ..Labels::default() }).unwrap();
    // The note about unknown phones quotes the label.
    let trajectory = Inverter::new(Codebook::built_in(), &Default::default()).invert(&utterance).unwrap();
    let page = Report { title: HOSTILE, summary: Some(HOSTILE), ..plain(&utterance, &trajectory) }.html().unwrap();
    assert!(!page.contains("<img"));
    let script = r##"return ["h1", "#summary", "#notes li:last-child", "#head > g > text:last-child", "img"]
        .map((selector) => find(selector)?.textContent ?? null);"##;
    let result = drive(&page, script);
    let note = trajectory.notes().last().unwrap().to_string();
    assert_eq!(result, json!([HOSTILE, HOSTILE, note, HOSTILE, null]));
    assert!(note.contains("<img"), "{note}");
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_any_models_own_tongue_is_drawn_inside_a_head_that_fits_it() {
    let (utterance, trajectory) = inverted(&Codebook::build(unusual_model(), 16, 1).unwrap());
    let script = r##"
        choose("#position", 150);
        const view = find("#head").viewBox.baseVal;
        const inView = ["tongue", "velum", "upper-lip", "lower-lip", "mandible", "epiglottis", "vocal-folds"].every((part) => {
            const { x, y, width, height } = find(`#head .${part}`).getBBox();
            return width > 1 && x > view.x && y > view.y && x + width < view.x + view.width && y + height < view.y + view.height;
        });
        const points = outline("tongue").slice(1, -1).split("C").map((curve) => curve.split(" ").slice(-2).map(Number));
        return { inView, points };"##;
    let result = drive(&plain(&utterance, &trajectory).html().unwrap(), script);
    assert_eq!(result["inView"], true);
    let drawn: Vec<[f32; 2]> = serde_json::from_value(result["points"].clone()).unwrap();
    for [x, y] in &trajectory.speaker().tract().contours(trajectory.shape(150))[0].inner_mm[5..] {
        assert!(
            drawn.iter().any(|[across, down]| (across - x).hypot(down + y) < 0.1),
            "{x}, {y} is not among {drawn:?}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_measured_sensors_are_moved_onto_the_model_unless_it_is_calibrated() {
    let (mut utterance, trajectory) = inverted(Codebook::built_in());
    let shifted = (0..trajectory.frame_count()).map(|frame| trajectory.sensors_mm(frame).map(|mm| mm + 30.0));
    let time_s = (0..trajectory.frame_count()).map(|frame| utterance.tracks.time_s(frame)).collect();
    utterance.set_sensors(&artinv::formats::sensors::SensorTrack::new(time_s, shifted.collect()).unwrap());
    let script = r##"
        const [measured, estimate] = [...document.querySelectorAll(".sensors circle")].map((dot) => dot.cx.baseVal.value);
        return [Math.round(Math.abs(measured - estimate)), find("#notes").textContent.includes("is moved")];"##;
    for (calibrated, expected) in [(false, json!([0, true])), (true, json!([30, false]))] {
        let page = Report { calibrated, ..plain(&utterance, &trajectory) }.html().unwrap();
        let result = drive(&page, script);
        assert_eq!(result, expected);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_a_formant_table_of_one_row_makes_a_page_without_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("one.csv"), "time_s,f1_hz,f2_hz,f3_hz\n12.5,500,1500,2500\n").unwrap();
    let page = page_of(artinv(folder.path(), &[&"report", &"one.csv"]));
    let script =
        r##"press("End"); press("-"); press("r"); return [find("#clock").textContent, find("#sound").value];"##;
    let result = drive(&page, script);
    assert_eq!(result, json!(["12.50 s", "resynthesis"]));
}

/// The example with three stops that its speaker does not make.
fn labelled_page() -> String {
    let (mut utterance, _) = inverted(Codebook::built_in());
    let tier = |labels: [&str; 3]| {
        let interval = |(text, start_s): (&str, f64)| Interval { start_s, end_s: start_s + 0.1, text: text.into() };
        labels.into_iter().zip([1.0, 2.0, 3.0]).map(interval).collect()
    };
    utterance
        .set_labels(Labels { phones: tier(["t", "k", "t"]), words: tier(["Two", "key", "tea"]), ..Labels::default() })
        .unwrap();
    let trajectory = Inverter::new(Codebook::built_in(), &Default::default()).invert(&utterance).unwrap();
    plain(&utterance, &trajectory).html().unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_labels_are_stepped_through_and_found_and_the_address_follows() {
    let script = r##"
        const times = [];
        const note = () => times.push(find("#clock").textContent);
        const wait = () => new Promise((done) => setTimeout(done, 500));
        find("[aria-label='Next word']").click();
        note();
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "]", altKey: true, ctrlKey: true, bubbles: true }));
        note();
        for (const text of ["t", "t", "KEY"]) {
            find("#sought").value = text;
            find("#search").requestSubmit();
            note();
        }
        await wait();
        const [address, said] = [location.hash, find("#readings").textContent.slice(0, 26)];
        location.hash = "#t=0.5";
        await wait();
        note();
        history.back();
        await wait();
        note();
        return [times.join(), address, said, find("#cues").textContent];"##;
    let times = "1.05 s,2.05 s,3.05 s,1.05 s,2.05 s,0.50 s,2.05 s";
    let cues = "the formants, the level, the spectrum and the phone labels";
    assert_eq!(drive(&labelled_page(), script), json!([times, "#t=2.05", "2.05 s, key, k, Tongue tip", cues]));
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_only_a_tap_or_a_sideways_swipe_moves_the_time_and_a_figure_is_saved_once() {
    let script = r##"
        const swipe = (selector, share, right, down) => {
            const { left, top, width } = find(selector).getBoundingClientRect();
            [["pointerdown", 0], ["pointermove", 1], ["pointerup", 1]].forEach(([kind, moved]) => {
                const place = { clientX: left + share * width + moved * right, clientY: top + 9 + moved * down };
                find(selector).dispatchEvent(new PointerEvent(kind, { pointerType: "touch", buttons: 1, ...place }));
            });
            return find("#clock").textContent;
        };
        const times = [swipe("#timeline", 0.5, 3, 60), swipe("#timeline", 0.5, 60, 3) > "1", swipe("#overview", 0.25, 0, 0)];
        const saved = new DOMParser().parseFromString(download(() => press("s")), "image/svg+xml").documentElement;
        let more = 0;
        HTMLAnchorElement.prototype.click = () => more++;
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "s", repeat: true, bubbles: true }));
        return [times, saved.getAttribute("width").endsWith("mm"), saved.querySelectorAll(".key text").length, more];"##;
    assert_eq!(drive(&labelled_page(), script), json!([["0.00 s", true, "1.00 s"], true, 2, 0]));
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_a_labelled_stop_touches_the_roof() {
    let script = r##"
        const points = (part) => {
            const path = find(`#head .${part}`);
            return Array.from({ length: 1000 }, (_, index) => path.getPointAtLength((index / 1000) * path.getTotalLength()));
        };
        return [105, 205].map((frame) => {
            choose("#position", frame);
            const roof = ["upper-face", "velum"].flatMap(points);
            return Math.min(...points("tongue").map((own) => Math.min(...roof.map(({ x, y }) => Math.hypot(x - own.x, y - own.y)))));
        });"##;
    let gaps_mm: [f32; 2] = serde_json::from_value(drive(&labelled_page(), script)).unwrap();
    assert!(gaps_mm.iter().all(|mm| *mm < 1.0), "{gaps_mm:?}");
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_the_address_follows_under_another_base_as_in_a_notebook() {
    let script = r##"
        document.head.append(Object.assign(document.createElement("base"), { href: "https://notebook.invalid/" }));
        choose("#position", 150);
        await new Promise((done) => setTimeout(done, 500));
        return [location.hash, find("#readings").textContent.slice(0, 6)];"##;
    assert_eq!(drive(&labelled_page(), script), json!(["#t=1.5", "1.50 s"]));
}

#[test]
fn speech_past_the_limit_is_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("long.wav"), wav_bytes(&vec![0.0; 16 * 60 * 4_000], 4_000).unwrap()).unwrap();
    assert_fails(artinv(folder.path(), &[&"report", &"long.wav", &"-o", &"long.html"]), &["long.wav", "15 minutes"]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn tokens_and_another_utterances_trajectory_are_refused() {
    let (_, trajectory) = inverted(Codebook::built_in());
    let utterance = Utterance::from_table(
        &artinv::formats::table::Table::parse(b"time_s,f1_hz,f2_hz,f3_hz\n0,500,1500,2500\n").unwrap(),
        &Default::default(),
    )
    .unwrap();
    assert!(plain(&utterance, &trajectory).html().unwrap_err().to_string().contains("another utterance"));
    let engine = artinv::Engine::new(None, artinv::Options { tokens: true, ..Default::default() }).unwrap();
    let tokens = artinv::Input::file(example("shapes.csv"));
    assert!(engine.report(&tokens, None).unwrap_err().to_string().contains("tokens have no times"));
}

#[test]
#[ignore = "needs Firefox"]
fn in_firefox_the_page_loads_and_plays() {
    let page = page_of(artinv(&example(""), &[&"report", &"arctic_a0007.wav"]));
    let script = r##"
        const [tongue, notes] = [outline("tongue"), find("#notes").textContent];
        find("#play").click();
        for (let tries = 0; tries < 300 && parseFloat(find("#clock").textContent) < 0.9; tries++) await new Promise((done) => setTimeout(done, 100));
        return [parseFloat(find("#clock").textContent) >= 0.9, outline("tongue") !== tongue, find("#notes").textContent === notes];"##;
    assert_eq!(crate::browser::drive_firefox(&page, script), json!([true, true, true]));
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_the_head_is_the_one_that_plot_draws() {
    let [page, figure] = [&["report"][..], &["plot", "--at=1.5"]].map(|words| {
        let arguments = Vec::from_iter(words.iter().chain(&["arctic_a0007.wav"]).map(|word| word as _));
        page_of(artinv(&example(""), &arguments))
    });
    let parts = ["tongue", "velum", "lower-lip"];
    let drawn = drive(&page, &format!(r##"choose("#position", 150); return {parts:?}.map(outline);"##));
    let numbers =
        |path: &str| Vec::from_iter(path.split(['M', 'C', 'Z', ' ']).filter_map(|text| text.parse::<f32>().ok()));
    for (index, part) in parts.into_iter().enumerate() {
        let own = figure.split(&format!("class=\"{part}\" d=\"")).nth(1).unwrap().split('"').next().unwrap();
        let (own, shown) = (numbers(own), numbers(drawn[index].as_str().unwrap()));
        assert!(
            own.len() > 20 && own.len() == shown.len() && own.iter().zip(shown).all(|(a, b)| (a - b).abs() < 0.1),
            "{part}"
        );
    }
}
