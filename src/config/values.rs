//! Values that users type in several places.

use std::str::FromStr;

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};
use serde::Deserialize;

/// A name must match one of these wildcard patterns. If there are none, every name matches.
#[derive(Default)]
pub struct Filter(Vec<Pattern>);

impl Filter {
    pub fn new(option: &str, patterns: &[String]) -> Result<Self> {
        let parse = |pattern: &String| {
            Pattern::new(pattern).with_context(|| format!("{option} {pattern} is not a valid pattern"))
        };
        patterns.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn admits(&self, value: Option<&str>) -> bool {
        let any_case = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        self.0.is_empty()
            || value.is_some_and(|value| self.0.iter().any(|pattern| pattern.matches_with(value, any_case)))
    }

    pub fn patterns(&self) -> Vec<String> {
        self.0.iter().map(Pattern::to_string).collect()
    }
}

/// A number from 0 to 1, written as `0.05` or `5%`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An exponent, unlike a division, gives the very number that `0.07` would.
        let number =
            text.trim().strip_suffix('%').map_or(text.trim().to_owned(), |percent| format!("{}e-2", percent.trim()));
        let share = number.parse().ok().filter(|share| (0.0..=1.0).contains(share));
        share.map(Self).ok_or("give a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
    }
}

impl TryFrom<toml::Value> for Share {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        value.as_str().map_or(value.to_string(), str::to_owned).parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_fractions_or_percentages() {
        assert_eq!("0.011".parse(), Ok(Share(0.011)));
        assert_eq!("1.1 %".parse(), Ok(Share(0.011)));
        for bad in ["5", "-1%", "101%", "nan", "", "five"] {
            assert!(bad.parse::<Share>().is_err(), "{bad}");
        }
    }
}
