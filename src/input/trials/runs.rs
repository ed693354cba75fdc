//! Decides which files belong to one run. The files do not say, so their patches, names and places decide.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use super::fragment::{FragmentSource, SourceKind, TrialFragment};
use crate::model::Digest;

/// All the fragments from one source.
pub struct SourceFragments<'a> {
    pub source: &'a FragmentSource,
    pub fragments: &'a [TrialFragment],
    by_task: HashMap<&'a str, Vec<&'a TrialFragment>>,
    /// The nearest folder at or above the source's own that holds predictions, or else its own.
    pub run_folder: &'a Path,
    has_grades: bool,
}

/// How strongly two sources seem to be of one run. Earlier fields count more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunMatch {
    /// This is false if the sources match only because neither has another choice.
    pub has_evidence: bool,
    same_run_name: bool,
    same_run_folder: bool,
    percent_same_patches: usize,
    common_folders: usize,
}

/// The `fragments` must be sorted by source.
pub fn by_source(fragments: &[TrialFragment]) -> Vec<SourceFragments<'_>> {
    let chunks = fragments.chunk_by(|a, b| a.source == b.source).map(|chunk| (&chunk[0].source, chunk));
    let predictions = chunks.clone().filter(|(source, _)| source.kind == SourceKind::Predictions);
    let run_folders = predictions.map(|(source, _)| source.folder()).collect_vec();
    let sources = chunks.map(|(source, fragments)| SourceFragments {
        source,
        fragments,
        by_task: fragments.iter().into_group_map_by(|fragment| fragment.task.as_str()),
        run_folder: source.folder().ancestors().find(|folder| run_folders.contains(folder)).unwrap_or(source.folder()),
        has_grades: fragments.iter().any(|fragment| fragment.grade.is_some()),
    });
    sources.collect()
}

/// Returns `None` if `later` and `earlier`, which are both among `all`, are of different runs.
pub fn compare(later: &SourceFragments, earlier: &SourceFragments, all: &[SourceFragments]) -> Option<RunMatch> {
    let empty = Digest::of("");
    let (mut compared, mut same, mut shares_label) = (0, 0, false);
    for own in later.fragments {
        let others = earlier.by_task.get(own.task.as_str()).map_or(&[][..], Vec::as_slice);
        shares_label |= others.iter().any(|other| own.shares_label(other) == Some(true));
        let same_model = others.iter().filter(|other| own.shares_label(other) != Some(false));
        let patches = same_model.filter_map(|other| own.fingerprint.as_ref().zip(other.fingerprint.as_ref()));
        // Any two runs have empty patches in common.
        if let Some(is_same) = patches.filter(|&pair| pair != (&empty, &empty)).map(|(a, b)| a == b).max() {
            (compared, same) = (compared + 1, same + usize::from(is_same));
        }
    }
    let (own, other) = (later.source, earlier.source);
    let same_run_name = own.run.is_some() && own.run == other.run;
    let same_run_folder = later.run_folder == earlier.run_folder;
    let has_evidence = if own.kind == other.kind {
        // One may be a copy of the other in another form, or the same patches may have been evaluated again.
        let is_again = matches!(own.kind, SourceKind::Logs | SourceKind::ProOutputs) && compared > 1;
        (compared > 0 && same == compared && (same_run_folder || is_again)).then_some(true)?
    } else if compared > 0 {
        (2 * same >= compared).then_some(true)?
    } else if own.run.is_some() && other.run.is_some() {
        same_run_name.then_some(true)?
    } else if same_run_folder || shares_label {
        true
    } else {
        let is_only = |source: &SourceFragments, holds: fn(&SourceFragments) -> bool| {
            holds(source) && all.iter().all(|other| !holds(other) || other.run_folder == source.run_folder)
        };
        let is_only_pair = is_only(later, |source| source.has_grades)
            && is_only(earlier, |source| source.source.kind == SourceKind::Predictions);
        is_only_pair.then_some(false)?
    };
    Some(RunMatch {
        has_evidence,
        same_run_name,
        same_run_folder,
        percent_same_patches: (100 * same).checked_div(compared).unwrap_or(0),
        common_folders: own.path.components().zip(other.path.components()).take_while(|(a, b)| a == b).count(),
    })
}
