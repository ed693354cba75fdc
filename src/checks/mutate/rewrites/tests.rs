//! Tests which names and messages are rewritten, and which are left alone.

use super::*;
use crate::checks::mutate::tests::{SAMPLES, created, edited, new_lines};
use crate::checks::mutate::words;

fn of_kind(operator: Operator, reference: &[Change], prompt: &str, test: &str) -> Vec<Variant> {
    let known = SolverKnowledge { prompt, repository_words: &words("_old oldName _on_").map(Into::into).collect() };
    let mut variants = rewrites(reference, &known, &[("test".into(), test.into())]);
    variants.retain(|variant| variant.operator == operator);
    variants
}

fn renamed(path: &str, code: &str) -> Vec<String> {
    let variants = of_kind(Operator::RenamePrivate, &[created(path, code)], "Call `_told`.", "");
    variants.into_iter().flat_map(|variant| variant.traces).collect()
}

fn reworded(path: &str, code: &str, prompt: &str) -> Vec<String> {
    of_kind(Operator::RewordError, &[created(path, code)], prompt, "").iter().map(new_lines).collect()
}

#[test]
fn renames_and_rewords_in_every_language() {
    let names = ["_total_renamed(", "sumUpRenamed(", "sumUpRenamed(", "sumUpRenamed(", "sum_up_renamed("];
    let values = ["{total}", "%d", "${total}", "' + total + '", "{total}"];
    for (((path, text), name), value) in SAMPLES.into_iter().zip(names).zip(values) {
        assert!(new_lines(&of_kind(Operator::RenamePrivate, &[created(path, text)], "", "")[0]).contains(name));
        let found = reworded(path, text, "The message names the allowance.");
        assert!(found[0].contains(&format!("reworded {value} reworded the allowance")), "{found:?}");
    }
}

#[test]
fn renames_private_names_only() {
    assert_eq!(
        renamed("a.py", "_LIMIT = 1\nclass A:\n    def go(self):\n        self._n = self._n\n"),
        ["_LIMIT", "_n"]
    );
    assert_eq!(
        renamed("a.go", "package a\ntype box struct{ size, Size int }\nvar B = box{size: 1}\n"),
        ["box", "size"]
    );
    assert_eq!(renamed("a.rs", "pub(crate) fn one() {}\npub fn two() {}\nconst THREE: u8 = 3;"), ["THREE", "one"]);
    let class = "export class A { #n = 1; private b() {} _c() {} d() { this.#n; this.b(); this._c(); } }";
    assert_eq!(renamed("a.ts", class), ["_c", "b", "n"]);
}

#[test]
fn a_rename_reaches_every_file() {
    let reference =
        [created("a.py", "def _help(): pass  # _help\n"), edited("b.py", "", "from a import _help\n_help(_helper)\n")];
    let variants = of_kind(Operator::RenamePrivate, &reference, "", "");
    assert_eq!(
        new_lines(&variants[0]),
        "def _help_renamed(): pass  # _help\nfrom a import _help_renamed\n_help_renamed(_helper)"
    );
}

#[test]
fn keeps_a_name_that_is_known_or_carries_behaviour() {
    for (path, code) in [
        ("a.py", "def _told(): pass\ndef _old(): pass\ndef __getattr__(): pass\n"),
        ("a.py", "def _a(): pass\ngetattr(m, '_a')\n"),
        ("a.py", "class A:\n    __slots__ = ['_a']\n    def f(self):\n        self._a = self._a\n"),
        (
            "a.py",
            "class A(B):\n    def _missing_(c): c._missing_()\n    def _hook(s): pass\n    def _up(s): super()._up()\n",
        ),
        ("a.py", "class A(B):\n    def _on_key(s): s._on_key()\n"),
        ("a.py", "@app.command()\ndef _a(): pass\n"),
        ("a.go", "package a\nfunc init() {}\nfunc main() {}\nfunc min() {}\n//export hook\nfunc hook() {}\n"),
        ("a.rs", "#[derive(Serialize)]\npub struct A { size: u8 }\npub fn f(a: A) { a.size; }"),
        ("a.rs", "const MAX: u8 = 1;\npub fn f() { println!(\"{MAX}\"); }"),
        ("a.rs", "impl Iterator for A { fn step(&self) { self.step() } }\n#[no_mangle]\nfn hook() {}"),
        ("a.rs", "fn trim(a: &str) { a.trim(); }"),
        ("a.rs", "impl A { fn chars(&self) { self.text.chars(); } }"),
        ("a.go", "package a\nfunc (t T) error() error { return t.error() }\n"),
        ("a.js", "const size = 1\nmodule.exports = { size }"),
        ("a.js", "function shared() {}"),
        (
            "a.ts",
            "const a = 1, oldName = 2;\nexport { a };\n\
             export class B { private size = 1; f() { return { size: this.size } } }",
        ),
    ] {
        assert_eq!(renamed(path, code), [""; 0], "{code}");
    }
    let configured = [created("a.py", "def _run(): pass\n"), created("setup.cfg", "entry = a:_run\n")];
    assert_eq!(of_kind(Operator::RenamePrivate, &configured, "", ""), []);
}

#[test]
fn rewording_keeps_values_and_what_the_prompt_gives() {
    for (path, code, expected) in [
        (
            "a.py",
            r#"raise E("Timeouts hit for %s, so max_wait grew" % a)"#,
            r#"raise E("Timeouts reworded %s, reworded max_wait reworded" % a)"#,
        ),
        (
            "a.py",
            r#"raise E(f"bad {a if b else c} under 'x y z'")"#,
            r#"raise E(f"reworded {a if b else c} reworded 'x y z'")"#,
        ),
        (
            "a.go",
            r#"var e = fmt.Errorf("pkg: bad key %s: %w", "odd one", err)"#,
            r#"var e = fmt.Errorf("pkg: reworded key %s: %w", "odd one", err)"#,
        ),
        ("a.rs", r#"#[error("bad key {0}")] struct E(u8);"#, r#"#[error("reworded key {0}")] struct E(u8);"#),
        ("a.rs", r#"fn f() { ensure!(a == "odd", "bad key"); }"#, r#"fn f() { ensure!(a == "odd", "reworded key"); }"#),
    ] {
        assert_eq!(reworded(path, code, "The message contains 'timeout' and mentions the key."), [expected]);
    }
}

#[test]
fn keeps_a_message_that_is_stated_or_relied_on() {
    for (code, prompt) in [
        ("raise E('no such user')", "Fail with \"No such user\"."),
        ("raise E('cannot use arrays here')", "Fail with `cannot use <type> here`."),
        ("raise E('unknown colour')", "Fail with `unknown <kind>`."),
        ("raise E('not_found')", ""),
        ("log.error('no such user')\nprint('no such user')", ""),
        ("raise E('no such user')\nif 'such user' in str(e): pass", ""),
    ] {
        assert_eq!(reworded("a.py", code, prompt), [""; 0], "{code}");
    }
    let moved = edited("a.py", "raise E(f'no such user {a}')", "raise F(f'no such user {b}')");
    assert_eq!(of_kind(Operator::RewordError, &[moved], "", ""), []);
}

#[test]
fn what_the_tests_mention_gets_a_variant_of_its_own() {
    let reference =
        [created("a.py", "_a = _b = _c = 1\nraise E('too big')\nraise E('too small')\nraise E('no user')\n")];
    let traces = |operator| {
        let variants = of_kind(operator, &reference, "", "# too small\nwith raises(E, match='too big'): a._b");
        variants.iter().map(|variant| variant.traces.join("+")).collect::<Vec<_>>()
    };
    assert_eq!(traces(Operator::RenamePrivate), ["_b", "_a+_c"]);
    assert_eq!(traces(Operator::RewordError), ["too big", "no user+too small"]);
}
