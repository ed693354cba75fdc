//! Cuts pods off from the network. Every cluster accepts a network policy, but only some enforce it.

use std::time::Duration;

use anyhow::{Context, Result};

use super::api::{Api, POLICIES, Refusal};
use super::manifest::{POLICY, offline_policy};
use crate::sandbox::{Image, Script};
use crate::util::cancel::Cancel;
use crate::util::process::Exit;

const ENFORCED: &str = "vaudit/enforced";
const UNREACHABLE: i32 = 65;
/// This script tries the cluster's own API service several times, as a policy may reach a new pod late.
const PROBE: &str = r#"for _ in 1 2 3; do
    sleep 1
    : >"/dev/tcp/${KUBERNETES_SERVICE_HOST:?}/${KUBERNETES_SERVICE_PORT:?}" || exit "$1"
done"#;

/// Creates the policy if it is missing, and says whether it holds for `offline`. The answer is kept on the
/// policy, so that a later run needs no pod to learn it.
pub fn deny(api: &Api, offline: &dyn Image, cancel: &Cancel) -> Result<bool> {
    let advice = || format!("cannot set up the network policy {POLICY} (the role must allow it)");
    match api.get(POLICIES, &format!("/{POLICY}"), cancel) {
        Ok(ref policy) if let Some(known) = policy["metadata"]["annotations"][ENFORCED].as_str() => {
            return Ok(known == "true");
        }
        Err(error) if Refusal::is(&error, "(NotFound)") => api.create(POLICIES, &offline_policy(), cancel),
        answer => answer.map(drop),
    }
    .with_context(advice)?;
    let arguments = [UNREACHABLE.to_string()];
    let probe = Script::new(PROBE).arguments(&arguments).timeout(Duration::from_secs(30));
    let is_enforced = matches!(offline.start(cancel)?.run(&probe)?.exit, Exit::TimedOut | Exit::Code(UNREACHABLE));
    let note = format!("{ENFORCED}={is_enforced}");
    api.ask_with_retries(&["annotate", "--overwrite", "networkpolicy", POLICY, &note], &[], cancel)
        .with_context(advice)?;
    Ok(is_enforced)
}
