//! Tries failed work again, and warns the user each time.

use std::time::Duration;

use anyhow::Result;

use crate::util::cancel::{Cancel, Cancelled};

/// Repeats `attempt` until it succeeds or `next_wait` returns `None`. `next_wait` gets the error and
/// the number of failures so far. Each warning starts with `problem` and quotes the error.
pub fn run<T>(
    problem: &str,
    cancel: &Cancel,
    mut attempt: impl FnMut() -> Result<T>,
    mut next_wait: impl FnMut(&anyhow::Error, u32) -> Option<Duration>,
) -> Result<T> {
    let mut failures = 0;
    loop {
        let result = attempt();
        let Err(error) = &result else { return result };
        failures += 1;
        let Some(time) = next_wait(error, failures) else { return result };
        wait(&format!("{problem} ({error:#})"), time, cancel)?;
    }
}

/// Warns of a retry and waits for it. `cause` starts the sentence, and must hold no secret.
pub fn wait(cause: &str, time: Duration, cancel: &Cancel) -> Result<(), Cancelled> {
    cancel.check()?;
    let when = if time.is_zero() { "at once".into() } else { format!("in {:.1} seconds", time.as_secs_f64()) };
    tracing::warn!("{cause}, so vaudit tries again {when}.");
    cancel.sleep(time)
}

/// Returns a wait that grows by `factor` with each failure. It varies by a quarter, so that parallel calls spread out.
pub fn back_off(first_seconds: f64, factor: f64, failures: u32) -> Duration {
    let seconds = first_seconds * factor.powf(f64::from(failures) - 1.0) * (0.75 + fastrand::f64() / 2.0);
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;
    use crate::util::tests::warnings_of;

    #[test]
    fn each_retry_is_a_warning_with_its_cause_and_its_wait() {
        let (cancel, waits) = (Cancel::simulated(), [Duration::ZERO, Duration::from_secs(90)]);
        let next_wait = |_: &_, failures| waits.get(failures as usize - 1).copied();
        let (result, warnings) = warnings_of(|| run::<()>("It failed", &cancel, || bail!("busy"), next_wait));
        assert_eq!((result.unwrap_err().to_string(), cancel.waits()), ("busy".into(), waits.into()));
        assert_eq!(
            warnings,
            [
                "It failed (busy), so vaudit tries again at once.",
                "It failed (busy), so vaudit tries again in 90.0 seconds."
            ]
        );
    }

    #[test]
    fn cancelled_work_is_not_tried_again() {
        let cancel = Cancel::simulated();
        cancel.cancel();
        let (result, warnings) = warnings_of(|| run::<()>("", &cancel, || bail!("busy"), |_, _| Some(Duration::ZERO)));
        assert!(result.unwrap_err().is::<Cancelled>() && warnings.is_empty());
    }

    #[test]
    fn a_back_off_cannot_overflow() {
        assert_eq!(back_off(1.0, 2.0, u32::MAX), Duration::MAX);
    }
}
