//! Recognises code that no prompt asks a verifier to check, whose mutants would survive and waste a reader's time.

use std::collections::HashSet;

use itertools::Itertools;
use regex::Regex;

use super::{FUNCTIONS, IFS, condition_of, has_else, name_of, only_statement};
use crate::checks::mutate::definitions::definitions;
use crate::checks::mutate::reference::{SourceFile, is_inline_test};
use crate::checks::mutate::words;
use crate::checks::syntax::Node;
use crate::util::text::pattern;

/// Tells whether a node is, or is inside, code whose mutants would be noise.
pub fn contains(node: Node) -> bool {
    let is_noise = |around| is_incidental(around) || is_for_developers(around) || is_for_a_platform(around);
    is_inline_test(node) || node.ancestors().any(is_noise)
}

/// Tells whether a statement only logs, asserts, locks, cleans up, reserves capacity or does nothing.
pub fn is_incidental(statement: Node) -> bool {
    let incidental = pattern!(
        r"^(defer |await )?(_ = )?(",
        r"([\w#]+(\(\))?\.)*#?_?(?i:[a-z]?log|\w*logger|logging|logrus|console|tracing)(\(\))?(\.|::)\w+!?\(",
        r"|([\w#]+\.)*_?(?i:log|logf|debug|debugf|trace|dbg|assert|invariant)\(",
        r"|(trace|debug|info|warn|error|dbg|eprintln|unreachable|todo|unimplemented|(debug_)?assert\w*)!",
        r"|[\w.#]+\.(R?Lock|R?Unlock|Close|close|Stop|Grow|reserve|reserve_exact|shrink_to_fit|unref)\(",
        r"|(drop|cancel|super|super\(\)\.__\w+__|Object\.setPrototypeOf|Error\.captureStackTrace)\(",
        r"|raise (NotImplementedError|AssertionError)\b|\.\.\.$|_ = \w+$|void \w+;?$|yield$",
        r"|[\w.]+ = make\(\[\][^,]+, 0, )",
    );
    statement.is("assert_statement pass_statement empty_statement import_statement import_from_statement")
        || statement.is("expression_statement defer_statement assignment_statement raise_statement macro_invocation")
            && incidental.is_match(statement.text())
}

fn is_for_developers(node: Node) -> bool {
    if node.is(FUNCTIONS) {
        let stub = |decorator| pattern!(r"\b(abstractmethod|overload)\b").is_match(decorator);
        return matches!(name_of(node), Some("__repr__" | "__rich_repr__" | "__del__" | "GoString" | "size_hint"))
            || node.attributes().any(stub);
    }
    if node.is("impl_item") {
        return node.text_of("trait").ends_with("Debug");
    }
    let tooling = pattern!(r"TYPE_CHECKING|__name__ ==|version_info|debug_assertions|NODE_ENV|__DEV__");
    node.is("decorator type_annotation") || node.is(IFS) && tooling.is_match(node.text_of("condition"))
}

/// Returns the private names that the reference adds and never uses.
pub fn unused_names<'a>(files: &'a [SourceFile<'a>]) -> HashSet<&'a str> {
    let uses = files.iter().flat_map(|file| words(file.syntax.text)).counts();
    let added = definitions(files).into_iter().filter(|named| named.private && named.file.adds_to(named.identifier));
    // The language itself calls `__eq__`, Go's `init` and the like.
    let is_hook = |name: &str| name.ends_with("__") || ["init", "main"].contains(&name);
    added.map(|named| named.name()).filter(|name| uses.get(name) == Some(&1) && !is_hook(name)).collect()
}

pub fn is_for_another_system(path: &str) -> bool {
    pattern!(r"_(windows|darwin|\w*bsd|plan9)\.go$").is_match(path)
}

/// Tells whether the code depends on the platform. A verifier runs on only one, so it cannot test every branch.
fn is_for_a_platform(node: Node) -> bool {
    let asks = pattern!(
        r"\b(os\.name|sys\.platform|process\.platform|runtime\.GOOS|platform\.system)\b|cfg!?\((windows|target_os)"
    );
    node.is(IFS) && asks.is_match(node.text_of("condition"))
        || node.is("function_item") && node.attributes().any(|attribute| asks.is_match(attribute))
}

/// Tells whether an `if` only logs, or only returns a Go error to its caller.
pub fn only_logs_or_propagates(branch: Node) -> bool {
    let Some(body) = branch.field("consequence").filter(|_| branch.is(IFS) && !has_else(branch)) else { return false };
    let propagates = |statement: Node| pattern!(r"^return( (.*, )?\w*[eE]rr)?$").is_match(statement.text());
    body.statements().into_iter().all(is_incidental)
        || checks_error(branch) && only_statement(body).is_some_and(propagates)
}

pub fn checks_error(branch: Node) -> bool {
    pattern!(r"^\w*[eE]rr != nil$").is_match(branch.text_of("condition"))
}

/// Tells whether an `if` returns early on empty input, which the code after it nearly always handles the same way.
pub fn is_empty_guard(branch: Node) -> bool {
    let empty =
        pattern!(r"^(len\([\w.]+\) == 0|[\w.]+\.is_empty\(\)|[\w.#]+\.(length|size) ===? 0|![\w.#]+\.(length|size))$");
    is_guard(branch, empty, returns_empty_value)
}

/// Tells whether an `if` only skips a missing value, which is an input that prompts rarely mention.
pub fn is_null_guard(branch: Node) -> bool {
    let missing =
        pattern!(r"^([\w.#]+ (is None|===? (nil|null|undefined))|isinstance\(\w+, Null\w*\)|[\w.]+\.is_none\(\))$");
    pattern!(SKIPS = r"^(continue|return( (None|nil|null|undefined))?);?$");
    is_guard(branch, missing, |statement| SKIPS.is_match(statement.text()))
}

fn is_guard(branch: Node, condition: &Regex, exits: fn(Node) -> bool) -> bool {
    condition_of(branch).is_some_and(|found| condition.is_match(found.text()))
        && branch.field("consequence").and_then(only_statement).is_some_and(exits)
}

/// Tells whether a statement only yields an empty value, as a stub would.
pub fn returns_empty_value(statement: Node) -> bool {
    pattern!(
        r"^(continue|return)?\s*((None|nil|null|undefined|[Ff]alse|0|\[\]|\{\}|\(\)|''|",
        r#"""|Ok\(\(\)\)|(Vec|String)::new\(\)|vec!\[\])(, )?)*;?$"#,
    )
    .is_match(statement.text())
}
