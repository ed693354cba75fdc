//! Tells whether a task's repository is public, active, permissively licensed and well known.

mod facts;
mod github;

use std::collections::HashMap;

use jiff::Timestamp;

use super::{Check, Inspection, part};
use crate::config::EligibilitySettings;
use crate::error::Result;
use crate::model::{Eligibility, FindingKind};
use facts::Facts;
use github::GitHub;

/// These SPDX ids, separated by spaces, are the licences that are accepted by default.
const PERMISSIVE: &str = "MIT MIT-0 Apache-2.0 0BSD BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear ISC Zlib BSL-1.0 \
    Unlicense CC0-1.0 PSF-2.0 PostgreSQL BlueOak-1.0.0";

pub struct RepositoryEligibility;

impl Check for RepositoryEligibility {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    /// The tasks take turns, because they share GitHub's rate limit and often a repository.
    fn read_all(&self, inspections: &mut [Inspection]) -> Result<()> {
        let settings = inspections.first().and_then(|first| first.settings.eligibility.as_ref());
        let Some(settings) = settings else { return Ok(()) };
        let given = settings.facts.as_deref().map(facts::read).transpose()?.unwrap_or_default();
        let mut known: HashMap<_, _> = given.into_iter().map(|(repository, facts)| (repository, Ok(facts))).collect();
        let mut github = settings.github.as_deref().map(GitHub::new).transpose()?;
        for inspection in inspections.iter_mut().filter(|it| it.is_selected) {
            let repository = inspection.checked.profile.repository.clone().unwrap_or_default();
            let facts = known.entry(repository.clone()).or_insert_with(|| match &mut github {
                _ if repository.is_empty() => Err("the task names no repository_url".into()),
                Some(github) => github.facts(&repository, inspection.cancel).map_err(|error| format!("{error:#}")),
                None => Err("the facts file does not list the repository".to_owned()),
            });
            match facts.as_ref().map_err(Clone::clone).and_then(|facts| objections(facts, settings, Timestamp::now())) {
                Ok(objections) if objections.is_empty() => inspection.checked.eligibility = Some(Eligibility::Eligible),
                Ok(objections) => {
                    let cause = format!("{repository} {}.", objections.join(", and "));
                    let location = inspection.locate_key("repository_url");
                    inspection.report(FindingKind::INELIGIBLE_REPOSITORY.warning(cause).at(location));
                    inspection.checked.eligibility = Some(Eligibility::Ineligible);
                }
                Err(why) => inspection.skip(format!("Eligibility is unknown: {why}")),
            }
        }
        Ok(())
    }
}

/// One objection makes a repository ineligible. To be eligible, it needs every fact to be known.
fn objections(facts: &Facts, limits: &EligibilitySettings, now: Timestamp) -> Result<Vec<String>, String> {
    let accepts = |license: &str| match limits.licenses.as_slice() {
        [] => PERMISSIVE.split(' ').any(|id| id.eq_ignore_ascii_case(license)),
        chosen => chosen.iter().any(|id| id.eq_ignore_ascii_case(license)),
    };
    let idle_days = facts.pushed.map(|pushed| now.duration_since(pushed).as_hours() / 24);
    let (min_stars, max_idle) = (limits.min_stars, limits.max_idle_days);
    let idle = |days: i64| {
        (days > max_idle.into()).then(|| format!("has had no push for {days} days (the limit is {max_idle})"))
    };
    let few_stars = |stars| (stars < min_stars).then(|| format!("has {stars} stars (the limit is {min_stars})"));
    let refused = |license| (!accepts(license)).then(|| format!("has the licence {license}"));
    // A result is `None` if the fact is unknown, and otherwise holds the objection if there is one.
    let checks = [
        ("visibility", facts.public.map(|public| (!public).then(|| "is not public".to_owned()))),
        ("activity", if facts.archived { Some(Some("is archived".into())) } else { idle_days.map(idle) }),
        ("licence", facts.license.as_deref().map(refused)),
        ("stars", facts.stars.map(few_stars)),
    ];
    let unknown: Vec<_> = checks.iter().filter(|(_, result)| result.is_none()).map(|(what, _)| *what).collect();
    let objections: Vec<_> = checks.into_iter().filter_map(|(_, result)| result.flatten()).collect();
    if objections.is_empty() && !unknown.is_empty() {
        return Err(format!("there is no word of the repository's {}", unknown.join(" or ")));
    }
    Ok(objections)
}
