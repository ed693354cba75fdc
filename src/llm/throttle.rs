//! Limits the calls that a server gets at once. A rate limit halves the number, and answers slowly raise it.

use parking_lot::Mutex;

use crate::util::cancel::{Cancel, Cancelled, POLL};

#[derive(Default)]
pub struct Throttle(Mutex<Window>);

#[derive(Default)]
struct Window {
    in_flight: usize,
    /// There is no limit until the server first reports a rate limit.
    limit: Option<f64>,
    /// How often the limit was halved. Calls that started together halve it only once.
    halvings: usize,
}

pub struct Permit<'a> {
    throttle: &'a Throttle,
    halvings: usize,
}

impl Throttle {
    pub fn admit(&self, cancel: &Cancel) -> Result<Permit<'_>, Cancelled> {
        loop {
            if let Some(permit) = self.try_admit() {
                return Ok(permit);
            }
            cancel.sleep(POLL)?;
        }
    }

    fn try_admit(&self) -> Option<Permit<'_>> {
        let mut state = self.0.lock();
        state.limit.is_none_or(|limit| state.in_flight < limit as usize).then(|| {
            state.in_flight += 1;
            Permit { throttle: self, halvings: state.halvings }
        })
    }
}

impl Permit<'_> {
    pub fn end(self, was_limited: bool) {
        let mut state = self.throttle.0.lock();
        if !was_limited {
            state.limit = state.limit.map(|limit| limit + 1.0 / limit);
        } else if state.halvings == self.halvings {
            state.halvings += 1;
            state.limit = Some((state.in_flight as f64 / 2.0).max(1.0));
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.throttle.0.lock().in_flight -= 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_of_refusals_halves_the_calls_once_and_answers_bring_them_back() {
        let throttle = Throttle::default();
        let round = |was_limited| {
            let permits: Vec<_> = (0..8).map_while(|_| throttle.try_admit()).collect();
            permits.into_iter().map(|permit| permit.end(was_limited)).count()
        };
        assert_eq!([true; 5].map(round), [8, 4, 2, 1, 1]);
        assert_eq!([false; 10].map(round), [1, 2, 2, 3, 4, 5, 6, 7, 7, 8]);
    }
}
