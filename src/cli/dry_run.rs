//! Prints the result of `--dry-run`.

use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanCount, HumanDuration};

use super::{Exit, print_summary};
use crate::input::trials::HOW_TO_SAVE_PATCHES;
use crate::preflight::{Preflight, SmokeTest};
use crate::report::{Page, or_blank};
use crate::sandbox::Need;
use crate::util::text::{self, count};

/// `questions` says what the judge would be asked for.
pub fn show(preflight: &Preflight, questions: &str, as_json: bool) -> Result<Exit> {
    print_summary(preflight, as_json, |preflight| page(preflight, questions))?;
    Ok(match preflight.judge.works {
        _ if preflight.ready => Exit::Finished,
        Some(false) => Exit::Unfinished,
        _ => Exit::BadInput,
    })
}

fn page(preflight: &Preflight, questions: &str) -> Page {
    let mut page = Page::default();
    for survey in &preflight.benchmarks {
        let (usable, unit) = match survey.usable_patches {
            Some(patches) => (format!("Usable patches: {patches}, for {}", count(survey.tasks, "task")), "trial"),
            None => (format!("Usable tasks: {}", survey.tasks), "task"),
        };
        let mut lines = vec![usable];
        let excluded = survey.excluded.iter();
        lines.extend(excluded.map(|(cause, n)| format!("Would be excluded as {cause}: {}", count(*n, unit))));
        lines.extend(survey.sandboxes.iter().map(|(sandbox, n)| format!("Sandbox {sandbox}: {}", count(*n, "task"))));
        lines.extend(needs(&survey.needs));
        lines.extend(survey.problems.iter().map(|problem| format!("Problem: {problem}")));
        page.section(&survey.name, lines);
    }
    if preflight.benchmarks.iter().any(|survey| survey.saves_no_patch) {
        page.heading("Some trials have no patch");
        page.verbatim(HOW_TO_SAVE_PATCHES);
    }
    page.section("Checks", [&preflight.control, &preflight.judge].map(describe));

    let ahead = &preflight.ahead;
    let time = ahead.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = time.map(|time| format!(": about {}, if each takes as long as that control", HumanDuration(time)));
    let runs = format!("{}, {} at a time{}", count(ahead.verifier_runs, "verifier run"), ahead.jobs, or_blank(time));
    let calls = (ahead.judge_calls > 0).then(|| {
        format!(
            "{} for {questions}, with about {} input and {} output tokens: {}. Changed files \
             and test output add to that, each second opinion and each step with tools is one more call, and the \
             provider's cache takes from it; --budget caps the total",
            count(ahead.judge_calls, "judge call"),
            HumanCount(ahead.judge_input_tokens),
            HumanCount(ahead.judge_output_tokens),
            ahead.dollars.map_or("no price is known, see --prices".into(), |dollars| format!("about ${dollars:.2}")),
        )
    });
    page.section("The work ahead, from scratch", [Some(runs), calls].into_iter().flatten());
    page.paragraph(match (preflight.ready, preflight.control.works.and(preflight.judge.works)) {
        (true, Some(_)) => "Ready: run the same command without --dry-run.",
        (true, None) => {
            "No fault found, but not everything could be tried. One --task without --dry-run tries the rest."
        }
        (false, _) => "Not ready: mend what failed above first.",
    });
    page
}

fn needs(needs: &[Need]) -> impl Iterator<Item = String> {
    let mut groups = [("Images to pull", vec![]), ("Images to build", vec![]), ("Repositories to clone", vec![])];
    for need in needs {
        match need {
            Need::Pull(name) => groups[0].1.push(name),
            Need::Build(folder) => groups[1].1.push(folder),
            Need::Clone(url) => groups[2].1.push(url),
        }
    }
    let groups = groups.into_iter().filter(|(_, names)| !names.is_empty());
    groups.map(|(what, names)| format!("{what}: {}", text::some_of(&names)))
}

fn describe(test: &SmokeTest) -> String {
    let mark = test.works.map_or("Untested", |works| if works { "OK" } else { "FAILED" });
    format!("{mark}: {}", test.detail)
}
