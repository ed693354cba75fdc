use serde_json::Value;

use crate::model::{Reward, Rewards};
use crate::util::text;

/// Reads the contents of `reward.json` and `reward.txt`.
pub fn rewards(json: Option<&[u8]>, txt: Option<&[u8]>) -> Rewards {
    Rewards { json: json.map(from_json), txt: txt.map(from_txt) }
}

/// Tells whether a verifier that applies the patch itself says that it could not.
pub fn apply_failed(json: &[u8]) -> bool {
    serde_json::from_slice(json).is_ok_and(|json: Value| number(&json["apply_failed"]).is_some_and(|n| n != 0.0))
}

/// Reads the key `reward`, or else the only key.
pub fn reward_from_object(rewards: &Value) -> Reward {
    let Some(object) = rewards.as_object() else { return Reward::Unusable("is not a JSON object".into()) };
    match object.get("reward").or(object.values().next().filter(|_| object.len() == 1)) {
        Some(value) => checked(number(value), &value.to_string()),
        None => Reward::Unusable("has no key `reward`".into()),
    }
}

fn from_json(bytes: &[u8]) -> Reward {
    match serde_json::from_slice(bytes) {
        Ok(json) => reward_from_object(&json),
        Err(_) if bytes.trim_ascii().is_empty() => Reward::Unusable("is empty".into()),
        Err(error) => Reward::Unusable(format!("is not valid JSON ({error})")),
    }
}

fn from_txt(bytes: &[u8]) -> Reward {
    match String::from_utf8_lossy(bytes).trim() {
        "" => Reward::Unusable("is empty".into()),
        text => checked(text.parse().ok(), text),
    }
}

/// The harnesses are Python, where `true` is the number 1.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

fn checked(value: Option<f64>, written: &str) -> Reward {
    match value.filter(|value| value.is_finite()) {
        Some(value) if value >= 0.0 => Reward::Value(value),
        Some(value) => Reward::Unusable(format!("is negative ({value})")),
        None => Reward::Unusable(format!("is not a number ({})", text::brief(written))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usable_rewards() {
        assert_eq!(from_txt(b" 1.0\r\n"), Reward::Value(1.0));
        assert_eq!(from_json(br#"{"partial": 0.9, "reward": 0}"#), Reward::Value(0.0));
        assert_eq!(from_json(br#"{"accuracy": 1}"#), Reward::Value(1.0));
        assert_eq!(from_json(br#"{"reward": true}"#), Reward::Value(1.0));
    }

    #[test]
    fn unusable_rewards() {
        for txt in ["", "\n", "-1", "nan", "inf", "passed", "1\n0"] {
            assert!(matches!(from_txt(txt.as_bytes()), Reward::Unusable(_)), "{txt:?}");
        }
        for json in ["", "1", "{", "{}", r#"{"a": 1, "b": 1}"#, r#"{"reward": "1"}"#, r#"{"reward": NaN}"#] {
            assert!(matches!(from_json(json.as_bytes()), Reward::Unusable(_)), "{json:?}");
        }
    }

    #[test]
    fn a_failed_apply_is_told_from_a_failed_test() {
        assert!(apply_failed(br#"{"reward": 0, "apply_failed": 1}"#));
        assert!(!apply_failed(br#"{"reward": 0, "apply_failed": 0}"#));
        assert!(!apply_failed(b"[]"));
    }
}
