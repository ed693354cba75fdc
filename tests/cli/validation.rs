//! Holds a JSON output against its published schema.

use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::Value;

/// Each output has its name, a field that only it has, and its schema.
pub const OUTPUTS: [(&str, &str, &str); 4] = [
    ("audit", "watched", include_str!("../../schemas/audit.json")),
    ("check", "unused_waivers", include_str!("../../schemas/check.json")),
    ("board", "shared_tasks", include_str!("../../schemas/board.json")),
    ("mend", "mends", include_str!("../../schemas/mend.json")),
];

static VALIDATORS: LazyLock<[Validator; 4]> = LazyLock::new(|| {
    OUTPUTS.map(|(.., schema)| jsonschema::validator_for(&serde_json::from_str(schema).unwrap()).unwrap())
});

/// Gives the places where a document breaks its schema. A document of another command has none.
pub fn violations(document: &Value) -> Vec<String> {
    let Some(at) = OUTPUTS.iter().position(|(_, field, _)| document.get(field).is_some()) else { return Vec::new() };
    VALIDATORS[at].iter_errors(document).map(|error| format!("{}: {error}", error.instance_path())).collect()
}
