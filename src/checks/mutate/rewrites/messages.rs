//! Finds the error messages that the reference introduces.

use std::collections::BTreeMap;

use super::Rewrite;
use super::wording::{PromptWords, mentions};
use crate::checks::mutate::SolverKnowledge;
use crate::checks::mutate::reference::{SourceFile, excerpt, is_inline_test};
use crate::checks::syntax::{Edit, Node};
use crate::util::text::pattern;

const STRINGS: &str = "string template_string interpreted_string_literal raw_string_literal string_literal";

pub fn rewordings<'a>(files: &'a [SourceFile<'a>], known: &SolverKnowledge, tests: &str) -> Vec<Rewrite<'a>> {
    let (prompt, tests) = (PromptWords::new(known.prompt), tests.to_lowercase());
    let mut messages: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
    let mut searched_for = Vec::new();
    for file in files.iter().filter(|file| file.is_product()) {
        for literal in file.syntax.nodes().filter(|node| node.is(STRINGS) && !is_inline_test(*node)) {
            if !is_message(literal) {
                searched_for.extend(is_searched_for(literal).then(|| content(literal).1));
            } else if file.adds_to(literal) && literal.enclosing(STRINGS).is_none() {
                messages.entry(content(literal).1).or_default().push(literal);
            }
        }
    }
    let reword = |(old, places): (&str, Vec<Node<'a>>)| {
        let literal = *places.first()?;
        let new = prompt.reword(old, &code_ranges(literal))?;
        let inherited = files.iter().any(|file| file.before.is_some_and(|before| before.contains(longest_phrase(old))));
        let matched_by_code = searched_for.iter().any(|part| old.contains(part) && !new.contains(part));
        let edit = |literal| Edit { bytes: content(literal).0..content(literal).0 + old.len(), text: new.clone() };
        (!inherited && !matched_by_code).then(|| Rewrite {
            trace: old.into(),
            description: format!("reword the message {}", excerpt(old)),
            is_mentioned: mentions(&tests, old, &new),
            path: literal.syntax.path,
            line: literal.lines().start,
            edits: places.iter().map(|&literal| (literal.syntax.path, edit(literal))).collect(),
        })
    };
    messages.into_iter().filter_map(reword).collect()
}

/// Returns the longest run of words between a message's placeholders, which survives a change to its values.
fn longest_phrase(message: &str) -> &str {
    let phrases = pattern!(r#"\$?\{[^{}]*\}|%\S+|\\.|['"`]"#).split(message).map(str::trim);
    phrases.filter(|phrase| phrase.contains(' ')).max_by_key(|phrase| phrase.len()).unwrap_or(message)
}

/// Returns the byte offset and the text of what stands between a literal's quotes.
fn content(literal: Node<'_>) -> (usize, &str) {
    let mut inner = literal.children().filter(|child| !child.is("string_start string_end")).map(Node::bytes);
    let (start, first) = (literal.bytes().start, inner.next().unwrap_or(literal.bytes()));
    let end = inner.last().map_or(first.end, |last| last.end);
    (first.start, literal.text().get(first.start - start..end - start).unwrap_or_default())
}

/// Returns the byte ranges of a literal's interpolated expressions, counted from the start of its content.
fn code_ranges(literal: Node) -> Vec<std::ops::Range<usize>> {
    let start = content(literal).0;
    let code = literal.children().filter(|child| child.is("interpolation template_substitution"));
    code.map(|hole| hole.bytes().start - start..hole.bytes().end - start).collect()
}

/// Tells whether the literal is an error's message, either directly or through formatting.
fn is_message(literal: Node) -> bool {
    let makes_error = pattern!(
        r"^([\w.]*(Error|Exception|Errorf)|errors\.(New|Wrapf?|WithMessagef?)|Err",
        r"|(\w+::)*\w*Error::(new|other|msg|custom|[A-Z]\w*)",
        r"|(\w+::)?(bail|anyhow|eyre|ensure|panic))$",
    );
    let converts = pattern!(r"\.(format|into|to_string|to_owned)$");
    let mut inner = literal;
    for outer in literal.ancestors().skip(1) {
        match ["function", "constructor", "macro"].into_iter().find_map(|field| outer.field(field)).map(Node::text) {
            // A logger's `Error` and `Errorf` make no error.
            Some(callee) if makes_error.is_match(callee) => {
                return !pattern!(r"(?i:log(ger|rus)?)\.|^[a-z][\w.]*\.Error$").is_match(callee);
            }
            Some("super" | "super().__init__") => return is_in_error_class(outer),
            Some(_) if outer.is_child_of("raise_statement throw_statement") && outer.is("call new_expression") => {
                return true;
            }
            Some("format" | "fmt.Sprintf" | "String::from") => {}
            Some(callee) if inner.text() == callee && converts.is_match(callee) => {}
            Some(_) => return false,
            None if outer.is("attribute") && outer.is_child_of("attribute_item") => {
                return outer.text().starts_with("error(");
            }
            None if outer.is("keyword_argument") && ["message", "msg", "reason"].contains(&outer.text_of("name")) => {}
            None if ["+", "%"].contains(&outer.text_of("operator")) => {}
            None if outer.is("token_tree argument_list arguments") && is_leading_argument(inner, outer) => {}
            None if outer.is("concatenated_string parenthesized_expression attribute field_expression") => {}
            None => return false,
        }
        inner = outer;
    }
    false
}

/// Tells whether an argument can be the message, rather than a value for an earlier message or part of a condition.
fn is_leading_argument(argument: Node, list: Node) -> bool {
    let earlier: Vec<_> = list.parts().take_while(|part| *part != argument && !part.is_comment()).collect();
    !argument.is("token_tree")
        && earlier.last().is_some_and(|part| ["(", ","].contains(&part.kind()))
        && (argument.is("keyword_argument")
            || !earlier.iter().any(|part| part.is(STRINGS) && part.text().contains([' ', '%', '{'])))
}

fn is_in_error_class(node: Node) -> bool {
    let class = node.enclosing("class_definition class_declaration");
    class.is_some_and(|class| pattern!("(Error|Exception)$").is_match(class.text_of("name")))
}

/// Tells whether code compares or searches with the literal, so that rewording a message could change behaviour.
fn is_searched_for(literal: Node) -> bool {
    let searches = pattern!(r"(?i)(contains|includes|prefix|suffix|(starts|ends)_?with|match|search|find|index\w*)$");
    literal.ancestors().skip(1).take(2).any(|outer| {
        outer.is("comparison_operator")
            || outer.text_of("operator").contains("==")
            || searches.is_match(outer.text_of("function"))
    })
}
