//! `vaudit review`: its server, its spreadsheets, and the rates that come of them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::reporting::RECORDED;
use crate::support::{Project, VERIFIER, patch, signal};

pub struct Served {
    child: Child,
    #[cfg_attr(not(feature = "browser"), expect(dead_code, reason = "only the browser opens it"))]
    pub url: String,
    host: String,
    token: String,
}

impl Served {
    pub fn start(project: &Project, options: &str) -> Self {
        let mut child = project.command(&format!("review out {options}")).env("USER", "ann").spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { child, host: host.into(), token: token.into(), url }
    }

    /// The status and the body.
    fn raw(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        write!(stream, "{request} HTTP/1.0\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn ask(&self, request: &str, body: &str) -> (u16, String) {
        self.raw(request, &format!("Host: {}\r\nX-Token: {}", self.host, self.token), body)
    }

    fn progress(&self) -> Value {
        serde_json::from_str(&self.ask("GET /progress", "").1).unwrap()
    }

    fn decide(&self, subject: &Value, verdict: &str) -> (u16, String) {
        self.ask("POST /decisions", &json!({"subject": subject, "verdict": verdict, "note": "a note"}).to_string())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        signal(&self.child, rustix::process::Signal::INT);
        self.child.wait().unwrap();
    }
}

/// Four trials in each cell, named after it.
fn audited() -> Project {
    let project = Project::new();
    project.task("t", VERIFIER);
    for (cell, reward, verdict) in
        [("tp", "1", "correct"), ("fp", "1", "incorrect"), ("tn", "0", "incorrect"), ("fn", "0", "correct")]
    {
        for id in (1..=4).map(|n| format!("t__{cell}{n}")) {
            project.write(&format!("trials/{id}/artifacts/model.patch"), patch("42")).label("t", &id, verdict);
            project.write(&format!("trials/{id}/verifier/reward.txt"), reward);
        }
    }
    run(&project);
    project
}

fn run(project: &Project) -> Value {
    project.vaudit(&format!("{RECORDED} --out out")).exits(0).json()["benchmarks"][0].take()
}

fn import(project: &Project, table: &str, options: &str) -> Value {
    project.write("human.csv", table);
    project.vaudit(&format!("review out --import human.csv --json {options}")).exits(0).json()["benchmarks"][0].take()
}

/// The trials of an exported queue, in its order.
fn exported(project: &Project, options: &str) -> Vec<String> {
    let _ = std::fs::remove_file(project.path("queue.csv"));
    project.vaudit(&format!("review out --export queue.csv {options}")).exits(0);
    csv::Reader::from_path(project.path("queue.csv")).unwrap().records().map(|row| row.unwrap()[2].to_owned()).collect()
}

fn all_correct<'a>(trials: impl IntoIterator<Item = &'a String>) -> String {
    trials.into_iter().fold("task,trial,human\n".into(), |table, trial| format!("{table}t,{trial},correct\n"))
}

#[test]
fn only_its_own_page_gets_an_answer() {
    let project = audited();
    let served = Served::start(&project, "");
    let Served { host, token, .. } = &served;
    let decision = json!({"subject": served.progress()["undecided"][0], "verdict": "correct"}).to_string();
    for headers in [
        format!("Host: {host}"),
        format!("Host: {host}\r\nX-Token: {}", &token[1..]),
        format!("X-Token: {token}"),
        format!("Host: {}\r\nX-Token: {token}", host.replace("127.0.0.1", "other.invalid")),
        format!("Host: {host}\r\nX-Token: {token}\r\nOrigin: http://other.invalid"),
        format!("Host: {host}\r\nX-Token: {token}\r\nOrigin: null"),
    ] {
        for request in ["GET /", "GET /progress", "POST /decisions"] {
            assert_eq!(served.raw(request, &headers, &decision).0, 403, "{request} with {headers}");
        }
    }
    assert_eq!(served.ask("POST /decisions", &"x".repeat(70_000)).0, 413);
    assert_eq!(served.ask("POST /decisions", "{").0, 400);
    let mut boastful = TcpStream::connect(host).unwrap();
    write!(boastful, "POST / HTTP/1.1\r\nContent-Length: {}\r\n\r\n", 1u64 << 60).unwrap();
    assert!(BufReader::new(boastful).lines().next().unwrap().unwrap().contains("413"));
    assert_eq!(served.progress()["decided"], 0);
    assert_eq!(served.ask("POST /decisions", &decision).0, 200);
}

#[test]
fn the_random_queue_withholds_everything_until_a_decision_and_counts_the_first() {
    let project = audited();
    let flagged = Served::start(&project, "").progress()["undecided"].take();
    let served = Served::start(&project, "--queue random");
    let (progress, page) = (served.progress(), served.ask("GET /", "").1);
    for telltale in ["t__", "verifier\"", "udge", "Run 1", "_positive", "_negative"] {
        assert!(!progress.to_string().contains(telltale), "{telltale} in {progress}");
    }
    assert!(!page.contains("t__") && !page.contains("<table") && !page.contains("octet-stream"));
    let next = &progress["next"]["subject"];
    for other in flagged.as_array().unwrap().iter().filter(|other| *other != next) {
        assert_eq!(served.ask(&format!("GET /trials/{}", other.as_str().unwrap()), "").0, 409);
        assert_eq!(served.decide(other, "correct").0, 409);
    }
    assert!(served.decide(next, "correct").1.contains("The judge"));
    assert_eq!(served.decide(next, "incorrect").0, 200);

    let report = project.vaudit("report out --json");
    let labels: Vec<_> =
        report.list("trials", &["human", "human_sample"]).into_iter().filter(|row| row != "null null").collect();
    assert_eq!(labels, ["incorrect correct"]);
    assert_eq!(report.json()["benchmarks"][0]["labelling"]["revised"], 1);
    let second = Served::start(&project, "--queue random --reviewer bo").progress();
    assert_eq!((&second["next"], &second["decided"]), (&progress["next"], &json!(0)));
}

#[test]
fn a_decision_outlives_a_run_and_lapses_with_its_patch_or_prompt() {
    let project = audited();
    let served = Served::start(&project, "");
    let subjects = served.progress()["undecided"].take();
    subjects.as_array().unwrap().iter().for_each(|subject| assert_eq!(served.decide(subject, "correct").0, 200));
    project.vaudit("show out t t__fp1").says("ann: correct (flagged,").says("a note").says("The judge: incorrect");

    project.task("t", "exit 0 # other tests");
    let benchmark = run(&project);
    assert_eq!((&benchmark["labelling"]["outside"], &benchmark["corrected"]), (&json!(8), &Value::Null));
    project.write("trials/t__fp1/artifacts/model.patch", patch("43"));
    assert_eq!(run(&project)["labelling"]["lapsed"], 1);
    project.write("tasks/t/instruction.md", "Something else.");
    assert_eq!(run(&project)["labelling"]["lapsed"], 8);
    assert_eq!(served.decide(&subjects[0], "correct").0, 409);
}

#[test]
fn a_spreadsheet_of_the_random_queue_corrects_the_rates_up_to_a_skipped_row() {
    let project = audited();
    let queue = exported(&project, "--queue random --per-cell 2");
    assert!(project.read("queue.csv").starts_with("benchmark,task,trial,human,note,prompt,patch,queue,version\n"));
    assert_eq!(queue.len(), 8);
    assert!(queue.chunk_by(|a, b| a[..5] == b[..5]).count() > 4, "the order gives the cells away: {queue:?}");
    project.vaudit("review out --export queue.csv").exits(2).says("may hold labels");

    let skipped = import(&project, &all_correct(&queue[1..]), "--per-cell 2");
    assert_eq!((&skipped["corrected"]["reviewed"], &skipped["labelling"]["waiting"]), (&json!(6), &json!(1)));
    let corrected =
        import(&project, &project.read("queue.csv").replace(",,,\"Make", ",yes,,\"Make"), "--per-cell 2")["corrected"]
            .take();
    assert_eq!(
        [&corrected["false_positive"]["rate"], &corrected["false_negative"]["rate"], &corrected["agreement"]],
        [0.0, 0.5, 0.5]
    );
    assert!(project.read("out/report.md").contains("| tasks, corrected |"));

    let outsider = ["t__fp1", "t__fp2", "t__fp3"].map(String::from).into_iter().find(|trial| !queue.contains(trial));
    assert_eq!(import(&project, &all_correct(&outsider), "--per-cell 2")["corrected"], corrected);
    for format in ["csv", "json"] {
        project.vaudit(&format!("report out -o again.{format}")).exits(0);
        assert_eq!(
            project.vaudit(&format!("tally again.{format} --json")).json()["benchmarks"][0]["corrected"],
            corrected
        );
    }
    assert_eq!(import(&project, &all_correct(&outsider), "--random-sample")["corrected"]["reviewed"], 9);
}

#[test]
fn flagged_labels_correct_nothing_until_every_trial_has_one() {
    let project = audited();
    assert_eq!(exported(&project, "").len(), 8);
    let filled = project.read("queue.csv").replace(",,,\"Make", ",yes,,\"Make");
    assert_eq!(import(&project, &filled, "")["corrected"], Value::Null);
    let rest = Vec::from_iter(["tp", "tn"].iter().flat_map(|cell| (1..=4).map(move |n| format!("t__{cell}{n}"))));
    let corrected = import(&project, &all_correct(&rest), "--per-cell 1")["corrected"].take();
    assert_eq!((&corrected["complete"], &corrected["reviewed"]), (&json!(true), &json!(16)));

    project.write("tasks/t/instruction.md", "Something else.").write("human.csv", filled);
    run(&project);
    project.vaudit("review out --import human.csv").exits(0).says("left out 8 labels");
}

#[test]
fn a_bad_row_saves_nothing() {
    let project = audited();
    for (row, error) in [
        ("t,x,no", "line 3: the audit has no trial `x`"),
        ("t,t__fp1,no", "further up"),
        ("t,t__fp2,eh", "`eh` is no verdict"),
    ] {
        project.write("human.csv", format!("task,trial,human\nt,t__fp1,yes\n{row}"));
        project.vaudit("review out --import human.csv").exits(2).says(error);
    }
    assert_eq!(run(&project)["labelling"], Value::Null);
}

#[test]
fn a_table_with_human_labels_gives_the_known_corrected_rate() {
    // For each task: its trials, and for two cells the trials, those reviewed and those where the verifier is wrong.
    let tasks = [
        (30, [4, 2, 2], [10, 2, 0]),
        (30, [0, 0, 0], [20, 4, 0]),
        (30, [9, 4, 3], [5, 1, 1]),
        (25, [1, 1, 0], [12, 3, 0]),
        (20, [2, 1, 0], [0, 0, 0]),
    ];
    for (rate, [result, other], [if_right, if_wrong]) in
        [("false_positive", ["pass", "fail"], ["yes", "no"]), ("false_negative", ["fail", "pass"], ["no", "yes"])]
    {
        let mut table = String::from("task,verifier,judge,human\n");
        for (task, (all, disagree, agree)) in tasks.into_iter().enumerate() {
            for (judge, [trials, reviewed, wrong]) in [(if_wrong, disagree), (if_right, agree)] {
                let human = |at| {
                    if at < wrong {
                        if_wrong
                    } else if at < reviewed {
                        if_right
                    } else {
                        ""
                    }
                };
                table.extend((0..trials).map(|at| format!("t{task},{result},{judge},{}\n", human(at))));
            }
            table += &format!("t{task},{other},yes,\n").repeat(all - disagree[0] - agree[0]);
        }
        let project = Project::new();
        let found = project.write("t.csv", table).vaudit("tally t.csv --json").exits(0).json();
        let figure = |name| format!("{:.6}", found["benchmarks"][0]["corrected"][rate][name].as_f64().unwrap());
        assert_eq!(["rate", "low", "high"].map(figure), ["0.108889", "0.025708", "0.468308"]);
    }
}
