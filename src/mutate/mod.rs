//! Variants of a reference solution.
