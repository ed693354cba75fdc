//! Reads the commands of a shell script or a Dockerfile, to find those that install or download something.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::util::text::pattern;

/// The word after each of these options is its value, and no package.
const VALUED_OPTIONS: &str = "\
    -r --requirement -e --editable -i --index-url --extra-index-url --index -f --find-links -t --target --prefix -p \
    --python --root --trusted-host --timeout --retries --only-binary --no-binary --platform -d --dest --registry \
    --cache-dir --features -n --name -c --channel --upgrade-strategy";
/// These only install other packages, and nearly every image takes the newest.
const TOOLS: [&str; 6] = ["pip", "setuptools", "wheel", "uv", "npm", "build"];

/// A simple command, which may be continued over several lines.
pub struct Command {
    pub words: Vec<String>,
    pub lines: RangeInclusive<usize>,
}

pub fn split(script: &str) -> Vec<Command> {
    let (mut code, mut line_starts) = (String::new(), Vec::new());
    for line in script.split_inclusive('\n') {
        line_starts.push(code.len());
        // Neither a comment nor an empty line ends a command that is continued.
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            code += &pattern!(r"\\\s*\n").replace(line, " ");
        }
    }
    let line_at = |byte: usize| line_starts.partition_point(|&start| start <= byte);
    let command = |source: &str| {
        let words = shlex::split(source).unwrap_or(source.split_whitespace().map(Into::into).collect());
        let start = source.trim_start().as_ptr().addr() - code.as_ptr().addr();
        Command { words, lines: line_at(start)..=line_at(start + source.trim().len()) }
    };
    let is_run = |it: &Command| it.words.first().is_some_and(|first| !["echo", "printf"].contains(&first.as_str()));
    pattern!(r"&&|\|\|?|[;\r\n]").split(&code).map(command).filter(is_run).collect()
}

/// Names the packages that the command installs at whatever version is newest. `read` gives a requirements file.
pub fn unpinned(command: &[String], read: impl Fn(&str) -> Option<String>) -> Vec<String> {
    // Each of these fixes the versions for the whole command.
    let is_fixed =
        command.iter().any(|word| ["--constraint", "--version", "-v", "--rev", "--tag"].contains(&word.as_str()))
            || command.iter().tuple_windows().any(|(option, value)| option == "-c" && value.ends_with(".txt"));
    let files = command.iter().tuple_windows().filter(|(option, _)| ["-r", "--requirement"].contains(&option.as_str()));
    let listed: String = files.filter(|_| installer(command).is_some()).filter_map(|(_, path)| read(path)).join("\n");
    let listed = listed.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
    // An upper bound keeps out the releases that break things.
    let has_version = pattern!(r"[=<]=?\s*\d|==|.@(v?\d|[0-9a-f]{7})|\$");
    let is_open = |package: &&str| {
        let has_lower_bound_only = package.contains('>') && !package.contains('<');
        is_package(package) && !TOOLS.contains(package) && (has_lower_bound_only || !has_version.is_match(package))
    };
    packages(command).into_iter().chain(listed).filter(|it| !is_fixed && is_open(it)).map(Into::into).collect()
}

pub fn downloads(command: &[String]) -> bool {
    let has = |words: &[&str]| command.iter().any(|word| words.contains(&word.as_str()));
    let is_remote =
        |word: &String| pattern!(r"^https?://[\w.-]+\.[A-Za-z]{2,}(/|:|$)").is_match(word) && !word.contains(".local");
    let installs = !packages(command).is_empty() || installer(command).is_some() && has(&["-r"]);
    !has(&["--no-index", "--offline"])
        && (installs
            || has(&["curl", "wget", "clone"]) && command.iter().any(is_remote)
            || has(&["apt-get", "apt", "apk", "dnf", "yum"]) && has(&["install", "add"])
            || has(&["npm"]) && has(&["ci"]))
}

/// Gives the position of the word, such as `install`, after which a package manager takes its packages.
fn installer(command: &[String]) -> Option<usize> {
    let installs = pattern!(
        r"(^|/)((pip[\d.]*|pipx|tool|cargo|gem|conda|mamba|micromamba) install|(npm|pnpm|bun) (install|i|add)",
        r"|(uv|yarn|poetry|global) add|go (install|get)|pip[\d.]* download)$"
    );
    command
        .iter()
        .tuple_windows()
        .position(|(tool, verb)| installs.is_match(&format!("{tool} {verb}")))
        .map(|at| at + 1)
}

fn packages(command: &[String]) -> Vec<&str> {
    let pairs = command.iter().map(String::as_str).tuple_windows();
    let Some(verb) = installer(command) else {
        let is_uv = command.iter().any(|word| word == "uv" || word == "uvx");
        return pairs.filter(|(option, _)| is_uv && ["--with", "-w"].contains(option)).map(|(_, name)| name).collect();
    };
    let arguments = pairs.skip(verb).take_while(|(_, word)| !pattern!(r"^[\d&]?>").is_match(word));
    let named = arguments.filter(|(before, _)| !VALUED_OPTIONS.split(' ').any(|option| option == *before));
    named.map(|(_, word)| word).filter(|word| is_package(word)).collect()
}

/// Tells a package in a registry or in git from an option, a local path and the URL of one file.
fn is_package(word: &str) -> bool {
    let is_local = pattern!(r"://|\.(whl|gz|zip|tgz|txt)$|^[\w-]+/");
    word.starts_with("git+")
        || word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@') && !is_local.is_match(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_packages_without_an_upper_bound_are_unpinned() {
        let script = "RUN python3 -m pip install -U pip --index-url https://x.invalid a 'b>=1' \\\n  # why\n  c==1 'd<2' -e . >log\n\
            RUN npm i -g e f@1.2.0 @s/g @s/h@2 i@latest && npm ci; go install x.io/j@latest x.io/k@v1.0.0\n\
            cargo install l --version 1 || cargo install m\nuvx -w n -w o==1 pytest\npip install -r /app/r.txt ./p q/r\n\
            # pip install s\necho pip install t\napt-get install u\npip install -c pins.txt v\npip install git+https://x.invalid/z git+https://x.invalid/y@v1";
        let read = |path: &str| (path == "/app/r.txt").then(|| "w  # x\ny==1\n--no-deps\n".into());
        let found = split(script).iter().flat_map(|command| unpinned(&command.words, read)).join(" ");
        assert_eq!(found, "a b>=1 e @s/g i@latest x.io/j@latest m n w git+https://x.invalid/z");
    }

    #[test]
    fn a_local_service_or_package_is_no_download() {
        let fetches = |script| split(script).iter().any(|command| downloads(&command.words));
        for script in ["curl -fsS https://tools.invalid/r.sh | sh", "apt-get install -y jq", "uvx --with a==1 pytest"] {
            assert!(fetches(script), "{script}");
        }
        for script in
            ["curl http://localhost:80/a.b", "curl http://127.0.0.1/", "pip install -e .", "pip install --no-index a"]
        {
            assert!(!fetches(script), "{script}");
        }
    }
}
