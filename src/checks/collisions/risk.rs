//! Warns of a collision that a task's files alone suggest.

use itertools::Itertools;

use super::STRAY_TESTS;
use super::hidden_files::{self, HiddenFile};
use super::likelihood::Vocabulary;
use crate::checks::{Check, Inspection, part};
use crate::input::hidden;
use crate::model::{FindingKind, Language, Protocol};
use crate::util::patch::split;
use crate::util::text::{self, pattern};

pattern!(
    CLEARS_GO_TESTS = r"(?s)\*_test\.go.{0,300}(-delete|\brm\b)|\brm\b[^\n]*\*_test\.go|_test\\\.go.{0,300}\brm\b",
    r"|\bclean\b.{0,6}-\w*f"
);
pattern!(APPLIES_PATCH = r"git\b.*\bapply|\bpatch -p");
pattern!(RESTORES_FILES = r"\b(checkout|restore|reset|stash|clean)\b|\brm\b.*(test|\$)|unlink|os\.remove");

pub struct CollisionRisk;

impl Check for CollisionRisk {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        let task = inspection.task;
        let scripts = hidden::scripts(task).into_iter().chain(hidden::graders(task)).map(|(_, text)| text).join("\n");
        let scripts = text::without_comments(&scripts);
        let patched = hidden_files::patched(task);

        let is_harbor = matches!(task.verifier().protocol, Protocol::Harbor);
        let applies_blindly = is_harbor && APPLIES_PATCH.is_match(&scripts) && !RESTORES_FILES.is_match(&scripts);
        let conflict = patched.iter().find(|file| applies_blindly && file.is_visible).map(|file| {
            format!(
                "The verifier applies its test patch without restoring {}, so a submission that edits that file can \
                 keep the patch from applying. Such a clash is likely: it needs no guess at a name.",
                file.path
            )
        });
        let in_go = || in_go(inspection, &patched).filter(|_| !CLEARS_GO_TESTS.is_match(&scripts));
        let applies = |line: &str| APPLIES_PATCH.is_match(&text::without_comments(line));
        let location = conflict.as_ref().and_then(|_| inspection.locate("tests/test.sh", applies));
        if let Some(cause) = conflict.or_else(in_go) {
            inspection.report(FindingKind::COLLISION_RISK.warning(cause).caused_by(STRAY_TESTS).at(location));
        }
    }
}

/// Go builds all test files of a package together, so one stray file that does not build fails every hidden test.
fn in_go(inspection: &Inspection, patched: &[HiddenFile]) -> Option<String> {
    let changed = inspection.reference.as_deref().unwrap_or_default();
    let changed = changed.iter().filter(|diff| Language::of_path(&diff.path) == Some(Language::Go)).collect_vec();
    let is_worked_in =
        |file: &&HiddenFile| file.is_visible || changed.iter().any(|it| split(&it.path).0 == split(&file.path).0);
    let shipped = if changed.is_empty() {
        Vec::new()
    } else {
        hidden::test_files(inspection.task).filter_map(|(path, text)| HiddenFile::new(path, text, false)).collect()
    };
    let files = patched.iter().filter(is_worked_in).chain(&shipped);
    let files = files.filter(|file| file.path.ends_with("_test.go")).collect_vec();

    let names = files.iter().flat_map(|file| file.package_names().into_iter().map(|name| (&file.path, name)));
    let clash = match Vocabulary::of(&inspection.task.prompt()).likeliest(names, |(_, name)| name) {
        Some(((path, name), likelihood)) => format!("declares `{name}`, as the hidden {path} does. {likelihood}"),
        None => {
            let path = &files.iter().find(|file| file.is_visible)?.path;
            format!("uses a helper that was added to {path}, which the verifier overwrites. Such a clash is possible")
        }
    };
    Some(format!("The verifier keeps a submission's own Go tests, so the package stops building if one {clash}."))
}
