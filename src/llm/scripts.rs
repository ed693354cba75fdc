//! Finds the scripts that a command line runs, so that a change to one can be noticed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::{Itertools, chain, iproduct};
use regex::Captures;

use crate::config::command::{has_script_extension, is_interpreter};
use crate::model::Digest;
use crate::util::files;
use crate::util::text::pattern;

/// Hashes the scripts that `command` names when it runs in `folder`. Other files are left out, because a command may
/// write to them, and every verdict would then be paid for again.
pub fn digest(command: &str, folder: &Path, variables: &BTreeMap<String, String>) -> Option<Digest> {
    let words = words(command, variables);
    let after = |is_wanted: fn(&str) -> bool| {
        words.iter().tuple_windows().filter(move |(first, _)| is_wanted(first)).map(|(_, second)| second)
    };
    let folders = chain([folder.to_owned()], after(|word| word == "cd").map(|inner| folder.join(inner))).collect_vec();
    let modules = after(|word| word == "-m").map(|module| module.replace('.', "/"));
    let modules = modules.flat_map(|module| [format!("{module}.py"), format!("{module}/__main__.py")]).collect_vec();
    let interpreted = after(is_interpreter).collect_vec();

    let named = iproduct!(&folders, chain(&words, &modules)).filter_map(|(folder, word)| {
        // An installed binary is left out, so that upgrading an interpreter costs no verdict.
        let (path, is_own) = (folder.join(word), Path::new(word).is_relative());
        let is_executable = path.metadata().ok()?.permissions().mode() & 0o111 != 0;
        (is_script(&path) || interpreted.contains(&word) || is_own && is_executable && word.contains('/'))
            .then_some(path)
    });
    let search_path: Vec<PathBuf> = variables.get("PATH").into_iter().flat_map(std::env::split_paths).collect();
    let installed = words
        .iter()
        .filter_map(|word| search_path.iter().map(|entry| folder.join(entry).join(word)).find(|path| path.is_file()));
    let scripts = chain(named, installed.filter(|path| is_script(path))).flat_map(|path| files::read(&path));
    let digests = scripts.map(Digest::of).unique().collect_vec();
    (!digests.is_empty()).then(|| Digest::of_parts(digests))
}

/// Gives the command's words with their variables filled in. A word may hold further commands, so its parts count too.
fn words(command: &str, variables: &BTreeMap<String, String>) -> Vec<String> {
    let value = |found: &Captures| {
        let name = found.name("name").map_or("HOME", |name| name.as_str());
        variables.get(name).cloned().unwrap_or_default()
    };
    let mut words = Vec::new();
    for word in shlex::Shlex::new(command) {
        let word = pattern!(r"^~|\$\{?(?<name>\w+)\}?").replace_all(&word, value);
        let parts = word.split(|c: char| c.is_whitespace() || ";|&()<>='\"".contains(c));
        words.extend(chain(parts, [&*word]).filter(|part| !part.is_empty()).dedup().map(str::to_owned));
    }
    words
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    let mut read_start = || File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    path.is_file() && (has_script_extension(path) || read_start() && start == *b"#!")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_counts_however_it_is_run_and_a_log_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display().to_string();
        let variables = BTreeMap::from([("PATH".into(), format!("{home}/bin")), ("HOME".into(), home)]);
        for (command, file, counts) in [
            ("python3 -u 'my judge.py' --fast", "my judge.py", true),
            ("cd sub && sh ask|cat", "sub/ask", true),
            ("sh -c 'node j.js; true'", "j.js", true),
            ("python3 -m pkg.judge", "pkg/judge.py", true),
            ("~/a.sh", "a.sh", true),
            ("\"${HOME}/b.sh\"", "b.sh", true),
            ("KEY=1 ask.sh", "bin/ask.sh", true),
            ("tee -a asked | sh a.sh calls.log", "calls.log", false),
            ("cat >>asked", "asked", false),
        ] {
            let [before, after] = ["one", "two"].map(|content| {
                files::write(&folder.path().join(file), content).unwrap();
                digest(command, folder.path(), &variables)
            });
            assert_eq!(before != after, counts, "{command}");
        }
    }
}
