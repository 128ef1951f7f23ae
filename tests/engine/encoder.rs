//! The pretrained encoder. Tests with `with_weights` in their name download it on first use.

use std::io::{BufRead, BufReader, Write};

use artinv::Encoder;
use artinv::formats::table::Table;

use crate::{Desk, EXAMPLE, correlation, in_repository};

#[test]
fn without_its_weights_the_error_says_what_to_fetch_and_nothing_is_kept() {
    let (desk, server) = (Desk::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", server.local_addr().unwrap());
    let variables = [("HF_HUB_CACHE", "cache"), ("HF_ENDPOINT", &endpoint), ("HF_HUB_OFFLINE", ""), ("NO_PROXY", "*")];
    assert_eq!(desk.run_with("invert speech.wav", &variables).status, 0);
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "nothing is asked for without the flag");
    server.set_nonblocking(false).unwrap();
    let serving = std::thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        let request: Vec<String> =
            BufReader::new(&client).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwrong").unwrap();
        request[0].clone()
    });
    let fails = |cause: &str| {
        let ran = desk.run_with("invert speech.wav --encoder", &variables);
        let parts = [cause, "huggingface.co/facebook/wav2vec2-base-960h", "model.safetensors", "--encoder"];
        assert!(ran.status != 0 && parts.iter().all(|part| ran.said.contains(part)), "{}", ran.said);
    };
    fails("wrong checksum");
    assert!(serving.join().unwrap().contains("/resolve/22aad52d"));
    fails("could not be downloaded");
    assert!(!desk.path("cache").exists());
    desk.put("own/model.safetensors", "another model");
    assert!(desk.run("invert speech.wav --encoder=own").said.contains("not the weights"));
}

/// `benches/encoder_speed.py --reference` prints the fixture.
#[test]
#[ignore = "downloads 378 MB"]
fn with_weights_the_features_are_those_of_the_transformers_library() {
    let features = Encoder::load(None).unwrap().encode(&EXAMPLE);
    let reference = Table::read(&in_repository("tests/fixtures/encoder-reference.csv")).unwrap();
    let [steps, indices, values] = ["step", "feature", "value"].map(|name| reference.numbers(name).unwrap());
    let errors = (0..reference.len())
        .map(|row| (f64::from(features[steps[row] as usize][indices[row] as usize]) - values[row]).abs());
    let worst = errors.fold(0.0, f64::max);
    assert!(features.len() == 199 && reference.len() == 768 && worst < 0.002, "{} steps, {worst}", features.len());
}

#[test]
#[ignore = "downloads 378 MB"]
fn with_weights_a_long_recording_has_no_seam() {
    let desk = Desk::new();
    desk.put_sound("long.wav", &EXAMPLE[..64_000].repeat(4));
    let [own, plain] =
        [" --encoder", ""].map(|flag| desk.table(&format!("invert long.wav{flag}")).numbers("tb_y_mm").unwrap());
    // The first piece ends within the third copy.
    let worst_mm = (400..800).map(|frame| (own[frame] - own[frame + 400]).abs()).fold(0.0, f64::max);
    assert!(worst_mm < 1.0 && (0.7..0.995).contains(&correlation(&own, &plain)), "{worst_mm}");
}

#[test]
#[ignore = "downloads 378 MB"]
fn with_weights_calibration_learns_what_the_head_misses() {
    let desk = Desk::new();
    desk.put_sound("own/take.wav", &EXAMPLE[..64_000].repeat(5));
    // This speaker's tongue body falls where that of others rises.
    desk.put("own/take.ema.csv", crate::edited(&desk.ok("invert own/take.wav --encoder"), "tb_y_mm", |mm| 16.0 - mm));
    let said = desk.run("codebook build own --calibrate --encoder --size 500 -o own.codebook").said;
    let figures = said.split_once("from r = ").unwrap_or_else(|| panic!("{said}")).1.split_whitespace();
    let r: Vec<f32> = figures.filter_map(|word| word.parse().ok()).collect();
    assert!(r[1] > r[0] + 0.03, "{said}");
    assert!(desk.run("invert speech.wav --codebook own.codebook").said.contains("--encoder"));
}
