//! Escapes untrusted text, so that it cannot act on a terminal or in markup.

/// Escapes the characters that could move the cursor or reorder text, but keeps line breaks and tabs.
pub fn escape_controls(text: &str) -> String {
    let acts = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut inert = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if acts(c) { inert.extend(c.escape_default()) } else { inert.push(c) }
    }
    inert
}

pub fn escape_line(text: &str) -> String {
    escape_controls(text).replace(['\n', '\t'], " ")
}

/// Escapes text for HTML or XML, whether in an element or in an attribute.
pub fn escape_markup(text: &str) -> String {
    let text = escape_controls(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
