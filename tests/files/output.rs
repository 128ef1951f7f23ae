use std::fs;

use artinv::Error;
use artinv::export::Columns;
use artinv::formats::table::Table;
use artinv::output::Guard;

use crate::assert_refused;

fn write_whole(
    path: &std::path::Path,
    write: impl FnOnce(&mut dyn std::io::Write) -> artinv::Result<()>,
) -> artinv::Result<()> {
    Guard::new([], false).claim(path, None)?.write(write)
}

fn csv(columns: &Columns) -> String {
    let mut out = Vec::new();
    columns.write_header(&mut out);
    columns.write_rows(&mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn numbers_have_fixed_decimals_and_no_negative_zero() {
    let mut columns = Columns::default();
    columns.push_numbers("a", vec![-0.004, 9.996, -0.05, f64::NAN, 1e17], 2);
    columns.push_numbers("b", vec![-0.4, 12.6, -100.0, f64::INFINITY], 0);
    assert_eq!(csv(&columns), "a,b\n0.00,0\n10.00,13\n-0.05,-100\n,\n100000000000000000.00,\n");
}

#[test]
fn numbers_are_written_as_the_standard_library_writes_them() {
    let values: Vec<f64> = (1..2000).map(|n| f64::from(n).sin() * 10_f64.powi(n % 7) + 2.0).collect();
    let mut columns = Columns::default();
    columns.push_numbers("a", values.clone(), 3);
    let expected: Vec<String> = values.iter().map(|value| format!("{value:.3}")).collect();
    assert_eq!(csv(&columns).lines().skip(1).collect::<Vec<_>>(), expected);
}

#[test]
fn phone_labels_survive_and_formulas_do_not() {
    let labels = ["@", "+", "-", "=", "@U", "@:", "-1.5e-3", "=\\", "\"a", "a,b"];
    let formulas = ["=A1", "@SUM(1)", "-2+3", "+cmd|x", "-ing", "+A1"];
    let mut columns = Columns::default();
    columns.push_texts("phone", labels.iter().chain(&formulas).map(|text| text.to_string()).collect());
    columns.push_numbers("n", vec![1.0; 16], 0);
    let table = Table::parse(csv(&columns).as_bytes()).unwrap();
    let texts = table.texts("phone").unwrap();
    assert_eq!(texts[..labels.len()], labels);
    assert_eq!(texts[labels.len()..], formulas.map(|formula| format!("'{formula}")));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/out.csv");
    write_whole(&path, |out| Ok(out.write_all(b"old")?)).unwrap();
    let outcome = write_whole(&path, |out| {
        out.write_all(&[0; 100_000])?;
        Err(Error::invalid("stopped"))
    });
    assert_refused(outcome, &["out.csv", "stopped"]);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    assert_refused(write_whole(folder.path(), |_| Ok(())), &["folder"]);
}

#[cfg(unix)]
#[test]
fn output_follows_links_and_has_ordinary_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target, ordinary] = ["link", "target", "ordinary"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("target", &link).unwrap();
    write_whole(&link, |out| Ok(out.write_all(b"new")?)).unwrap();
    fs::write(&ordinary, "").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&target).unwrap(), b"new");
    assert_eq!(target.metadata().unwrap().permissions(), ordinary.metadata().unwrap().permissions());
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_to_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || fs::read(pipe).unwrap()
    });
    write_whole(&pipe, |out| Ok(out.write_all(b"rows")?)).unwrap();
    assert!(!pipe.is_file());
    assert_eq!(reader.join().unwrap(), b"rows");
}
