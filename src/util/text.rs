//! Holds the small text helpers that several layers share.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use icu_normalizer::ComposingNormalizer;

use crate::model::Digest;

/// Turns the bytes of a file into text. Bytes that are invalid in its encoding become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    decode_with_encoding(bytes).0.into_owned()
}

/// Works like [`decode`], but also returns the encoding and whether any bytes were invalid in it.
/// A byte-order mark names the encoding. Without one, `chardetng` guesses it.
pub fn decode_with_encoding(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding, bool) {
    // The detector sees only the first bytes that are not ASCII. More would be slow (4 MB a second), would
    // make it take `£3` or `µs` for East Asian text, and would let one damaged byte garble a UTF-8 log.
    const SAMPLE_BYTES: usize = 3;
    // With a Western European domain, it guesses Windows-1252 for a sample that is not UTF-8.
    const DOMAIN_HINT: &[u8] = b"fr";
    let rest = &bytes[Encoding::ascii_valid_up_to(bytes)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&rest[..rest.len().min(SAMPLE_BYTES)], rest.len() <= SAMPLE_BYTES);
    detector.guess(Some(DOMAIN_HINT), Utf8Detection::Allow).decode(bytes)
}

/// Keeps about `limit` bytes from the two ends of `text`, and says what is missing between them.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}{}{}", &text[..head], gap(tail - head), &text[tail..]).into()
}

/// Marks `text` as data for a model. The code is a digest of the text, so the text cannot contain its own end mark.
pub fn fenced(name: &str, text: &str) -> String {
    let text = text.trim_end_matches('\n');
    let code = Digest::of(text);
    format!("<<<BEGIN {name} {code:.16}>>>\n{text}\n<<<END {name} {code:.16}>>>")
}

/// Marks the place where bytes were left out.
pub fn gap(bytes: usize) -> String {
    format!("\n[vaudit left out {bytes} bytes here]\n")
}

/// Gives the end of a program's output on one line, which is where it usually says what went wrong.
pub fn last_words(output: &str) -> String {
    let mut lines: Vec<_> = output.lines().map(str::trim).filter(|l| !l.is_empty()).rev().take(3).collect();
    lines.reverse();
    if lines.is_empty() { "no output".into() } else { brief(&lines.join(" / ")) }
}

/// Gives the start of `text`, on one line that fits in a message.
pub fn brief(text: &str) -> String {
    const LIMIT: usize = 400;
    let line = text.split_whitespace().take(LIMIT).collect::<Vec<_>>().join(" ");
    if line.len() <= LIMIT { line } else { format!("{}...", &line[..line.floor_char_boundary(LIMIT)]) }
}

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

/// Drops the lines of a script that are only a comment.
pub fn without_comments(script: &str) -> String {
    script.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')).collect()
}

pub fn escape_line(text: &str) -> String {
    escape_controls(text).replace(['\n', '\t'], " ")
}

pub fn json(document: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(document)? + "\n")
}

pub fn today() -> String {
    jiff::Timestamp::now().strftime("%F").to_string()
}

pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Puts each item on a line of its own, after its number.
pub fn numbered(items: impl Iterator<Item = impl std::fmt::Display>) -> String {
    items.zip(1..).map(|(item, number)| format!("{number}. {item}")).collect::<Vec<_>>().join("\n")
}

/// Lists the first few of `items`, and how many follow.
pub fn some_of<T: AsRef<str>>(items: &[T]) -> String {
    const SHOWN: usize = 5;
    let shown = items.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Finds the groups of `names` that differ only in case, punctuation or Unicode form, each as "a and b".
/// The difference may be meant, so callers point it out and merge nothing.
pub fn lookalikes<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut by_words = BTreeMap::<_, Vec<_>>::new();
    for name in names {
        let plain = ComposingNormalizer::new_nfkc().normalize(name).to_lowercase();
        let words = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        by_words.entry(words.collect::<Vec<_>>().join(" ")).or_default().push(name);
    }
    by_words.into_values().filter(|names| names.len() > 1).map(|names| names.join(" and ")).collect()
}

pub fn has_quote(text: &str, quote: &str) -> bool {
    !find_quote(text, quote).is_empty()
}

/// Gives the bytes of `text` that `quote` repeats, or nothing if it is not there. Case, white space, quotation marks
/// and Markdown's emphasis may differ, and an ellipsis may stand for words that are left out.
pub fn find_quote(text: &str, quote: &str) -> Vec<Range<usize>> {
    if !quote.contains(char::is_alphanumeric) {
        return Vec::new();
    }
    let ((text, origins), (quote, _)) = (plain_letters(text), plain_letters(quote));
    let quote = quote.replace("[...]", "...");
    let parts = quote.split("...").map(|part| part.trim_matches(['.', ',', ';', ':'])).filter(|part| !part.is_empty());
    let mut end = 0;
    let ranges = parts.map(|part| {
        let start = end + text[end..].find(part)?;
        end = start + part.len();
        Some(origins[start].start..origins[end - 1].end)
    });
    ranges.collect::<Option<_>>().unwrap_or_default()
}

/// Drops all in which a quote may differ, and gives for each byte that is left its letter's place in `text`.
fn plain_letters(text: &str) -> (String, Vec<Range<usize>>) {
    let plain_form = |letter: &str| {
        let lower = ComposingNormalizer::new_nfkc().normalize(letter).to_lowercase();
        let kept = pattern!(r#"[\s\\`*'"\p{Pi}\p{Pf}]"#).replace_all(&lower, "");
        pattern!(r"\p{Pd}").replace_all(&kept, "-").into_owned()
    };
    let (mut plain, mut origins, mut forms) = (String::new(), Vec::new(), BTreeMap::new());
    for letter in pattern!(r"\P{M}\p{M}*").find_iter(text) {
        // A text holds few distinct letters, and may be all of a task's tests.
        plain += forms.entry(letter.as_str()).or_insert_with(|| plain_form(letter.as_str())).as_str();
        origins.resize(plain.len(), letter.range());
    }
    (plain, origins)
}

/// Quotes `word` so that a shell reads it as exactly one word.
pub fn shell_word(word: &str) -> String {
    // The only text that cannot be quoted holds a NUL, which no argument can carry either.
    shlex::try_quote(&word.replace('\0', "")).map(Cow::into_owned).unwrap_or_default()
}

/// Writes a path as a relative URI.
pub fn percent_encoded(path: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    path.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

/// `options` are quoted already, and `operands` may be anything.
pub fn command_line<'a>(program: &str, options: &[String], operands: impl IntoIterator<Item = &'a str>) -> String {
    let operands: Vec<_> = operands.into_iter().collect();
    let looks_like_option = operands.iter().any(|operand| operand.starts_with('-'));
    let operands: Vec<_> = operands.into_iter().map(shell_word).collect();
    let words =
        if looks_like_option { [options, &["--".into()], &operands].concat() } else { [&operands, options].concat() };
    format!("{program} {}", words.join(" "))
}

/// Values that must appear in no log or store.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Shorter values are settings such as `1` or `true`; hiding those would garble every log.
    pub const SHORTEST: usize = 8;

    pub fn new(values: impl IntoIterator<Item = String>) -> Self {
        Self(values.into_iter().filter(|value| value.len() >= Self::SHORTEST).collect())
    }

    /// Hides `more`, and the value of each host variable whose name suggests a key.
    pub fn of_environment(more: impl IntoIterator<Item = String>) -> Self {
        let variables = std::env::vars_os().filter(|(name, _)| is_secret_name(&name.to_string_lossy()));
        Self::new(variables.map(|(_, value)| value.to_string_lossy().trim().to_owned()).chain(more))
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }
}

pub fn is_secret_name(variable: &str) -> bool {
    ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| variable.to_uppercase().contains(word))
}

/// Makes a regular expression that is compiled once: in place, or as a static with a name.
macro_rules! pattern {
    ($name:ident = $($part:literal),+ $(,)?) => {
        static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(concat!($($part),+)).expect("a valid pattern"));
    };
    ($($part:literal),+ $(,)?) => {{
        $crate::util::text::pattern!(PATTERN = $($part),+);
        &*PATTERN
    }};
}
pub(crate) use pattern;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_1252_is_told_from_damaged_utf8() {
        assert_eq!(decode(b"caf\xe9 \x80"), "café €");
        assert_eq!(decode(b"caf\xc3\xa9 \x80"), "café \u{fffd}");
        assert_eq!(decode(b"\xff\xfe\xe9\0"), "é");
    }

    #[test]
    fn short_and_long_western_tables_keep_their_letters() {
        for word in ["café", "Müller", "ñ", "“it’s”", "5 €", "£3", "µs", "½", "tâches", "naïve", "œuvre", "São João"]
        {
            for rows in [1, 200] {
                let table = format!("verifier,task{}", format!("\npass,{word}").repeat(rows));
                assert_eq!(decode(&encoding_rs::WINDOWS_1252.encode(&table).0), table);
                assert_eq!(decode(table.as_bytes()), table);
            }
        }
    }

    #[test]
    fn clip_keeps_both_ends_and_whole_characters() {
        assert_eq!(clip("short", 5), "short");
        assert_eq!(clip("aé--------éz", 4), "a\n[vaudit left out 12 bytes here]\nz");
    }

    #[test]
    fn a_quote_may_differ_in_form_but_not_in_words() {
        let text = "Make `size(n)` return \"big\"\n  when **n > 9** \u{2014} and never raise.";
        for quote in
            ["make size(n) return \u{201c}big\u{201d} when n > 9 - and", "Make size(n) \u{2026} never raise.", "n > 9."]
        {
            assert!(has_quote(text, quote), "{quote}");
        }
        for quote in ["", "...", " \"\" ", "when n < 9", "never raise ... return", "return \"small\""] {
            assert!(!has_quote(text, quote), "{quote}");
        }
        let found: Vec<_> =
            find_quote(text, "return big when \u{2026} NEVER").into_iter().map(|at| &text[at]).collect();
        assert_eq!(found, ["return \"big\"\n  when", "never"]);
    }

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["", "a b", "$(touch x)", "it's", "`x`\n;", "-n"] {
            let script = format!("printf %s {}", shell_word(word));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, word.as_bytes());
        }
    }

    #[test]
    fn secrets_are_hidden_but_short_settings_are_not() {
        let secrets = Secrets::new(["sk-123456789".into(), "1".into()]);
        assert_eq!(secrets.hide("key sk-123456789, 1 test"), "key [hidden], 1 test");
    }
}
