//! Reads Parquet, in which Hugging Face serves datasets. Its rows become a JSON list for the JSON reader.

use std::sync::Once;
use std::{panic, thread};

use anyhow::{Result, anyhow, ensure};
use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::Value;

/// Every Parquet file starts with these bytes.
pub const MAGIC: &[u8] = b"PAR1";
const THREAD: &str = "parquet reader";
const MAX_UNPACKED_BYTES: usize = 1 << 30;
const MAX_ROWS: usize = 1_000_000;

/// The library panics on some damaged files, so it runs in a thread whose panic becomes an error.
pub fn to_json(bytes: Vec<u8>) -> Result<String> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                usual(panic);
            }
        }));
    });
    let reader = thread::Builder::new().name(THREAD.into()).stack_size(64 << 20).spawn(move || unpack(bytes))?;
    reader.join().unwrap_or_else(|_| Err(anyhow!("it is damaged")))
}

fn unpack(bytes: Vec<u8>) -> Result<String> {
    let reader = SerializedFileReader::new(Bytes::from(bytes))?;
    let columns = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
    let declared = columns.map(|column| i128::from(column.uncompressed_size())).sum::<i128>();
    let too_large = || format!("it unpacks to more than the limit of 1 GiB or {MAX_ROWS} rows");
    ensure!(declared <= MAX_UNPACKED_BYTES as i128, too_large());

    // A value that many rows share is stored once, so the real size can exceed the declared one.
    let mut json = String::from("[");
    for (index, row) in reader.get_row_iter(None)?.enumerate() {
        json.extend([if index > 0 { "," } else { "" }, &value(&Field::Group(row?)).to_string()]);
        ensure!(json.len() <= MAX_UNPACKED_BYTES && index < MAX_ROWS, too_large());
    }
    Ok(json + "]")
}

fn value(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => (*flag).into(),
        Field::Int(number) => (*number).into(),
        Field::Long(number) => (*number).into(),
        Field::Double(number) => (*number).into(),
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) if let Ok(text) = bytes.as_utf8() => text.into(),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::Group(row) => row.get_column_iter().map(|(name, field)| (name, value(field))).collect(),
        // No column that vaudit reads accepts this object, so the value is refused wherever it matters.
        _ => serde_json::json!({"Parquet type": "not text, a number or a list"}),
    }
}
