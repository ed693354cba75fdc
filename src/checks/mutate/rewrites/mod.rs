//! Makes rewrites, which are copies of the reference that change only names or messages that the prompt leaves open.

mod messages;
mod names;
#[cfg(test)]
mod tests;
mod wording;

use itertools::Itertools;

use super::reference::{self, SourceFile};
use super::{Operator, SolverKnowledge, Variant};
use crate::checks::syntax::Edit;
use crate::model::Change;
use crate::util::text;

/// One name or message, changed wherever it occurs.
struct Rewrite<'a> {
    trace: String,
    description: String,
    /// Whether the hidden tests seem to depend on it.
    is_mentioned: bool,
    path: &'a str,
    line: usize,
    edits: Vec<(&'a str, Edit)>,
}

/// Gives each name or message that `tests` mention a variant. All other names share one, as do all other messages.
pub fn rewrites(reference: &[Change], known: &SolverKnowledge, tests: &[(String, String)]) -> Vec<Variant> {
    let files = reference::files(reference);
    let test_text = tests.iter().map(|(_, text)| text).join("\n");
    let kinds = [
        (Operator::RenamePrivate, names::renames(reference, &files, known, &test_text)),
        (Operator::RewordError, messages::rewordings(&files, known, &test_text)),
    ];
    let (mut single, mut together) = (Vec::new(), Vec::new());
    for (operator, rewrites) in kinds {
        let (mentioned, rest): (Vec<_>, Vec<_>) = rewrites.into_iter().partition(|rewrite| rewrite.is_mentioned);
        single.extend(mentioned.chunks(1).filter_map(|rewrite| variant(operator, rewrite, &files)));
        together.extend(variant(operator, &rest, &files));
    }
    single.into_iter().chain(together).collect()
}

fn variant(operator: Operator, rewrites: &[Rewrite], files: &[SourceFile]) -> Option<Variant> {
    let first = rewrites.iter().min_by_key(|rewrite| (rewrite.path, rewrite.line))?;
    let edits = rewrites.iter().flat_map(|rewrite| &rewrite.edits);
    let mut edits = edits.map(|(path, edit)| (*path, edit)).into_group_map();
    let changes = files.iter().filter_map(|file| Some(file.edited(edits.remove(file.path)?))).collect::<Option<_>>()?;
    let description = match (rewrites.len(), operator) {
        (1, _) => first.description.clone(),
        (n, Operator::RenamePrivate) => format!("rename {}", text::count(n, "private name")),
        (n, _) => format!("reword {}", text::count(n, "error message")),
    };
    let traces = rewrites.iter().map(|rewrite| rewrite.trace.clone()).collect();
    let (path, line, is_mentioned) = (first.path.into(), first.line, first.is_mentioned);
    Some(Variant { operator, description, path, line, function: None, changes, traces, is_mentioned })
}
