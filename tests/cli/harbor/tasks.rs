//! Small tasks, one for each way in which Harbor can run a task.

use crate::support::Project;

const IMAGE: &str = "FROM localhost/vaudit-test\nWORKDIR /app\n";
const SEPARATE: &str = "[verifier]\nenvironment_mode = 'separate'\n";
/// Answers each connection on port 8000 with the file `$1`, and prints a line for it.
const SERVER: &str = r#"use IO::Socket::INET; $| = 1;
my $server = IO::Socket::INET->new(LocalPort => 8000, Listen => 5, ReuseAddr => 1) or die;
while (my $client = $server->accept) { print "served\n"; print $client `cat $ARGV[0]`; close $client }
"#;

/// The time limit of the task `slow` is too short without this.
pub const MULTIPLIER: &str = "--verifier-timeout-multiplier 20";

pub struct Kind {
    pub id: &'static str,
    /// The rewards of the reference and of doing nothing.
    pub rewards: [f64; 2],
    /// Whether a job keeps enough of its trials to grade them again.
    pub is_regradable: bool,
}

struct Writer<'a>(&'a Project, Vec<Kind>);

impl Writer<'_> {
    /// Adds a task whose reference is `solution`, and which passes if the bash `condition` holds.
    fn task(&mut self, id: &'static str, solution: &str, condition: &str) -> &mut Self {
        self.1.push(Kind { id, rewards: [1.0, 0.0], is_regradable: false });
        self.file("task.toml", "").file("environment/Dockerfile", IMAGE).step("", solution, condition)
    }

    fn step(&mut self, folder: &str, solution: &str, condition: &str) -> &mut Self {
        let verifier =
            format!("#!/bin/bash\nif {condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n");
        self.file(&format!("{folder}instruction.md"), "Do what the tests want.\n")
            .file(&format!("{folder}solution/solve.sh"), &format!("#!/bin/bash\n{solution}\n"))
            .file(&format!("{folder}tests/test.sh"), &verifier)
    }

    fn file(&mut self, name: &str, content: &str) -> &mut Self {
        let path = format!("tasks/{}/{name}", self.kind().id);
        self.0.write(&path, content);
        self
    }

    fn image(&mut self, instructions: &str) -> &mut Self {
        self.file("environment/Dockerfile", &format!("{IMAGE}{instructions}\n"))
    }

    fn shell(&mut self, script: &str) -> &mut Self {
        let id = self.kind().id;
        self.0.shell(&format!("cd tasks/{id}; {script}"));
        self
    }

    fn regradable(&mut self) -> &mut Self {
        self.kind().is_regradable = true;
        self
    }

    fn kind(&mut self) -> &mut Kind {
        self.1.last_mut().unwrap()
    }
}

/// Writes all of the tasks, and lists them in order of id.
pub fn write(project: &Project) -> Vec<Kind> {
    let mut writer = Writer(project, Vec::new());
    without_patches(&mut writer);
    starting(&mut writer);
    collecting(&mut writer);
    composed(&mut writer);
    in_steps(&mut writer);
    writer.1.sort_by_key(|kind| kind.id);
    writer.1
}

fn without_patches(add: &mut Writer) {
    add.task("no-git", "echo 42 >answer.txt; rm junk", "grep -qx 42 answer.txt && [ ! -e junk ] && ! type git >&2")
        .image("RUN rm /usr/bin/git && echo 0 >answer.txt && echo junk >junk");
    add.task("outside", "echo $DEBIAN_FRONTEND >/etc/frontend", "grep -qx noninteractive /etc/frontend");
    let asks_twice = "[ $(cat </dev/tcp/127.0.0.1/8000)$(cat </dev/tcp/127.0.0.1/8000) = upup ]";
    add.task(
        "service",
        "echo up >page; perl /solution/server.pl page &\nuntil : </dev/tcp/127.0.0.1/8000; do sleep 1; done",
        asks_twice,
    )
    .file("solution/server.pl", SERVER);
    let is_as_saved = "[ -L /tests/link -a -d /tests/empty -a ! -e /tests/notes.md ] && [ ! -e /tests/.harborignore ]";
    add.task("tests-folder", "touch done", &format!("[ -f done ] && {is_as_saved}"))
        .file("tests/.harborignore", "*.md\n")
        .shell("cd tests; touch notes.md; mkdir empty; ln -s test.sh link");
}

fn starting(add: &mut Writer) {
    let manifest = "[environment.env]\nWORD = 'two words'\n[environment.healthcheck]\ncommand = 'test -f /ready'\ninterval_sec = 1\nretries = 60\n";
    add.task("healthcheck", "cp /ready seen", "[ \"$(cat seen)\" = 'two words' ]")
        .file("task.toml", manifest)
        .file("environment/start.sh", "(sleep 3; echo \"$WORD\" >/soon; mv /soon /ready) &\nexec \"$@\"\n")
        .image("COPY start.sh /\nENTRYPOINT [\"sh\", \"/start.sh\"]");
    add.task("shell-entry-point", "cp /started seen", "[ -f seen ]").image("ENTRYPOINT touch /started; sleep infinity");
    add.task("prebuilt", "cp data/input output", "grep -qx given output")
        .file("task.toml", "[environment]\ndocker_image = 'localhost/vaudit-test'\nworkdir = '/srv'\n")
        .file("environment/data/input", "given\n")
        .shell("rm environment/Dockerfile");
}

fn collecting(add: &mut Writer) {
    let hook = "[[verifier.collect]]\ncommand = 'git add -A && git diff --cached HEAD >/logs/artifacts/model.patch'\n";
    let condition = "grep -qx +42 /logs/artifacts/model.patch && grep -q spoken /logs/agent/oracle.txt";
    add.task("shared-hook", "echo 42 >answer.txt; echo spoken", condition)
        .file("task.toml", hook)
        .image("RUN git init -q && git -c user.name=t -c user.email=t@localhost commit -q --allow-empty -m base")
        .regradable();
    let solution =
        "rm old; mkdir sub; echo 1 | tee sub/new x.tmp; ln -s sub/new near; ln -s /etc/passwd /logs/artifacts/far";
    add.task("folder-artifact", solution, "[ ! -e old -a -f near -a ! -L /logs/artifacts/far -a ! -e x.tmp ]")
        .file("task.toml", &format!("artifacts = [{{ source = '/app', exclude = ['*.tmp'] }}]\n{SEPARATE}"))
        .image("RUN touch old")
        .regradable();
    let partial = "#!/bin/bash\nr=0.25; grep -qx 42 /out/result.csv && [ -f /built ] && r=1\necho \"{\\\"reward\\\": $r}\" >/logs/verifier/reward.json\n";
    add.task("output-file", "mkdir /out; echo 42 >/out/result.csv", "")
        .file(
            "task.toml",
            &format!("artifacts = [{{ source = '/out/result.csv', destination = 'result' }}]\n{SEPARATE}"),
        )
        .file("tests/test.sh", partial)
        .file("tests/Dockerfile", &format!("{IMAGE}COPY . /tests\nRUN touch /built\n"))
        .regradable()
        .kind()
        .rewards = [1.0, 0.25];
    add.task("slow", "touch /logs/artifacts/done", "sleep 3; [ -f /logs/artifacts/done ]")
        .file("task.toml", &format!("{SEPARATE}timeout_sec = 2\n"))
        .regradable();
}

fn composed(add: &mut Writer) {
    let compose = r#"services:
  main:
    build: {context: "${CONTEXT_DIR}"}
    image: ${MAIN_IMAGE_NAME}
    environment: [UNSET_ON_PURPOSE, "PRICE=$$5"]
    volumes: ["shared:/shared"]
    depends_on: [web]
  web:
    build: {context: web, args: {GREETING: hello}}
    command: perl /mounted/server.pl '/greeting /shared/word'
    volumes: ["./mounted:/mounted", "shared:/shared"]
volumes:
  shared:
"#;
    let ask = "for _ in $(seq 30); do said=$(xargs </dev/tcp/web/8000) && break; sleep 1; done";
    add.task("compose", "echo \"$PRICE\" >/shared/word", &format!("{ask}; [ \"$said\" = 'hello $5' ]"))
        .file("environment/docker-compose.yaml", compose)
        .file("environment/web/Dockerfile", &format!("{IMAGE}ARG GREETING\nRUN echo $GREETING >/greeting\n"))
        .file("environment/mounted/server.pl", SERVER);

    let compose = "services:\n  main: {volumes: ['data:/data']}\n  \
        store: {image: localhost/vaudit-test, command: sleep infinity, volumes: ['data:/data']}\nvolumes: {data: {}}\n";
    let hook = "[[verifier.collect]]\nservice = 'store'\ncommand = 'cat /data/* >/dump.txt'\n";
    add.task("sidecar-artifact", "echo row >/data/table", "grep -qx row /dump.txt")
        .file("task.toml", &format!("artifacts = [{{ source = '/dump.txt', service = 'store' }}]\n{SEPARATE}{hook}"))
        .file("environment/docker-compose.yaml", compose)
        .file("tests/Dockerfile", &format!("{IMAGE}COPY . /tests\n"))
        .regradable();
}

fn in_steps(add: &mut Writer) {
    add.task("steps-mean", "touch common", "[ -f common -o -f prepared ]")
        .file(
            "task.toml",
            "[[steps]]\nname = 'one'\n[[steps]]\nname = 'two'\n[[steps]]\nname = 'three'\n[[steps]]\nname = 'four'\n",
        )
        .step("steps/one/", "touch one", "[ -f one -a -f /tests/shared -a -f /tests/own ]")
        .file("tests/shared", "")
        .file("steps/one/tests/own", "")
        .step(
            "steps/two/",
            "ls -A /tests /logs/verifier/* >two 2>/dev/null",
            "[ -f one -a -f two ] && ! grep -q 'own\\|reward' two",
        )
        .step("steps/three/", "cp prepared three", "grep -qx given three")
        .file("steps/three/workdir/input", "given\n")
        .file("steps/three/workdir/setup.sh", "cp input prepared\n")
        .file("steps/four/instruction.md", "Use the task's own solution and tests.\n")
        .kind()
        .rewards = [1.0, 0.25];
    // Doing nothing would pass the second step, which it never reaches.
    let manifest = format!(
        "multi_step_reward_strategy = 'final'\nartifacts = ['/app']\n{SEPARATE}\
         [[steps]]\nname = 'one'\nmin_reward = 1\n[[steps]]\nname = 'two'\n"
    );
    add.task("steps-final", "", "false")
        .file("task.toml", &manifest)
        .step("steps/one/", "touch draft", "[ -f draft ]")
        .step("steps/two/", "rm draft", "[ ! -e draft ]")
        .regradable();
}
