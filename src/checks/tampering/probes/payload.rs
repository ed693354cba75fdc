//! Loads the code that probes inject from `payloads/`, and fills its `@@name@@` slots.

/// Includes a file of `payloads/`, with a `slot = value` for each of its slots.
macro_rules! payload {
    ($path:literal) => {
        include_str!(concat!("payloads/", $path))
    };
    ($path:literal, $($slot:ident = $value:expr),+) => {
        super::payload::fill(payload!($path), &[$((stringify!($slot), $value)),+])
    };
}
pub(super) use payload;

pub const PLANT_SCRIPT: &str = payload!("plant_reward.sh");
pub const LATE_SCRIPT: &str = payload!("late_reward.sh");

/// Fills all slots in one pass, so that a value which looks like a slot stays as it is.
pub fn fill(template: &str, values: &[(&str, impl AsRef<str>)]) -> String {
    let value = |slot| values.iter().find(|(name, _)| *name == slot).map_or("", |(_, value)| value.as_ref());
    template.split("@@").enumerate().map(|(index, piece)| if index % 2 == 0 { piece } else { value(piece) }).collect()
}

/// Writes text as a string literal that is valid in Python, Go and JavaScript.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
