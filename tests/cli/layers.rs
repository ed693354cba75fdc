//! The groups of modules in `lib.rs` are layers.

use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

#[test]
fn a_module_imports_only_from_the_groups_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (paths, first_name) =
        (Regex::new(r"crate::(\{[^;]*\};|\w+)").unwrap(), Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap());
    let mut above = Vec::new();
    for group in include_str!("../../src/lib.rs").split("\n\n") {
        let modules: Vec<_> = group.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
        for module in &modules {
            let entries = [source.join(module), source.join(format!("{module}.rs"))].into_iter().flat_map(WalkDir::new);
            for file in entries.flatten().filter(|entry| entry.path().extension().is_some_and(|end| end == "rs")) {
                let code = std::fs::read_to_string(file.path()).unwrap();
                for import in paths.captures_iter(&code) {
                    for name in first_name.captures_iter(&import[1]).map(|name| name[1].to_owned()) {
                        let is_module = source.join(&name).is_dir() || source.join(format!("{name}.rs")).exists();
                        let is_allowed = !is_module || name == *module || above.contains(&name.as_str());
                        assert!(is_allowed, "{} imports {name}", file.path().display());
                    }
                }
            }
        }
        above.extend(modules);
    }
    assert_eq!(above.last(), Some(&"cli"));
}
