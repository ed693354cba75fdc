//! Moves the edge of a comparison by one.

use super::{FUNCTIONS, IFS, Mutation, condition_of, name_of, noise, only_statement};
use crate::checks::mutate::Operator;
use crate::checks::syntax::{Edit, Node};
use crate::model::Language;
use crate::util::text::pattern;

pub fn shift(node: Node<'_>) -> Option<Mutation<'_>> {
    let mut parts = Some(node).filter(|node| node.is("binary_expression comparison_operator"))?.parts();
    let (left, sign, right) = (parts.next()?, parts.next()?, parts.next()?);
    let shifted = match sign.kind() {
        "<" => "<=",
        "<=" => "<",
        ">" => ">=",
        ">=" => ">",
        _ => return None,
    };
    let edit = match (node.language(), left.text(), shifted, right.text()) {
        // Rust warns that `>= 0` and `< 0` are useless on an unsigned type, and a warning may fail the build.
        (Language::Rust, _, ">=", "0") => Edit::replace(right, "1"),
        (Language::Rust, _, "<", "0") | (Language::Rust, "0", ..) => return None,
        // After a cast, Rust reads `<` as the start of type arguments.
        (Language::Rust, _, "<", _) if pattern!(r"\bas \w+$").is_match(left.text()) => return None,
        _ => Edit::replace(sign, shifted),
    };
    let branch = node.ancestors().skip(1).take(2).find(|around| condition_of(*around) == Some(node));
    let (left, right) = (left.text(), right.text());
    let same_at_edge = branch.is_some_and(|branch| {
        noise::only_logs_or_propagates(branch) || picks_extreme(branch, left, right) || guards_loop(branch, right)
    });
    let counts_loop = sign.kind() == "<" && node.is_child_of("for_clause for_statement");
    let matters = !same_at_edge && !counts_loop && !only_orders(node, left, right);
    matters.then(|| Mutation::new(Operator::ShiftBoundary, "shift the boundary of", node, edit))
}

fn outcome(branch: Node<'_>) -> Option<Node<'_>> {
    only_statement(branch.field("consequence").or_else(|| branch.children().next())?)
}

/// A minimum, a maximum or a clamp comes out the same when both sides are equal.
fn picks_extreme(branch: Node, left: &str, right: &str) -> bool {
    outcome(branch).is_some_and(|outcome| {
        let code = outcome.text().trim_end_matches(';').trim_start_matches("return ");
        let value = code.split_once(" = ").map_or(code, |(_, value)| value);
        value == left || value == right
    })
}

/// Tells whether the `if` only guards a loop against a count of 0, for which the loop does nothing anyway.
fn guards_loop(branch: Node, right: &str) -> bool {
    branch.is(IFS) && right == "0" && outcome(branch).is_some_and(|outcome| outcome.text().starts_with("for "))
}

/// Tells whether equal values make no difference, as in a sort's comparator or after a test for equality.
fn only_orders(comparison: Node, left: &str, right: &str) -> bool {
    comparison.enclosing(FUNCTIONS).is_some_and(|function| {
        let caller = function.enclosing("call call_expression").map_or("", |call| call.text_of("function"));
        let earlier = function.text().get(..comparison.bytes().start - function.bytes().start).unwrap_or_default();
        name_of(function).map_or(pattern!("(?i)sort").is_match(caller), |name| name == "Less")
            || ["!=", "!==", "==", "==="].iter().any(|sign| earlier.contains(&format!("{left} {sign} {right}")))
    })
}
