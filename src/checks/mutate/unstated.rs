//! Finds names that the hidden tests certainly use and that an agent could only guess.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::definitions::{Definition, NameKind, definitions};
use super::reference::{self, SourceFile};
use super::{SolverKnowledge, words};
use crate::checks::syntax::{Node, SyntaxTree};
use crate::model::{Change, Language};
use crate::util::text::pattern;

const IMPORTS: &str = "import_statement import_from_statement import_spec use_declaration";
const DECLARATIONS: &str = "function_definition class_definition function_declaration class_declaration \
    method_declaration method_definition type_spec type_alias field_declaration method_elem function_item struct_item \
    enum_item enum_variant trait_item type_item const_item static_item interface_declaration type_alias_declaration \
    public_field_definition property_signature";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnstatedName {
    pub name: String,
    pub defined_in: String,
    pub used_in: String,
    /// The line of that test's text that uses the name.
    pub line: usize,
}

/// Returns the names in alphabetical order. Each test's text may be only a fragment of its file.
pub fn unstated_names(reference: &[Change], known: &SolverKnowledge, tests: &[(String, String)]) -> Vec<UnstatedName> {
    let files = reference::files(reference);
    let tests: Vec<_> = tests.iter().filter_map(|(path, text)| SyntaxTree::parse(path, text)).collect();
    let identifiers = tests.iter().flat_map(SyntaxTree::nodes).filter(|node| node.is_identifier());
    let uses = identifiers.into_group_map_by(|node| node.text());
    let quoted = tests.iter().flat_map(quoted_names).into_group_map();
    let old: HashSet<_> = reference.iter().filter_map(|change| change.before.as_deref()).flat_map(words).collect();
    // If the prompt says `--max-depth`, then `MaxDepth` and `max_depth` count as stated.
    let stated: HashSet<_> = pattern!(r"[\w-]+").find_iter(known.prompt).map(|word| normalise(word.as_str())).collect();
    let unstated = |name: &str| {
        !known.gives(name) && !old.contains(name) && (name.starts_with('_') || !stated.contains(&normalise(name)))
    };

    let mut found = BTreeMap::new();
    let mut add = |name: &str, file: &SourceFile, usage: Node| {
        let (used_in, line) = (usage.syntax.path.into(), usage.lines().start);
        let unstated = UnstatedName { name: name.into(), defined_in: file.path.into(), used_in, line };
        found.entry(name.to_owned()).or_insert(unstated);
    };
    for definition in definitions(&files) {
        let [uses, quoted] = [&uses, &quoted].map(|all| all.get(definition.name()).map_or(&[][..], Vec::as_slice));
        if !unstated(definition.name()) || uses.iter().any(|node| is_defined_by_tests(*node, definition.kind)) {
            continue;
        }
        let direct = uses.iter().find(|node| refers_to(&definition, **node));
        if let Some(node) = direct.or_else(|| quoted.iter().find(|string| looks_up(&definition, **string))) {
            add(definition.name(), definition.file, *node);
        }
    }
    for file in files.iter().filter(|file| file.before.is_none() && file.is_product()) {
        let Some((parent, module)) = module_of(file).filter(|(_, module)| unstated(module)) else { continue };
        if let Some(import) =
            tests.iter().filter(|it| same_language(it, file)).find_map(|it| import_of(it, parent, module))
        {
            add(module, file, import);
        }
    }
    found.into_values().collect()
}

/// Lists the words of the strings by which a test looks up a name or runs code, each with its string.
fn quoted_names<'a>(test: &'a SyntaxTree<'a>) -> impl Iterator<Item = (&'a str, Node<'a>)> {
    let evaluates = pattern!(r#"\b(eval|exec)\(|["']-[ce]["']"#).is_match(test.text);
    let lookup = pattern!(r"\b(patch(\.object)?|[gs]etattr|delattr|spyOn|stub|spy|(Method|Field)ByName|Reflect\.get)$");
    let reaches_a_name = move |string: &Node| {
        let call = string.parent().filter(|list| list.is("argument_list arguments")).and_then(Node::parent);
        // With a default or with `create`, the test works without the name.
        let is_optional =
            |call: Node| pattern!(r"(?s)^getattr\(.*,.*,|create=True|raising=False").is_match(call.text());
        call.is_some_and(|call| lookup.is_match(call.text_of("function")) && !is_optional(call))
            || string.fills("index", "subscript_expression")
            || evaluates && pattern!(r"\w\(|\w\.\w|\bimport ").is_match(string.text())
    };
    let strings = test
        .nodes()
        .filter(|node| node.is("string interpreted_string_literal") && !node.is_child_of("expression_statement"));
    strings.filter(reaches_a_name).flat_map(|string| words(string.text()).map(move |word| (word, string)))
}

/// A plain word in a string could mean anything, unless the string also names the module.
fn looks_up(definition: &Definition, string: Node) -> bool {
    let module = module_of(definition.file).map(|(_, module)| module);
    let context = string.parent().map_or("", Node::text);
    let is_distinctive = has_several_words(definition.name()) && !definition.name().ends_with("__");
    same_language(string.syntax, definition.file) && (is_distinctive || words(context).any(|word| Some(word) == module))
}

fn has_several_words(name: &str) -> bool {
    pattern!("_|[a-z][A-Z]").is_match(name)
}

fn normalise(word: &str) -> String {
    word.replace(['_', '-'], "").to_lowercase()
}

fn same_language(test: &SyntaxTree, file: &SourceFile) -> bool {
    test.language.mixes_with(file.syntax.language)
}

/// Tells whether the tests define this name themselves, so that a use of it may not mean the reference's definition.
fn is_defined_by_tests(name: Node, kind: NameKind) -> bool {
    let declared = name.fills("name", DECLARATIONS);
    let stored = name.parent().is_some_and(|target| {
        target.fills("left", "assignment assignment_expression") && ["self", "this"].contains(&target.text_of("object"))
    });
    let in_class = name.fills("left", "assignment")
        && name.enclosing("function_definition class_definition").is_some_and(|scope| scope.is("class_definition"));
    let local = name.fills("name", "var_spec const_spec parameter_declaration")
        || name.parent().is_some_and(|list| list.fills("left", "short_var_declaration range_clause"))
        || name.ancestors().any(|part| part.fills("pattern", "let_declaration parameter for_expression"))
            && name.text().starts_with(char::is_lowercase);
    declared || if kind == NameKind::Item { local } else { stored || in_class }
}

fn refers_to(definition: &Definition, node: Node) -> bool {
    let (file, name, test) = (definition.file, definition.name(), node.syntax);
    let folder = |path| str::rsplit_once(path, '/').map_or("", |(folder, _)| folder);
    let same_package = folder(test.path) == folder(file.path);
    let is_own_module = |word: &str| {
        word != "src" && words(&file.path.replace('-', "_")).any(|part| part == word) || package_of(file) == Some(word)
    };
    let qualifier = qualifier(node);
    if !same_language(test, file) || definition.private && file.syntax.language == Language::Go && !same_package {
        return false;
    }
    if definition.kind == NameKind::Item {
        let own = |source: &str| {
            pattern!(r#"^['"]?(\.|[@~]/|(crate|super)\b)"#).is_match(source) || words(source).any(is_own_module)
        };
        return match (import_source(node), qualifier, file.syntax.language) {
            (Some(source), ..) => own(source) && !node.fills("alias", "aliased_import import_specifier use_as_clause"),
            (_, Some(qualifier), _) => {
                words(qualifier).last().is_some_and(is_own_module) && !is_third_party(test, qualifier, is_own_module)
            }
            (.., Language::Go) => same_package && !node.is("field_identifier") && !node.is_child_of("literal_element"),
            _ => false,
        };
    }
    let owner = definition.owner();
    if owner.is_some_and(|owner| owner.field("trait").is_some()) || name.starts_with("__") {
        return false;
    }
    let owner = owner.and_then(|owner| words(owner.field("name").or(owner.field("type"))?.text()).next());
    let is_owner = |text: &str| owner.is_some() && words(text).last() == owner;
    // A one-word method on an unknown receiver may belong to any library.
    let distinctive = has_several_words(name);
    match qualifier {
        Some(qualifier) => is_owner(qualifier) || distinctive && !is_third_party(test, qualifier, is_own_module),
        None => constructed(node).is_some_and(is_owner),
    }
}

/// Returns what stands before the `.` or `::` that leads to a name.
fn qualifier(name: Node<'_>) -> Option<&str> {
    let parent = name.parent()?;
    let kinds = "attribute member_expression selector_expression qualified_type field_expression \
                 scoped_identifier scoped_type_identifier";
    parent.children().next().filter(|first| parent.is(kinds) && *first != name).map(Node::text)
}

/// Returns the type whose literal or constructor has `key` as a key.
fn constructed(key: Node<'_>) -> Option<&str> {
    if key.fills("name", "keyword_argument") {
        Some(key.enclosing("call")?.text_of("function"))
    } else if key.fills("field", "field_initializer") {
        Some(key.enclosing("struct_expression")?.text_of("name"))
    } else {
        let element = key.parent().filter(|element| element.fills("key", "keyed_element"))?;
        Some(element.enclosing("composite_literal")?.text_of("type"))
    }
}

/// Returns the module that a name is imported from at this place.
fn import_source(name: Node<'_>) -> Option<&str> {
    if let Some(import) = name.enclosing(IMPORTS) {
        let source = ["module_name", "source", "argument"].into_iter().find_map(|field| import.field(field))?;
        return (import.is("use_declaration") || !source.bytes().contains(&name.bytes().start)).then(|| source.text());
    }
    let loaded = name.enclosing("object_pattern")?.parent()?.text_of("value");
    Some(pattern!(r"^(?:await import|require)\((.*)\)$").captures(loaded)?.get(1)?.as_str())
}

/// Tells whether a qualifier starts with a module that the test imports from elsewhere, as `os` does in `os.ReadFile`.
fn is_third_party(test: &SyntaxTree, qualifier: &str, is_own_module: impl Fn(&str) -> bool) -> bool {
    let Some(root) = words(qualifier).next() else { return false };
    let imports = test.nodes().filter(|node| node.is(IMPORTS)).map(Node::text);
    let is_own = |import| words(import).any(&is_own_module) || pattern!(r#"from ['"]?\.|crate::"#).is_match(import);
    root == "expect" || imports.filter(|import| words(import).contains(&root)).any(|import| !is_own(import))
}

fn package_of<'a>(file: &'a SourceFile) -> Option<&'a str> {
    file.syntax.nodes().take(200).find(|node| node.is("package_identifier")).map(Node::text)
}

/// Returns the folder that holds a file's module, and the name that an import gives it.
fn module_of<'a>(file: &SourceFile<'a>) -> Option<(&'a str, &'a str)> {
    let mut parts = file.path.rsplit_once('.')?.0.rsplit('/').peekable();
    let is_index = |stem| ["__init__", "index", "mod", "lib", "main"].contains(&stem);
    let folder = parts.next_if(|stem| file.syntax.language == Language::Go || is_index(*stem));
    // A folder with a hyphen is skipped, because the repository's words cannot show whether it existed before.
    let module = parts.next().filter(|module| *module != "src" && !(folder.is_some() && module.contains('-')))?;
    Some((parts.next().unwrap_or_default(), module))
}

fn import_of<'a>(test: &'a SyntaxTree, parent: &str, module: &str) -> Option<Node<'a>> {
    let is_import = |node: &Node| {
        node.is(IMPORTS) || node.is("call_expression") && ["require", "import"].contains(&node.text_of("function"))
    };
    test.nodes().filter(is_import).find(|import| {
        let path = import.field("source").unwrap_or(*import).text();
        let parts: Vec<_> =
            pattern!(r"[\w-]+").find_iter(path).map(|part| part.as_str()).filter(|part| *part != "import").collect();
        parts.windows(2).any(|pair| pair == [parent, module])
            || path.contains("./") && parts.iter().find(|part| **part != "require") == Some(&module)
    })
}
