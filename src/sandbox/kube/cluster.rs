//! One sitting's Jobs: making them, seeing all of them at once, and removing them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;

use super::api::{Api, EVENTS, JOBS, PODS, Refusal};
use super::manifest::{self, Labels};
use super::status::Status;
use crate::config::ClusterSettings;
use crate::util::cancel::Cancel;

const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Cluster {
    pub api: Api,
    pub settings: ClusterSettings,
    pub labels: Labels,
    pods: Listing<Status>,
    warnings: Listing<String>,
    /// Jobs that could not be removed yet.
    litter: Mutex<Vec<String>>,
}

impl Cluster {
    pub fn connect(api: Api, settings: &ClusterSettings, cancel: &Cancel) -> Result<Arc<Self>> {
        let cluster = Self {
            api,
            labels: Labels::new(&settings.audit),
            settings: settings.clone(),
            pods: Listing::every(Duration::from_secs(1)),
            warnings: Listing::every(Duration::from_secs(10)),
            litter: Mutex::default(),
        };
        let orphans = cluster.orphans(cancel).with_context(|| {
            format!(
                "cannot list the Jobs in the namespace {} (check kubectl's context and role)",
                cluster.api.namespace
            )
        })?;
        orphans.into_iter().for_each(|job| cluster.remove(job));
        Ok(Arc::new(cluster))
    }

    /// The Jobs of this audit whose process on this machine has died.
    fn orphans(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let path = self.api.path(JOBS, &format!("?labelSelector={}", self.labels.of_audit()));
        let jobs: Value = serde_json::from_slice(&self.api.ask(&["get", &path], &[], cancel)?)?;
        let orphan = |job: &Value| {
            let process = job["metadata"]["labels"][manifest::PROCESS].as_str()?.parse::<u32>().ok()?;
            let is_dead = test_kill_process(Pid::from_raw(process.try_into().ok()?)?) == Err(Errno::SRCH);
            job["metadata"]["name"].as_str().filter(|_| is_dead).map(str::to_owned)
        };
        Ok(items(&jobs).filter_map(orphan).collect())
    }

    pub fn submit(&self, job: &Value, cancel: &Cancel) -> Result<()> {
        let start = Instant::now();
        while let Err(error) = self.api.create(JOBS, job, cancel) {
            let may_pass = Refusal::is(&error, manifest::OVER_QUOTA) && start.elapsed() < self.settings.patience();
            ensure!(may_pass, error.context("the cluster did not take a Job"));
            self.tidy();
            cancel.sleep(Duration::from_secs(10))?;
        }
        self.tidy();
        Ok(())
    }

    /// Of the Job's pod, as it was a moment ago. `None` if it has none.
    pub fn status(&self, job: &str, cancel: &Cancel) -> Result<Option<Status>> {
        self.pods.find(job, || {
            let pods = self.api.get(PODS, &format!("?labelSelector={}", self.labels.of_sitting()), cancel)?;
            let entry =
                |pod: &Value| Some((pod["metadata"]["labels"][manifest::JOB].as_str()?.into(), Status::of(pod)));
            Ok(items(&pods).filter_map(entry).collect())
        })
    }

    /// Why the Job has no pod, which only an event says.
    pub fn warning(&self, job: &str, cancel: &Cancel) -> Result<Option<String>> {
        self.warnings.find(job, || {
            let events = self.api.get(EVENTS, "?fieldSelector=involvedObject.kind=Job,type=Warning", cancel)?;
            let entry = |event: &Value| {
                Some((event["involvedObject"]["name"].as_str()?.into(), event["message"].as_str()?.into()))
            };
            Ok(items(&events).filter_map(entry).collect())
        })
    }

    pub fn remove(&self, job: String) {
        if !self.delete(&job) {
            self.litter.lock().push(job);
        }
    }

    fn tidy(&self) {
        let mut jobs = std::mem::take(&mut *self.litter.lock());
        while jobs.pop_if(|job| self.delete(job)).is_some() {}
        self.litter.lock().append(&mut jobs);
    }

    /// Goes on after Ctrl-C.
    fn delete(&self, job: &str) -> bool {
        let path = self.api.path(JOBS, &format!("/{job}?propagationPolicy=Background"));
        let never = Cancel::default();
        let _ = self.api.await_turn(&never);
        let deleted = self.api.ask_now(&["delete", &path], &[], &never.within(CLEAN_UP_TIMEOUT));
        deleted.map_or_else(|error| Refusal::is(&error, "(NotFound)"), |_| true)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.tidy();
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list["items"].as_array().into_iter().flatten()
}

/// One list that serves every session, fetched only while one of them is waiting.
struct Listing<T> {
    interval: Duration,
    latest: Mutex<(Instant, HashMap<String, T>)>,
}

impl<T: Clone> Listing<T> {
    fn every(interval: Duration) -> Self {
        Self { interval, latest: Mutex::new((Instant::now(), HashMap::new())) }
    }

    fn find(&self, job: &str, fetch: impl FnOnce() -> Result<HashMap<String, T>>) -> Result<Option<T>> {
        let (stale_at, by_job) = &mut *self.latest.lock();
        if Instant::now() >= *stale_at {
            *by_job = fetch()?;
            // A long list costs the server more, so it is asked for less often.
            *stale_at = Instant::now() + self.interval.mul_f64(1.0 + by_job.len().min(1000) as f64 / 200.0);
        }
        Ok(by_job.get(job).cloned())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn hundreds_of_sessions_share_one_list() {
        let (listing, requests) = (Listing::every(Duration::from_secs(3600)), AtomicUsize::new(0));
        let fetch = || {
            requests.fetch_add(1, Ordering::SeqCst);
            Ok((0..300).map(|job| (job.to_string(), job)).collect())
        };
        std::thread::scope(|scope| {
            for job in 0..300 {
                let listing = &listing;
                scope.spawn(move || assert_eq!(listing.find(&job.to_string(), fetch).unwrap(), Some(job)));
            }
        });
        assert_eq!(requests.into_inner(), 1);
    }
}
