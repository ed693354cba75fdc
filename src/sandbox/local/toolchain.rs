//! Decides which parts of the host count as its toolchain. A session sees only those, and cannot write them.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use itertools::{Itertools, iproduct};
use walkdir::{DirEntry, WalkDir};

use crate::model::Digest;
use crate::util::files;

/// Every session sees the paths that match these patterns, which are separated by spaces.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store \
    /etc/alternatives /etc/ld.so.cache /etc/protocols /etc/services /etc/mime.types /etc/java-* \
    /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/ca-trust /etc/pki/tls/certs";

/// People keep projects and settings in these places under `/usr`, so sessions get empty ones.
pub const MASKED: &[&str] = &["/usr/src", "/usr/local/src", "/usr/local/etc"];

const RUNTIME: &[&str] = &["lib", "lib64", "libexec", "include"];

/// Each row has marker files, and the folders that programs need if a marker is beside their `bin`.
/// The whole parent folder is never mounted, because `~/.cargo` and `~/.local` hold credentials too.
const LAYOUTS: &[(&[&str], &[&str])] = &[
    (&["bin/python3", "bin/python", "bin/node", "bin/ruby", "bin/perl"], RUNTIME),
    (&["bin/java", "bin/rustc", "bin/gcc", "conda-meta"], RUNTIME),
    (&["pyvenv.cfg"], &["pyvenv.cfg", "lib", "lib64", "share"]),
    (&["conda-meta"], &["share", "ssl"]),
    (&["bin/java"], &["conf", "jmods"]),
    (&["shims"], &["bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", "nodenv.d"]),
    (&["bin/cargo"], &["registry", "git"]),
    (&["pkg/tool"], &["src", "pkg", "lib", "VERSION", "go.env"]),
    (&["pkg/mod"], &["pkg/mod"]),
    (&["../.local"], &["lib"]),
];

/// These variables say which toolchain to use, and are the only host variables that a session sees.
const SELECTORS: &[&str] = &["VIRTUAL_ENV", "PYENV_VERSION", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME"];

pub struct Toolchain {
    pub bubblewrap: PathBuf,
    /// No mount lies inside another.
    pub mounts: Vec<PathBuf>,
    pub variables: BTreeMap<&'static str, OsString>,
    /// The host's home path, so that tools find their files; it holds nothing else.
    pub home: PathBuf,
    /// A digest of the versions of installed programs and of the added folders, and of the names of packages.
    pub fingerprint: Digest,
}

impl Toolchain {
    pub fn of_host(extra: &[PathBuf]) -> Self {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let mut host_path = env::split_paths(&variable("PATH").unwrap_or_default()).collect_vec();
        host_path.retain(|folder| folder.is_absolute());
        let home = variable("HOME").map(|home| normal(home.as_ref()));
        let home = home.filter(|home| home.is_absolute() && home.parent().is_some()).unwrap_or("/root".into());
        let mut visible = VisiblePaths { home, ..VisiblePaths::default() };
        visible.paths.extend(SYSTEM.split(' ').flat_map(matches));

        let extra: Vec<_> = extra.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        visible.paths.extend(extra.iter().cloned());
        let prefixes = extra.iter().cloned().chain(variable("VIRTUAL_ENV").map(PathBuf::from));
        let usual = ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from);
        let folders = prefixes.map(|prefix| prefix.join("bin")).chain(host_path.iter().cloned()).chain(usual);
        let path = folders.map(|folder| normal(&folder)).filter(|folder| holds_programs(folder)).unique().collect_vec();
        path.iter().for_each(|folder| visible.add_programs(folder));
        if path.iter().any(|folder| folder.join("rustup").exists()) {
            let rustup = variable("RUSTUP_HOME").map_or(visible.home.join(".rustup"), PathBuf::from);
            visible.add_existing(&rustup, &["toolchains", "settings.toml"]);
        }

        let mut variables = BTreeMap::from_iter(SELECTORS.iter().filter_map(|&name| Some((name, variable(name)?))));
        variables.insert("PATH", env::join_paths(&path).unwrap_or("/usr/bin:/bin".into()));
        variables.insert("HOME", visible.home.clone().into());
        variables.insert("LANG", "C.UTF-8".into());

        let mounts = visible.outermost();
        let bubblewrap = host_path.iter().map(|folder| folder.join("bwrap")).find(|program| program.is_file());
        let fingerprint = fingerprint(&path, &extra, &mounts, &variables);
        Self { bubblewrap: bubblewrap.unwrap_or("bwrap".into()), mounts, variables, home: visible.home, fingerprint }
    }

    pub fn leaves_writable(&self, path: &Path) -> bool {
        MASKED.iter().any(|mask| path.starts_with(mask)) || !self.mounts.iter().any(|mount| path.starts_with(mount))
    }
}

#[derive(Default)]
struct VisiblePaths {
    home: PathBuf,
    paths: BTreeSet<PathBuf>,
    visited: BTreeSet<PathBuf>,
}

impl VisiblePaths {
    /// Adds a folder of programs, the folders that they need beside it, and the targets of its links.
    fn add_programs(&mut self, folder: &Path) {
        let Some(prefix) = folder.parent().filter(|_| self.visited.insert(folder.to_owned())) else { return };
        self.paths.insert(folder.to_owned());
        if !self.home.starts_with(prefix) {
            let is_marked = |marker: &&str| match marker.strip_prefix("../") {
                Some(name) => prefix.ends_with(name),
                None => prefix.join(marker).exists(),
            };
            for (_, parts) in LAYOUTS.iter().filter(|(markers, _)| markers.iter().any(is_marked)) {
                self.add_existing(prefix, parts);
            }
        }
        // A virtual environment with copied programs names its base only here.
        let settings = files::read_text(&prefix.join("pyvenv.cfg")).unwrap_or_default();
        let base = settings.lines().find_map(|line| line.strip_prefix("home = "));
        if let Some(base) = base.map(|base| normal(base.trim().as_ref())).filter(|base| holds_programs(base)) {
            self.add_programs(&base);
        }
        for program in files::list(folder).unwrap_or_default() {
            self.follow(&program);
        }
    }

    fn follow(&mut self, link: &Path) {
        let (Ok(target), Some(folder)) = (link.read_link(), link.parent()) else { return };
        let target = normal(&folder.join(target));
        if !target.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0) {
            return;
        }
        match target.parent().filter(|folder| holds_programs(folder)) {
            Some(folder) => self.add_programs(folder),
            None if self.paths.insert(target.clone()) => self.follow(&target),
            None => {}
        }
    }

    fn add_existing(&mut self, prefix: &Path, parts: &[&str]) {
        self.paths.extend(parts.iter().map(|part| prefix.join(part)).filter(|path| path.exists()));
    }

    fn outermost(&self) -> Vec<PathBuf> {
        let is_outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|parent| self.paths.contains(parent));
        self.paths.iter().filter(is_outermost).cloned().collect()
    }
}

/// People put whole projects, and even their home, on `PATH`. Those are no toolchain.
fn holds_programs(folder: &Path) -> bool {
    folder.is_absolute() && folder.is_dir() && ["bin", "sbin", "shims"].iter().any(|name| folder.ends_with(name))
}

/// Resolves `..` without following links, since the sandbox must offer the very path that a link spells.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(part);
        }
    }
    normal
}

fn matches(pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob(pattern).into_iter().flatten().flatten()
}

fn fingerprint(
    path: &[PathBuf],
    extra: &[PathBuf],
    mounts: &[PathBuf],
    variables: &BTreeMap<&str, OsString>,
) -> Digest {
    let under = |folder: &Path, pattern: &str| {
        matches(&format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy())))
    };
    let programs = path.iter().flat_map(|folder| files::list(folder).unwrap_or_default());
    let mut parts = programs.map(|program| (version(&program), program)).collect_vec();
    // Python and git write to these folders when they only read the rest.
    let is_stable = |entry: &DirEntry| entry.file_name() != "__pycache__" && entry.file_name() != ".git";
    let entries =
        extra.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_stable));
    let extra_files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
    parts.extend(extra_files.map(|entry| (version(entry.path()), entry.into_path())));
    let (libraries, packages) = (["", "lib/", "*/lib/"], ["python*/*-packages/*-info", "node_modules/*"]);
    for (mount, library, package) in iproduct!(mounts, libraries, packages) {
        parts.extend(under(mount, &format!("{library}{package}")).map(|name| (String::new(), name)));
    }
    let parts = parts.iter().flat_map(|(version, name)| [name.as_os_str(), version.as_ref()]);
    Digest::of_parts(parts.chain(variables.values().map(OsString::as_os_str)).map(|part| part.as_encoded_bytes()))
}

/// Tells one version of a file from another without reading it, which would take too long for every program.
fn version(file: &Path) -> String {
    let metadata = file.metadata().ok().filter(|metadata| metadata.is_file());
    let state = metadata.map(|it| (it.len(), it.permissions().mode(), it.mtime(), it.mtime_nsec()));
    format!("{state:?} {:?}", file.read_link().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fingerprint_follows_the_files_on_the_path_and_in_added_folders() {
        let folder = tempfile::tempdir().unwrap();
        let [path, extra] = ["bin", "extra"].map(|name| [folder.path().join(name)]);
        let now = || fingerprint(&path, &extra, &[], &BTreeMap::new());
        for (file, content, counts) in [
            ("bin/tool", "1", true),
            ("bin/tool", "22", true),
            ("extra/libexec/helper", "1", true),
            ("extra/libexec/helper", "22", true),
            ("extra/libexec/__pycache__/helper.pyc", "", false),
        ] {
            let before = now();
            files::write(&folder.path().join(file), content).unwrap();
            assert_eq!(before != now(), counts, "{file}");
        }
    }
}
