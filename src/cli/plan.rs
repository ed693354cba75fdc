//! Runs `vaudit plan`.

use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::folder::AuditFolder;
use super::{Exit, print_summary};
use crate::config::{JudgeSpec, Share};
use crate::llm::Prices;
use crate::model::Usage;
use crate::report;
use crate::stats::MOST_TASKS;
use crate::store::Store;
use crate::summary::{Assumed, AssumedFrom, Assumptions, AuditPlan, GapAssumptions, GapPlan, Pilot};

/// A guess at what both stages of the judge use on one trial, including a few tool calls.
const TOKENS_PER_TRIAL: Usage = Usage { input: 60_000, cached: 0, cache_written: 0, output: 4_000 };

const EXAMPLES: &str = "Examples:
  vaudit plan --width 5% --rate 8% --judge openai/gpt-5.4
  vaudit plan --from pilot --width 5%
  vaudit plan --gap 5%";

/// The tasks, trials, time and cost that a wanted interval width takes
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    audit: ForAudit,
    #[command(flatten)]
    models: ForModels,
}

#[derive(Args)]
#[group(id = "audit")]
#[command(next_help_heading = "An audit")]
struct ForAudit {
    /// The wanted distance from the interval's lower limit to its upper [default: 10%]
    #[arg(long, value_name = "R")]
    width: Option<Share>,
    /// The error rate that you expect [default: 10%]
    #[arg(long, value_name = "R")]
    rate: Option<Share>,
    /// Trials for each task, over all agent configurations [default: 3]
    #[arg(long, value_name = "K")]
    trials_per_task: Option<NonZeroU16>,
    /// The correlation of errors within a task: 0 if they strike at random, 1 if a verifier errs always or never
    /// [default: 0.3]
    #[arg(long, value_name = "R")]
    correlation: Option<Share>,
    /// How long one run of a verifier takes [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = amount)]
    run_seconds: Option<f64>,
    /// Sandboxes at once [default: 4]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Take the cost from this judge's prices, without calling it; repeat it for a panel
    #[arg(long, value_name = "SPEC")]
    judge: Vec<JudgeSpec>,
    /// A TOML table of prices, over the built-in ones
    #[arg(long, value_name = "FILE", requires = "judge")]
    prices: Option<PathBuf>,
    /// What the judge costs for one trial [default: 0.20]
    #[arg(long, value_name = "DOLLARS", value_parser = amount, conflicts_with = "judge")]
    cost_per_trial: Option<f64>,
    /// Take the rate, the run time and the cost from this pilot audit, unless they are given
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// One benchmark of the pilot [default: all]
    #[arg(long, value_name = "NAME", requires = "from")]
    benchmark: Option<String>,
}

#[derive(Args)]
#[group(conflicts_with = "audit")]
#[command(next_help_heading = "A comparison of two models")]
struct ForModels {
    /// The gap between their scores that should show, such as 5%
    #[arg(long, value_name = "R")]
    gap: Option<Share>,
    /// The standard deviation of that gap across tasks [default: 0.35]
    #[arg(long, value_name = "R", requires = "gap")]
    deviation: Option<Share>,
    /// The chance of showing the gap [default: 80%]
    #[arg(long, value_name = "R", requires = "gap")]
    power: Option<Share>,
}

impl Plan {
    pub fn execute(self) -> Result<Exit> {
        let too_many = |option| format!("that takes more than {MOST_TASKS} tasks; raise {option}");
        match self.models.gap {
            Some(Share(gap)) => {
                let plan = GapPlan::of(gap, self.models.assumptions()?).with_context(|| too_many("--gap"))?;
                print_summary(&plan, self.json, report::gap_plan)?;
            }
            None => {
                let plan = AuditPlan::of(self.audit.assumptions()?).with_context(|| too_many("--width"))?;
                print_summary(&plan, self.json, report::audit_plan)?;
            }
        }
        Ok(Exit::Finished)
    }
}

impl ForAudit {
    fn assumptions(&self) -> Result<Assumptions> {
        let pilot = self.pilot()?;
        let tokens = Assumed::first_of(None, pilot.tokens_per_trial, TOKENS_PER_TRIAL);
        let cost_per_trial = if self.judge.is_empty() {
            Assumed::first_of(self.cost_per_trial.map(Some), pilot.cost_per_trial, Some(0.2))
        } else {
            let prices = Prices::load(self.prices.as_deref())?;
            let value = self.judge.iter().map(|judge| prices.cost(judge, &tokens.value)).sum();
            Assumed { value, from: AssumedFrom::Prices }
        };
        Ok(Assumptions {
            width: share(self.width, None, 0.1),
            rate: share(self.rate, pilot.rate, 0.1),
            trials_per_task: Assumed::first_of(self.trials_per_task.map(|size| size.get().into()), None, 3),
            correlation: share(self.correlation, None, 0.3),
            run_seconds: Assumed::first_of(self.run_seconds, pilot.run_seconds, 120.0),
            jobs: Assumed::first_of(self.jobs.map(NonZeroUsize::get), None, 4),
            cost_per_trial,
            tokens_per_trial: (!self.judge.is_empty()).then_some(tokens),
        })
    }

    fn pilot(&self) -> Result<Pilot> {
        let Some(path) = &self.from else { return Ok(Pilot::default()) };
        let folder = AuditFolder::read(path, &Store::open(path)?)?;
        let benchmarks = match &self.benchmark {
            Some(name) => vec![folder.named(name)?.benchmark],
            None => folder.audit.benchmarks.iter().collect(),
        };
        Ok(Pilot::of(&folder.audit, &benchmarks))
    }
}

impl ForModels {
    fn assumptions(&self) -> Result<GapAssumptions> {
        let power = share(self.power, None, 0.8);
        ensure!((0.5..1.0).contains(&power.value), "give --power from 50% to under 100%, such as 90%");
        Ok(GapAssumptions { deviation: share(self.deviation, None, 0.35), power })
    }
}

fn share(given: Option<Share>, pilot: Option<f64>, default: f64) -> Assumed<f64> {
    Assumed::first_of(given.map(|share| share.0), pilot, default)
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount| (0.0..=1e6).contains(amount)).ok_or("give a number from 0 to 1000000")
}
