//! Changes a constant, an operator or a call. A fix of one line often has nothing larger to break.

use super::Mutation;
use crate::checks::mutate::Operator;
use crate::checks::mutate::reference::excerpt;
use crate::checks::syntax::{Edit, Node};

const OPPOSITES: [[&str; 2]; 14] = [
    ["+", "-"],
    ["*", "/"],
    ["//", "*"],
    ["%", "*"],
    ["==", "!="],
    ["===", "!=="],
    ["is", "is not"],
    ["in", "not in"],
    ["and", "or"],
    ["&&", "||"],
    ["true", "false"],
    ["True", "False"],
    ["min", "max"],
    ["any", "all"],
];
const OPERATIONS: &str = "binary_operator binary_expression boolean_operator comparison_operator";
const STRING_CONTENTS: &str = "string_content string_fragment interpreted_string_literal_content";

pub fn change(node: Node<'_>) -> Option<Mutation<'_>> {
    let (subject, edit) = match node.kind() {
        "integer" | "int_literal" | "integer_literal" | "number" => {
            (node, Edit::replace(node, node.text().parse::<u64>().ok()?.checked_add(1)?.to_string()))
        }
        "true" | "false" | "boolean_literal" => (node, swap(node)?),
        "call" | "call_expression" => (node, change_call(node)?),
        _ if node.is(OPERATIONS) => (node, swap(node.parts().nth(1)?)?),
        // A text with spaces is most likely a message, whose wording a test should leave open.
        _ if node.is(STRING_CONTENTS) && !node.text().contains(' ') => {
            (node.parent()?, Edit::insert(node.bytes().start, "x"))
        }
        _ => return None,
    };
    let start = subject.bytes().start;
    let within = Edit { bytes: edit.bytes.start - start..edit.bytes.end - start, text: edit.text.clone() };
    let action = format!("change {} to {}", excerpt(subject.text()), excerpt(&Edit::apply([&within], subject.text())?));
    Some(Mutation { operator: Operator::ChangeExpression, action, subject, edit })
}

fn swap(word: Node) -> Option<Edit> {
    let other = |[a, b]: [&'static str; 2]| (word.text() == a).then_some(b).or((word.text() == b).then_some(a));
    Some(Edit::replace(word, OPPOSITES.into_iter().find_map(other)?))
}

/// Calls the opposite function if there is one, and otherwise leaves the call out: `a.f()` and `f(a)` become `a`.
fn change_call(call: Node) -> Option<Edit> {
    let (function, mut arguments) = (call.field("function")?, call.field("arguments")?.children());
    let is_used = !call.is_child_of("expression_statement raise_statement throw_statement");
    let operand = || match (arguments.next(), arguments.next()) {
        (None, _) => function.children().next(),
        (Some(only), None) => Some(only).filter(|only| !only.is("keyword_argument")),
        _ => None,
    };
    swap(function.children().last().unwrap_or(function))
        .or(is_used.then(operand).flatten().map(|operand| Edit::replace(call, operand.text())))
}
