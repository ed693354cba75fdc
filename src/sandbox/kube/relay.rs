//! `kubectl exec` exits alike for a failed command and a broken connection, and a stream can end
//! early without an error. So vaudit does not rely on it: a script in the pod counts the input,
//! keeps the time and writes the ending on both streams, and output without both marks is no result.

use std::time::Duration;

use crate::sandbox::session::Invocation;
use crate::util::process::{Exit, Output};

/// How long a pod waits for its next command.
pub const IDLE: Duration = Duration::from_secs(600);
pub const LONGEST_COMMAND: Duration = Duration::from_secs(48 * 3600);

pub struct Relay {
    mark: String,
}

/// A command whose ending did not arrive.
#[derive(Debug)]
pub struct CutOff {
    /// A command that has not started is safe to send again, because the pod runs it at most once.
    pub started: bool,
    pub complaint: String,
}

impl Relay {
    pub fn new() -> Self {
        // An ending is shorter than the note of a gap, so output that lost its middle stays over its limit.
        Self { mark: format!("{:016x}", fastrand::u64(..)) }
    }

    /// Lists what goes before the call's own arguments. `user` is `None` for the pod's own.
    pub fn arguments(&self, call: &Invocation, user: Option<&str>) -> Vec<String> {
        let limit = format!("{:.3}", call.timeout.clamp(Duration::from_millis(1), LONGEST_COMMAND).as_secs_f64());
        let (input_bytes, idle) = (call.input.len().to_string(), IDLE.as_secs().to_string());
        let script = ["bash", "-c", include_str!("relay.sh"), "vaudit"];
        let arguments = [&self.mark, &input_bytes, &limit, &idle, user.unwrap_or_default()];
        script.into_iter().chain(arguments).map(str::to_owned).collect()
    }

    /// Extracts the command's own output from that of kubectl.
    pub fn decode(&self, mut output: Output) -> Result<Output, CutOff> {
        let opening = format!("<{}>", self.mark);
        let start = output.stderr.windows(opening.len()).position(|window| window == opening.as_bytes());
        if let Some(start) = start {
            output.stderr.drain(..start + opening.len());
        }
        let endings = start.and(self.ending(&output.stdout)).zip(self.ending(&output.stderr));
        let Some(((stdout_end, exit), (stderr_end, _))) = endings else {
            output.stdout.clear();
            let started = start.is_some() || output.exit == Exit::TimedOut;
            return Err(CutOff { started, complaint: output.complaint() });
        };
        output.stdout.truncate(stdout_end);
        output.stderr.truncate(stderr_end);
        Ok(Output { exit, ..output })
    }

    /// Returns the position of a stream's closing mark, and what the mark says.
    fn ending(&self, stream: &[u8]) -> Option<(usize, Exit)> {
        let closing = format!("<{}:", self.mark);
        let at = stream.windows(closing.len()).rposition(|window| window == closing.as_bytes())?;
        let rest = stream.get(at + closing.len()..)?;
        let word = str::from_utf8(rest.get(..rest.iter().position(|&byte| byte == b'>')?)?).ok()?;
        Some((at, if word == "late" { Exit::TimedOut } else { Exit::Code(word.parse().ok()?) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(exit: Exit, stdout: &str, stderr: &str) -> Result<Output, CutOff> {
        Relay { mark: "m".into() }.decode(Output { exit, stdout: stdout.into(), stderr: stderr.into() })
    }

    #[test]
    fn only_the_pod_says_how_a_command_ended() {
        let output = decode(Exit::Code(1), "out<m:17>", "warning\n<m>err<m:17>connection reset").unwrap();
        assert_eq!((output.exit, output.log()), (Exit::Code(17), "outerr".into()));
        assert_eq!(decode(Exit::Code(0), "<m:late>", "<m><m:late>").unwrap().exit, Exit::TimedOut);
    }

    #[test]
    fn a_stream_that_is_cut_anywhere_is_no_result() {
        let (stdout, stderr) = ("out<m:17>", "<m>err<m:17>");
        for exit in [Exit::Code(0), Exit::Code(1), Exit::Killed, Exit::TimedOut] {
            assert!((0..stdout.len()).all(|kept| decode(exit, &stdout[..kept], stderr).unwrap_err().started));
            assert!((0..stderr.len()).all(|kept| decode(exit, stdout, &stderr[..kept]).is_err()));
        }
        assert!(!decode(Exit::Code(1), "", "connection refused").unwrap_err().started);
    }
}
