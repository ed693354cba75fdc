//! Drops a statement that is there for its effect.

use super::{FUNCTIONS, IFS, Mutation, disable, error, has_else, name_of, sole_owner};
use crate::checks::mutate::Operator;
use crate::checks::syntax::Node;
use crate::model::Language;
use crate::util::text::pattern;

/// A longer statement holds more than one behaviour, so it is not dropped.
const MAX_LINES: usize = 6;
const EFFECTS: &str = "call call_expression await await_expression try_expression yield yield_expression \
    augmented_assignment augmented_assignment_expression compound_assignment_expr update_expression";

pub fn drop(node: Node<'_>) -> Option<Mutation<'_>> {
    let effect = match node.kind() {
        "expression_statement" => node.children().next()?,
        "assignment_statement" | "inc_statement" | "dec_statement" | "delete_statement" | "defer_statement" => node,
        _ => return None,
    };
    let has_effect = match effect.kind() {
        "assignment" | "assignment_expression" => overwrites(effect)?,
        "macro_invocation" => pattern!(r"^(write|e?print)(ln)?$").is_match(effect.text_of("macro")),
        "unary_expression" => effect.text().starts_with("delete "),
        _ => effect == node || effect.is(EFFECTS),
    };
    // Where the statement is a whole body, dropping the branch or stubbing the function gives the same mutant.
    let covered =
        sole_owner(node).is_some_and(|owner| if owner.is(IFS) { !has_else(owner) } else { name_of(owner).is_some() });
    // The compiler may count on a call that never returns.
    let diverges = error::is_raised(node) || pattern!(r"^(\w+::)*(exit|abort)\(").is_match(node.text());
    let listed = node.is_child_of("block statement_block statement_list switch_case switch_default");
    (has_effect && listed && !covered && !diverges && node.lines().len() <= MAX_LINES)
        .then(|| Mutation::new(Operator::DropStatement, "drop", node, disable(node)))
}

/// Tells whether the target has a value without this assignment. If not, the mutant only crashes or does not build.
fn overwrites(assignment: Node) -> Option<bool> {
    let (target, function) = (assignment.field("left")?, assignment.enclosing(FUNCTIONS)?);
    if target.is("subscript subscript_expression index_expression unary_expression") {
        return Some(true);
    }
    if target.is("attribute member_expression field_expression") {
        let in_constructor = matches!(name_of(function), Some("__init__" | "constructor"));
        return Some(assignment.field("right").is_some() && !in_constructor);
    }
    let uses = function.descendants().filter(|name| name.is("identifier") && name.text() == target.text());
    let mut earlier = uses.filter(|name| name.bytes().start < target.bytes().start);
    let holds_target = |scope: Node| scope.bytes().contains(&target.bytes().start);
    Some(match assignment.language() {
        Language::Python => earlier.any(|name| name.enclosing("block function_definition").is_some_and(holds_target)),
        Language::Rust => earlier.any(|name| {
            name.fills("pattern", "let_declaration parameter")
                && name.parent().is_some_and(|binding| binding.is("parameter") || binding.field("value").is_some())
        }),
        _ => target.is("identifier"),
    })
}
