//! Drops branches and flips conditions.

use super::{IFS, Mutation, condition_of, error, has_else, noise, only_statement};
use crate::checks::mutate::Operator;
use crate::checks::syntax::{Edit, Node};
use crate::model::Language;

pub fn flip(node: Node<'_>) -> Option<Mutation<'_>> {
    let condition = condition_of(node).filter(|condition| !is_if_let(*condition))?;
    if noise::only_logs_or_propagates(node) || noise::checks_error(node) || noise::is_null_guard(node) {
        return None;
    }
    let negated = condition.is("not_operator") || condition.is("unary_expression") && condition.text().starts_with('!');
    let flipped = match condition.children().next() {
        Some(operand) if negated && !operand.is("parenthesized_expression") => operand.text().into(),
        _ if node.language() == Language::Python => format!("not ({})", condition.text()),
        _ => format!("!({})", condition.text()),
    };
    Some(Mutation::new(Operator::FlipCondition, "flip the condition", condition, Edit::replace(condition, flipped)))
}

/// Keeps an `if` from being taken. If its body only raises an error, the mutant counts as removing that error.
pub fn drop(node: Node<'_>) -> Option<Mutation<'_>> {
    let condition = condition_of(node).filter(|_| node.is(IFS))?;
    let body = node.field("consequence")?;
    if noise::only_logs_or_propagates(node) || noise::is_empty_guard(node) || noise::is_null_guard(node) {
        return None;
    }
    let edit = match is_if_let(condition) {
        true if has_else(node) => return None,
        true => Edit::replace(body, format!("{{ if false {} }}", body.text())),
        false => always_false(condition),
    };
    let (operator, action) = if only_statement(body).is_some_and(error::is_raised) {
        (Operator::RemoveError, "remove the error for")
    } else {
        (Operator::DropBranch, "drop the branch for")
    };
    Some(Mutation::new(operator, action, condition, edit))
}

pub fn drop_else(node: Node<'_>) -> Option<Mutation<'_>> {
    let is_else_clause = node.is("else_clause") && node.is_child_of("if_statement");
    let (keyword, body) = match node.language() {
        Language::Go if node.fills("alternative", "if_statement") => {
            (node.parent()?.parts().find(|part| part.kind() == "else")?, node)
        }
        // A Rust `else` block may give or assign a value, and the code would not build without it.
        Language::Go | Language::Rust => return None,
        _ if is_else_clause => (node.parts().next()?, node.children().next()?),
        _ => return None,
    };
    let statements = body.statements();
    let leaves = |last: &Node| last.is("return_statement") || error::is_raised(*last);
    let ends_go_function = node.language() == Language::Go && body.descendants().any(|inner| leaves(&inner));
    // An `else` with one statement is skipped, because `statement::drop` makes the same mutant.
    if body.is(IFS) || statements.len() < 2 || ends_go_function || statements.into_iter().all(noise::is_incidental) {
        return None;
    }
    let never = match node.language() {
        Language::Python => "elif False",
        Language::Go => "else if false",
        _ => "else if (false)",
    };
    let edit = Edit::replace(keyword, never);
    Some(Mutation { operator: Operator::DropBranch, action: "drop the `else` branch".into(), subject: keyword, edit })
}

/// Sends one case of a Rust `match` to its catch-all arm.
pub fn drop_arm(node: Node<'_>) -> Option<Mutation<'_>> {
    let pattern = Some(node).filter(|node| node.is("match_arm"))?.field("pattern")?;
    let last = node.parent()?.children().last()?;
    let differs = last.text_of("pattern") == "_" && last.text_of("value") != node.text_of("value");
    let edit = Edit::insert(pattern.bytes().end, " if false");
    (differs && pattern.field("condition").is_none())
        .then(|| Mutation::new(Operator::DropBranch, "drop the arm for", pattern, edit))
}

/// Tells whether this is the condition of a Rust `if let`, which allows no `!`, and no `&&` before the 2024 edition.
fn is_if_let(condition: Node) -> bool {
    condition.is("let_condition let_chain")
}

/// Makes a condition false but still evaluates it, because later code may need its side effects.
fn always_false(condition: Node) -> Edit {
    let and_false = if condition.language() == Language::Python { "and False" } else { "&& false" };
    let kinds = "named_expression conditional_expression ternary_expression assignment_expression sequence_expression";
    let loose = condition.is(kinds) || ["or", "||", "??"].contains(&condition.text_of("operator"));
    let code = condition.text();
    Edit::replace(condition, if loose { format!("({code}) {and_false}") } else { format!("{code} {and_false}") })
}
