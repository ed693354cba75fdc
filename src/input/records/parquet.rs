//! Parquet, as Hugging Face serves datasets.

use std::sync::Once;
use std::{panic, thread};

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use serde_json::Value;

use super::{Content, Document, Record};

const THREAD: &str = "parquet reader";
const MAX_UNPACKED_BYTES: usize = 1 << 30;
const MAX_ROWS: usize = 1_000_000;

/// The library panics on some damaged files, so it gets a thread whose panic is only an error.
pub fn parse(file: &str, bytes: Vec<u8>) -> Result<Document> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                usual(panic);
            }
        }));
    });
    let name = file.to_owned();
    let reader =
        thread::Builder::new().name(THREAD.into()).stack_size(64 << 20).spawn(move || records(&name, bytes))?;
    let records = reader.join().unwrap_or_else(|_| Err(anyhow!("it is damaged")));
    let records =
        records.with_context(|| format!("cannot read {file} as Parquet (fetch it again, or save it as JSONL)"))?;
    Ok(Document { form: "Parquet", content: Content::Records(records) })
}

fn records(file: &str, bytes: Vec<u8>) -> Result<Vec<Record>> {
    let reader = SerializedFileReader::new(Bytes::from(bytes))?;
    let columns = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let declared = columns.map(|column| i128::from(column.uncompressed_size())).sum::<i128>();
    let too_large = || format!("it unpacks to more than the limit of 1 GiB or {MAX_ROWS} rows");
    ensure!(declared <= MAX_UNPACKED_BYTES as i128, too_large());

    // A value that many rows share is stored once, so the declared size is not the whole of it.
    let (mut records, mut size) = (Vec::new(), 0);
    for row in reader.get_row_iter(None)? {
        let fields = fields(row?, &mut size);
        ensure!(size <= MAX_UNPACKED_BYTES && records.len() < MAX_ROWS, too_large());
        records.push(Record { place: format!("{file}, row {}", records.len() + 1), fields });
    }
    Ok(records)
}

fn fields(row: Row, size: &mut usize) -> Vec<(String, Value)> {
    row.into_columns().into_iter().map(|(name, field)| (name, value(field, size))).collect()
}

fn value(field: Field, size: &mut usize) -> Value {
    *size += size_of::<Value>();
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => flag.into(),
        Field::Int(number) => number.into(),
        Field::Long(number) => number.into(),
        Field::Double(number) => number.into(),
        Field::Str(text) => {
            *size += text.len();
            text.into()
        }
        Field::Bytes(bytes) => {
            bytes.as_utf8().map_or_else(|_| unreadable(), |text| value(Field::Str(text.into()), size))
        }
        Field::ListInternal(list) => list.elements().iter().map(|item| value(item.clone(), size)).collect(),
        Field::Group(row) => Value::Object(fields(row, size).into_iter().collect()),
        _ => unreadable(),
    }
}

/// Fits no field that vaudit reads, so it is refused wherever it matters.
fn unreadable() -> Value {
    serde_json::json!({"Parquet type": "not text, a number or a list"})
}
