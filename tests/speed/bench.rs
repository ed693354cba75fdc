//! `cargo bench`: each figure of docs/performance.md, as a ratio within one run. Arguments choose
//! measures by name. `check`, `docker` and `harbor` need Docker, so they run only when they are named.

#[path = "../cli/mock_judge.rs"]
mod mock_judge;
mod scale;
mod shortcuts;
#[allow(dead_code)]
#[path = "../cli/support.rs"]
mod support;

use std::time::{Duration, Instant};

use mock_judge::MockJudge;
use rayon::prelude::*;
use support::{MANIFEST, Project, RUN, VERIFIER, patch};

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let measures: [(&str, fn()); 10] = [
        ("check", shortcuts::check),
        ("audit", audit),
        ("docker", docker),
        ("harbor", harbor),
        ("start", start),
        ("change", change),
        ("scan", scale::scan),
        ("tally", scale::tally),
        ("board", scale::board),
        ("static", scale::static_check),
    ];
    let is_chosen = |name: &str| match chosen.is_empty() {
        true => !["check", "docker", "harbor"].contains(&name),
        false => chosen.iter().any(|chosen| chosen == name),
    };
    println!("{} cores", rayon::current_num_threads());
    measures.iter().filter(|(name, _)| is_chosen(name)).for_each(|(_, measure)| measure());
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn show(measure: &str, ours: f64, other: f64) {
    println!("{measure}: {:.3} ({ours:.3} s against {other:.3} s)", ours / other);
}

/// About as long as DeepSWE's references and hidden tests.
fn long_text(seed: &str) -> String {
    (0..600).map(|line| format!("line {line} of {seed}, which says little\n")).collect()
}

fn long_patch(seed: &str) -> String {
    let added = textwrap::indent(&long_text(seed), "+");
    format!(
        "{}diff --git a/new b/new\nnew file mode 100644\n--- /dev/null\n+++ b/new\n@@ -0,0 +1,600 @@\n{added}",
        patch("42")
    )
}

fn audit() {
    const TASKS: usize = 20;
    const TRIALS: usize = 10;
    let project = Project::new();
    // The verifier computes, so that our own work has no idle core to hide on. It stops after 0.3 s of processor
    // time, because a fixed amount of work takes a varying time on a shared machine.
    let work = "(while read -ra stat </proc/self/stat && ((stat[13] + stat[14] < 30)); do : {1..1000}; done)";
    let mut runs = Vec::new();
    for task in (0..TASKS).map(|n| format!("t{n}")) {
        project.task(
            &task,
            &format!("{work} # {task}\n{}", VERIFIER.replace("/logs/verifier", "${LOGS:-/logs/verifier}")),
        );
        project
            .write(&format!("tasks/{task}/instruction.md"), &long_text(&task)[..2258])
            .write(&format!("tasks/{task}/tests/cases"), long_text("the tests"));
        let reference = format!("tasks/{task}/solution/solution.patch");
        project.write(&reference, long_patch("the reference")).shell(&format!("rm tasks/{task}/solution/solve.sh"));
        let trials = (0..TRIALS).map(|n| format!("trials/{task}/{n}.patch"));
        let trials = trials.inspect(|path| _ = project.write(path, long_patch(&path.replace('/', ""))));
        runs.extend(trials.chain([reference, "/dev/null".into()]).map(|patch| (task.clone(), patch)));
    }
    let bare = seconds(|| {
        runs.par_iter().with_max_len(1).for_each(|(task, patch)| {
            let patch = project.path(patch);
            let script = format!(
                "d=$(mktemp -dp .); cp -r tasks/{task}/environment/repo/. $d; cd $d; git apply --allow-empty {}",
                patch.display()
            );
            project.shell(&format!("{script}; LOGS=. bash ../tasks/{task}/tests/test.sh"));
        })
    });

    let judge = MockJudge::start(|_| {
        std::thread::sleep(Duration::from_millis(150));
        200
    });
    let audit = || project.vaudit(&format!("{RUN} --sandbox local {}", judge.options)).exits(0);
    // Each task has its requirements listed, and its reference judged like a trial.
    let calls = TASKS * (1 + 2 * (TRIALS + 1));
    let whole = seconds(audit);
    assert_eq!((project.stored("run") as usize, judge.prompts().len()), (runs.len(), calls));
    show("a whole audit against its verifier runs done bare", whole, bare);
    show("the same audit again against the first", seconds(audit), whole);
    println!(
        "  with {} more runs and {} more calls",
        project.stored("run") as usize - runs.len(),
        judge.prompts().len() - calls
    );

    let mut prompts = judge.prompts();
    prompts.sort();
    let shared: usize =
        prompts.windows(2).map(|pair| pair[0].bytes().zip(pair[1].bytes()).take_while(|(a, b)| a == b).count()).sum();
    println!(
        "judge input that repeats the start of another prompt: {:.3}",
        shared as f64 / prompts.iter().map(String::len).sum::<usize>() as f64
    );
}

/// The time that each further run adds to an audit whose verifier takes none.
fn overhead(project: &Project, sandbox: &str) -> f64 {
    let audit = |trials: usize| {
        (trials..2 * trials).for_each(|n| _ = project.trial("t", &n.to_string(), &format!("42 {n}"), "correct"));
        let time = seconds(|| {
            project.vaudit(&format!("{RUN} --sandbox {sandbox} --judge labels:labels.csv --jobs 1")).exits(0)
        });
        project.shell("rm -r out trials labels.csv");
        time
    };
    let [_first_use, few, many] = [1, 5, 45].map(audit);
    (many - few) / 40.0
}

const IMAGE: &str = "localhost/vaudit-speed";

/// A task whose image is built on the one that `.ci/image docker` makes, and the seconds of a run in it.
fn docker_task() -> (Project, f64) {
    let project = Project::new();
    project.task("t", VERIFIER).shell(&format!("docker build -q -t {IMAGE} tasks/t/environment"));
    project.write("tasks/t/task.toml", format!("[environment]\ndocker_image = '{IMAGE}'\n"));
    let ours = overhead(&project, "docker");
    (project, ours)
}

fn docker() {
    let (project, ours) = docker_task();
    project.write("trial.patch", patch("42"));
    let plain = format!(
        "docker run --rm -v $PWD/tasks/t/tests:/tests -v $PWD/logs:/logs/verifier -i {IMAGE} bash -c 'git apply && bash /tests/test.sh' < trial.patch"
    );
    show(
        "a Docker run against a plain `docker run`",
        ours,
        seconds(|| project.shell(&format!("mkdir logs; for n in {{1..20}}; do {plain}; done"))) / 20.0,
    );
}

fn harbor() {
    let (project, ours) = docker_task();
    // The difference leaves out Harbor's own start.
    let harbor = |attempts| {
        let time = seconds(|| {
            project.shell(&format!(
                "HARBOR_TELEMETRY=0 harbor run -q -p tasks/t -a oracle -n 1 -k {attempts} -o jobs{attempts}"
            ))
        });
        assert_eq!(
            project.shell(&format!("cat jobs{attempts}/*/*/verifier/reward.txt")).matches('1').count(),
            attempts
        );
        time
    };
    show("a Docker run against Harbor's", ours, (harbor(4) - harbor(1)) / 3.0);
}

fn start() {
    let [large, small] = [20_000, 20].map(|files| {
        let project = Project::new();
        project.task("t", VERIFIER);
        (0..files).for_each(|n| _ = project.write(&format!("tasks/t/environment/repo/{}/{n}", n % 200), n.to_string()));
        overhead(&project, "local")
    });
    show("a local run on 20,000 files against one on 20", large, small);
}

fn change() {
    let project = Project::new();
    for task in (0..50).map(|n| format!("t{n}")) {
        project.task(&task, &format!("{VERIFIER} # {task}")).trial(&task, "a", "42", "correct");
    }
    let runs = || (project.audit("").exits(0), project.stored("run")).1;
    let first = runs();
    project.write("tasks/t7/task.toml", format!("{MANIFEST}# changed"));
    println!("after a change to one of 50 tasks: {} runs, of {first}", runs() - first);
}
