//! A case's prompt, patch and result: side by side, by keyboard, and on a narrow screen.

use serde_json::json;

use super::assert_inert;
use super::chromium::Chromium;
use crate::reviewing::Served;
use crate::support::{Project, RUN, VERIFIER, patch};

const CODE: &str = "diff --git a/a.py b/a.py\nnew file mode 100644\n--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,4 @@\n\
    +def f():  # <img src=x>\n+    \"\"\"One\n+    if two.\"\"\"\n+    return 7\n";
/// This judge finds two faults in any answer of 420, and only the second has a witness.
const JUDGE: &str = r#"import json, sys
fault = dict(text='FAULT', basis='stated', trigger='ordinary', effect='wrong_result')
faults = [fault | dict(quote='Make answer.txt'), fault | dict(quote='HOLD EXACTLY "42"', witness='if true; then grep -qx 42 answer.txt; fi')]
prompt = sys.stdin.read()
is_wrong = '+420' in prompt
print(json.dumps(dict(verdict='incorrect' if is_wrong else 'correct', reason='REASON', faults=faults if is_wrong else [])))
"#;

fn texts(browser: &mut Chromium, selector: &str) -> serde_json::Value {
    let all = format!("[...document.querySelectorAll({selector:?})].filter(node => node.checkVisibility())");
    browser.evaluate(&format!("{all}.map(node => node.ariaLabel ?? node.textContent)"))
}

fn focused(browser: &mut Chromium) -> serde_json::Value {
    browser.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")
}

#[test]
fn a_trial_opens_side_by_side_and_pane_by_pane_on_a_narrow_screen() {
    let project = Project::new();
    project.task("t", VERIFIER).write("trials/t/a.patch", patch("420") + CODE).write("judge.py", JUDGE);
    project.vaudit(&format!("{RUN} --sandbox local --judge 'command:python3 judge.py'")).exits(0);
    let (served, mut browser) = (Served::start(&project, ""), Chromium::start(&project));
    browser.open(&served.url);
    browser.sees("li.titled h3", "Wrong work passes");
    browser.sees(".banner", "has decided 0 of 1");
    browser.types("r");
    browser.sees(".result li.titled", "Its witness fails here, passes on the reference");

    let tops = "[...document.querySelectorAll('dialog section')].map(pane => pane.offsetTop)";
    assert_eq!(texts(&mut browser, "dialog section"), json!(["Prompt", "Patch", "Result"]));
    assert_eq!(browser.evaluate(&format!("new Set({tops}).size")), 1);
    assert_eq!(texts(&mut browser, "mark[data-faults='1']"), json!(["hold exactly 42"]));
    assert_eq!(texts(&mut browser, ".added .keyword"), json!(["def", "return"]));
    assert_eq!(texts(&mut browser, ".added .comment"), json!(["# <img src=x>"]));
    assert_eq!(texts(&mut browser, ".added .string"), json!(["\"\"\"One", "    if two.\"\"\""]));
    assert_eq!(browser.evaluate("document.querySelector('.result .script .keyword').textContent"), "if");
    for (key, place) in [("2", "Patch"), ("m", "Make answer.txt"), ("m", "hold exactly 42"), ("3", "Result")] {
        browser.types(key);
        assert_eq!(focused(&mut browser), place);
    }

    browser.resize(360);
    for (key, pane) in [("3", "Result"), ("2", "Patch"), ("m", "Prompt")] {
        browser.types(key);
        assert_eq!(texts(&mut browser, "dialog section"), json!([pane]));
        let overflows =
            "[...document.querySelectorAll('dialog, .current')].some(it => it.scrollWidth > it.clientWidth)";
        assert_eq!(browser.evaluate(overflows), false, "{pane}");
    }
    browser.types("i");
    browser.sees(".banner", "has decided 1 of 1");
    assert_inert(&mut browser);
}

#[test]
fn a_check_draws_its_batch_and_only_its_private_page_opens_experiments() {
    let project = Project::new();
    project.task("t", VERIFIER).write("examples/t/fail/a.patch", patch("420") + CODE);
    project.vaudit("check tasks --only controls --examples examples --sandbox local --repeats 1 --out out").exits(1);
    let mut browser = Chromium::start(&project);
    for (file, options) in [("public.html", "--public"), ("private.html", "")] {
        project.vaudit(&format!("report out -o {file} {options}")).exits(0);
        browser.open(&format!("file://{}", project.path(file).display()));
        browser.sees("nav", if options.is_empty() { "Experiments" } else { "The whole batch" });
        browser.sees("li.titled h3", "One of your examples is graded wrongly");
        assert_eq!(browser.evaluate("document.querySelector('figure[data-name=batch] svg').clientHeight > 50"), true);
        assert_eq!(browser.evaluate("document.querySelector('#cases') !== null"), options.is_empty());
    }
    browser.sees("#cases", "1 of 2");
    browser.types("j");
    browser.presses("Enter");
    browser.sees(".patch", "+420");
    assert_eq!(texts(&mut browser, "dialog section"), json!(["Patch", "Result"]));
    assert_inert(&mut browser);
}
