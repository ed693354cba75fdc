//! Finds the names that a reference solution defines outside function bodies.

use super::reference::{SourceFile, is_inline_test};
use crate::checks::syntax::Node;
use crate::model::Language;
use crate::util::text::pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameKind {
    /// A function, type or constant of a module.
    Item,
    Method,
    Field,
}

pub struct Definition<'a> {
    pub file: &'a SourceFile<'a>,
    pub identifier: Node<'a>,
    pub kind: NameKind,
    pub private: bool,
}

impl<'a> Definition<'a> {
    pub fn name(&self) -> &'a str {
        self.identifier.text().trim_start_matches('#')
    }

    /// Returns the class, struct, interface or `impl` that holds this definition.
    pub fn owner(&self) -> Option<Node<'a>> {
        let kinds = "class_definition class_declaration abstract_class_declaration class interface_declaration \
                     type_spec struct_item enum_item impl_item trait_item";
        self.identifier.parent()?.enclosing(kinds)
    }
}

pub fn definitions<'a>(files: &'a [SourceFile<'a>]) -> Vec<Definition<'a>> {
    let of_file = |file: &'a SourceFile<'a>| {
        file.syntax.nodes().filter(|node| node.is_identifier()).filter_map(move |identifier| {
            let (kind, private) = match file.syntax.language {
                Language::Python => (python(identifier)?, identifier.text().starts_with('_')),
                Language::Go => (go(identifier)?, !identifier.text().starts_with(char::is_uppercase)),
                Language::Rust => rust(identifier)?,
                Language::JavaScript | Language::TypeScript => javascript(identifier)?,
            };
            Some(Definition { file, identifier, kind, private })
        })
    };
    files.iter().filter(|file| file.is_product()).flat_map(of_file).collect()
}

fn python(name: Node) -> Option<NameKind> {
    let parent = name.parent()?;
    if name.fills("attribute", "attribute") {
        return (parent.text_of("object") == "self" && parent.fills("left", "assignment")).then_some(NameKind::Field);
    }
    if !name.fills("name", "function_definition class_definition") && !name.fills("left", "assignment") {
        return None;
    }
    match parent.enclosing("function_definition class_definition") {
        None => Some(NameKind::Item),
        Some(scope) if scope.is("function_definition") => None,
        Some(_) => Some(if parent.is("function_definition") { NameKind::Method } else { NameKind::Field }),
    }
}

fn go(name: Node) -> Option<NameKind> {
    if name.enclosing("block").is_some() {
        None
    } else if name.fills("name", "function_declaration type_spec type_alias const_spec var_spec") {
        Some(NameKind::Item)
    } else if name.fills("name", "method_declaration method_elem") {
        Some(NameKind::Method)
    } else {
        name.fills("name", "field_declaration").then_some(NameKind::Field)
    }
}

fn rust(name: Node) -> Option<(NameKind, bool)> {
    let item = name.parent()?;
    let kinds = "function_item function_signature_item struct_item enum_item trait_item type_item \
                 const_item static_item field_declaration enum_variant";
    if !name.fills("name", kinds) || item.enclosing("block").is_some() || is_inline_test(item) {
        return None;
    }
    let owner = item.enclosing("impl_item trait_item enum_item foreign_mod_item");
    let kind = match owner {
        _ if item.is("field_declaration enum_variant") => NameKind::Field,
        Some(_) => NameKind::Method,
        None => NameKind::Item,
    };
    let takes_visibility = owner.is_none_or(|owner| owner.is("impl_item") && owner.field("trait").is_none());
    let is_public = item.children().any(|child| child.is("visibility_modifier") && child.text() == "pub");
    Some((kind, takes_visibility && !is_public))
}

fn javascript(name: Node) -> Option<(NameKind, bool)> {
    let parent = name.parent()?;
    let marked = pattern!("^[#_]").is_match(name.text())
        || parent.children().any(|child| child.is("accessibility_modifier") && child.text() == "private");
    if name.fills("name", "method_definition") && parent.is_child_of("class_body") {
        return Some((NameKind::Method, marked));
    }
    let assigned = name.fills("property", "member_expression")
        && parent.text_of("object") == "this"
        && parent.fills("left", "assignment_expression");
    if assigned || name.fills("name", "public_field_definition") || name.fills("property", "field_definition") {
        return Some((NameKind::Field, marked));
    }
    if name.fills("name", "property_signature method_signature abstract_method_signature enum_assignment enum_body") {
        return Some((NameKind::Field, false));
    }
    let kinds = "function_declaration generator_function_declaration class_declaration abstract_class_declaration \
                 interface_declaration type_alias_declaration enum_declaration variable_declarator";
    let holder = parent.ancestors().skip(1).find(|node| !node.is("lexical_declaration variable_declaration"))?;
    (name.fills("name", kinds) && holder.is("program export_statement")).then(|| (NameKind::Item, holder.is("program")))
}
