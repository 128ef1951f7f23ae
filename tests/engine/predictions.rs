//! Other systems' estimates.

use crate::{Desk, correlation};

#[test]
fn estimates_are_followed_in_any_unit_rate_and_layout() {
    let desk = Desk::new();
    let wave = |time_s: f64, hz: f64| 1.4 * (std::f64::consts::TAU * hz * time_s).sin();
    let rows = |rate_hz: f64, row: &dyn Fn(f64) -> String| {
        String::from_iter((0..(4.0 * rate_hz) as usize).map(|step| row((step as f64 + 0.5) / rate_hz) + "\n"))
    };
    desk.put(
        "z.csv",
        format!("time_s,td_x_z,ll_y_z\n{}", rows(200.0, &|at| format!("{at},{},{}", wave(at, 2.0), wave(at, 3.0)))),
    );
    desk.put(
        "mm.csv",
        format!(
            "time_s,td_x_mm,ll_y_mm\n{}",
            rows(62.5, &|at| format!("{at},{},{}", 3.0 * wave(at, 2.0) + 40.0, 3.0 * wave(at, 3.0)))
        ),
    );
    // SPARC's x runs backwards, and its rows have no times.
    desk.put("sparc.csv", format!("TDX,LLY\n{}", rows(50.0, &|at| format!("{},{}", -wave(at, 2.0), wave(at, 3.0)))));
    // The sound speaks against these waves, and has its own say.
    for name in ["z", "mm", "sparc"] {
        let table = desk.table(&format!("invert speech.wav --predictions {name}.csv"));
        for (column, hz) in [("td_x_mm", 2.0), ("ll_y_mm", 3.0)] {
            let [time_s, mm] = ["time_s", column].map(|name| table.numbers(name).unwrap());
            let r = correlation(&Vec::from_iter(time_s[50..330].iter().map(|at| wave(*at, hz))), &mm[50..330]);
            assert!(r > 0.5, "{name} {column}: {r}");
        }
    }
    desk.put("short.csv", format!("TDX,LLY\n{}", rows(20.0, &|at| format!("{},{}", wave(at, 2.0), wave(at, 3.0)))));
    desk.refuses("invert speech.wav --predictions short.csv", &["short.csv", "time_s"]);
    desk.put("wild.csv", "time_s,tt_x_z\n0,-40\n1,-45\n");
    desk.refuses("invert speech.wav --predictions wild.csv", &["wild.csv", "tt_x_mm"]);
}
