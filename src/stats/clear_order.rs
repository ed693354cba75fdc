//! Tells on which side of zero the interval of a [`lead`] lies, at a small part of the cost of finding its limits.

use std::cmp::Ordering;

use statrs::distribution::{Beta, ContinuousCDF};

use super::difference::joint_margin;
use super::interval::Totals;
use super::leaderboard::equal_weight_size;
use super::{Cluster, Difference, lead};

/// A lead that this many steps leave open is so close to the line that only its limits can decide.
const MOST_STEPS: usize = 16;

/// Returns `Greater` if the interval of the first configuration's [`lead`] is above zero, `Less` if it is below, and
/// otherwise `Equal`. Each cluster must have a trial.
pub fn clear_order(tasks: &[(Cluster, Cluster)], alpha: f64) -> Ordering {
    without_limits(tasks, alpha).unwrap_or_else(|| by_limits(tasks, alpha))
}

fn by_limits(tasks: &[(Cluster, Cluster)], alpha: f64) -> Ordering {
    let Difference { low, high, .. } = lead(tasks, alpha).unwrap_or(Difference::UNKNOWN);
    (low > 0.0).cmp(&(high < 0.0))
}

/// The lead is clear if it exceeds the joint margin of the leader's gains and losses. So this splits the lead into two
/// margins that would just use it up. If both real margins are smaller the lead is clear, and if neither is, it is
/// not. Otherwise the next split gives more to the margin that needs it.
fn without_limits(tasks: &[(Cluster, Cluster)], alpha: f64) -> Option<Ordering> {
    let (mut first, mut second) = (Gains::default(), Gains::default());
    for gap in tasks.iter().map(|(a, b)| a.share() - b.share()) {
        first.add(gap.max(0.0));
        second.add((-gap).max(0.0));
    }
    let order = first.sum.total_cmp(&second.sum);
    let (gains, losses) = match order {
        Ordering::Equal => return Some(order),
        Ordering::Greater => (first, second),
        Ordering::Less => (second, first),
    };
    let size = equal_weight_size(tasks.iter().map(|(a, b)| a.trials.min(b.trials)));
    let (p, q, lower, upper) = (gains.rate(), losses.rate(), gains.beta(size, 0.0)?, losses.beta(size, 1.0)?);
    // No task has both a gain and a loss, so their covariance follows from the two rates.
    let r = if q > 0.0 { -gains.tasks * p * q / (gains.spread(p) * losses.spread(q)).sqrt() } else { 0.0 };

    let (mut too_little, mut too_much) = (0.0, 1.0);
    for _ in 0..MOST_STEPS {
        let share = f64::midpoint(too_little, too_much);
        let scale = Some((p - q) / joint_margin(share, 1.0 - share, r)).filter(|scale| scale.is_finite())?;
        let gains_fit = lower.cdf(p - share * scale) < alpha / 2.0;
        let losses_fit = upper.cdf(q + (1.0 - share) * scale) > 1.0 - alpha / 2.0;
        match (gains_fit, losses_fit) {
            (true, true) => return Some(order),
            (false, false) => return Some(Ordering::Equal),
            (false, true) => too_little = share,
            (true, false) => too_much = share,
        }
    }
    None
}

/// Sums up by how much one configuration did better on each task.
#[derive(Default)]
struct Gains {
    tasks: f64,
    sum: f64,
    squares: f64,
}

impl Gains {
    fn add(&mut self, gain: f64) {
        self.tasks += 1.0;
        self.sum += gain;
        self.squares += gain * gain;
    }

    fn rate(&self) -> f64 {
        self.sum / self.tasks
    }

    fn spread(&self, p: f64) -> f64 {
        self.squares - 2.0 * p * self.sum + self.tasks * p * p
    }

    fn beta(&self, max_size: f64, extreme: f64) -> Option<Beta> {
        let totals = Totals { rate: self.rate(), trials: self.tasks, task_size: 1.0, max_size };
        let (a, b) = totals.shapes(|p| self.spread(p), extreme);
        Beta::new(a, b).ok()
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn the_order_is_that_of_the_limits() {
        let (mut rng, mut seen) = (Rng::with_seed(1), [0; 3]);
        for _ in 0..5000 {
            let most_trials = rng.usize(1..6);
            let [a, b] = [(); 2].map(|()| rng.f64() * 1.2 - 0.1);
            let count = [rng.usize(0..5), rng.usize(5..300)][rng.usize(0..2)];
            let mut cluster = |chance| {
                let trials = rng.usize(1..=most_trials);
                Cluster { events: (0..trials).filter(|_| rng.f64() < chance).count(), trials }
            };
            let tasks: Vec<_> = (0..count).map(|_| (cluster(a), cluster(b))).collect();
            let alpha = 0.05 / 10f64.powi(rng.i32(0..7));
            let order = clear_order(&tasks, alpha);
            assert_eq!(order, by_limits(&tasks, alpha), "{tasks:?} {alpha}");
            seen[(order as i8 + 1) as usize] += 1;
        }
        assert!(seen.iter().all(|times| *times > 500), "{seen:?}");
    }
}
