//! Records what the models cost, and stops the calls when the budget is spent.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use parking_lot::{Mutex, RwLock};

use crate::config::{JudgeSettings, JudgeSpec};
use crate::llm::{LlmError, Prices, Reply, Request};
use crate::model::{Spending, Usage};
use crate::store::Store;

pub struct Budget {
    pub prices: Prices,
    limit: Option<f64>,
    /// The folder's dollars so far, once they have been read from its store.
    spent: Mutex<Option<f64>>,
    /// Each call in flight holds this for reading.
    calling: RwLock<()>,
}

impl Budget {
    pub fn new(settings: &JudgeSettings) -> Result<Self> {
        let prices = Prices::load(settings.prices.as_deref())?;
        for spec in settings.specs.iter().filter(|_| settings.budget.is_some()) {
            let is_priced = prices.cost(spec, &Usage::guess("some text", "")).is_some();
            ensure!(is_priced, "--budget needs the price of {spec}; give it in a table with --prices FILE");
        }
        Ok(Self { prices, limit: settings.budget, spent: Mutex::default(), calling: RwLock::default() })
    }

    /// Makes the call if the budget allows, and records its cost whatever comes of it.
    pub fn pay(
        &self,
        spec: &JudgeSpec,
        request: &Request,
        store: &Store,
        call: impl FnOnce(&mut Usage) -> Result<Reply>,
    ) -> Result<Reply> {
        let spent = self.add(0.0, store)?;
        if let Some(budget) = self.limit.filter(|budget| spent >= *budget) {
            // Calls that are paid for already get to finish.
            drop(self.calling.write());
            bail!(LlmError::Rejected(format!("the budget of ${budget} is spent; raise --budget")));
        }
        let _calling = self.calling.read();
        let mut tokens = Usage::default();
        let reply = call(&mut tokens);
        let unreported = reply.as_ref().ok().filter(|_| tokens == Usage::default());
        if let Some(reply) = unreported {
            tokens = Usage::guess(&request.text(), &reply.text);
        }
        if tokens != Usage::default() {
            let dollars = self.prices.cost(spec, &tokens);
            self.add(dollars.unwrap_or(0.0), store)?;
            let (judge, estimated) = (spec.to_string(), unreported.is_some());
            store.record_call(&Spending { judge, calls: 1, tokens, estimated, dollars })?;
        }
        reply
    }

    fn add(&self, dollars: f64, store: &Store) -> Result<f64> {
        let mut spent = self.spent.lock();
        let before = match *spent {
            Some(before) => before,
            None => store.calls()?.iter().filter_map(|call| call.dollars).sum(),
        };
        Ok(*spent.insert(before + dollars))
    }
}

/// Adds up the folder's calls for each judge.
pub fn spending(store: &Store) -> Result<Vec<Spending>> {
    let add = |mut total: Spending, call: Spending| {
        total.calls += call.calls;
        total.tokens += call.tokens;
        total.estimated |= call.estimated;
        Spending { dollars: total.dollars.zip(call.dollars).map(|(sum, dollars)| sum + dollars), ..total }
    };
    let by_judge = store.calls()?.into_iter().into_grouping_map_by(|call| call.judge.clone());
    Ok(by_judge.reduce(|total, _, call| add(total, call)).into_values().sorted_by_key(|it| it.judge.clone()).collect())
}
