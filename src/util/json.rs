//! Walks through JSON from other programs, in which any field may be absent or of an unexpected type.

use serde_json::Value;

/// Returns the items of a list, and none for any other value.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the keys and values of an object, and none for any other value.
pub fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
