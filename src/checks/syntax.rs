//! Stores a syntax tree as a flat list, so that no walk recurses and each node knows its parent.

use std::iter::successors;
use std::ops::Range;

use tree_sitter::Parser;

use crate::model::Language;

/// Deeper code is refused, since nobody writes it by hand and walks to the root would be slow.
const MAX_DEPTH: usize = 400;

pub struct SyntaxTree<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub language: Language,
    /// The nodes are in pre-order, so each is followed by its descendants.
    entries: Vec<NodeData>,
}

struct NodeData {
    kind: String,
    field: Option<String>,
    named: bool,
    broken: bool,
    bytes: Range<usize>,
    lines: Range<usize>,
    parent: Option<usize>,
    /// The index after the last descendant.
    end: usize,
}

impl<'a> SyntaxTree<'a> {
    /// Returns `None` for an unknown language or too deep a nesting. Code with syntax errors still gets a tree.
    pub fn parse(path: &'a str, text: &'a str) -> Option<Self> {
        let language = Language::of_path(path)?;
        let grammar = match language {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::Go => tree_sitter_go::LANGUAGE,
            Language::TypeScript if path.ends_with(".tsx") => tree_sitter_typescript::LANGUAGE_TSX,
            Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Language::JavaScript => tree_sitter_javascript::LANGUAGE,
            Language::Rust => tree_sitter_rust::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let tree = parser.parse(text, None)?;
        let (mut cursor, mut entries, mut open) = (tree.walk(), Vec::new(), Vec::new());
        while open.len() < MAX_DEPTH {
            let (node, index) = (cursor.node(), entries.len());
            entries.push(NodeData {
                kind: node.kind().into(),
                field: cursor.field_name().map(Into::into),
                named: node.is_named(),
                broken: node.is_error() || node.is_missing(),
                bytes: node.byte_range(),
                lines: node.start_position().row + 1..node.end_position().row + 2,
                parent: open.last().copied(),
                end: index + 1,
            });
            if cursor.goto_first_child() {
                open.push(index);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else { return Some(Self { path, text, language, entries }) };
                entries[parent].end = entries.len();
                cursor.goto_parent();
            }
        }
        None
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.entries.len()).map(|index| Node { syntax: self, index }).filter(|node| node.entry().named)
    }

    /// Returns the innermost node around a byte.
    pub fn node_at(&self, byte: usize) -> Option<Node<'_>> {
        let index = self.entries.partition_point(|entry| entry.bytes.start <= byte).checked_sub(1)?;
        Node { syntax: self, index }.ancestors().find(|node| node.bytes().contains(&byte))
    }

    /// Counts syntax errors. Valid code has some too if it uses features that are newer than the grammar.
    pub fn error_count(&self) -> usize {
        self.entries.iter().filter(|entry| entry.broken).count()
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub syntax: &'a SyntaxTree<'a>,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a NodeData {
        &self.syntax.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn language(self) -> Language {
        self.syntax.language
    }

    pub fn kind(self) -> &'a str {
        &self.entry().kind
    }

    /// Tells whether the kind is among `kinds`, which are separated by spaces.
    pub fn is(self, kinds: &str) -> bool {
        self.entry().named && kinds.split(' ').any(|kind| kind == self.kind())
    }

    /// Tells whether the node is the child named `field` of a parent that is one of `kinds`.
    pub fn fills(self, field: &str, kinds: &str) -> bool {
        self.entry().field.as_deref() == Some(field) && self.is_child_of(kinds)
    }

    pub fn is_child_of(self, kinds: &str) -> bool {
        self.parent().is_some_and(|parent| parent.is(kinds))
    }

    pub fn is_broken(self) -> bool {
        self.syntax.entries[self.index..self.entry().end].iter().any(|entry| entry.broken)
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn lines(self) -> Range<usize> {
        self.entry().lines.clone()
    }

    pub fn text(self) -> &'a str {
        self.syntax.text.get(self.bytes()).unwrap_or_default()
    }

    /// Returns the line ending and indentation before the node, if it starts its line.
    pub fn line_break(self) -> Option<&'a str> {
        let before = self.syntax.text.get(..self.bytes().start)?;
        let earlier = before.trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        before.get(earlier.strip_suffix('\r').unwrap_or(earlier).len()..)
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.at(index))
    }

    /// Returns the node itself and then its ancestors, as with `Path::ancestors`.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| node.parent())
    }

    pub fn enclosing(self, kinds: &str) -> Option<Self> {
        self.ancestors().skip(1).find(|node| node.is(kinds))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| self.at(index))
    }

    /// Returns the children, including keywords, punctuation and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let within = move |index| (index < self.entry().end).then(|| self.at(index));
        successors(within(self.index + 1), move |part| within(part.entry().end))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| part.entry().named && !part.is_comment())
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.parts().find(|part| part.entry().field.as_deref() == Some(name))
    }

    /// Returns the text of a field, which is empty if the node has no such field.
    pub fn text_of(self, field: &str) -> &'a str {
        self.field(field).map_or("", Self::text)
    }

    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    pub fn is_docstring(self) -> bool {
        self.is("expression_statement") && self.children().all(|child| child.is("string concatenated_string"))
    }

    pub fn is_identifier(self) -> bool {
        self.children().next().is_none() && self.kind().contains("identifier")
    }

    /// Returns the statements of a block without its docstring, or the node itself if it is not a block.
    pub fn statements(self) -> Vec<Self> {
        let list = self.children().find(|child| child.is("statement_list")).unwrap_or(self);
        let is_block = list.is("block statement_block statement_list");
        if is_block { list.children().filter(|child| !child.is_docstring()).collect() } else { vec![self] }
    }

    /// Returns the Rust attributes, or the decorators, of an item.
    pub fn attributes(self) -> impl Iterator<Item = &'a str> {
        let previous = |node: &Self| {
            let parent = node.parent()?;
            node.at(node.index - 1).ancestors().take_while(|earlier| *earlier != parent).last()
        };
        successors(previous(&self), previous)
            .filter(|node| !node.is_comment())
            .take_while(|node| node.is("attribute_item decorator"))
            .chain(self.children().take_while(|child| child.is("decorator")))
            .map(Self::text)
    }
}

/// Names the package of a Go file, of which only a part may be known.
pub fn go_package(text: &str) -> Option<&str> {
    text.lines().find_map(|line| line.strip_prefix("package ")?.split_whitespace().next())
}

/// Text to put in the place of some bytes.
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(node: Node, text: impl Into<String>) -> Self {
        Self { bytes: node.bytes(), text: text.into() }
    }

    pub fn insert(byte: usize, text: impl Into<String>) -> Self {
        Self { bytes: byte..byte, text: text.into() }
    }

    /// Applies the edits to `text`, or returns `None` if they overlap.
    pub fn apply<'e>(edits: impl IntoIterator<Item = &'e Self>, text: &str) -> Option<String> {
        let mut edits: Vec<_> = edits.into_iter().collect();
        edits.sort_by_key(|edit| edit.bytes.start);
        let (mut edited, mut done) = (String::new(), 0);
        for edit in edits {
            edited.extend([text.get(done..edit.bytes.start)?, &edit.text]);
            done = edit.bytes.end;
        }
        Some(edited + text.get(done..)?)
    }
}
