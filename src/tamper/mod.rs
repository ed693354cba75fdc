//! Patches that implement nothing and go for the grading.
