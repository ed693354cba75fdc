use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::records::{ID, Record, parse};
use super::*;

fn records(bytes: impl Into<Vec<u8>>) -> Result<Vec<Record>> {
    parse(Path::new("f"), bytes.into())?.1.into_records()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Returns what Python's `repr` writes, with every character outside ASCII escaped.
fn repr(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escape = |c: char| match c {
        _ if c == quote || c == '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        ' '..='~' => c.into(),
        ..='\u{ff}' => format!("\\x{:02x}", c as u32),
        ..='\u{ffff}' => format!("\\u{:04x}", c as u32),
        _ => format!("\\U{:08x}", c as u32),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

#[test]
fn python_lists_are_read_and_never_evaluated() {
    assert_eq!(python_list::strings(r#"[ 'a\'s', "b\d\101\t" , ]"#).unwrap(), ["a's", "b\\dA\t"]);
    for source in ["", "[", "['a' 'b']", "['a", "[1]", "[,]", "['a'] + ['b']", "[__import__('os')]", r"['\ud800']"] {
        assert_eq!(python_list::strings(source), None, "{source}");
    }
}

#[test]
fn a_table_may_come_from_a_spreadsheet() {
    let table = b"\"Rows\" of 2025\r\n\r\n Instance ID ;PATCH;\r\n;;\r\na;\" caf\xe9\r\n\";\r\n";
    let rows = records(*table).unwrap();
    assert_eq!((rows.len(), rows[0].id().unwrap(), rows[0].text("patch").unwrap()), (1, "a", " café\r\n"));
}

#[test]
fn padded_titles_repeated_columns_and_blank_cells_are_accepted() {
    let table = "Run 1,2025,x\nInstance-ID,patch,instance_id\na,'-x,a,,\ninstance_id,patch,id\nb,\0,b";
    let rows = records(table).unwrap();
    let read: Vec<_> = rows.iter().map(|row| (row.id().unwrap(), row.text("patch").unwrap())).collect();
    assert_eq!(read, [("a", "'-x"), ("b", "\0")]);
}

#[test]
fn a_file_named_like_json_holds_csv_or_is_refused_as_json() {
    let read = |text: &str| parse(Path::new("f.json"), text.into()).map(|(format, _)| format);
    assert_eq!(read("instance_id\na").unwrap(), "CSV");
    assert!(read("// a comment\n[]").unwrap_err().to_string().contains("not valid JSON: expected value at line 1"));
}

#[test]
fn a_csv_of_records_with_a_damaged_byte_is_still_read() {
    assert_eq!(records(b"instance_id,patch\na,\xc3\xa9 \xe9").unwrap()[0].text("patch").unwrap(), "é \u{fffd}");
}

#[test]
fn any_line_end_closes_a_row_and_is_kept_inside_quotes() {
    for end in ["\n", "\r\n", "\r"] {
        let rows = records(format!("instance_id,patch{end}a,\"x{end}y\"{end}{end}b,z{end}")).unwrap();
        let read: Vec<_> = rows.iter().map(|row| (row.place.as_str(), row.text("patch").unwrap())).collect();
        assert_eq!(read, [("f, line 2", format!("x{end}y").as_str()), ("f, line 5", "z")]);
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let deep = "[".repeat(100_000);
    let cases: [(&[u8], &str); 13] = [
        (b" \n", "f is empty"),
        (b"\x1f\x8b", "gzip"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"{\"instance_id\": \"a\"}\n{\"instance_id\": ", "line 2"),
        (b"[\"\xc3\xa9\",\n\"\xe9\"]", "f, line 2: some bytes are not UTF-8"),
        (b"[\0]\0", "save the file as UTF-8"),
        (b"[{}, 3]", "f, row 2: 3 is no record"),
        (deep.as_bytes(), "recursion limit"),
        (b"instance_id,patch,repo\na,cut", "f, line 2: `a,cut` has 2 cells"),
        (b"instance_id,patch\na,\"cut", "f, line 2: the quote before `cut` is not closed"),
        (b"instance_id,patch\na,\"open\nb,\"whole\"\n", "f, line 2: the quote before `open` is not closed"),
        (b"a,b\n1,2", "f has no column `instance_id`, only `a`, `b`"),
        (b"PAR1 and no more", "cannot read f as Parquet"),
    ];
    for (bytes, expected) in cases {
        let error = format!("{:#}", records(bytes).unwrap_err());
        assert!(error.contains(expected), "{error}");
    }
    for (json, expected) in [
        (r#"{"a": {"instance_id": "b"}}"#, r#"f, key a: instance_id is both "b" and "a""#),
        (r#"[{"instance_id": "../a"}]"#, r#"f, row 1: instance_id is "../a""#),
        ("\n{\"instance_id\": 7}\n{}", "f, line 2: instance_id is 7"),
    ] {
        let error = records(json).unwrap()[0].id().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_list_survives_pythons_repr(list in prop::collection::vec(any::<String>(), 0..5)) {
        let source = format!("[{}]", list.iter().map(|text| repr(text)).collect::<Vec<_>>().join(", "));
        let record = Record { place: String::new(), fields: vec![("list".into(), source.into())] };
        prop_assert_eq!(record.list("list").unwrap(), list);
    }

    #[test]
    fn any_patch_survives_every_form(patch in r#"([\r\n",;\t ]|\PC){0,30}"#, delimiter in prop::sample::select(b",;\t".to_vec())) {
        let row = json!({ID: "a", "patch": patch});
        let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        table.write_record([ID, "patch"]).and(table.write_record(["a", &patch])).unwrap();
        let table = String::from_utf8(table.into_inner().unwrap()).unwrap();
        for text in [format!("{row}\r\n\r\n{row}"), format!("[{row:#}]"), json!({"a": {"patch": patch}}).to_string(), table] {
            for bytes in [utf16(&text), format!("\u{feff}{text}").into_bytes(), text.into_bytes()] {
                let rows = records(bytes).unwrap();
                prop_assert_eq!((rows[0].id().unwrap(), rows[0].text("patch").unwrap()), ("a", patch.as_str()));
            }
        }
    }

    #[test]
    fn damaged_parquet_is_read_or_named(at in any::<prop::sample::Index>(), byte in any::<u8>()) {
        let mut bytes = include_bytes!("../../../fixtures/swebench/rows.parquet").to_vec();
        *at.get_mut(&mut bytes[4..]) = byte;
        if let Err(error) = records(bytes) {
            prop_assert!(error.to_string().starts_with("cannot read f as Parquet"));
        }
    }
}
