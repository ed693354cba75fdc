//! Tells an outage from a lasting fault by its message, since engines and package managers give no other sign.

/// These phrases show trouble on the way to a server, which may pass.
const NETWORK_TROUBLE: &str = "could not resolve|temporary failure|name or service not known|no such host|getaddrinfo|\
    unable to resolve|network is unreachable|network error|no route to host|dial tcp|connection refused|\
    connection reset|connection error|failed to connect|unable to connect|timed out|timeout exceeded|i/o timeout|\
    tls handshake|certificate verify|unexpected eof|too many requests|toomanyrequests|bad gateway|\
    service unavailable|gateway time|failed to fetch|failed to download";
/// These show a fault of the machine, the engine or the cluster.
const MACHINE_TROUBLE: &str = "no space left|cannot allocate memory|code: 137|status 137|exec format error|\
    requires buildkit|oci runtime|error running container|permission denied while|cannot connect|\
    error during connect|no pod started|took the pod away|tmpdir|did not finish in time";

pub fn is_network_trouble(message: &str) -> bool {
    has_any(message, NETWORK_TROUBLE)
}

pub fn is_outage(message: &str) -> bool {
    is_network_trouble(message) || has_any(message, MACHINE_TROUBLE)
}

/// Looks for any of the phrases, which are in lower case and have bars between them.
pub(super) fn has_any(text: &str, phrases: &str) -> bool {
    let text = text.to_lowercase();
    phrases.split('|').any(|phrase| text.contains(phrase))
}
