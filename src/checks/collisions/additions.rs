//! Makes the tests that agents really add beside a right solution.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::hidden_files::{HiddenFile, is_test_module};
use super::likelihood::Vocabulary;
use super::templates;
use crate::checks::mutate::words;
use crate::model::{Change, Language};
use crate::util::patch::split;
use crate::util::text::pattern;

pub const SAME_NAME: &str = "tests-same-name";

pub struct Addition {
    pub name: &'static str,
    /// Says what is added, and how likely an agent is to add that.
    pub description: String,
    /// These changes apply on top of the reference.
    pub changes: Vec<Change>,
}

/// The repository's tests, as they are after the reference.
pub struct Suite<'a> {
    pub hidden: &'a [HiddenFile],
    pub listing: &'a [String],
    /// The text of the files that [`wanted_files`] names.
    pub files: &'a BTreeMap<String, String>,
    pub prompt: &'a str,
}

/// Lists the visible tests that the hidden ones replace, and then the one that is nearest to them.
pub fn wanted_files(hidden: &[HiddenFile], listing: &[String]) -> Vec<String> {
    let is_alike =
        |path: &&String| is_test_module(path) && hidden.iter().any(|it| Some(it.language) == Language::of_path(path));
    let is_beside = |path: &&String| hidden.iter().any(|file| split(&file.path).0 == split(path).0);
    // Go's examples have the names of test files, and lack the import that a test needs.
    let nearest =
        listing.iter().filter(is_alike).min_by_key(|path| (split(path).1.starts_with("example"), !is_beside(path)));
    hidden.iter().filter(|file| file.is_visible).map(|file| &file.path).chain(nearest).cloned().collect()
}

impl Suite<'_> {
    pub fn additions(&self) -> Vec<Addition> {
        let vocabulary = &Vocabulary::of(self.prompt);
        let all = [self.same_names(vocabulary), self.same_path(vocabulary), self.same_file_name(vocabulary)];
        let forbids =
            pattern!(r"(?i)\b(do not|don't|must not|never|without) (modif|edit|chang|touch|alter)[^.\n]{0,40}test");
        let edits = [self.edited_test(), self.lost_helper()].into_iter().filter(|_| !forbids.is_match(self.prompt));
        all.into_iter().chain(edits).flatten().collect()
    }

    /// Declares a test or a helper under a name that the hidden tests declare in the same Go package.
    fn same_names(&self, vocabulary: &Vocabulary) -> Option<Addition> {
        let is_taken = |name: &String| self.files.values().any(|text| words(text).any(|word| word == name));
        let reachable = self.hidden.iter().filter(|file| self.has_folder(split(&file.path).0));
        let names = reachable.flat_map(|file| file.package_names().into_iter().map(move |name| (file, name)));
        let names = names.filter(|(_, name)| vocabulary.likelihood(name).is_some() && !is_taken(name));
        let ((file, name), likelihood) = vocabulary.likeliest(names, |(_, name)| name)?;
        let test = templates::test(Language::Go, "") + &templates::go_declaration(&name);
        let path = format!("{}added_test.go", split(&file.path).0);
        let description = format!("declares `{name}` in {path}, as the hidden {} does. {likelihood}", file.path);
        Some(Addition { name: SAME_NAME, description, changes: vec![self.create(&path, file, &test)?] })
    }

    fn same_path(&self, vocabulary: &Vocabulary) -> Option<Addition> {
        let (file, likelihood) = vocabulary.likeliest(self.new_modules(), |file| stem(&file.path))?;
        let changes = vec![self.create(&file.path, file, &templates::test(file.language, &file.text))?];
        let description = format!("adds {}, where a hidden test goes too. {likelihood}", file.path);
        Some(Addition { name: "tests-same-path", description, changes })
    }

    /// Python imports a test by its file's name, so two such files can clash even in different folders.
    fn same_file_name(&self, vocabulary: &Vocabulary) -> Option<Addition> {
        let modules = self.new_modules().filter(|file| file.language == Language::Python);
        let (file, likelihood) = vocabulary.likeliest(modules, |file| stem(&file.path))?;
        let (own, name) = split(&file.path);
        let above = split(own.trim_end_matches('/')).0;
        let others = self.listing.iter().filter(|path| is_test_module(path)).map(|path| split(path).0);
        let folders = ["", above].into_iter().chain(others).filter(|folder| *folder != own).unique().take(3);
        let test = templates::test(file.language, "");
        let changes = folders.filter_map(|folder| self.create(&format!("{folder}{name}"), file, &test)).collect_vec();
        let paths = changes.iter().map(|change| &change.path).join(" and ");
        let description = format!("adds {paths}, named like the hidden {}. {likelihood}", file.path);
        (!changes.is_empty()).then_some(Addition { name: "tests-same-file-name", description, changes })
    }

    fn edited_test(&self) -> Option<Addition> {
        let path = wanted_files(self.hidden, self.listing).into_iter().find(|path| is_test_module(path))?;
        let test = templates::test(Language::of_path(&path)?, self.files.get(&path)?);
        // The additions may run as one patch, in which a Go package must not declare a name twice.
        let test = test.replace("TestAdded", "TestAddedToOldFile");
        let description = format!("adds a test to {path}. Such a clash is likely: it needs no guess at a name");
        Some(Addition { name: "tests-edited", description, changes: vec![self.append(&path, &test)?] })
    }

    /// Puts a helper into a file that the verifier overwrites, and uses it from a file that the verifier keeps.
    fn lost_helper(&self) -> Option<Addition> {
        let overwritten = self.hidden.iter().filter(|file| file.is_visible && !file.path.contains("testdata/"));
        overwritten.sorted_by_key(|file| is_test_module(&file.path)).find_map(|file| {
            let is_package = self.listing.contains(&format!("{}__init__.py", split(&file.path).0));
            let (helper, user, test) = templates::helper_and_user(file.language, &file.path, is_package)?;
            let changes = vec![self.append(&file.path, helper)?, self.create(&user, file, &test)?];
            let chance = "Such a clash is possible: it needs no guess at a name, but two test files";
            let description = format!("uses in {user} a helper that it adds to {}. {chance}", file.path);
            Some(Addition { name: "tests-lost-helper", description, changes })
        })
    }

    fn new_modules(&self) -> impl Iterator<Item = &HiddenFile> {
        self.hidden.iter().filter(|file| !self.listing.contains(&file.path) && is_test_module(&file.path))
    }

    /// An agent would hardly invent the folder that a hidden test makes for itself.
    fn has_folder(&self, folder: &str) -> bool {
        self.listing.iter().any(|path| split(path).0 == folder)
    }

    /// Adds a test file in the manner of a hidden one.
    fn create(&self, path: &str, model: &HiddenFile, test: &str) -> Option<Change> {
        let text = templates::file(model.language, self.files.get(&model.path).unwrap_or(&model.text), test)?;
        (!self.listing.iter().any(|it| it == path)).then(|| Change {
            path: path.into(),
            before: None,
            after: Some(text),
        })
    }

    fn append(&self, path: &str, addition: &str) -> Option<Change> {
        let before = self.files.get(path)?;
        Some(Change { path: path.into(), before: Some(before.clone()), after: Some(format!("{before}{addition}")) })
    }
}

fn stem(path: &str) -> &str {
    split(path).1.split('.').next().unwrap_or_default()
}
