//! Tells a patch's headers from the content of its files, which can look the same.

use crate::util::text::pattern;

const GIT_HEADERS: [&str; 10] = [
    "old mode ",
    "new mode ",
    "new file mode ",
    "deleted file mode ",
    "index ",
    "similarity index ",
    "dissimilarity index ",
    "rename ",
    "copy ",
    "GIT binary patch",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The first header of a file's section: `diff --git`, or else `---`.
    Start,
    /// Any later header of the section, before its first hunk.
    Header,
    HunkHeader,
    Content,
    /// The body of a binary change.
    Binary,
    /// Text that changes no line, such as a commit message or `\ No newline at end of file`.
    Other,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub role: Role,
    /// The line with its line end.
    pub bytes: &'a [u8],
}

impl<'a> Line<'a> {
    /// Gives the rest of a header that starts with `name`, without its line end.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        let rest = self.bytes.strip_prefix(name.as_bytes()).filter(|_| matches!(self.role, Role::Start | Role::Header));
        rest.map(|rest| rest.strip_suffix(b"\n").unwrap_or(rest))
    }
}

/// Also tells whether the last hunk has fewer lines than its header counts. Any bytes are accepted.
pub fn split(patch: &[u8]) -> (Vec<Line<'_>>, bool) {
    let (mut lines, mut old, mut new) = (Vec::<Line>::new(), 0, 0);
    let mut rest = patch.split_inclusive(|&byte| byte == b'\n').peekable();
    while let Some(bytes) = rest.next() {
        let starts = |text: &str| bytes.starts_with(text.as_bytes());
        let previous = lines.last();
        let in_headers = previous.is_some_and(|line| matches!(line.role, Role::Start | Role::Header));
        let remaining = match bytes[0] {
            b' ' | b'\n' if old > 0 && new > 0 => Some((old - 1, new - 1)),
            b'-' if old > 0 => Some((old - 1, new)),
            b'+' if new > 0 => Some((old, new - 1)),
            _ => None,
        };
        (old, new) = remaining.unwrap_or(if starts("\\") { (old, new) } else { (0, 0) });
        let role = if remaining.is_some() {
            Role::Content
        } else if starts("diff --git ") {
            Role::Start
        } else if let Some(counts) = counts(bytes) {
            [old, new] = counts;
            Role::HunkHeader
        } else if starts("--- ") && rest.peek().is_some_and(|next| next.starts_with(b"+++ ")) {
            if in_headers { Role::Header } else { Role::Start }
        } else if previous.is_some_and(|line| {
            line.header("GIT binary patch").is_some() || line.role == Role::Binary && !starts("-- ")
        }) {
            Role::Binary
        } else if in_headers && (starts("+++ ") || GIT_HEADERS.into_iter().any(starts)) {
            Role::Header
        } else {
            Role::Other
        };
        lines.push(Line { role, bytes });
    }
    (lines, old > 0 || new > 0)
}

/// Reads from a hunk's header how many lines the hunk has before and after the change.
fn counts(line: &[u8]) -> Option<[usize; 2]> {
    let line = String::from_utf8_lossy(line);
    let counts = pattern!(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").captures(&line)?;
    Some([1, 2].map(|side| counts.get(side).map_or(1, |digits| digits.as_str().parse().unwrap_or(usize::MAX))))
}
