//! Makes mutants, which are copies of the reference with one behaviour broken.
//!
//! Code is disabled rather than deleted, so that every name stays in use and the mutant builds.

mod boundary;
mod branch;
mod error;
mod expression;
mod noise;
mod statement;
mod stub;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::reference::{self, SourceFile, excerpt};
use super::{Operator, Variant};
use crate::checks::syntax::{Edit, Node};
use crate::model::{Change, Digest, Language};

const FUNCTIONS: &str = "function_definition function_declaration generator_function_declaration method_declaration \
    method_definition function_item function_expression generator_function arrow_function func_literal \
    closure_expression lambda";
const IFS: &str = "if_statement elif_clause if_expression";
/// A mutation's address has four parts: its file, function, operator and position.
const ADDRESS_PARTS: usize = 4;
/// A reference with fewer mutants than this is a small fix, and also has its expressions changed.
const FEW_MUTANTS: usize = 3;

/// What an operator proposes for one node.
struct Mutation<'a> {
    operator: Operator,
    action: String,
    /// The mutation is used only if the reference wrote at least part of this node.
    subject: Node<'a>,
    edit: Edit,
}

impl<'a> Mutation<'a> {
    /// Describes the mutation as `verb` followed by a quotation of `subject`.
    fn new(operator: Operator, verb: &str, subject: Node<'a>, edit: Edit) -> Self {
        Self { operator, action: format!("{verb} {}", excerpt(subject.text())), subject, edit }
    }
}

struct Mutant<'a> {
    file: &'a SourceFile<'a>,
    function: Node<'a>,
    mutation: Mutation<'a>,
}

/// Spreads up to `budget` mutants over files, then functions, then operators. A larger budget only adds to the end.
pub fn mutants(reference: &[Change], budget: usize, seed: u64) -> Vec<Variant> {
    let files = reference::files(reference);
    let mutable = files.iter().filter(|file| file.is_product() && !noise::is_for_another_system(file.path));
    let mut candidates = spread(mutable.clone().flat_map(candidates).collect(), seed, 1);
    if candidates.len() < FEW_MUTANTS {
        candidates.extend(spread(mutable.flat_map(within_lines).collect(), seed, 1));
    }
    let unused = noise::unused_names(&files);
    // What looks like dead code may yet be looked up by name, so it is put last and not left out.
    candidates.sort_by_key(|candidate| name_of(candidate.function).is_some_and(|name| unused.contains(name)));
    let digest = |variant: &Variant| {
        Digest::of_parts(variant.changes.iter().flat_map(|change| change.after.iter().chain([&change.path])))
    };
    candidates.iter().filter_map(Mutant::variant).unique_by(digest).take(budget).collect()
}

fn candidates<'a>(file: &'a SourceFile<'a>) -> Vec<Mutant<'a>> {
    let operators = [
        stub::function,
        statement::drop,
        branch::drop,
        branch::drop_else,
        branch::drop_arm,
        branch::flip,
        boundary::shift,
        error::remove,
    ];
    let mutant = |node: Node<'a>, mutation| {
        let function = function_around(node)?;
        let is_useful = is_new(file, &mutation) && !function.is_broken() && !noise::contains(node);
        is_useful.then_some(Mutant { file, function, mutation })
    };
    let added = file.syntax.nodes().filter(|node| file.adds_to(*node));
    added.cartesian_product(operators).filter_map(|(node, operator)| mutant(node, operator(node)?)).collect()
}

/// Changes the expressions on the lines that a small fix edits, also outside functions.
fn within_lines<'a>(file: &'a SourceFile<'a>) -> Vec<Mutant<'a>> {
    let edited = file.syntax.nodes().filter(|node| file.before.is_some() && node.lines().all(|at| file.adds_line(at)));
    let mutant = |node: Node<'a>| {
        let function = function_around(node).or(node.ancestors().last())?;
        Some(Mutant { file, function, mutation: expression::change(node).filter(|_| !noise::contains(node))? })
    };
    edited.filter_map(mutant).collect()
}

/// Prefers a function that has a name.
fn function_around(node: Node<'_>) -> Option<Node<'_>> {
    let functions = || node.ancestors().filter(|around| around.is(FUNCTIONS));
    functions().find(|around| name_of(*around).is_some()).or_else(|| functions().last())
}

/// Lists the outermost Python functions that the reference writes in, each as its file and `name` or `Class.name`.
pub fn changed_functions(reference: &[Change]) -> Vec<(String, String)> {
    let (files, mut found) = (reference::files(reference), Vec::new());
    for file in files.iter().filter(|file| file.is_product()) {
        let changed = file.syntax.nodes().filter(|node| node.is("function_definition") && file.adds_to(*node));
        for function in changed.filter(|function| function.enclosing(FUNCTIONS).is_none()) {
            let names = function.enclosing("class_definition").into_iter().chain([function]);
            found.push((file.path.to_owned(), names.map(|named| named.text_of("name")).join(".")));
        }
    }
    found
}

fn is_new(file: &SourceFile, Mutation { operator, subject, .. }: &Mutation) -> bool {
    if *operator != Operator::StubFunction {
        return file.adds_to(*subject);
    }
    // Two thirds are enough, because a diff matches a new function's braces and plain returns with old lines.
    let added = subject.lines().filter(|line| file.adds_line(*line)).count();
    file.adds_line(subject.lines().start) && added * 3 >= subject.lines().len() * 2
}

/// Groups candidates by the first `depth` parts of their address, and takes one from each group in turn.
fn spread(candidates: Vec<Mutant>, seed: u64, depth: usize) -> Vec<Mutant> {
    if depth > ADDRESS_PARTS {
        return candidates;
    }
    let rank = |mutant: &Mutant| Digest::of_parts(mutant.address().into_iter().take(depth).chain([seed.to_string()]));
    let groups = candidates.into_iter().into_group_map_by(rank).into_iter().sorted_by_key(|(rank, _)| rank.clone());
    let turns = groups.flat_map(|(_, group)| spread(group, seed, depth + 1).into_iter().enumerate());
    turns.sorted_by_key(|(turn, _)| *turn).map(|(_, candidate)| candidate).collect()
}

impl Mutant<'_> {
    fn address(&self) -> [String; ADDRESS_PARTS] {
        let [function, subject] = [self.function, self.mutation.subject].map(|node| node.bytes().start.to_string());
        [self.file.path.into(), function, self.mutation.operator.to_string(), subject]
    }

    fn variant(&self) -> Option<Variant> {
        let Mutation { operator, action, subject, edit } = &self.mutation;
        let description = match name_of(self.function) {
            Some(name) if *operator != Operator::StubFunction => format!("{action} in {name}"),
            _ => action.clone(),
        };
        Some(Variant {
            operator: *operator,
            description,
            path: self.file.path.into(),
            line: subject.lines().start,
            function: Some(name_of(self.function).map_or(self.function.lines().start.to_string(), Into::into)),
            changes: vec![self.file.edited(self.ts_nocheck().iter().chain([edit]))?],
            traces: Vec::new(),
            is_mentioned: false,
        })
    }

    /// Turns off TypeScript's type check, which narrows types by control flow and so may reject any change to it.
    fn ts_nocheck(&self) -> Option<Edit> {
        let syntax = &self.file.syntax;
        let keeps_flow = matches!(self.mutation.operator, Operator::StubFunction | Operator::ShiftBoundary);
        (syntax.language == Language::TypeScript && !keeps_flow).then(|| {
            let first_line = syntax.text.split_inclusive('\n').next().unwrap_or_default();
            let mark = syntax.text.len() - syntax.text.trim_start_matches('\u{feff}').len();
            let start = if first_line.starts_with("#!") { first_line.len() } else { mark };
            Edit::insert(start, if first_line.ends_with("\r\n") { "// @ts-nocheck\r\n" } else { "// @ts-nocheck\n" })
        })
    }
}

/// Returns a function's own name, or the name that it is assigned to.
fn name_of(function: Node<'_>) -> Option<&str> {
    let holders = "variable_declarator public_field_definition field_definition pair assignment_expression";
    let holder = function.parent().filter(|parent| parent.is(holders));
    let assigned = || ["name", "property", "key", "left"].into_iter().find_map(|field| holder?.field(field));
    function.field("name").or_else(assigned).map(Node::text)
}

/// Returns the condition of an `if` or of a conditional expression, without the brackets that the syntax demands.
fn condition_of(node: Node<'_>) -> Option<Node<'_>> {
    let condition = match node.kind() {
        "conditional_expression" => node.children().nth(1)?,
        "ternary_expression" | "match_pattern" => node.field("condition")?,
        _ if node.is(IFS) => node.field("condition")?,
        _ => return None,
    };
    let scripted = matches!(node.language(), Language::JavaScript | Language::TypeScript);
    if scripted && node.is(IFS) { condition.children().next() } else { Some(condition) }
}

/// Returns the block's statement, if it has exactly one apart from logging and other incidental ones.
fn only_statement(block: Node<'_>) -> Option<Node<'_>> {
    block.statements().into_iter().filter(|statement| !noise::is_incidental(*statement)).exactly_one().ok()
}

/// Returns the `if` or function that does nothing but `statement`.
fn sole_owner(statement: Node<'_>) -> Option<Node<'_>> {
    let owner = statement.ancestors().skip(1).find(|node| !node.is("block statement_block statement_list"))?;
    let body = owner.field(if owner.is(IFS) { "consequence" } else { "body" })?;
    ((owner.is(IFS) || owner.is(FUNCTIONS)) && only_statement(body)? == statement).then_some(owner)
}

fn has_else(node: Node) -> bool {
    node.field("alternative").is_some()
        || node.is("elif_clause") && node.parent().and_then(|chain| chain.children().last()) != Some(node)
}

/// Keeps a statement from running.
fn disable(statement: Node) -> Edit {
    let code = statement.text();
    let off = match statement.language() {
        Language::Python => "pass".into(),
        Language::Go | Language::Rust => format!("if false {{ {code} }}"),
        Language::JavaScript | Language::TypeScript => format!("if (false) {{ {code} }}"),
    };
    Edit::replace(statement, off)
}
