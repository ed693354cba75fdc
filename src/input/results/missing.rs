//! Finds the required tests that a run did not report.

use std::collections::HashSet;

use crate::model::{MissingTest, TestResult, TestStatus};

/// Comparing ids is quadratic, and whole suites can go missing.
const MAX_SEARCHES: usize = 50;
const MAX_CANDIDATES: usize = 1000;
const SIMILARITY: f32 = 0.85;

/// Adds the `required` ids that are absent. With no report at all, nothing can be said.
pub fn mark_missing(tests: &mut Vec<TestResult>, required: &[String]) {
    let reported: HashSet<_> = reported(tests).collect();
    if required.iter().all(|id| !reported.contains(id.as_str())) {
        return;
    }
    let absent = required.iter().filter(|id| !reported.contains(id.as_str()));
    let absent: Vec<_> = absent.map(|id| TestResult::new(id, TestStatus::Missing)).collect();
    tests.extend(absent);
}

/// Finds missing tests that suggest a fault of the verifier. A patch that breaks an import or crashes the
/// runner loses tests too, by its own fault. So a test counts only if it ran under another id, or
/// if its neighbours ran and nothing failed. `reference` and `empty` are the controls' tests.
pub fn unexplained_missing(tests: &[TestResult], reference: &[TestResult], empty: &[TestResult]) -> Vec<MissingTest> {
    let [known, need_no_solution] = [reference, empty].map(|tests| HashSet::<_>::from_iter(reported(tests)));
    let ran: Vec<_> = reported(tests).collect();
    // Tests that build only with a solution can share a package with old ones, and still be built apart.
    let build_unit = |id| (group(id), need_no_solution.contains(id));
    let built: HashSet<_> = ran.iter().map(|id| build_unit(id)).collect();
    let nothing_failed = tests.iter().all(|test| test.status != TestStatus::Failed);

    let groups: HashSet<&str> = ran.iter().map(|id| group(id)).collect();
    let mut searches = 0..MAX_SEARCHES;
    let explain = |id| {
        let near = searches.next().and_then(|_| {
            let new = ran.iter().copied().filter(|other| group(other) == group(id) && !known.contains(other));
            closest(id, &new.take(MAX_CANDIDATES).collect::<Vec<_>>())
        });
        let vanished = nothing_failed && built.contains(&build_unit(id));
        (near.is_some() || vanished).then(|| MissingTest { id: id.to_owned(), near })
    };
    let missing = tests.iter().filter(|test| test.status == TestStatus::Missing).map(|test| test.name.as_str());
    missing.filter(|id| known.contains(id) && groups.contains(group(id))).filter_map(explain).collect()
}

/// Finds a reported id that differs from `id` only in spaces and separators, or else the closest one of its group.
pub(super) fn near_match(id: &str, reported: &[&str]) -> Option<String> {
    let letters = |id: &str| id.replace(".py::", "").replace(|c: char| !c.is_alphanumeric(), "");
    let respelt = reported.iter().find(|other| letters(other) == letters(id));
    respelt.map(ToString::to_string).or_else(|| {
        let neighbours = reported.iter().copied().filter(|other| group(other) == group(id));
        closest(id, &neighbours.take(MAX_CANDIDATES).collect::<Vec<_>>())
    })
}

/// Compares the ids' own names, since a long shared module path would make any two look alike.
fn closest(id: &str, candidates: &[&str]) -> Option<String> {
    let group = group(id);
    let own_names: Vec<_> = candidates.iter().map(|other| &other[group.len()..]).collect();
    let best = similar::get_close_matches(&id[group.len()..], &own_names, 1, SIMILARITY);
    best.first().map(|name| format!("{group}{name}"))
}

/// Returns the module, class or suite in an id, which is all before its last separator outside any parameters.
fn group(id: &str) -> &str {
    let path = id.split(['[', '(', ' ']).next().unwrap_or(id);
    &id[..path.rfind(['.', ':', '/']).unwrap_or(0)]
}

pub(super) fn reported(tests: &[TestResult]) -> impl Iterator<Item = &str> {
    tests.iter().filter(|test| test.status != TestStatus::Missing).map(|test| test.name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use TestStatus::{Failed, Passed};

    const REQUIRED: [&str; 3] = ["old.test_option[paths-value2]", "old.test_other", "new.test_feature"];

    fn missing(ran: &[(&str, TestStatus)]) -> Vec<(String, Option<String>)> {
        let mut tests = ran.iter().map(|&(name, status)| TestResult::new(name, status)).collect();
        mark_missing(&mut tests, &REQUIRED.map(String::from));
        let reference = REQUIRED.map(|name| TestResult::new(name, Passed));
        let found = unexplained_missing(&tests, &reference, &reference[..2]);
        found.into_iter().map(|test| (test.id, test.near)).collect()
    }

    #[test]
    fn an_id_numbered_by_position_is_found_with_its_new_name() {
        let ran = [("old.test_option[paths-value5]", Passed), (REQUIRED[1], Passed), (REQUIRED[2], Failed)];
        assert_eq!(missing(&ran), [(REQUIRED[0].into(), Some(ran[0].0.into()))]);
    }

    #[test]
    fn a_test_that_vanishes_from_a_clean_run_is_found() {
        assert_eq!(missing(&[(REQUIRED[1], Passed), (REQUIRED[2], Passed)]), [(REQUIRED[0].into(), None)]);
    }

    #[test]
    fn new_tests_that_did_not_build_are_not_vouched_for_by_old_ones_of_their_package() {
        let ids = ["pkg.TestOld", "pkg.TestDiff", "pkg.TestMerge"];
        let reference = ids.map(|id| TestResult::new(id, Passed));
        let lost = |ran: usize| {
            let mut tests = reference[..ran].to_vec();
            mark_missing(&mut tests, &ids.map(String::from));
            unexplained_missing(&tests, &reference, &reference[..1]).len()
        };
        assert_eq!([lost(1), lost(2)], [0, 1]);
    }

    #[test]
    fn tests_lost_to_the_patchs_own_faults_are_not() {
        let import_error = [(REQUIRED[0], Passed), (REQUIRED[1], Passed), ("new", Failed)];
        let build_failure = &import_error[..2];
        let crash = [(REQUIRED[1], Failed)];
        assert_eq!([missing(&import_error), missing(build_failure), missing(&crash), missing(&[])].concat(), []);
    }
}
