//! Pins the Python and Node packages that a task installs to their versions in the working image.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::{Captures, Regex};

use super::{Edit, Edits, ask, built_dockerfile};
use crate::mend::draft::Draft;
use crate::mend::verifier::Verifier;
use crate::model::{Files, Finding};
use crate::util::patch::split;
use crate::util::text::{self, pattern};

/// This prints `name==version` for each Python package, and `name@version` for each Node package.
const LIST_PACKAGES: &str = "python3 -m pip list --format=freeze 2>/dev/null
for scope in --global --no-global; do npm ls $scope --depth=0 --parseable --long 2>/dev/null | cut -d : -f 2; done; true";

pub fn pin<'a>(findings: &[Finding], draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    built_dockerfile(draft, verifier)?;
    let installed = ask(verifier, LIST_PACKAGES, &[], &Files::new())?;
    let versions = installed.lines().filter_map(|line| {
        let parts = pattern!(r"^(@?[\w./-]+)((==|@)\d[\w.+!-]*)$").captures(line)?;
        Some((plain(&parts[1]), parts[2].to_owned()))
    });
    let (versions, mut draft, mut pinned) = (HashMap::<_, _>::from_iter(versions), draft.clone(), Vec::new());
    for (path, packages) in findings.iter().filter_map(|finding| finding.subjects.split_first()) {
        let script = draft.read(path).with_context(|| format!("{path} is no text file"))?;
        let named = pattern!(r"(?:-r|--requirement)\s+(\S+)")
            .captures_iter(&script)
            .map(|found| found[1].to_owned())
            .collect_vec();
        let beside = named.iter().flat_map(|name| [name.clone(), format!("repo/{name}"), split(name).1.into()]);
        let lists = beside.map(|name| format!("{}{name}", split(path).0)).collect_vec();
        for package in packages {
            let name = pattern!(r"^@?[\w./-]+(\[.*\])?").find(package).map_or("", |name| name.as_str());
            let version =
                versions.get(&plain(name)).with_context(|| format!("the image has no version of {package} to pin"))?;
            let exact = format!("{name}{version}");
            for file in lists.iter().chain([path]) {
                let Some(text) = draft.read(file) else { continue };
                draft.write(file, replace_package(&text, file == path, package, &exact)?)?;
            }
            pinned.push(exact);
        }
    }
    Ok(vec![Edit {
        name: "pin_packages",
        summary: format!("The task now installs {}.", text::some_of(&pinned)),
        draft,
    }])
}

/// Gives one spelling for a package's name, without its extras.
fn plain(name: &str) -> String {
    name.split('[').next().unwrap_or(name).to_lowercase().replace(['_', '.'], "-")
}

/// In a script, only the arguments of commands that install something are changed.
fn replace_package(text: &str, is_script: bool, package: &str, exact: &str) -> Result<String> {
    let word = Regex::new(&format!(r#"(?m)(^|[\s'"]){}($|[\s'"])"#, regex::escape(package)))?;
    let replace = |text: &str| {
        word.replace_all(text, |found: &Captures| format!("{}{exact}{}", &found[1], &found[2])).into_owned()
    };
    let arguments = pattern!(r"(\b(pip[\d.]*|npm|pnpm|yarn|uv|tool) +(install|add|i)|--with)\b(\\\s*\n|[^\n;&|])*");
    Ok(if is_script {
        arguments.replace_all(text, |found: &Captures| replace(&found[0])).into_owned()
    } else {
        replace(text)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_is_pinned_only_where_it_is_installed() {
        let script = "RUN pip install pytest-cov \\\n  pytest && pytest --version\nRUN echo pytest\n";
        let pinned = replace_package(script, true, "pytest", "pytest==8.1").unwrap();
        assert_eq!(pinned, script.replace("  pytest &&", "  pytest==8.1 &&"));
        assert_eq!(replace_package("a>=1 # why\nab\n", false, "a>=1", "a==2").unwrap(), "a==2 # why\nab\n");
    }
}
