use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Returns each row's `a`, `b` and optional `c`, or the error.
fn rows(bytes: impl AsRef<[u8]>) -> Result<Vec<[String; 3]>, String> {
    rows_of(bytes, &Columns::fixed(&["a", "b"], &["c"]))
}

fn rows_of(bytes: impl AsRef<[u8]>, columns: &Columns) -> Result<Vec<[String; 3]>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut rows = Vec::new();
    let found = read(file.path(), columns, |row| {
        ensure!(row.get("a") != "stop", "stopped");
        rows.push(["a", "b", "c"].map(|name| row.get(name).to_owned()));
        Ok(())
    });
    found.map(|_| rows).map_err(|error| format!("{error:#}"))
}

#[test]
fn every_form_gives_the_same_rows() {
    for form in [
        &b"a,b\n\xc3\xa9,1\n-x,\n"[..],
        b"A ; B\r\n\xe9 ; \"1\" \r\n;\r\n'-x;",
        b"sep=:\rMy \"title\r\rb:a\r1:\xe9\r:-x\r",
        b"[Draft] results,,,\n\"open,\na,b,,\n\xe9,1,,note\n-x,,,\n",
        b"a|b\n\xe9|1\n-x|\n\x1a",
        b"\xef\xbb\xbfa\tb\n\xc3\xa9\t1\n\xef\xbb\xbfa\tb\n-x\t\n",
        br#"[{"A": "\u00e9", "b": 1}, {"a": "-x"}]"#,
        br#"{"n": 2, "tags": ["a"], "others": [{"a": 1}], "rows": [{"a": "\u00e9", "b": 1}, {"a": "-x", "b": null}]}"#,
        b"{\"a\": \"\xe9\", \"b\": \"1\", \"x\": [{}]}\r\n\r\n{\"a\": \"-x\", \"b\": \"\"}",
    ] {
        assert_eq!(rows(form).unwrap(), [["é", "1", ""], ["-x", "", ""]], "{}", form.escape_ascii());
    }
}

#[test]
fn dots_lead_into_objects_or_are_part_of_a_key() {
    let mut columns = Columns::fixed(&["a"], &[]);
    columns.list.push(Column::required("b", &["My Review.verdict"]));
    let json = r#"[{"a": 12345678901234567890123, "my_review": {"verdict": true}},
        {"a": 2, "my_review.verdict": "no"}, {"a": 3, "my_review": null}]"#;
    let expected = [["12345678901234567890123", "true", ""], ["2", "no", ""], ["3", "", ""]];
    assert_eq!(rows_of(json, &columns).unwrap(), expected);
}

#[test]
fn a_column_has_the_first_of_its_headings_that_the_file_has() {
    let columns = Columns { list: vec![Column::required("a", &["a", "x", "y"])], advice: "add it" };
    for table in ["y,x\n1,2", r#"[{"y": 1, "x": 2}]"#] {
        assert_eq!(rows_of(table, &columns).unwrap(), [["2", "", ""]]);
    }
    assert!(rows_of("z\n1", &columns).unwrap_err().ends_with("has no column `a`, only `z`; add it"));
}

#[test]
fn columns_are_read_from_parquet() {
    let columns = Columns { list: vec![Column::required("a", &["instance_id"])], advice: "" };
    let rows = rows_of(include_bytes!("../../../fixtures/swebench/rows.parquet"), &columns);
    assert_eq!(rows.unwrap(), [["acme__answer-1", "", ""]]);
}

#[test]
fn a_dialect_refuses_unknown_and_contradictory_settings() {
    let columns = |headings: &[(&str, &str)], words: &[(&str, &str)]| {
        let dialect = dialect::Dialect {
            headings: headings.iter().map(|(name, heading)| (name.to_string(), heading.to_string())).collect(),
            words: words.iter().map(|(word, meaning)| (Word::new(word), meaning.to_string())).collect(),
            ..Default::default()
        };
        dialect.columns(&[&["a"], &["b", "alias"]], &["a"]).map(|list| list.len()).map_err(|error| error.to_string())
    };
    assert_eq!(columns(&[], &[("ok", "pass"), ("ok", "correct")]), Ok(3));
    assert_eq!(columns(&[("b", "")], &[]), Ok(1));
    assert!(columns(&[("a", "")], &[]).unwrap_err().contains("is needed"));
    assert!(columns(&[("c", "x")], &[]).unwrap_err().contains("one of a, b"));
    assert!(columns(&[], &[("ok", "blank"), ("OK", "pass")]).unwrap_err().contains("two meanings"));
}

#[test]
fn whatever_could_be_misread_is_refused_with_its_place() {
    for (form, expected) in [
        (&b"a,b\r\n\r\n\"x\r\ny\",1\r\nstop,1"[..], "line 5: stopped"),
        (b"\n{\"a\":\n1, \"b\": 1}\n\n{\"a\": \"stop\"}", "line 5: stopped"),
        (br#"[{"a": 1, "b": 1}, {"a": "stop"}]"#, "row 2: stopped"),
        (b"a,b\nx,\"1\ny,2\n", "line 2: the quote before `1` is not closed"),
        (b"a,b\nx,\"1\ny,\"2\"\n", "line 2: the quote before `1` is not closed"),
        (b"a,b,c\nx,1\n", "line 2: `x,1` has 2 cells and the header has 3"),
        (b"a,b\nx,1,0\n", "line 2: `x,1,0` has 3 cells"),
        (b"a,b,c\ny,1,0,\nx,1,\n", "line 2: `y,1,0,` has 4 cells"),
        (b"a,b,B \nx,1,0\n", "line 1: two columns are called `b`"),
        (b"x,1\na,b\ny,1\n", "line 1: this looks like a row"),
        (b"Title\na;d;e\n1;2;3\n", "has no column `b`, only `a`, `d`, `e`"),
        (b"a,b\n", "has a header and no rows"),
        (b" \n", "is empty"),
        (br#"[{"a": 1, "b": NaN}]"#, r#"line 1 column 16, near `[{"a": 1, "b": NaN}]`"#),
        (b"PK\x03\x04\0\0", "save it as CSV"),
        (b"a,b\n\xc3\xa9,1\n\xe9,1\n", "line 3: some bytes are not UTF-8"),
        (br#"[{"a": 1, "b": 1, "b": 0}]"#, "row 1: two keys are called `b`"),
        (br#"[{"a": 1, "b": [1]}]"#, "row 1: `b` holds `[1]`"),
        (br#"[{"a": 1, "b": 1}, 7]"#, "row 2: `7` is no row"),
        (br#"{"rows": [{"a": 1, "d": 1}]}"#, "has no column `b`, only `a`, `d`"),
        (br#"{"x": [{"a": 1, "b": 1}], "y": [{"a": 1, "b": 1}]}"#, "any of the lists x, y"),
        (b"{\"a\": 1, \"b\": 1}\n{\"a\": 1, \"b", "at line 2"),
    ] {
        let error = rows(form).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn width_is_limited_and_depth_costs_no_stack() {
    assert!(rows(format!("a,b\n{}", ",".repeat(MAX_COLUMNS))).unwrap_err().contains("limit of 16384 cells"));
    let wide = format!(r#"[{{{}"a": 1, "b": 1}}]"#, r#""x": 1,"#.repeat(MAX_COLUMNS));
    assert!(rows(wide).unwrap_err().contains("limit of 16384 keys"));
    let deep = format!(r#"{{"a": 1, "b": 2, "x": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(rows(deep).unwrap(), [["1", "2", ""]]);
}

#[test]
#[cfg(feature = "slow")]
fn a_table_that_is_too_long_is_refused_before_its_first_row() {
    let error = rows(format!("a,b\n{}", "stop,1\n".repeat(MAX_ROWS + 1))).unwrap_err();
    assert!(error.contains("line 2000002: the table is over the limit"), "{error}");
    let with_empty_lines = format!("a,b\n{}x,1", "\n".repeat(MAX_ROWS));
    assert_eq!(rows(with_empty_lines).unwrap(), [["x", "1", ""]]);
}

#[test]
fn words_have_one_spelling() {
    for (cells, expected) in [
        (&["TRUE", " Yes", "1.0", "1,00", "1e0", "Passed"][..], Some(true)),
        (&["False", "no", "0,0", "-0.0", "FAILED"], Some(false)),
        (&["0.5", "2", "inf", "1,0,0", "ok?", ""], None),
    ] {
        cells.iter().for_each(|cell| assert_eq!(Word::new(cell).yes_or_no(), expected, "{cell}"));
    }
}

#[test]
fn a_task_is_the_last_part_of_its_path_unless_two_paths_end_alike() {
    let mut tasks = TaskIds::default();
    for name in ["t", "t/", r"tasks\t", "./tasks/t/"] {
        assert_eq!(tasks.id("x", name).unwrap(), "t");
    }
    assert!(tasks.id("x", "t\nu").is_err());
    assert!(tasks.id("x", "other/t").is_err() && tasks.id("y", "other/t").is_ok());
}

fn cells() -> impl Strategy<Value = Vec<[String; 3]>> {
    let cell = || "[xé€][xé,;|\t\"\n '=]{0,6}[x\"]";
    prop::collection::vec([cell(), cell(), cell()], 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_a_csv_writer_wrote_is_read_back(
        cells in cells(),
        delimiter in prop::sample::select(&b",;\t|"[..]),
        newline in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        title in prop::sample::select(&["", "Results\n\n"][..]),
        encoding in 0..3,
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::from(title));
        writer.write_record(["a", " B", "c"]).unwrap();
        cells.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap().replace('\n', newline);
        let bytes = match encoding {
            0 => text.into_bytes(),
            1 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        prop_assert_eq!(rows(bytes), Ok(cells));
    }

    #[test]
    fn each_shape_of_json_is_read_back(cells in cells()) {
        let objects: Vec<_> = cells.iter().map(|[a, b, c]| serde_json::json!({"a": a, "b": b, "c": c}).to_string()).collect();
        let list = format!("[{}]", objects.join(","));
        for json in [objects.join("\n"), format!(r#"{{"rows": {list}}}"#), list] {
            prop_assert_eq!(rows(json), Ok(cells.clone()));
        }
    }

    #[test]
    fn a_stray_quote_never_swallows_a_row(quoted in prop::collection::vec(any::<bool>(), 2..8), at: prop::sample::Index) {
        let mut lines: Vec<_> = quoted.iter().map(|quoted| if *quoted { "x,\"y\"" } else { "x,y" }).collect();
        *at.get_mut(&mut lines) = "x,\"y";
        let error = rows(format!("a,b\n{}", lines.join("\n"))).unwrap_err();
        let expected = format!("line {}: the quote", at.index(lines.len()) + 2);
        prop_assert!(error.contains(&expected), "{}", error);
    }
}
