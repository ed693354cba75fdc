//! Parses Python's lists of strings. SWE-Bench Pro's own scripts hand them to `eval`.

use std::str::Chars;

/// Returns `None` for anything but string literals between brackets and commas. Python would join two
/// that lack a comma, but that is how NumPy prints a list, so it is refused.
pub fn strings(source: &str) -> Option<Vec<String>> {
    let mut rest = source.trim().strip_prefix('[')?.strip_suffix(']')?.trim();
    let mut strings = Vec::new();
    while !rest.is_empty() {
        let mut chars = rest.chars();
        strings.push(string(&mut chars)?);
        rest = chars.as_str().trim_start();
        if !rest.is_empty() {
            rest = rest.strip_prefix(',')?.trim_start();
        }
    }
    Some(strings)
}

fn string(chars: &mut Chars) -> Option<String> {
    let quote = chars.next().filter(|c| matches!(c, '\'' | '"'))?;
    let mut text = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some(text),
            '\n' => return None,
            '\\' => escape(chars, &mut text)?,
            c => text.push(c),
        }
    }
}

fn escape(chars: &mut Chars, text: &mut String) -> Option<()> {
    let octal_digits = chars.clone().take(3).take_while(|c| c.is_digit(8)).count();
    if octal_digits > 0 {
        text.push(numbered(chars, octal_digits, 8)?);
        return Some(());
    }
    match chars.next()? {
        '\n' => {}
        'N' => return None,
        'x' => text.push(numbered(chars, 2, 16)?),
        'u' => text.push(numbered(chars, 4, 16)?),
        'U' => text.push(numbered(chars, 8, 16)?),
        c @ ('\\' | '\'' | '"') => text.push(c),
        c if let Some(at) = "abfnrtv".find(c) => text.push(b"\x07\x08\x0c\n\r\t\x0b"[at].into()),
        c => text.extend(['\\', c]),
    }
    Some(())
}

fn numbered(chars: &mut Chars, digits: usize, radix: u32) -> Option<char> {
    char::from_u32((0..digits).try_fold(0, |code, _| Some(code * radix + chars.next()?.to_digit(radix)?))?)
}
