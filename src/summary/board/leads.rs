//! Finds the leads that hold even though all pairs of configurations are compared at once.

use itertools::Itertools;

use super::config_attempts::{ConfigAttempts, cluster};
use crate::stats::{self, ALPHA, Cluster};

/// Configurations go by their positions on the board.
pub struct ClearLeads {
    /// `leads[a][b]` tells whether `a` is clearly ahead of `b` on their shared tasks, which the lower score can be too.
    leads: Vec<Vec<bool>>,
}

impl ClearLeads {
    /// `tasks` are all the tasks of the `scored` configurations, in order.
    pub fn of(scored: &[ConfigAttempts], tasks: &[&str]) -> Self {
        // Every pair matches its tasks up, which is quicker by number than by name.
        let numbered = |(task, attempts)| (tasks.partition_point(|other| *other < task), cluster(attempts));
        let results = scored.iter().map(|config| config.tasks().map(numbered).collect_vec()).collect_vec();
        let mut all = Self { leads: vec![vec![false; scored.len()]; scored.len()] };
        let (alpha, mut shared) = (ALPHA / all.pairs() as f64, Vec::<(Cluster, Cluster)>::new());
        for [a, b] in (0..scored.len()).array_combinations() {
            let tasks = results[a].iter().merge_join_by(&results[b], |a, b| a.0.cmp(&b.0));
            shared.clear();
            shared.extend(tasks.filter_map(|task| task.both()).map(|(a, b)| (a.1, b.1)));
            let order = stats::clear_order(&shared, alpha);
            (all.leads[a][b], all.leads[b][a]) = (order.is_gt(), order.is_lt());
        }
        all
    }

    /// Counts the pairs that were compared.
    pub fn pairs(&self) -> usize {
        self.leads.len() * self.leads.len().saturating_sub(1) / 2
    }

    pub fn count(&self) -> usize {
        self.leads.iter().flatten().filter(|leads| **leads).count()
    }

    pub fn separate(&self, a: usize, b: usize) -> bool {
        self.leads[a][b] || self.leads[b][a]
    }

    /// Gives the best and the worst rank that the leads allow.
    pub fn possible_ranks(&self, position: usize) -> [usize; 2] {
        let ahead = self.leads.iter().filter(|other| other[position]).count();
        let behind = self.leads[position].iter().filter(|leads| **leads).count();
        [1 + ahead, self.leads.len() - behind]
    }

    /// Groups the neighbours that no lead separates. Groups may overlap.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let (configs, mut groups, mut end) = (self.leads.len(), Vec::new(), 0);
        for start in 0..configs {
            let reach = (end..configs).find(|&next| (start..next).any(|member| self.separate(member, next)));
            let reach = reach.unwrap_or(configs);
            if reach > end {
                groups.push((start..reach).collect());
                end = reach;
            }
        }
        groups
    }
}
