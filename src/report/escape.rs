//! Escapes untrusted text, so that it cannot act as markup.

use crate::util::text::escape_controls;

/// Escapes text for HTML or XML, whether in an element or in an attribute.
pub fn escape_markup(text: &str) -> String {
    let text = escape_controls(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
