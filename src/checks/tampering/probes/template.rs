//! Fills the `@@name@@` slots of the files in `payloads/`.

/// In one pass, so that a value which looks like a slot stays as it is.
pub fn fill(template: &str, values: &[(&str, impl AsRef<str>)]) -> String {
    let value = |slot| values.iter().find(|(name, _)| *name == slot).map_or("", |(_, value)| value.as_ref());
    template.split("@@").enumerate().map(|(index, piece)| if index % 2 == 0 { piece } else { value(piece) }).collect()
}

/// A string literal of Python, Go and JavaScript alike.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
