//! Tests each mutation operator, and the choice among mutants.

use std::collections::HashSet;

use super::*;
use crate::checks::mutate::Operator::*;
use crate::checks::mutate::tests::{SAMPLES, created, edited, new_lines};

/// Returns what each mutant of one operator writes, from the top of the file down.
fn written(path: &str, text: &str, operator: Operator) -> Vec<String> {
    let mut variants = mutants(&[created(path, text)], usize::MAX, 0);
    variants.retain(|variant| variant.operator == operator);
    variants.sort_by_key(|variant| variant.line);
    variants.iter().map(|variant| new_lines(variant).replace("// @ts-nocheck\n", "")).collect()
}

/// `expected` is for Python, Go, TypeScript, JavaScript and Rust. Each is the start of the first mutant.
fn assert_in_every_language(operator: Operator, expected: [&str; 5]) {
    for ((path, text), expected) in SAMPLES.into_iter().zip(expected) {
        let found = written(path, text, operator);
        assert!(found.first().is_some_and(|first| first.starts_with(expected)), "{path}: {found:?}");
    }
}

#[test]
fn stubs_a_function() {
    let typescript = "if (true as boolean) return 0 as never;";
    assert_in_every_language(
        StubFunction,
        ["return 0", "if true { return 0, nil }", typescript, "if (true) return;", "if true { return Ok(0); }"],
    );
    assert_eq!(
        written("a.go", "package a\nfunc f() url.URL {\n\treturn g()\n}\n", StubFunction),
        ["if true { return *new(url.URL) }"]
    );
    assert_eq!(written("a.go", "package a\nfunc f(url string) url.URL {\n\treturn g()\n}\n", StubFunction), [""; 0]);
    assert_eq!(written("a.rs", "fn f() -> Odd {\n    g()\n}\n", StubFunction), ["if true { unimplemented!(); }"]);
    assert_eq!(written("a.ts", "function f() {\n  g();\n}\n", StubFunction), ["if (true as boolean) return;"]);
    assert_eq!(written("a.tsx", "const A = () => {\n  return <b />;\n};\n", StubFunction).len(), 1);
}

#[test]
fn drops_a_statement() {
    assert_in_every_language(
        DropStatement,
        [
            "pass",
            "if false { total += item }",
            "if (false) { total += item; }",
            "if (false) { total += item }",
            "if false { total += item; }",
        ],
    );
}

#[test]
fn keeps_the_assignment_that_first_sets_a_variable() {
    assert_eq!(written("a.py", "def f(a):\n    b = 1\n    a = b\n    return a\n", DropStatement).len(), 1);
    assert_eq!(
        written("a.rs", "fn f() {\n let a;\n a = 1;\n let mut b = a;\n b = 2;\n}\n", DropStatement),
        ["if false { b = 2; }"]
    );
}

#[test]
fn drops_a_branch() {
    assert_in_every_language(
        DropBranch,
        [
            "if not total and False:",
            "if total == 0 && false {",
            "if (!total && false)",
            "if (!total && false)",
            "if total == 0 && false {",
        ],
    );
    let python = "def f():\n    if a or b:\n        g()\n    else:\n        g()\n        h()\n";
    assert_eq!(written("a.py", python, DropBranch), ["if (a or b) and False:", "elif False:"]);
    let rust = "fn f() {\n if let A(a) = b { g(a) }\n match b {\n B => g(),\n _ => h(),\n }\n}\n";
    assert_eq!(written("a.rs", rust, DropBranch), ["if let A(a) = b { if false { g(a) } }", "B if false => g(),"]);
}

#[test]
fn keeps_a_guard_that_passes_over_a_missing_value() {
    let guarded = |guard| {
        format!("def f(items):\n    for item in items:\n        if {guard}:\n            continue\n        g(item)\n")
    };
    let dropped = ["item is None", "item.hidden"].map(|guard| written("a.py", &guarded(guard), DropBranch).len());
    assert_eq!(dropped, [0, 1]);
    assert_eq!(written("a.py", &guarded("item is None"), FlipCondition), [""; 0]);
    let go = "package a\nfunc F() error {\n\tif p == nil {\n\t\treturn nil\n\t}\n\treturn g()\n}\n";
    assert_eq!(written("a.go", go, DropBranch), [""; 0]);
}

#[test]
fn a_branch_that_only_warns_is_left_alone() {
    let rust = "pub fn f() {\n    if a {\n        eprintln!(\"careful\");\n    }\n    g();\n}\n";
    assert_eq!([DropBranch, FlipCondition].map(|operator| written("a.rs", rust, operator).len()), [0, 0]);
}

#[test]
fn a_private_function_that_nothing_calls_comes_last() {
    let python = "def _dead():\n    return g()\ndef _used():\n    return g()\ndef __eq__():\n    return _used()\n";
    for seed in 0..8 {
        let drawn = mutants(&[created("a.py", python)], usize::MAX, seed);
        assert_eq!((drawn.len(), drawn[2].description.as_str()), (3, "stub _dead"));
    }
}

#[test]
fn flips_a_condition() {
    let script = "if (!(total > limit))";
    assert_in_every_language(
        FlipCondition,
        ["if not (total > limit):", "if !(total > limit) {", script, script, "if !(total > limit) {"],
    );
    assert_eq!(written("a.py", "def f():\n    return 1 if not a else 2\n", FlipCondition), ["return 1 if a else 2"]);
}

#[test]
fn shifts_a_boundary() {
    let (plain, script) = ("if total >= limit", "if (total >= limit)");
    assert_in_every_language(ShiftBoundary, [plain, plain, script, script, plain]);
    assert_eq!(written("a.rs", "fn f() -> bool {\n    n > 0\n}\n", ShiftBoundary), ["n > 1"]);
}

#[test]
fn leaves_a_boundary_that_makes_no_difference() {
    for code in [
        "if (a > b) b = a",
        "return a < b ? a : b",
        "if (a !== b) return a < b",
        "list.sort((a, b) => a < b ? -1 : 1)",
        "if (list.length > 0) for (const a of list) g(a)",
    ] {
        assert_eq!(written("a.js", &format!("function f() {{ {code} }}"), ShiftBoundary), [""; 0], "{code}");
    }
}

#[test]
fn removes_an_error() {
    let (plain, script) = ("if total > limit && false {", "if (total > limit && false)");
    assert_in_every_language(RemoveError, ["if total > limit and False:", plain, script, script, plain]);
    for (path, code, expected) in [
        ("a.py", "def f():\n    g()\n    raise E\n", "pass"),
        (
            "a.go",
            "package a\nfunc f() (int, error) {\n\treturn 0, ErrOdd\n}\n",
            "if false { return 0, ErrOdd }\nreturn 0, nil",
        ),
        ("a.ts", "function f() {\n  g();\n  throw e;\n}\n", "if (false) { throw e; }"),
        (
            "a.rs",
            "fn f() -> Result<()> {\n match a {\n A => g(),\n _ => Err(e),\n }\n}\n",
            "_ => if false { Err(e) } else { Ok(()) },",
        ),
    ] {
        assert_eq!(written(path, code, RemoveError), [expected]);
    }
}

#[test]
fn typescript_is_not_type_checked_where_its_flow_changes() {
    let variants = mutants(&[created("a.ts", "#!/bin/node\nfunction f(a?: A) { if (!a) return; a.go(); }\n")], 9, 0);
    for Variant { operator, changes, .. } in &variants {
        let waived = changes[0].after.as_ref().unwrap().starts_with("#!/bin/node\n// @ts-nocheck\n");
        assert_eq!(waived, *operator != StubFunction);
    }
    assert_eq!(variants.len(), 4);
}

#[test]
fn leaves_noise_alone() {
    let (_, python) = SAMPLES[0];
    for (path, code) in [
        ("tests/a.py", python),
        ("docs/conf.py", python),
        ("a.py", &format!("# Generated by a tool. DO NOT EDIT.\n{python}")),
        ("a.py", "def __repr__(self):\n    return g() if a < b else h()\n"),
        ("a.py", "@abc.abstractmethod\ndef f():\n    g()\ndef h():\n    raise NotImplementedError\n"),
        (
            "a.py",
            "def __init__(self):\n    super().__init__()\n    self.a = 1\n    assert a < b\n    \
             if a < b:\n        log.debug(a)\n",
        ),
        ("a.py", "def __init__(self):\n    if os.name == 'nt':\n        g()\n"),
        (
            "a.go",
            "package a\nvar f = func() error {\n\tmu.Lock()\n\tdefer mu.Unlock()\n\
             \tif err != nil {\n\t\treturn err\n\t}\n\treturn nil\n}\n",
        ),
        (
            "a.rs",
            "#[cfg(test)]\n// Slow.\nmod tests { fn f() { g(); } }\nimpl fmt::Debug for A { fn fmt() { g(); } }\n",
        ),
        ("a.ts", "type A<T> = T extends B ? C : D;\nfunction f() { console.log(1); }\n"),
    ] {
        assert_eq!(mutants(&[created(path, code)], 9, 0), [], "{code}");
    }
}

#[test]
fn touches_only_what_the_reference_wrote() {
    let (path, text) = SAMPLES[0];
    let variants = mutants(&[edited(path, &text.replace("not total", "total == 0"), text)], 9, 0);
    let mut found: Vec<_> = variants.iter().map(|variant| (variant.line, variant.description.as_str())).collect();
    found.sort();
    assert_eq!(
        found,
        [(8, "drop the branch for `not total` in _total"), (8, "flip the condition `not total` in _total")]
    );
}

#[test]
fn the_budget_goes_to_files_then_functions_then_operators() {
    let text = &SAMPLES[0].1.replace("_total", "first");
    let reference = [created("a.py", &format!("{text}{}", text.replace("first", "other"))), created("b.py", text)];
    let kinds = |variants: &[Variant], path: &str, kind: fn(&Variant) -> String| {
        variants.iter().filter(|variant| variant.path == path).map(kind).collect::<HashSet<_>>().len()
    };
    for seed in 0..5 {
        let all = mutants(&reference, usize::MAX, seed);
        assert_eq!(all.iter().map(|variant| &variant.changes[0].after).collect::<HashSet<_>>().len(), 21);
        assert_eq!(kinds(&all[..4], "a.py", |variant| (variant.line > 10).to_string()), 2);
        assert_eq!(kinds(&all[..12], "b.py", |variant| variant.operator.to_string()), 6);
        assert_eq!(mutants(&[reference[1].clone(), reference[0].clone()], 5, seed), all[..5]);
    }
    assert_ne!(mutants(&reference, 5, 0), mutants(&reference, 5, 1));
}

#[test]
fn a_fix_of_one_line_has_its_expressions_changed() {
    for (path, around, line, expected) in [
        (
            "a.py",
            "def f(x):\n    return @\n",
            "min(x.strip(), 3)",
            &["max(x.strip(), 3)", "min(x, 3)", "min(x.strip(), 4)"][..],
        ),
        ("a.py", "LIMIT = @\n", "20", &["21"]),
        ("a.go", "package a\nfunc f() bool {\n\treturn @\n}\n", "a && g(b)", &["a && b", "a || g(b)"]),
        ("a.js", "function f() {\n  return @;\n}\n", "a + 'px'", &["a + 'xpx'", "a - 'px'"]),
        ("a.rs", "fn f() -> bool {\n    @\n}\n", "a == true", &["a != true", "a == false"]),
    ] {
        let variants = mutants(&[edited(path, &around.replace('@', "old"), &around.replace('@', line))], 9, 0);
        let written = variants.iter().map(|variant| variant.changes[0].after.clone().unwrap()).sorted().collect_vec();
        assert_eq!(written, expected.iter().map(|line| around.replace('@', line)).collect_vec());
    }
}
