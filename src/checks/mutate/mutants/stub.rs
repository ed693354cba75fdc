//! Makes a function return an empty value at once.

use super::{FUNCTIONS, Mutation, error, name_of, noise, only_statement};
use crate::checks::mutate::{Operator, words};
use crate::checks::syntax::{Edit, Node};
use crate::model::Language;
use crate::util::text::pattern;

pub fn function(node: Node<'_>) -> Option<Mutation<'_>> {
    let name = name_of(Some(node).filter(|node| node.is(FUNCTIONS))?)?;
    let body = node.field("body").filter(|body| body.is("block statement_block"))?;
    let statements = body.statements();
    let first = *statements.first()?;
    let is_stub_already = statements.iter().all(|statement| noise::is_incidental(*statement))
        || only_statement(body).is_some_and(|only| noise::returns_empty_value(only) || only.is(error::RAISES));
    // A stubbed constructor proves nothing, because any test notices an object that was never set up.
    if is_stub_already || ["__init__", "__new__", "constructor"].contains(&name) {
        return None;
    }
    let returned = node.text_of("return_type");
    let exit = match node.language() {
        Language::Python => format!("return {}", python_value(returned)).trim_end().into(),
        Language::Go => format!("if true {{ {} }}", format!("return {}", go_values(node)?).trim_end()),
        Language::Rust if node.field("return_type").is_none() => "if true { return; }".into(),
        Language::Rust if let Some(value) = rust_value(node) => format!("if true {{ return {value}; }}"),
        Language::Rust => "if true { unimplemented!(); }".into(),
        Language::JavaScript => "if (true) return;".into(),
        // The casts keep the rest of the body reachable, and the return type as it was.
        Language::TypeScript if returns_no_value(node) => "if (true as boolean) return;".into(),
        Language::TypeScript => format!("if (true as boolean) return {} as never;", typescript_value(returned)),
    };
    let on_same_line = if matches!(node.language(), Language::Python | Language::Go) { "; " } else { " " };
    let edit = Edit::insert(first.bytes().start, exit + first.line_break().unwrap_or(on_same_line));
    Some(Mutation { operator: Operator::StubFunction, action: format!("stub {name}"), subject: node, edit })
}

fn python_value(annotation: &str) -> &'static str {
    match words(annotation).next().unwrap_or_default() {
        "bool" => "False",
        "int" | "float" => "0",
        "str" => "\"\"",
        "list" | "List" | "Sequence" => "[]",
        "dict" | "Dict" | "Mapping" => "{}",
        "set" | "Set" => "set()",
        _ => "",
    }
}

fn returns_no_value(function: Node) -> bool {
    let is_own_return = |node: &Node| node.is("return_statement") && node.enclosing(FUNCTIONS) == Some(function);
    pattern!(r"^$|\bvoid\b").is_match(function.text_of("return_type"))
        && function.descendants().filter(is_own_return).all(|exit| exit.children().next().is_none())
}

fn typescript_value(annotation: &str) -> &'static str {
    match annotation.trim_start_matches([':', ' ']) {
        "boolean" => "false",
        "number" => "0",
        "string" => "\"\"",
        list if list.ends_with("[]") => "[]",
        _ => "undefined",
    }
}

/// Returns the zero values that a Go function can return, or `None` if a parameter shadows the name of a result's type.
fn go_values(function: Node) -> Option<String> {
    let is_named = |result: Node| result.is("parameter_declaration") && result.field("name").is_some();
    // Named results start at zero, so a bare `return` is enough for them.
    let types = match function.field("result").filter(|list| !list.children().any(is_named)) {
        None => Vec::new(),
        Some(list) if list.is("parameter_list") => list.children().map(Node::text).collect(),
        Some(single) => vec![single.text()],
    };
    let parameters =
        || ["receiver", "parameters"].into_iter().filter_map(|list| function.field(list)).flat_map(Node::descendants);
    let zero = |kind: &str| match kind {
        "bool" => Some("false".into()),
        "string" => Some("\"\"".into()),
        _ if pattern!(r"^(u?int\d*|float\d+|byte|rune)$").is_match(kind) => Some("0".into()),
        _ if pattern!(r"^(\*|\[\]|map\[|func\(|interface\b|error$|any$)").is_match(kind) => Some("nil".into()),
        _ if parameters().any(|name| name.is("identifier") && words(kind).any(|word| word == name.text())) => None,
        _ => Some(format!("*new({kind})")),
    };
    Some(types.into_iter().map(zero).collect::<Option<Vec<String>>>()?.join(", "))
}

/// Returns an empty value that a Rust function can return, if its type is known to have one.
pub fn rust_value(function: Node) -> Option<String> {
    let returned = function.field("return_type")?;
    let plain = |kind: Node| match kind.text() {
        "()" => Some("()"),
        "bool" => Some("false"),
        "f32" | "f64" => Some("0.0"),
        "String" => Some("String::new()"),
        text if pattern!(r"^[iu](\d+|size)$").is_match(text) => Some("0"),
        text if pattern!(r"^&('\w+ )?str$").is_match(text) => Some("\"\""),
        text if text.contains("impl ") => None,
        text if text.starts_with("Option<") => Some("None"),
        text if text.starts_with("Vec<") => Some("Vec::new()"),
        text if pattern!(r"^(Hash|BTree)(Map|Set)<").is_match(text) => Some("Default::default()"),
        _ => None,
    };
    if returned.text().ends_with("fmt::Result") {
        Some("Ok(())".into())
    } else if pattern!(r"^(\w+::)*Result<").is_match(returned.text()) {
        Some(format!("Ok({})", plain(returned.field("type_arguments")?.children().next()?)?))
    } else {
        plain(returned).map(Into::into)
    }
}
