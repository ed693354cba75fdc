//! Merges fragments into trials. The fragments of one task in one run are one trial, and must agree.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::fragment::{SourceKind, TrialFragment};
use super::runs::{self, RunMatch};
use crate::model::{AgentConfig, Grade, Rewards, Trial};
use crate::util::{files, text};

/// The fragments of one trial. A group is never empty.
struct FragmentGroup<'a> {
    /// Each fragment has the position of its source, and the most reliable comes first.
    members: Vec<(usize, &'a TrialFragment)>,
}

pub fn trials(mut fragments: Vec<TrialFragment>, notes: &mut Vec<String>) -> Result<Vec<Trial>> {
    fragments.sort_by(|a, b| a.source.cmp(&b.source));
    let sources = runs::by_source(&fragments);
    let mut by_task = BTreeMap::<&str, Vec<FragmentGroup>>::new();
    for (position, later) in sources.iter().enumerate() {
        let matches = sources[..position].iter().map(|earlier| runs::compare(later, earlier, &sources)).collect_vec();
        if let Some((Some(best), earlier)) = matches.iter().zip(&sources).max_by_key(|(strength, _)| **strength)
            && !best.has_evidence
        {
            let [results, predictions] = [later, earlier].map(|one| files::name(&one.source.path));
            notes.push(format!(
                "the results in {results} are taken to be those of {predictions}, the only predictions given"
            ));
        }
        for fragment in later.fragments {
            add_to_group(position, fragment, &matches, by_task.entry(&fragment.task).or_default())?;
        }
    }
    let by_run = by_task.into_values().flatten().into_group_map_by(|group| sources[group.members[0].0].run_folder);
    let by_run = BTreeMap::from_iter(by_run);
    Ok(by_run.iter().flat_map(|(folder, groups)| trials_of_run(folder, groups)).collect())
}

/// Adds `fragment` to the one of its task's `groups` that it matches best, or starts another.
/// `matches` says how well its source, which is at `position`, matches each earlier source.
fn add_to_group<'a>(
    position: usize,
    fragment: &'a TrialFragment,
    matches: &[Option<RunMatch>],
    groups: &mut Vec<FragmentGroup<'a>>,
) -> Result<()> {
    let strength = |group: &FragmentGroup| {
        let shares_label = group.fragments().filter_map(|other| fragment.shares_label(other)).max();
        // A row that its file repeats belongs to the same trial, whatever else matches.
        let is_repeat = group.members.iter().any(|(from, other)| *from == position && other.label == fragment.label);
        let run_match = group.members.iter().filter_map(|(from, _)| *matches.get(*from)?).max();
        let same_patch =
            fragment.fingerprint.is_some() && group.fragments().any(|other| other.fingerprint == fragment.fingerprint);
        let may_join = is_repeat || run_match.is_some() && shares_label != Some(false);
        may_join.then_some((is_repeat, run_match, same_patch))
    };
    let mut best = groups.iter_mut().filter(|group| strength(group).is_some()).max_set_by_key(|group| strength(group));
    match best.as_mut_slice() {
        [] => groups.push(FragmentGroup { members: vec![(position, fragment)] }),
        [group] => {
            group.fragments().try_for_each(|other| check_agreement(other, fragment))?;
            group.members.push((position, fragment));
        }
        // SWE-Bench Pro lists one result for all of a task's patches, and their outputs say more.
        all if fragment.patch.is_none()
            && all.iter().all(|group| group.grade().is_some())
            && all.iter().any(|group| group.grade() == fragment.grade) => {}
        all => bail!(
            "{}: this could be any of {} of {}, in {}; put each run's files in a folder of its own",
            fragment.place,
            text::count(all.len(), "trial"),
            fragment.task,
            all.iter().take(3).map(|group| &group.first().place).join(" and ")
        ),
    }
    Ok(())
}

fn check_agreement(earlier: &TrialFragment, later: &TrialFragment) -> Result<()> {
    let (task, here, there) = (&later.task, &later.place, &earlier.place);
    if let Some((a, b)) = earlier.grade.zip(later.grade).filter(|(a, b)| a != b) {
        bail!("one trial of {task} has two verdicts: {a} in {there} and {b} in {here}; remove the stale one");
    }
    // People clean patches after the agent has submitted them.
    let is_final = later.source.kind != SourceKind::Trajectories;
    if is_final && earlier.fingerprint.as_ref().zip(later.fingerprint.as_ref()).is_some_and(|(a, b)| a != b) {
        let advice = "remove the stale one, or give each attempt its own model_name_or_path";
        bail!("one trial of {task} has two patches, in {there} and in {here}; {advice}");
    }
    Ok(())
}

impl<'a> FragmentGroup<'a> {
    fn first(&self) -> &'a TrialFragment {
        self.members[0].1
    }

    fn fragments(&self) -> impl Iterator<Item = &'a TrialFragment> {
        self.members.iter().map(|(_, fragment)| *fragment)
    }

    /// Returns a field from the most reliable fragment that has it.
    fn known<T: Clone>(&self, field: impl Fn(&TrialFragment) -> &Option<T>) -> Option<T> {
        self.fragments().find_map(|fragment| field(fragment).clone())
    }

    fn grade(&self) -> Option<Grade> {
        self.known(|fragment| &fragment.grade)
    }
}

/// What some trials say of the run's model and agent holds for the rest, which would otherwise be sampled apart.
fn trials_of_run(folder: &Path, groups: &[FragmentGroup]) -> Vec<Trial> {
    let model = |group: &FragmentGroup| group.known(|fragment| &fragment.model);
    let agent = |group: &FragmentGroup| group.known(|fragment| &fragment.agent);
    let only_model = groups.iter().filter_map(model).all_equal_value().ok();
    let agents: HashMap<_, _> = groups.iter().filter_map(|group| Some((model(group), agent(group)?))).collect();
    // In a folder that holds nothing but lists of results, each list is a run.
    let only_lists =
        groups.iter().all(|group| matches!(group.first().source.kind, SourceKind::Summary | SourceKind::Results));
    let trial = |group: &FragmentGroup| {
        let (first, model) = (group.first(), model(group).or(only_model.clone()));
        let predictions = group.fragments().filter(|fragment| fragment.source.kind == SourceKind::Predictions);
        let label = predictions.filter_map(|fragment| fragment.label.clone()).next();
        Trial {
            id: label.or(model.clone()).unwrap_or_else(|| files::name(folder)),
            task: first.task.clone(),
            path: first.path.clone(),
            patch: group.known(|fragment| &fragment.patch),
            log: group.known(|fragment| &fragment.log),
            trajectory: group.known(|fragment| &fragment.trajectory),
            config: AgentConfig { agent: agent(group).or(agents.get(&model).cloned()), model, effort: None },
            recorded: group.grade().map(Rewards::verdict).unwrap_or_default(),
            run: Some(if only_lists { first.source.path.clone() } else { folder.to_owned() }),
            ..Trial::default()
        }
    };
    groups.iter().map(trial).collect()
}
