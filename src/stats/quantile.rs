//! Computes quantiles of the distributions that the intervals use.

use statrs::distribution::{Beta, ContinuousCDF, Normal, StudentsT};

/// If a shape parameter is zero, all the mass is at one end, and the quantile is 0 or 1.
pub fn beta(q: f64, a: f64, b: f64) -> f64 {
    let Ok(beta) = Beta::new(a, b) else { return if a > 0.0 { 1.0 } else { 0.0 } };
    // Bisection always ends, which an iterative inverse cannot promise at extreme shapes.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..50 {
        let middle = f64::midpoint(low, high);
        if beta.cdf(middle) < q { low = middle } else { high = middle }
    }
    f64::midpoint(low, high)
}

/// Returns the quantile of Student's t distribution, which is infinite with no degrees of freedom.
pub fn student(q: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(q))
}

pub fn normal(q: f64) -> f64 {
    Normal::standard().inverse_cdf(q)
}
