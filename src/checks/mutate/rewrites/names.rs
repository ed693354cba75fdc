//! Renames the private names that the reference introduces.
//!
//! Such a name is new to the repository, so all its uses are in the reference's files.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::Rewrite;
use crate::checks::mutate::definitions::{Definition, NameKind, definitions};
use crate::checks::mutate::reference::SourceFile;
use crate::checks::mutate::{SolverKnowledge, is_word_character, words};
use crate::checks::syntax::{Edit, Node};
use crate::model::{Change, Language};
use crate::util::text::pattern;

pub fn renames<'a>(
    reference: &[Change],
    files: &'a [SourceFile<'a>],
    known: &SolverKnowledge,
    tests: &str,
) -> Vec<Rewrite<'a>> {
    let tested: HashSet<_> = words(tests).collect();
    let written: HashSet<_> = files.iter().flat_map(|file| words(file.syntax.text)).collect();
    let mut fixed = HashSet::new();
    for Change { path, before, after } in reference {
        let parsed = files.iter().any(|file| file.path == path);
        let opaque = after.as_ref().filter(|_| !parsed && !pattern!(r"\.(md|mdx|rst|txt)$").is_match(path));
        fixed.extend([Some(path), before.as_ref(), opaque].into_iter().flatten().flat_map(|text| words(text)));
    }
    let by_name = BTreeMap::from_iter(definitions(files).into_iter().into_group_map_by(Definition::name));
    let in_code = |word: &str| written.contains(word) || known.repository_words.contains(word);
    let rename = |(name, defined): (&str, Vec<Definition<'a>>)| {
        let (first, new) = (defined.first()?, renamed(name));
        let free = defined.iter().all(|definition| definition.private && !is_known_elsewhere(definition))
            && !(fixed.contains(name) || known.gives(name) || is_reserved(name))
            && !(in_code(&new) || tested.contains(new.as_str()));
        // Python code may build a method's name from a prefix such as `_visit_`, and a rename would break that.
        let looked_up = || name.match_indices('_').any(|(at, _)| at > 1 && name.get(..=at).is_some_and(in_code));
        if !free || first.identifier.language() == Language::Python && looked_up() {
            return None;
        }
        let edit = |node: Node<'a>| (node.syntax.path, Edit::replace(node, node.text().replace(name, &new)));
        Some(Rewrite {
            trace: name.into(),
            description: format!("rename {name} to {new}"),
            is_mentioned: tested.contains(name),
            path: first.file.path,
            line: first.identifier.lines().start,
            edits: uses(name, &defined, files)?.into_iter().map(edit).collect(),
        })
    };
    by_name.into_iter().filter_map(rename).collect()
}

/// Makes a new name in the same letter case, because case has a meaning to Go, JSX and Rust's lints.
fn renamed(name: &str) -> String {
    match (name.contains(char::is_lowercase), name.contains(char::is_uppercase)) {
        (true, true) => format!("{name}Renamed"),
        (false, true) => format!("{name}_RENAMED"),
        _ => format!("{name}_renamed"),
    }
}

/// Tells whether a language or its standard library gives the name a meaning.
fn is_reserved(name: &str) -> bool {
    pattern!(
        r"^(__.*|.*_|.*\$.*|r#.*|init|main|constructor|require|module|exports",
        r"|min|max|clear|any|comparable|cap|copy|close|delete|len|new|print|real|imag",
        r"|append|make|panic|println|recover|iota|error|string|bool|byte|rune|uintptr|(u?int|float|complex)\d*",
        r"|_(asdict|replace|make|fields|field_defaults|read|write|writev|transform|flush|final|destroy|construct))$",
    )
    .is_match(name)
}

/// Tells whether a framework, a serialiser or another file may know the definition by its name.
fn is_known_elsewhere(definition: &Definition) -> bool {
    let harmless = pattern!(
        r"^@(staticmethod|classmethod|property",
        r"|(\w+\.)?(cache|lru_cache|cached_property|(async)?contextmanager|dataclass))\b",
        r"|^#\[(inline|cold|must_use|allow|expect|doc|cfg|repr|track_caller)\b",
        r"|^#\[derive\((\s*(Clone|Copy|Debug|Default|PartialEq|Eq|PartialOrd|Ord|Hash),?)*\s*\)\]",
    );
    let Definition { file, identifier, kind, .. } = *definition;
    let (text, is_field) = (file.syntax.text, kind == NameKind::Field);
    let is_exposed = match identifier.language() {
        Language::Python if is_field => {
            let declared = identifier.is_child_of("assignment") && definition.name().contains(char::is_lowercase);
            declared || pattern!(r"__dict__|\bvars\(").is_match(text)
        }
        Language::JavaScript | Language::TypeScript if is_field => {
            pattern!(r"(\.\.\.|(stringify|keys|entries|assign)\()this\s*[,)}]").is_match(text)
        }
        // A script that is not a module defines globals, which any other script may use.
        Language::JavaScript | Language::TypeScript => !pattern!(r"\b(import|export|exports|require)\b").is_match(text),
        _ => false,
    };
    let items = identifier.parent().into_iter().chain(definition.owner());
    is_exposed || items.flat_map(Node::attributes).any(|attribute| !harmless.is_match(attribute))
}

/// Lists every identifier to rename, or returns `None` if that is not safe.
fn uses<'a>(name: &str, defined: &[Definition], files: &'a [SourceFile<'a>]) -> Option<Vec<Node<'a>>> {
    let mut found = Vec::new();
    for file in files {
        let text = file.syntax.text;
        for (at, _) in text.match_indices(name) {
            let (before, after) = (text.get(..at)?, text.get(at + name.len()..)?);
            if before.ends_with(is_word_character) || after.starts_with(is_word_character) {
                continue;
            }
            let node = file.syntax.node_at(at)?;
            if node.is_identifier() && node.text().trim_start_matches('#') == name && refers_to_own(node, defined) {
                found.push(node);
            } else if !is_prose(node) {
                return None;
            }
        }
    }
    // A method that nothing here calls, or a field that nothing reads, is there for a framework.
    let unused = found.len() <= defined.len() && defined.iter().any(|definition| definition.kind != NameKind::Item);
    (!unused).then_some(found)
}

fn is_prose(node: Node) -> bool {
    let prose = node.ancestors().find(|around| around.is_comment() || around.is_docstring());
    prose.is_some_and(|prose| !pattern!(r"^//(go:|export )|>>>").is_match(prose.text()))
}

/// Tells whether an identifier surely means one of `defined` or a local, and not a key or a library's item of that
/// name.
fn refers_to_own(node: Node, defined: &[Definition]) -> bool {
    let Some(parent) = node.parent() else { return false };
    let has = |kind| defined.iter().any(|definition| definition.kind == kind);
    let member = has(NameKind::Method) || has(NameKind::Field);
    match node.language() {
        Language::Python => {
            let receiver = if node.fills("attribute", "attribute") { parent.text_of("object") } else { "" };
            let is_own = !receiver.starts_with("super(") && (member || receiver.is_empty());
            is_own && !node.fills("name", "keyword_argument")
        }
        Language::Go => !node.is("package_identifier") && parent.text_of("operand") != "C",
        Language::Rust => {
            let called = node.is("field_identifier") && parent.fills("function", "call_expression generic_function");
            // A one-word method on a receiver other than `self` may belong to a library.
            let own_method = has(NameKind::Method) && (parent.text_of("value") == "self" || node.text().contains('_'));
            let path = node.enclosing("use_declaration scoped_identifier scoped_type_identifier");
            let foreign = path.is_some_and(|path| pattern!(r"^(use )?(std|core|alloc)::").is_match(path.text()));
            let spelled =
                node.ancestors().any(|around| around.is("attribute_item") || around.text_of("macro") == "stringify");
            let is_own = if called { own_method } else { !node.is("field_identifier") || has(NameKind::Field) };
            is_own && !foreign && !spelled
        }
        Language::JavaScript | Language::TypeScript => match node.kind() {
            "private_property_identifier" => true,
            "identifier" | "type_identifier" => {
                !parent.is("export_specifier export_statement import_specifier")
                    && !node.fills("name", "nested_type_identifier")
            }
            "property_identifier" if parent.is("member_expression") => {
                member && (parent.text_of("object") == "this" || node.text().starts_with('_'))
            }
            "property_identifier" => {
                let overrides = parent.children().any(|child| child.is("override_modifier"));
                member && parent.is_child_of("class_body") && !overrides
            }
            _ => false,
        },
    }
}
