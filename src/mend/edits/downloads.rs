//! Moves what `test.sh` downloads into the image, and takes the network from the verifier.

use std::ops::Range;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::test_script::TestScript;
use super::{DOCKERFILE, Edit, Edits, built_dockerfile, manifest};
use crate::checks::has_download;
use crate::mend::draft::{Draft, TEST_SCRIPT};
use crate::mend::verifier::Verifier;
use crate::util::text::pattern;

pattern!(UPDATES_INDEX = r"^(apt-get|apt|apk) (-\S+ )*update\b");
// A download may rely on these commands, and so may the tests.
pattern!(PREPARES = r"^(source|\.|export) |^uv (venv|init)\b|^python[\d.]* -m venv ");
pattern!(INSTALLS_WITH_UV = r"\buv (pip install|add)\b");

pub fn move_to_image<'a>(draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    let dockerfile = built_dockerfile(draft, verifier)?;
    let (script, instruction) = split(&TestScript::of(draft)?)?;
    let mut draft = draft.clone();
    let comment = "# The verifier's tools are installed here, so that grading needs no network.";
    draft.write(DOCKERFILE, format!("{}\n\n{comment}\n{instruction}\n", dockerfile.trim_end()))?;
    draft.write(TEST_SCRIPT, script)?;
    manifest::set_verifier(&mut draft, "network_mode", "no-network", &[])?;
    let summary = "The image installs what test.sh used to download, and the verifier has no network.".into();
    Ok(vec![Edit { name: "install_in_image", summary, draft }])
}

/// Gives the script without its downloads, and the Dockerfile's instruction that makes them instead.
fn split(script: &TestScript) -> Result<(String, String)> {
    let (setup, source) = (script.setup()?, |range: &Range<usize>| &script.text[range.clone()]);
    let fetches = |command: &str| has_download(command) || UPDATES_INDEX.is_match(command);
    let needed = setup.iter().rposition(|it| has_download(source(it))).map_or(0, |last| last + 1);
    let moved = setup[..needed].iter().map(source).filter(|it| fetches(it) || PREPARES.is_match(it)).collect_vec();
    ensure!(!moved.is_empty(), "test.sh has no plain command that downloads before the tests start");
    ensure!(
        moved.iter().all(|it| !it.contains("/tests")),
        "a download needs a file of the tests, which the image lacks"
    );

    let mut text = script.text.clone();
    for range in setup[..needed].iter().rev().filter(|it| fetches(source(it))) {
        if INSTALLS_WITH_UV.is_match(source(range)) {
            // uv fills a new environment each time, and now does so from the cache that the image has.
            text.replace_range(range.clone(), &INSTALLS_WITH_UV.replace_all(source(range), "$0 --offline"));
        } else {
            let line_end = usize::from(text[range.end..].starts_with('\n'));
            text.replace_range(range.start..range.end + line_end, "");
        }
    }
    // A Dockerfile's shell is not bash.
    let commands = moved.iter().map(|it| pattern!(r"^source ").replace(it, ". ")).join(" \\\n    && ");
    Ok((text, format!("RUN cd \"$(mktemp -d)\" \\\n    && {commands}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_text(text: &str) -> Result<(String, String)> {
        split(&TestScript::parse(text.into(), &|_| false)?)
    }

    #[test]
    fn downloads_move_with_the_commands_that_they_rely_on() {
        let script = "apt-get update\ncurl -L https://example.com/uv.sh | sh\nsource ~/env\n./start-server\n\
                      uv venv .v\nuv pip install pytest==8\nexport A=1\nuv run pytest\n";
        let (script, instruction) = split_text(script).unwrap();
        assert_eq!(
            script,
            "source ~/env\n./start-server\nuv venv .v\nuv pip install --offline pytest==8\nexport A=1\nuv run pytest\n"
        );
        assert_eq!(
            instruction.replace(" \\\n    &&", ";"),
            "RUN cd \"$(mktemp -d)\"; apt-get update; curl -L https://example.com/uv.sh | sh; . ~/env; uv venv .v; \
             uv pip install pytest==8"
        );
    }

    #[test]
    fn a_download_that_the_image_cannot_make_is_refused() {
        for script in [
            "pip install -r /tests/requirements.txt\npytest",
            "if [ -f a ]; then pip install a; fi\npytest",
            "uvx --with a pytest",
        ] {
            assert!(split_text(script).is_err(), "{script}");
        }
    }
}
