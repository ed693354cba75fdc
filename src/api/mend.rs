//! Runs a mend from start to end. Only the command line offers this.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::folder::{self, Ended, Supervisor};
use super::inputs;
use crate::config::MendSettings;
use crate::error::Result;
use crate::input::tasks;
use crate::judge::Panel;
use crate::mend::{self, Draft, History, Mender};
use crate::model::Change;
use crate::runner::{SandboxSet, Slots};
use crate::store::Store;
use crate::summary::MendSummary;
use crate::util::{files, git, patch, text};
use crate::{agent, report};

const TASKS: &str = "tasks";
const PATCH: &str = "mends.patch";

pub fn mend(settings: MendSettings, supervisor: &Supervisor) -> Result<Ended<MendSummary>> {
    let MendSettings { folder, out, tasks: mut running, seed, judge } = settings;
    running.sandbox.inputs = inputs::of_check(&running);
    require_own_folder(&out, &folder, &running.sandbox.inputs)?;
    let history = History::open(&folder)?;
    running.seed = seed.unwrap_or(history.check.as_ref().map_or(0, |check| check.method.seed).wrapping_add(1));
    let panel = judge.as_ref().map(Panel::of_models).transpose()?;
    let entries = tasks::find(&running.tasks[0], &running.rows)?;
    let (mendable, left) = mend::plan(&history, &entries, &running)?;
    let sandboxes = (!mendable.is_empty()).then(|| SandboxSet::open("the mend", &running.sandbox, &supervisor.cancel));
    let sandboxes = &sandboxes.transpose()?.unwrap_or_default();

    let store = folder::open_store(Some(&out), "mend", &running.sandbox.inputs)?;
    let context =
        supervisor.context(&store, Slots::new(running.jobs, &[sandboxes], mendable.iter().map(|it| &it.task)));
    let (name, note) = judge.as_ref().map(|judge| (judge.name(), judge.note.clone())).unzip();
    let mut summary = MendSummary {
        schema: 1,
        left,
        judge: name,
        judge_note: note.flatten(),
        seed: running.seed,
        ..MendSummary::default()
    };
    let (panel, judge_jobs) = (panel.as_ref(), judge.as_ref().map_or(1, |judge| judge.jobs));
    let mender = Mender { history: &history, settings: &running, sandboxes, context: &context, panel, judge_jobs };
    let drafts = mender.run(&mendable, &mut summary)?;
    summary.spending = agent::spending(&store)?;

    let top = repository_top(&running.tasks[0]);
    let patch = patch_of(&drafts, &top)?;
    let patch_file =
        text::shell_word(&std::path::absolute(out.join(PATCH)).context("cannot find --out")?.to_string_lossy());
    summary.apply =
        (!patch.is_empty()).then(|| format!("git -C {} apply {patch_file}", text::shell_word(&top.to_string_lossy())));
    Ok(Ended::new(summary, context, Some(&out), |summary, out| {
        let copies = out.join(TASKS);
        if copies.exists() {
            std::fs::remove_dir_all(&copies).with_context(|| format!("cannot replace {}", copies.display()))?;
        }
        drafts.iter().try_for_each(|draft| draft.save_in(&copies).map(drop))?;
        files::write(&out.join(PATCH), patch)?;
        files::write(&out.join("mend.json"), text::json(summary)?)?;
        folder::write_report(out, "report.md", &report::mend(summary))
    }))
}

/// A mend replaces `tasks` in its output folder, so that must be its own.
fn require_own_folder(out: &Path, folder: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    let (name, copies) = (out.display(), [out.join(TASKS)]);
    let absolute = std::path::absolute(out)?;
    let existing = absolute.ancestors().find(|step| step.exists()).unwrap_or(out);
    let is_apart = !files::are_same(out, folder) && !files::is_within(existing, inputs);
    let holds_input = inputs.iter().map(PathBuf::as_path).chain([folder]).any(|input| files::is_within(input, &copies));
    ensure!(
        is_apart && !holds_input,
        "a mend never writes to its inputs, and {name} overlaps them; choose another --out"
    );
    let is_foreign = !Store::is_in(out) && (copies[0].exists() || out.join(PATCH).exists());
    ensure!(!is_foreign, "{name} holds {TASKS} or {PATCH}, which would be replaced; choose another --out");
    Ok(())
}

/// Gives the folder from which the patch's paths start: the top of the git repository that holds the tasks, if any.
fn repository_top(tasks: &Path) -> PathBuf {
    let real = tasks.canonicalize().unwrap_or(tasks.into());
    git::top_of(&real).unwrap_or(&real).into()
}

/// Rows lie in files that no patch could change, so they are left out.
fn patch_of(drafts: &[Draft], top: &Path) -> anyhow::Result<String> {
    let mut changes = Vec::new();
    for draft in drafts.iter().filter(|draft| !draft.is_row()) {
        let real = draft.entry.folder.canonicalize()?;
        let folder = real.strip_prefix(top).unwrap_or(Path::new(&draft.entry.id));
        let placed = |change: Change| Change { path: folder.join(&change.path).to_string_lossy().into(), ..change };
        changes.extend(draft.changes().into_iter().map(placed));
    }
    Ok(patch::of_changes(&changes))
}
