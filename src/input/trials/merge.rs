//! From sightings to trials: those of one task in one run are one trial, and must agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, bail};

use super::sighting::{Kind, Sighting};
use super::ties::{self, Source, Tie};
use crate::model::{AgentConfig, Grade, Rewards, Trial};
use crate::util::{files, text};

/// One trial's sightings, the most trusted first.
struct Group<'a> {
    first: &'a Sighting,
    run_folder: &'a Path,
    /// Each with the number of its source.
    members: Vec<(usize, &'a Sighting)>,
}

pub fn trials(mut sightings: Vec<Sighting>, notes: &mut Vec<String>) -> Result<Vec<Trial>> {
    sightings.sort_by(|a, b| a.origin.cmp(&b.origin));
    let sources = ties::sources(&sightings);
    let mut by_task = BTreeMap::<&str, Vec<Group>>::new();
    for (number, source) in sources.iter().enumerate() {
        let ties: Vec<_> =
            sources.iter().take(number).map(|earlier| ties::between(source, earlier, &sources)).collect();
        notes.extend(guess(source, &sources, &ties));
        for sighting in source.sightings {
            place(number, source, sighting, &ties, by_task.entry(&sighting.task).or_default())?;
        }
    }
    let groups: Vec<_> = by_task.into_values().flatten().collect();
    let mut trials: Vec<_> = groups.iter().map(Group::trial).collect();
    share_configs(&groups, &mut trials);
    add_runs(&groups, &mut trials);
    Ok(trials)
}

/// Says so where only the lack of another choice ties results to predictions.
fn guess(source: &Source, sources: &[Source], ties: &[Option<Tie>]) -> Option<String> {
    let (tie, earlier) =
        ties.iter().zip(sources).filter_map(|(tie, other)| Some(((*tie)?, other))).max_by_key(|pair| pair.0)?;
    let [results, predictions] = [source, earlier].map(|source| files::name(&source.origin.path));
    (!tie.has_evidence)
        .then(|| format!("the results in {results} are taken to be those of {predictions}, the only predictions given"))
}

/// Adds `sighting` to the one among its task's `groups` that it is tied to best, or starts another.
fn place<'a>(
    number: usize,
    source: &Source<'a>,
    sighting: &'a Sighting,
    ties: &[Option<Tie>],
    groups: &mut Vec<Group<'a>>,
) -> Result<()> {
    let strength = |group: &Group| {
        let labels: Vec<_> = group.sightings().filter_map(|other| sighting.shares_label(other)).collect();
        // A row that a file repeats is the same trial before all else.
        let is_repeat = group.members.iter().any(|(from, other)| *from == number && other.label == sighting.label);
        let tie = group.members.iter().filter_map(|(from, _)| *ties.get(*from)?).max();
        let same_patch =
            sighting.fingerprint.is_some() && group.sightings().any(|other| other.fingerprint == sighting.fingerprint);
        let may_join = is_repeat || tie.is_some() && (labels.is_empty() || labels.contains(&true));
        may_join.then_some((is_repeat, tie, same_patch))
    };
    let best = groups.iter().filter_map(strength).max();
    let mut candidates: Vec<_> = groups.iter_mut().filter(|group| best.is_some() && strength(group) == best).collect();
    match candidates.as_mut_slice() {
        [] => groups.push(Group { first: sighting, run_folder: source.run_folder, members: vec![(number, sighting)] }),
        [group] => {
            group.sightings().try_for_each(|other| check_agreement(other, sighting))?;
            group.members.push((number, sighting));
        }
        // SWE-Bench Pro lists one result for all of a task's patches, and their outputs say more.
        all if sighting.patch.is_none()
            && all.iter().all(|group| group.grade().is_some())
            && all.iter().any(|group| group.grade() == sighting.grade) => {}
        all => bail!(
            "{}: this could be any of {} of {}, in {}; put each run's files in a folder of its own",
            sighting.place,
            text::count(all.len(), "trial"),
            sighting.task,
            all.iter().take(3).map(|group| group.first.place.as_str()).collect::<Vec<_>>().join(" and ")
        ),
    }
    Ok(())
}

fn check_agreement(earlier: &Sighting, later: &Sighting) -> Result<()> {
    let (task, here, there) = (&later.task, &later.place, &earlier.place);
    if let Some((a, b)) = earlier.grade.zip(later.grade).filter(|(a, b)| a != b) {
        bail!("one trial of {task} has two verdicts: {a} in {there} and {b} in {here}; remove the stale one");
    }
    // People clean patches after the agent has submitted them.
    let is_final = later.origin.kind != Kind::Trajectories;
    if is_final && earlier.fingerprint.as_ref().zip(later.fingerprint.as_ref()).is_some_and(|(a, b)| a != b) {
        bail!(
            "one trial of {task} has two patches, in {there} and in {here}; \
             remove the stale one, or give each attempt its own model_name_or_path"
        );
    }
    Ok(())
}

impl<'a> Group<'a> {
    fn sightings(&self) -> impl Iterator<Item = &'a Sighting> {
        self.members.iter().map(|(_, sighting)| *sighting)
    }

    fn known<T>(&self, part: impl Fn(&Sighting) -> Option<T>) -> Option<T> {
        self.sightings().find_map(part)
    }

    fn grade(&self) -> Option<Grade> {
        self.known(|sighting| sighting.grade)
    }

    /// Its id is empty unless a label gives one.
    fn trial(&self) -> Trial {
        let model = self.known(|sighting| sighting.model.clone());
        let prefix =
            self.known(|sighting| sighting.label.clone().filter(|_| sighting.origin.kind == Kind::Predictions));
        Trial {
            id: prefix.or(model.clone()).unwrap_or_default(),
            task: self.first.task.clone(),
            path: self.first.path.clone(),
            patch: self.known(|sighting| sighting.patch.clone()),
            log: self.known(|sighting| sighting.log.clone()),
            trajectory: self.known(|sighting| sighting.trajectory.clone()),
            config: AgentConfig { model, agent: self.known(|sighting| sighting.agent.clone()), effort: None },
            recorded: self.grade().map(Rewards::verdict).unwrap_or_default(),
            ..Trial::default()
        }
    }
}

/// In a folder that holds nothing but lists of results, each list is a run.
fn add_runs(groups: &[Group], trials: &mut [Trial]) {
    let with_more = groups.iter().filter(|group| !matches!(group.first.origin.kind, Kind::Summary | Kind::Results));
    let with_more: BTreeSet<_> = with_more.map(|group| group.run_folder).collect();
    for (group, trial) in groups.iter().zip(trials) {
        let run = if with_more.contains(group.run_folder) { group.run_folder } else { &group.first.origin.path };
        trial.run = Some(run.to_owned());
    }
}

/// What some of a run's trials say of its model and agent holds for the rest, which would else be
/// sampled apart. A run without a model is named for its folder.
fn share_configs(groups: &[Group], trials: &mut [Trial]) {
    let mut runs = HashMap::<_, Vec<_>>::new();
    groups.iter().zip(trials).for_each(|(group, trial)| runs.entry(group.run_folder).or_default().push(trial));
    for (folder, trials) in runs {
        let models: BTreeSet<_> = trials.iter().filter_map(|trial| trial.config.model.clone()).collect();
        let only_model = models.first().filter(|_| models.len() == 1);
        let agents: HashMap<_, _> =
            trials.iter().filter_map(|trial| Some((trial.config.model.clone(), trial.config.agent.clone()?))).collect();
        for Trial { id, config, .. } in trials {
            config.model = config.model.take().or(only_model.cloned());
            config.agent = config.agent.take().or(agents.get(&config.model).cloned());
            if id.is_empty() {
                *id = config.model.clone().unwrap_or(files::name(folder));
            }
        }
    }
}
