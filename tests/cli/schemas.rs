//! The published JSON Schemas. `Outcome::json` holds the output of every other test against them.

use serde_json::{Value, json};

use crate::support::validation::{OUTPUTS, violations};
use crate::support::{Project, VERIFIER};

#[test]
fn the_published_schemas_are_those_that_vaudit_prints() {
    for (name, field, published) in OUTPUTS {
        let printed = Project::new().vaudit(&format!("schema {name}")).exits(0).stdout;
        assert!(printed == published, "run `vaudit schema {name} > schemas/{name}.json`, and read the change");
        let schema: Value = serde_json::from_str(&printed).unwrap();
        assert!(schema["required"].as_array().unwrap().contains(&json!(field)), "{name}");
        assert!(!printed.contains("\"additionalProperties\": false"), "{name}");
    }
}

#[test]
fn a_schema_refuses_a_wrong_value_or_a_missing_field() {
    let project = Project::new();
    let mut audit = project.task("t", VERIFIER).trial("t", "a", "420", "incorrect").audit("").exits(0).json();
    audit["trials"][0]["outcome"] = "maybe".into();
    audit["benchmarks"][0]["false_positive"]["low"] = "0".into();
    audit["watched"][0].as_object_mut().unwrap().remove("command");
    let places = violations(&audit).into_iter().map(|it| it.split(':').next().unwrap().to_owned());
    let mut places: Vec<_> = places.collect();
    places.sort();
    assert_eq!(places, ["/benchmarks/0/false_positive/low", "/trials/0/outcome", "/watched/0"]);
}
