//! The report and the review page, by keyboard alone.

mod chromium;
mod panes;

use serde_json::Value;

use crate::reporting::{MARKUP, marked_up};
use crate::reviewing::Served;
use chromium::Chromium;

#[test]
fn a_reader_filters_the_report_and_a_reviewer_finds_decisions_kept() {
    let project = marked_up();
    let mut browser = Chromium::start(&project);
    project.vaudit("report out -o report.html").exits(0);
    browser.open(&format!("file://{}", project.path("report.html").display()));
    read_report(&mut browser);

    let served = Served::start(&project, "--queue random");
    browser.open(&served.url);
    assert!(!browser.sees("main", "has decided 0 of 3").contains("false"));
    browser.types("r");
    for number in 1..=3 {
        assert!(!browser.sees("dialog", "hidden until you decide").contains("REASON"));
        browser.types("i");
        assert!(browser.sees("dialog", "REASON").contains(&format!("{number} of 3")));
        browser.types("j");
    }
    browser.sees("main", ", corrected");
    browser.sees(".banner", "has decided 3 of 3");
    drop(served);

    let served = Served::start(&project, "");
    browser.open(&served.url);
    browser.sees(".banner", "flagged trials");
    browser.types("r");
    browser.sees("dialog", "1 of 2");
    browser.types(&format!("n{MARKUP}"));
    browser.presses("Enter");
    browser.types("c");
    browser.sees("dialog", "2 of 2");
    browser.types("u");
    browser.sees("#cases tbody", "unsure");
    browser.sees(".banner", "has decided 2 of 2");
    drop(served);

    let served = Served::start(&project, "");
    browser.open(&served.url);
    browser.sees(".banner", "has decided 2 of 2");
    browser.types("r");
    assert!(browser.sees("dialog", "Saved as correct").contains("Human review: correct"));
    assert_eq!(browser.evaluate("document.querySelector('textarea').value"), MARKUP);
    assert_inert(&mut browser);
}

fn read_report(browser: &mut Chromium) {
    browser.sees("#cases", "2 of 3");
    browser.types("/");
    browser.presses("Tab");
    browser.types(" ");
    browser.sees("#cases", "3 of 3");
    browser.evaluate(
        "[...document.querySelectorAll('#cases th button')].find(node => node.textContent == 'outcome').focus()",
    );
    browser.presses("Enter");
    browser.sees("#cases tbody tr", "false_negative");
    browser.presses("Enter");
    browser.sees("#cases tbody tr", "true_positive");

    browser.types("/false_pos");
    browser.sees("#cases", "1 of 3");
    browser.presses("Enter");
    browser.presses("Enter");
    let evidence = browser.sees("dialog", "false_positive");
    for field in ["PROMPT", "PATCH", "LOG", "REASON", "MODEL"] {
        assert!(evidence.contains(&format!("{field}{MARKUP}")), "{field}: {evidence}");
    }
    browser.sees("dialog .added", "PATCH");
    assert_inert(browser);
    browser.presses("Escape");
    browser.sees("tr:focus", "false_positive");
}

fn assert_inert(browser: &mut Chromium) {
    assert_eq!(browser.evaluate("document.querySelectorAll('img').length"), 0);
    assert_eq!(browser.complaints, Vec::<Value>::new());
}
