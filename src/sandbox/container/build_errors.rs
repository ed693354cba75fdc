//! Reads the output of a failed build, to say what went wrong and whose fault it is.

use itertools::Itertools;

use crate::sandbox::outages::{has_any, is_outage};
use crate::util::process::Output;
use crate::util::text;

/// With these, Docker's two builders and Podman say that an instruction failed.
const FAILED_INSTRUCTION: &str = "returned a non-zero code|did not complete successfully|copy failed|add failed|\
    failed to compute cache key|parse error|while running runtime|checking on sources under";
/// Lines with these are the engine's own remarks, which say nothing of the cause.
const REMARKS: &str = "legacy builder is deprecated|install the buildx|/go/buildx|--->|intermediate container";

/// Tells whether the Dockerfile itself is to blame. In doubt, it is not.
pub fn blames_dockerfile(output: &Output, dockerfile: &str) -> bool {
    let log = output.log();
    // Only BuildKit knows here-documents.
    let is_beyond_builder = dockerfile.contains("<<") && !log.contains("load build definition");
    has_any(&log, FAILED_INSTRUCTION) && !is_outage(&log) && !is_beyond_builder
}

/// Gives the last words of the failed instruction, and then the engine's.
pub fn cause(output: &Output) -> String {
    let last_lines = |stream: &[u8]| {
        // Docker colours an instruction's errors, which need not end their line.
        let stream = String::from_utf8_lossy(stream).replace("\x1b[91m", "").replace("\x1b[0m", "\n");
        let lines = stream.lines().map(str::trim);
        // BuildKit ends by quoting the Dockerfile, with a bar after each line's number.
        let is_quote = |line: &str| line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" |");
        let lines =
            lines.filter(|line| line.contains(char::is_alphanumeric) && !has_any(line, REMARKS) && !is_quote(line));
        lines.tail(4).map(text::brief).collect_vec()
    };
    let lines = [last_lines(&output.stdout), last_lines(&output.stderr)].concat();
    if lines.is_empty() { output.complaint() } else { lines.join(" / ") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::process::Exit;

    fn legacy(step_said: &str) -> Output {
        let stdout = format!(
            "Step 2/2 : RUN ./x\n ---> Running in 1\n\x1b[91m{step_said}\x1b[0mRemoving intermediate container 1"
        )
        .into();
        let stderr = "DEPRECATED: The legacy builder is deprecated.\n  Install the buildx component\n\n\
            The command '/bin/sh -c ./x' returned a non-zero code: 1";
        Output { exit: Exit::Code(1), stdout, stderr: stderr.into() }
    }

    #[test]
    fn the_cause_is_the_instructions_error_and_not_the_banner() {
        let expected = "Step 2/2 : RUN ./x / no such table / The command '/bin/sh -c ./x' returned a non-zero code: 1";
        assert_eq!(cause(&legacy("no such table")), expected);
    }

    #[test]
    fn outages_and_old_builders_are_not_the_dockerfiles_fault() {
        assert!(blames_dockerfile(&legacy("no such table"), "RUN ./x"));
        assert!(!blames_dockerfile(&legacy("no such table"), "RUN <<END"));
        for trouble in ["curl: (6) Could not resolve host: a", "write error: No space left on device"] {
            assert!(!blames_dockerfile(&legacy(trouble), "RUN ./x"));
        }
        assert!(!blames_dockerfile(&Output { stderr: "pull access denied".into(), ..legacy("") }, "FROM a"));
    }
}
