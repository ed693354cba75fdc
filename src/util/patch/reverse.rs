//! Writes the patch that undoes a patch.

use anyhow::{Result, ensure};

use super::lines::{self, Line, Role};
use crate::util::text::pattern;

const OPPOSITE_HEADERS: [[&str; 2]; 5] = [
    ["--- a/", "+++ b/"],
    ["--- \"a/", "+++ \"b/"],
    ["--- ", "+++ "],
    ["new file mode ", "deleted file mode "],
    ["old mode ", "new mode "],
];

/// Reverses changes to text and to modes. Renames, copies and binary changes are refused.
pub fn reverse(patch: &[u8]) -> Result<Vec<u8>> {
    let (lines, _) = lines::split(patch);
    let has = |name| lines.iter().any(|line| line.header(name).is_some());
    ensure!(has("--- ") || has("diff --git "), "it changes no file");
    ensure!(!["rename ", "copy ", "GIT binary"].into_iter().any(has), "it renames, copies or changes a binary file");
    // These are the lines that change places: the two paths, and a run of removed and added lines.
    let is_change = |line: &Line| line.role == Role::Content && matches!(line.bytes[0], b'-' | b'+');
    let is_note = |line: &Line| line.bytes[0] == b'\\';
    let is_run =
        |a: &Line, b: &Line| a.header("--- ").is_some() || (is_change(a) || is_note(a)) && (is_change(b) || is_note(b));
    let mut reversed = Vec::new();
    for run in lines.chunk_by(is_run) {
        // A note that a line has no newline stays with that line.
        let mut pieces: Vec<Vec<u8>> =
            run.chunk_by(|_, next| is_note(next)).map(|piece| piece.iter().flat_map(opposite).collect()).collect();
        pieces.sort_by_key(|piece| piece.starts_with(b"+"));
        reversed.extend(pieces.concat());
    }
    Ok(reversed)
}

fn opposite(line: &Line) -> Vec<u8> {
    let pairs = match line.role {
        Role::Content => &[["-", "+"]][..],
        Role::Other | Role::Binary => &[],
        Role::Start | Role::Header if line.header("index ").is_none() => &OPPOSITE_HEADERS,
        _ => {
            let text = String::from_utf8_lossy(line.bytes);
            let text = pattern!(r"^(@@ -)(\S+)( \+)(\S+)").replace(&text, "$1$4$3$2");
            return pattern!(r"^index (\w+)\.\.(\w+)").replace(&text, "index $2..$1").as_bytes().to_vec();
        }
    };
    let mut swaps = pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    let swapped =
        swaps.find_map(|(from, to)| Some([to.as_bytes(), line.bytes.strip_prefix(from.as_bytes())?].concat()));
    swapped.unwrap_or(line.bytes.to_vec())
}
