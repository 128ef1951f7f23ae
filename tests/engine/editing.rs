//! Tables whose parameters or positions were changed by their user.

use artinv::formats::table::Table;

use crate::{Desk, edited, in_repository, median};

fn changes(before: &Table, after: &Table, column: &str) -> Vec<f32> {
    let [before, after] = [before, after].map(|table| table.numbers(column).unwrap());
    before.iter().zip(after).map(|(before, after)| (after - before) as f32).collect()
}

#[test]
fn an_edited_position_is_reached_and_heard() {
    let desk = Desk::new();
    let stored = desk.ok("invert speech.wav --step 0.05");
    desk.put("same.csv", &stored);
    let (before, sound) = (desk.table("forward same.csv"), desk.ok("synth same.csv"));
    for (column, mm, formant) in [
        ("tb_y_mm", -2.0, Some(("f1_hz", 1.0))),
        ("lip_protrusion_mm", 1.5, Some(("f2_hz", -1.0))),
        ("velum_opening_mm", 2.0, None),
    ] {
        desk.put("edited.csv", edited(&stored, column, |old| old + f64::from(mm)));
        let after = desk.table("forward edited.csv");
        let reached = changes(&before, &after, column).into_iter().filter(|change| (change - mm).abs() < 0.1).count();
        assert!(10 * reached >= 9 * after.len(), "{column}: {reached} of {}", after.len());
        assert!(
            formant.is_none_or(|(name, sign)| sign * median(changes(&before, &after, name)) > 5.0),
            "{column} is not heard"
        );
        assert!(
            median(changes(&before, &after, "jaw_y_mm").into_iter().map(f32::abs)) < 1.0
                && desk.ok("synth edited.csv") != sound
        );
    }
}

#[test]
fn an_edited_parameter_is_not_undone_by_the_positions_left_beside_it() {
    let desk = Desk::new();
    let stored = |name: &str| std::fs::read(in_repository("tests/fixtures").join(name)).unwrap();
    for table in
        [desk.ok("invert speech.wav --step 0.1"), stored("trajectory-v1.csv"), stored("trajectory-v1-extended.csv")]
    {
        for change in [0.0, -0.5] {
            desk.put("edited.csv", edited(&table, "jaw", |old| old + change));
            let ran = desk.run("forward edited.csv");
            let moved = changes(&Table::parse(&table).unwrap(), &Table::parse(&ran.out).unwrap(), "jaw");
            assert!(ran.said.is_empty() && moved.iter().all(|own| (own - change as f32).abs() < 0.002), "{}", ran.said);
        }
    }
}

#[test]
fn edits_that_conflict_are_named() {
    let desk = Desk::new();
    desk.put("lips.csv", "ul_y_mm,ll_y_mm,lip_aperture_mm\n5,-25,0\n");
    let said = desk.run("forward lips.csv").said;
    assert!(said.contains("line 2") && said.contains("conflict") && said.contains("_mm"), "{said}");
    let jaw = edited(&desk.ok("invert speech.wav --step 0.1"), "jaw", |old| old - 0.5);
    desk.put("both.csv", edited(jaw.as_bytes(), "tb_y_mm", |old| old - 8.0));
    let said = desk.run("synth both.csv -o both.wav").said;
    assert!(said.contains("parameters") && said.contains("line "), "{said}");
}
