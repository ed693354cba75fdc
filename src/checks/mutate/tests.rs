//! Tests unstated names and the soundness of every variant, on sample code in each language.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::checks::syntax::SyntaxTree;

pub fn created(path: &str, text: &str) -> Change {
    Change { path: path.into(), before: None, after: Some(text.into()) }
}

pub fn edited(path: &str, before: &str, after: &str) -> Change {
    Change { before: Some(before.into()), ..created(path, after) }
}

/// Returns the lines that a variant brings, without their indentation.
pub fn new_lines(variant: &Variant) -> String {
    let of_change = |Change { before, after, .. }: &Change| {
        let (before, after) = (before.clone().unwrap(), after.clone().unwrap());
        let diff = similar::TextDiff::from_lines(&before, &after);
        let inserted = diff.iter_all_changes().filter(|line| line.tag() == similar::ChangeTag::Insert);
        inserted.map(|line| line.value().trim().to_owned()).collect::<Vec<_>>()
    };
    variant.changes.iter().flat_map(of_change).collect::<Vec<_>>().join("\n")
}

pub const SAMPLES: [(&str, &str); 5] = [
    (
        "shop/cart.py",
        r#"def _total(items, limit) -> int:
    """Adds up prices."""
    total = 0
    for item in items:
        total += item
    if total > limit:
        raise ValueError(f"spent {total} beyond the allowance")
    if not total:
        return 1
    return total
"#,
    ),
    (
        "shop/cart.go",
        r#"package shop

import "fmt"

func sumUp(items []int, limit int) (int, error) {
	total := 0
	for _, item := range items {
		total += item
	}
	if total > limit {
		return 0, fmt.Errorf("spent %d beyond the allowance", total)
	}
	if total == 0 {
		return 1, nil
	}
	return total, nil
}
"#,
    ),
    (
        "shop/cart.ts",
        r#"function sumUp(items: number[], limit: number): number {
  let total = 0;
  for (const item of items) {
    total += item;
  }
  if (total > limit) throw new RangeError(`spent ${total} beyond the allowance`);
  if (!total) return 1;
  return total;
}
export const sum = sumUp;
"#,
    ),
    (
        "shop/cart.js",
        r#"function sumUp(items, limit) {
  let total = 0
  for (const item of items) {
    total += item
  }
  if (total > limit) throw new RangeError('spent ' + total + ' beyond the allowance')
  if (!total) return 1
  return total
}
exports.sum = sumUp
"#,
    ),
    (
        "shop/cart.rs",
        r#"fn sum_up(items: &[u32], limit: u32) -> Result<u32, String> {
    let mut total = 0;
    for item in items {
        total += item;
    }
    if total > limit {
        return Err(format!("spent {total} beyond the allowance"));
    }
    if total == 0 {
        return Ok(1);
    }
    Ok(total)
}
"#,
    ),
];

#[test]
fn words_are_what_could_be_identifiers() {
    assert_eq!(words("a.b_c(3x, #größe2) $d").collect::<Vec<_>>(), ["a", "b_c", "größe2", "d"]);
}

#[test]
fn an_operator_has_one_spelling() {
    assert_eq!(Operator::FlipCondition.to_string(), "flip_condition");
    assert_eq!(serde_json::json!(Operator::FlipCondition), "flip_condition");
}

fn unstated(reference: &[Change], prompt: &str, repository: &str, test: (&str, &str)) -> Vec<String> {
    let known = SolverKnowledge { prompt, repository_words: &words(repository).map(Into::into).collect() };
    unstated_names(reference, &known, &[(test.0.into(), test.1.into())]).into_iter().map(|found| found.name).collect()
}

#[test]
fn finds_a_name_that_a_test_reaches_through_a_string() {
    let python = [created("shop/cart.py", "def _round_up(): pass\ndef total(): pass\n")];
    let found = |test| unstated(&python, "", "shop cart", ("tests/test_a.py", test)).join(" ");
    for test in [
        "@mock.patch('shop.cart._round_up')\ndef test(): pass",
        "getattr(cart, '_round_up')()",
        "monkeypatch.setattr(cart, '_round_up', f)",
        "CALLS = ['_round_up(1)']\neval(CALLS[0])",
        "run([python, '-c', 'from shop.cart import _round_up'])",
    ] {
        assert_eq!(found(test), "_round_up", "{test}");
    }
    assert_eq!(found("patch.object(cart, 'total')"), "total");
    for test in ["getattr(cart, '_round_up', None)", "getattr(row, 'total')", "assert '_round_up' not in text"] {
        assert_eq!(found(test), "", "{test}");
    }
    let script = [created("cart.js", "class Cart { _addAll() {} }")];
    assert_eq!(unstated(&script, "Cart", "cart", ("a.test.js", "jest.spyOn(it, '_addAll')")), ["_addAll"]);
}

#[test]
fn finds_the_names_that_tests_need_in_every_language() {
    let cases = [
        (
            "shop/cart.py",
            "class Basket:\n    def add_all(self): pass\n",
            "tests/test_a.py",
            "from shop.cart import Basket\nb.add_all()\n",
            ["Basket", "add_all"],
        ),
        (
            "shop/cart.go",
            "package shop\ntype Basket struct{ Size int }\n",
            "shop/a_test.go",
            "\tb := Basket{Size: 1}\n}\n",
            ["Basket", "Size"],
        ),
        (
            "shop/cart.ts",
            "export class Basket { addAll() {} }",
            "a.test.ts",
            "import { Basket } from './shop/cart'\nb.addAll()\n})",
            ["Basket", "addAll"],
        ),
        (
            "shop/cart.js",
            "class Basket { addAll() {} }",
            "a.test.js",
            "const { Basket } = require('./shop/cart')\nb.addAll()",
            ["Basket", "addAll"],
        ),
        (
            "src/cart.rs",
            "pub struct Basket;\nimpl Basket { pub fn fill() {} }",
            "tests/a.rs",
            "use shop::cart::Basket;\nfn t() { Basket::fill(); }",
            ["Basket", "fill"],
        ),
    ];
    for (path, code, test_path, test, names) in cases {
        let reference = [created(path, code)];
        assert_eq!(unstated(&reference, "", "shop cart", (test_path, test)), names, "{path}");
        assert_eq!(unstated(&reference, names[0], &format!("shop cart {}", names[1]), (test_path, test)), [""; 0]);
    }
}

#[test]
fn finds_a_new_module_that_tests_import() {
    let reference = [created("shop/ledger.py", "X = 1\n")];
    for test in ["import shop.ledger", "from shop import ledger"] {
        assert_eq!(unstated(&reference, "", "shop", ("test_a.py", test)), ["ledger"]);
        assert_eq!(unstated(&reference, "Add shop/ledger.py.", "shop", ("test_a.py", test)), [""; 0]);
    }
    assert_eq!(unstated(&reference, "", "shop", ("test_a.py", "from bank import ledger")), [""; 0]);
    let in_old_folder = [created("shop/tax-rules/a.go", "package rules\n")];
    assert_eq!(unstated(&in_old_folder, "", "shop tax rules", ("a_test.go", "import \"m/shop/tax-rules\"")), [""; 0]);
}

#[test]
fn a_name_shared_by_chance_is_not_needed() {
    let code =
        "def total(): pass\nclass Basket:\n    def sort(self): pass\n    def read_text(self): pass\n    max_size = 1\n";
    for test in [
        "# total, Basket\nx = 'Basket'",
        "total = 3\nassert total",
        "from bank import total",
        "class Basket: pass\nBasket()",
        "[].sort()",
        "import resources\nresources.read_text()",
        "class Fake:\n    def read_text(self): pass\nFake().read_text()",
        "basket.max_size",
    ] {
        assert_eq!(
            unstated(&[created("shop/cart.py", code)], "Add --max-size.", "shop cart", ("test_a.py", test)),
            [""; 0],
            "{test}"
        );
    }
}

fn assert_variants_are_sound(path: &str, text: &str) {
    let (reference, tests) = ([created(path, text)], [(path.to_owned(), text.to_owned())]);
    let known = SolverKnowledge { prompt: "größe `the <x>`", repository_words: &HashSet::new() };
    assert!(
        unstated_names(&reference, &known, &tests)
            .iter()
            .all(|found| text.contains(&found.name) || path.contains(&found.name))
    );
    for variant in mutants(&reference, 12, 0).into_iter().chain(rewrites(&reference, &known, &tests)) {
        let [Change { before: Some(before), after: Some(after), .. }] = &variant.changes[..] else {
            panic!("{variant:?}")
        };
        assert!(before == text && after != text && (1..=text.lines().count()).contains(&variant.line));
        assert!(
            SyntaxTree::parse(path, after).unwrap().error_count()
                <= SyntaxTree::parse(path, text).unwrap().error_count()
        );
    }
}

#[test]
fn deep_nesting_is_no_trouble() {
    for (path, text) in SAMPLES {
        for depth in [300, 20_000] {
            assert_variants_are_sound(
                path,
                &text.replace("> limit", &format!("> {}limit{}", "(".repeat(depth), ")".repeat(depth))),
            );
        }
    }
}

#[test]
fn line_endings_and_accents_change_nothing() {
    for (path, text) in SAMPLES {
        let variants = mutants(&[created(path, &text.replace('\n', "\r\n").replace("limit", "größe"))], 99, 0);
        assert_eq!(variants.len(), mutants(&[created(path, text)], 99, 0).len());
        for after in variants.iter().filter_map(|variant| variant.changes[0].after.as_ref()) {
            assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_code_gives_only_sound_variants(
        (path, text) in prop::sample::select(&SAMPLES[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, "[ -~é漢\r\n\0]{0,4}"), 0..4),
    ) {
        let mut text: Vec<char> = text.chars().collect();
        for (place, length, filling) in damage {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + length), filling.chars());
        }
        assert_variants_are_sound(path, &String::from_iter(text));
    }

    #[test]
    fn arbitrary_text_gives_only_sound_variants(
        (path, _) in prop::sample::select(&SAMPLES[..]),
        text in prop::collection::vec(any::<char>(), 0..60),
    ) {
        assert_variants_are_sound(path, &String::from_iter(text));
    }
}
