//! Removes an error that is raised, thrown or returned, unless it is all that an `if` does, which `branch` covers.

use super::{FUNCTIONS, IFS, Mutation, disable, has_else, sole_owner, stub};
use crate::checks::mutate::Operator;
use crate::checks::syntax::{Edit, Node};
use crate::model::Language;
use crate::util::text::pattern;

pub const RAISES: &str = "raise_statement throw_statement";

pub fn is_raised(statement: Node) -> bool {
    let panics = || statement.is("expression_statement") && statement.text().starts_with("panic(");
    match statement.language() {
        Language::Go => go_error(statement).is_some() || panics(),
        Language::Rust => pattern!(r"^(return Err\(|Err\(|(\w+::)?(bail|panic)!)").is_match(statement.text()),
        _ => statement.is(RAISES),
    }
}

pub fn remove(node: Node<'_>) -> Option<Mutation<'_>> {
    let edit = match node.language() {
        Language::Go => {
            let error = go_error(node)?;
            let others = node.text().get(..error.bytes().start - node.bytes().start)?;
            let off = format!("{}{}{others}nil", disable(node).text, node.line_break().unwrap_or("; "));
            Edit::replace(node, off)
        }
        Language::Rust if node.is("expression_statement") && pattern!(r"^(\w+::)?ensure!").is_match(node.text()) => {
            disable(node)
        }
        Language::Rust if node.is("call_expression") && node.text_of("function") == "Err" => {
            let success = stub::rust_value(returning_function(node)?)?;
            Edit::replace(node, format!("if false {{ {} }} else {{ {success} }}", node.text()))
        }
        _ if node.is(RAISES) => disable(node),
        _ => return None,
    };
    let wrappers = node.ancestors().skip(1).take_while(|outer| outer.is("return_expression expression_statement"));
    let covered = sole_owner(wrappers.last().unwrap_or(node)).is_some_and(|owner| owner.is(IFS) || node.is(RAISES));
    (!covered).then(|| Mutation::new(Operator::RemoveError, "remove the error", node, edit))
}

/// Returns the new error value in a Go `return`, if the function's last result has the type `error`.
fn go_error(statement: Node<'_>) -> Option<Node<'_>> {
    let last = Some(statement).filter(|node| node.is("return_statement"))?.children().next()?.children().last()?;
    let made = pattern!(
        r"^(errors\.(New|Wrapf?)\(|[\w.]*Errorf\(|&?[\w.]*Error\{",
        r"|(\w+\.)?[nN]ew\w*Err(or)?f?\(|(\w+\.)?[eE]rr[A-Z]\w*$)"
    );
    let result = statement.enclosing(FUNCTIONS)?.text_of("result");
    (made.is_match(last.text()) && pattern!(r"\berror\)?$").is_match(result)).then_some(last)
}

/// Returns the Rust function whose result is `value`.
fn returning_function(value: Node<'_>) -> Option<Node<'_>> {
    if value.is_child_of("return_expression") {
        return value.enclosing("function_item closure_expression async_block");
    }
    let passes_on = |node: &Node| {
        node.parent().is_some_and(|parent| match parent.kind() {
            "block" => parent.children().last() == Some(*node),
            "expression_statement" => !parent.text().ends_with(';'),
            "if_expression" => has_else(parent) && node.is("block else_clause"),
            "match_expression" => node.is("match_block"),
            _ => parent.is("match_arm match_block else_clause"),
        })
    };
    value.ancestors().find(|node| !passes_on(node))?.parent().filter(|parent| parent.is("function_item"))
}
