//! Writes what the reports of an audit and of a check both say about findings.

use std::hash::Hash;

use itertools::Itertools;

use super::chart::grid_chart;
use super::page::{Item, Page};
use crate::model::Finding;
use crate::summary::Grid;

/// Starts the item of a finding. `place` names its task or tasks.
pub fn titled(place: &str, finding: &Finding) -> Item {
    Item::new(format!("{place}: {}", finding.title)).labels([finding.kind.to_string(), finding.severity.to_string()])
}

/// The groups come in order of first appearance, and none is empty.
pub fn group<T, K: Hash + Eq>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> impl Iterator<Item = Vec<T>> {
    let groups = items.enumerate().into_group_map_by(|(_, item)| key(item)).into_values();
    groups.sorted_by_key(|group| group[0].0).map(|group| group.into_iter().map(|(_, item)| item).collect())
}

/// Adds the picture of the whole batch. `set_aside` is the word for a finding that asks for no action.
pub fn picture(page: &mut Page, grid: &Grid, set_aside: &str) {
    if !grid.tasks.is_empty() {
        let caption = "Every task against every check, with the worst first. In a large batch, tasks with the same \
            marks share a row, and the last row has the worst marks of all the rest.";
        page.figure_section("batch", "The whole batch", caption, grid_chart(grid, set_aside));
    }
}

pub fn say_if_public(page: &mut Page, is_public: bool) {
    if is_public {
        page.paragraph(
            "This is a public report. It withholds every prompt, patch, test, log and script, and all that the judge \
             wrote. The private report gives each finding's cause and evidence.",
        );
    }
}
