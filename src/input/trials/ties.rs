//! Which files belong to one run. Nothing in them says so, except their patches, names and places.

use std::collections::HashMap;
use std::path::Path;

use super::sighting::{Kind, Origin, Sighting};
use crate::model::Digest;

/// All the sightings of one origin.
pub struct Source<'a> {
    pub origin: &'a Origin,
    pub sightings: &'a [Sighting],
    by_task: HashMap<&'a str, Vec<&'a Sighting>>,
    /// The nearest folder at or above its own that holds predictions, or else its own.
    pub run_folder: &'a Path,
    has_grades: bool,
}

/// How strongly two sources seem to be of one run. Earlier fields count more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    /// False where only the lack of another choice speaks for it.
    pub has_evidence: bool,
    same_run_name: bool,
    same_run_folder: bool,
    percent_same_patches: usize,
    common_folders: usize,
}

/// `sightings` are in order of origin.
pub fn sources(sightings: &[Sighting]) -> Vec<Source<'_>> {
    let chunks = sightings.chunk_by(|a, b| a.origin == b.origin);
    let chunks: Vec<_> = chunks.filter_map(|chunk| Some((&chunk.first()?.origin, chunk))).collect();
    let homes: Vec<_> =
        chunks.iter().filter(|(origin, _)| origin.kind == Kind::Predictions).map(|(origin, _)| origin.home()).collect();
    let sources = chunks.into_iter().map(|(origin, sightings)| {
        let mut by_task = HashMap::<_, Vec<_>>::new();
        sightings.iter().for_each(|sighting| by_task.entry(sighting.task.as_str()).or_default().push(sighting));
        let home = origin.home();
        let run_folder = home.ancestors().find(|folder| homes.contains(folder)).unwrap_or(home);
        let has_grades = sightings.iter().any(|sighting| sighting.grade.is_some());
        Source { origin, sightings, by_task, run_folder, has_grades }
    });
    sources.collect()
}

/// `None` when `later` is not of the run of `earlier`. Both are among `all`.
pub fn between(later: &Source, earlier: &Source, all: &[Source]) -> Option<Tie> {
    let empty = Digest::of("");
    let (mut compared, mut same, mut shares_label) = (0, 0, false);
    for own in later.sightings {
        let others = earlier.by_task.get(own.task.as_str()).map_or(&[][..], Vec::as_slice);
        shares_label |= others.iter().any(|other| own.shares_label(other) == Some(true));
        let fellows = others.iter().filter(|other| own.shares_label(other) != Some(false));
        let patches = fellows.filter_map(|other| own.fingerprint.as_ref().zip(other.fingerprint.as_ref()));
        // Any two runs have empty patches in common.
        if let Some(is_same) = patches.filter(|&pair| pair != (&empty, &empty)).map(|(a, b)| a == b).max() {
            (compared, same) = (compared + 1, same + usize::from(is_same));
        }
    }
    let (own, other) = (later.origin, earlier.origin);
    let same_run_name = own.run.is_some() && own.run == other.run;
    let same_run_folder = later.run_folder == earlier.run_folder;
    let has_evidence = if own.kind == other.kind {
        // A copy in another form, or the same patches evaluated again.
        let is_again = matches!(own.kind, Kind::Logs | Kind::ProOutputs) && compared > 1;
        (compared > 0 && same == compared && (same_run_folder || is_again)).then_some(true)?
    } else if compared > 0 {
        (2 * same >= compared).then_some(true)?
    } else if own.run.is_some() && other.run.is_some() {
        same_run_name.then_some(true)?
    } else if same_run_folder || shares_label {
        true
    } else {
        let is_only = |source: &Source, holds: fn(&Source) -> bool| {
            holds(source) && all.iter().all(|rival| !holds(rival) || rival.run_folder == source.run_folder)
        };
        let is_only_pair = is_only(later, |source| source.has_grades)
            && is_only(earlier, |source| source.origin.kind == Kind::Predictions);
        is_only_pair.then_some(false)?
    };
    Some(Tie {
        has_evidence,
        same_run_name,
        same_run_folder,
        percent_same_patches: (100 * same).checked_div(compared).unwrap_or(0),
        common_folders: own.path.components().zip(other.path.components()).take_while(|(a, b)| a == b).count(),
    })
}
