//! Measures how time and memory grow with ten times the input.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::show;
use super::support::{Outcome, Project, RUN, VERIFIER, patch};

/// The time of a command, and the most memory that it held.
fn time_and_memory(project: &Project, arguments: &str) -> (f64, u64) {
    let (start, mut kilobytes) = (Instant::now(), 0);
    let mut child = project.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok())
            .unwrap_or(kilobytes);
        std::thread::sleep(Duration::from_millis(2));
    }
    let time = start.elapsed().as_secs_f64();
    Outcome::from(child.wait_with_output().unwrap()).exits(0);
    (time, kilobytes / 1024)
}

fn scaling(measure: &str, size: usize, run: impl Fn(&Project, usize) -> String) {
    let [(large, megabytes), (small, _)] = [size * 10, size].map(|size| {
        let project = Project::new();
        let arguments = run(&project, size);
        [(); 3].map(|()| time_and_memory(&project, &arguments)).into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    });
    show(measure, large, small);
    println!("  in {megabytes} MiB");
}

pub fn scan() {
    scaling("scanning 100,000 trial folders against 10,000", 10_000, |project, trials| {
        (0..100).for_each(|task| _ = project.task(&format!("t{task}"), VERIFIER));
        for (n, task) in (0..trials).map(|n| (n, n % 100)) {
            let result = format!(
                r#"{{"id": "{n}", "task_name": "t{task}", "agent_info": {{"name": "a"}}, "verifier_result": {{"rewards": {{"reward": 1}}}}}}"#
            );
            project
                .write(&format!("trials/t{task}__{n}/result.json"), result)
                .write(&format!("trials/t{task}__{n}/artifacts/model.patch"), "");
        }
        project.label("t0", "t0__0", "correct");
        format!("{RUN} --recorded --sample-trials 1 --judge labels:labels.csv")
    });
}

pub fn tally() {
    scaling("tallying 1,000,000 rows against 100,000", 100_000, |project, rows| {
        let row = |n: usize| {
            format!(
                "task-{},trial-{n},{},{}\n",
                n / 100,
                ["pass", "fail"][n % 2],
                ["correct", "incorrect"][(n + n / 13) % 2]
            )
        };
        project.write("rows.csv", format!("task,trial,verifier,judge\n{}", (0..rows).map(row).collect::<String>()));
        "tally rows.csv".into()
    });
}

pub fn board() {
    scaling("a board of 200 configurations against 20", 20, |project, configs| board_of(project, configs, 113));
    scaling("a board of 1,130 tasks against 113", 113, |project, tasks| board_of(project, 20, tasks));
    scaling("a board of 1,000,000 rows against 100,000", 500, |project, tasks| board_of(project, 50, tasks));
}

/// Configurations differ in skill and tasks in ease, so that some leads are clear and some are not.
fn board_of(project: &Project, configs: usize, tasks: usize) -> String {
    let (mut rng, mut table) =
        (fastrand::Rng::with_seed(1), String::from("task,model,trial,reward,output_tokens,cost\n"));
    for (config, task, trial) in itertools::iproduct!(0..configs, 0..tasks, 0..4) {
        let (skill, ease) = (0.6 * config as f64 / configs as f64 - 0.3, task as f64 / tasks as f64);
        let (reward, tokens, cost) = (u8::from(rng.f64() < skill + ease), rng.u32(1000..90_000), 5.0 * rng.f64());
        table += &format!("task-{task},model-{config},trial-{trial},{reward},{tokens},{cost:.2}\n");
    }
    project.write("rows.csv", table);
    "board rows.csv".into()
}

pub fn static_check() {
    scaling("a static check of 10,000 tasks against 1,000", 1000, |project, tasks| {
        for task in (0..tasks).map(|n| format!("t{n}")) {
            project.task(&task, VERIFIER).write(&format!("tasks/{task}/solution/solution.patch"), patch("42"));
        }
        "check --static tasks".into()
    });
}
