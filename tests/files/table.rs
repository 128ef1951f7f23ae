use artinv::formats::table::{MAX_FILE_BYTES, Table};

use crate::assert_refused;

pub const CLEAN: &str = "time_s,vowel,f1_hz\n0.5,ɑ,701.25\n1.125,i,\n2,u,-3\n";

fn parse(text: &str) -> artinv::Result<Table> {
    Table::parse(text.as_bytes())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let mut variants = [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t").replace('-', "−"),
        CLEAN.replace(',', ", "),
        CLEAN.replace(",\n", ",NA\n").replace(',', "   "),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        format!("Vowels, speaker \"A, take 2\n\n# made in 2020\n{CLEAN}# end\n"),
        format!("Formants,,\n,,\n{}", CLEAN.replace("\n2", "\n,,\n\n2")),
        format!("# {}", CLEAN.replace('\n', ",\n")),
        CLEAN.replace("time_s,vowel,f1_hz", " Time (s) ,\"VOWEL\",F1 Hz"),
    ]
    .map(String::into_bytes)
    .to_vec();
    variants.push(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    for bytes in variants {
        let (table, shown) = (Table::parse(&bytes).unwrap(), String::from_utf8_lossy(&bytes));
        assert_eq!(table.names(), ["time_s", "vowel", "f1_hz"], "{shown}");
        assert_eq!(table.complete_numbers("time_s").unwrap(), [0.5, 1.125, 2.0], "{shown}");
        assert_eq!(table.texts("vowel").unwrap(), ["ɑ", "i", "u"], "{shown}");
        assert_eq!(format!("{:?}", table.numbers("f1_hz").unwrap()), "[701.25, NaN, -3.0]", "{shown}");
    }
}

#[test]
fn praats_listings_have_the_usual_names() {
    for text in [
        "Time_s   F1_Hz   F2_Hz\n0.025   --undefined--   1500.5\n",
        "time(s)\tnformants\tF1(Hz)\tF2(Hz)\n0.025\t2\t--undefined--\t1500.5\n",
    ] {
        let table = parse(text).unwrap();
        assert_eq!(table.numbers("time_s").unwrap(), [0.025]);
        assert!(table.numbers("f1_hz").unwrap()[0].is_nan());
        assert_eq!(table.numbers("f2_hz").unwrap(), [1500.5]);
    }
}

#[test]
fn a_table_of_text_alone_or_of_one_column_keeps_its_first_line_as_header() {
    assert_eq!(parse("recording,speaker\na,ann\nb,12\n").unwrap().texts("speaker").unwrap(), ["ann", "12"]);
    assert_eq!(parse("My own data\njaw\n0,5\n1\n").unwrap().numbers("jaw").unwrap(), [0.5, 1.0]);
    assert_eq!(parse("phone,f1_hz\n#,1\n").unwrap().texts("phone").unwrap(), ["#"]);
}

#[test]
fn a_mark_that_could_group_thousands_is_not_guessed() {
    for text in ["f1_hz\tf2_hz\n500\t1,500\n", "f1_hz;f2_hz\n500;1.500\n", "f1_hz;f2_hz\n500,5;1.500\n"] {
        assert_refused(parse(text).unwrap().numbers("f2_hz"), &["line 2", "f2_hz", "thousands"]);
    }
    assert_eq!(parse("a;b\n1;1.500,25\n2;1 500\n").unwrap().numbers("b").unwrap(), [1500.25, 1500.0]);
}

#[test]
fn errors_name_the_file_line_column_and_value() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vowels.csv");
    std::fs::write(&path, b"title\r\n\r\na,b,c,c,d\r\n1,2,3,4,x\r\n\r\ninf,,3,4,\xe9\r\n").unwrap();
    let table = Table::read(&path).unwrap();
    assert_refused(table.numbers("a"), &["vowels.csv", "line 6", "column a", "'inf'"]);
    assert_refused(table.complete_numbers("b"), &["line 6", "column b", "missing"]);
    assert_refused(table.numbers("c"), &["columns 3 and 4"]);
    assert_eq!(table.texts("d").unwrap(), ["x", "é"]);
    assert_refused(table.numbers("e"), &["vowels.csv", "no column e", "'a', 'b'"]);
}

#[test]
fn broken_rows_are_refused() {
    assert_refused(parse("a,b\n1,2\n3,4\n5\n"), &["line 4 has 1 cells"]);
    assert_refused(parse("a,b\n1,5,2,5\n"), &["line 2 has 4 cells", "decimal points"]);
    assert_refused(parse("a,b\n1,\"a\n2,\"e\n"), &["line 2", "quotation mark"]);
    assert_refused(parse("1,2\n3,4\n"), &["no header"]);
    assert_refused(parse(" \n"), &["empty"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert_refused(Table::read(file.path()), &["limit of 256 MB"]);
}

#[test]
fn a_workbook_gives_its_first_sheet_that_has_cells() {
    let table = Table::read(&crate::fixture("vowels.xlsx")).unwrap();
    assert_eq!(table.texts("wort").unwrap(), ["Höhle", "a;\"b"]);
    assert_eq!(
        format!("{:?}", ["f1_hz", "f2_hz"].map(|name| table.numbers(name).unwrap())),
        "[[390.125, NaN], [NaN, 1500.0]]"
    );
    assert_refused(table.complete_numbers("f1_hz"), &["vowels.xlsx", "line 5"]);
    assert_refused(Table::parse(&crate::fixture_bytes("vowels.xlsx")[..900]), &["workbook", "CSV"]);
}

#[test]
fn a_header_may_leave_out_its_unit_but_not_have_another() {
    let table = Table::parse(b"t,F1,F2 (mel),f0,start_ms\n0.5,500,1200,high,20\n").unwrap();
    assert_eq!([table.numbers("time_s").unwrap(), table.numbers("f1_hz").unwrap()], [[0.5], [500.0]]);
    assert!(!table.has("f0_hz"));
    assert_refused(table.numbers("f2_hz"), &["rename 'f2_mel'", "convert"]);
    assert_refused(table.numbers("start_s"), &["rename 'start_ms'"]);
    assert_refused(Table::parse(b"F2,F1\n1500,low\n1500,500\n").unwrap().numbers("f1_hz"), &["line 2", "'low'"]);
}
