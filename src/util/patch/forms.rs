//! Undoes what editors, shells and git's settings do to a patch when it is saved.

use std::fmt;

use anyhow::{Context, Result, ensure};
use encoding_rs::{UTF_16BE, UTF_16LE};

use super::lines::{self, Line, Role};
use super::prefixes;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A way of saving a patch that makes `git apply` refuse or misapply it. It completes "The patch was saved ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Utf16,
    ByteOrderMark,
    Crlf,
    NoFinalNewline,
    NoPrefixes,
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Utf16 => "as UTF-16",
            Self::ByteOrderMark => "with a byte-order mark",
            Self::Crlf => "with CRLF line endings",
            Self::NoFinalNewline => "without its final newline",
            Self::NoPrefixes => "without the a/ and b/ prefixes",
        })
    }
}

/// Gives `None` for a patch that is not in its form.
type Remedy = fn(&[u8]) -> Result<Option<Vec<u8>>>;

/// Each remedy relies on those before it.
const REMEDIES: [(Form, Remedy); 5] = [
    (Form::Utf16, decode_utf16),
    (Form::ByteOrderMark, drop_byte_order_marks),
    (Form::Crlf, drop_carriage_returns),
    (Form::NoFinalNewline, add_final_newline),
    (Form::NoPrefixes, prefixes::add),
];

/// Gives the clean patch and the forms that `saved` was in. A clean patch, or text that is no patch, stays as it is.
/// An error says why the clean patch cannot be known, in a clause that calls the patch "it".
pub fn clean(saved: &[u8]) -> Result<(Vec<u8>, Vec<Form>)> {
    let (mut patch, mut forms) = (saved.to_vec(), Vec::new());
    for (form, remedy) in REMEDIES {
        if let Some(mended) = remedy(&patch)? {
            patch = mended;
            forms.push(form);
        }
    }
    Ok((patch, forms))
}

fn decode_utf16(patch: &[u8]) -> Result<Option<Vec<u8>>> {
    let is_utf32 = matches!(patch, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]);
    ensure!(!is_utf32, "it was saved as UTF-32; save it with `git diff --output=FILE`");
    // Without a byte-order mark, the zeros of the first two letters show the order.
    let (encoding, bytes) = match patch {
        [0xff, 0xfe, rest @ ..] | rest @ [1..=0x7f, 0, 1..=0x7f, 0, ..] => (UTF_16LE, rest),
        [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=0x7f, 0, 1..=0x7f, ..] => (UTF_16BE, rest),
        _ => return Ok(None),
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    let text = text.context("it was saved as UTF-16 and is damaged; save it with `git diff --output=FILE`")?;
    // PowerShell's `>` writes UTF-16 with CRLF, after reading git's output in a code page that the file does not name.
    ensure!(
        text.is_ascii() || !is_crlf_throughout(text.as_bytes()),
        "it was saved as UTF-16 with CRLF line endings, as by PowerShell, which may have changed its characters \
         outside ASCII; save it with `git diff --output=FILE`"
    );
    Ok(Some(text.as_bytes().to_vec()))
}

/// Patches that were joined have a mark each. A file's own mark never starts a line, since `+`, `-` or a space does.
fn drop_byte_order_marks(patch: &[u8]) -> Result<Option<Vec<u8>>> {
    let lines = patch.split_inclusive(|&byte| byte == b'\n');
    let mended = lines.map(|line| line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)).collect::<Vec<_>>().concat();
    Ok((mended.len() < patch.len()).then_some(mended))
}

/// The two ends do not count, because tools trim and pad them.
fn is_crlf_throughout(patch: &[u8]) -> bool {
    let mut ends = patch.trim_ascii().array_windows().filter(|[_, second]| *second == b'\n').peekable();
    ends.peek().is_some() && ends.all(|[first, _]| *first == b'\r')
}

/// The content of a patch may rightly end in CR, but its headers never do.
fn drop_carriage_returns(patch: &[u8]) -> Result<Option<Vec<u8>>> {
    let mended = is_crlf_throughout(patch).then(|| {
        let lines = patch.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        lines.collect::<Vec<_>>().join(&b'\n')
    });
    let (lines, _) = lines::split(mended.as_deref().unwrap_or(patch));
    ensure!(
        !lines.iter().any(|line| line.header("").is_some_and(|header| header.ends_with(b"\r"))),
        "it mixes line endings, so the carriage returns of its files cannot be told from those that saving added; \
         save it with `git diff --output=FILE`"
    );
    Ok(mended)
}

fn add_final_newline(patch: &[u8]) -> Result<Option<Vec<u8>>> {
    let (lines, is_cut_short) = lines::split(patch);
    let [.., before, last] = lines[..] else { return Ok(None) };
    let missing = match (last, last.bytes.ends_with(b"\n")) {
        // A binary change ends in an empty line.
        (Line { role: Role::Binary, bytes }, true) if bytes != b"\n" => "\n",
        (Line { role: Role::Binary, .. }, false) => "\n\n",
        (Line { role: Role::Other, .. }, _) | (_, true) => return Ok(None),
        _ => "\n",
    };
    let lost_its_cr = last.role == Role::Content && before.bytes.ends_with(b"\r\n") && !last.bytes.ends_with(b"\r");
    ensure!(
        !is_cut_short && !lost_its_cr,
        "its end was cut off, and more than the final newline is missing; save it without trimming it"
    );
    Ok(Some([patch, missing.as_bytes()].concat()))
}
