//! Samples by a hash of the seed and each id, so input order is irrelevant and a larger sample contains a smaller one.

use crate::model::Digest;

/// Keeps `size` of `items`, or all of them, in order of id.
pub fn take<T>(mut items: Vec<T>, size: Option<usize>, seed: u64, id: impl Fn(&T) -> String) -> Vec<T> {
    if let Some(size) = size {
        items.sort_by_cached_key(|item| Digest::of_parts([seed.to_string(), id(item)]));
        items.truncate(size);
    }
    items.sort_by_cached_key(id);
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(items: impl Iterator<Item = u32>, size: usize, seed: u64) -> Vec<u32> {
        take(items.collect(), Some(size), seed, u32::to_string)
    }

    #[test]
    fn a_larger_sample_contains_a_smaller_one_whatever_the_order() {
        for size in 0..30 {
            let (small, large) = (sample(0..30, size, 7), sample((0..30).rev(), size + 1, 7));
            assert_eq!(small.len(), size);
            assert!(small.iter().all(|item| large.contains(item)));
        }
    }

    #[test]
    fn the_seed_decides_alike_in_every_release() {
        assert_eq!(sample(0..100, 5, 0), [2, 28, 62, 81, 87]);
        assert_ne!(sample(0..100, 5, 0), sample(0..100, 5, 1));
    }
}
