//! Creates, watches and deletes the Jobs of this vaudit process.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;

use super::api::{Api, EVENTS, JOBS, PODS, Refusal};
use super::manifest::{self, JobLabels};
use super::status::PodStatus;
use crate::config::ClusterSettings;
use crate::util::cancel::Cancel;
use crate::util::json::items;
use crate::util::{host, retry};

const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(30);

pub struct JobClient {
    pub api: Api,
    pub settings: ClusterSettings,
    pub labels: JobLabels,
    pods: Listing<PodStatus>,
    warnings: Listing<String>,
    /// These Jobs could not be removed yet.
    undeleted: Mutex<Vec<String>>,
}

impl JobClient {
    pub fn connect(api: Api, settings: &ClusterSettings, cancel: &Cancel) -> Result<Arc<Self>> {
        let cluster = Self {
            api,
            labels: JobLabels::new(&settings.audit),
            settings: settings.clone(),
            pods: Listing::every(Duration::from_secs(1)),
            warnings: Listing::every(Duration::from_secs(10)),
            undeleted: Mutex::default(),
        };
        let namespace = &cluster.api.namespace;
        let advice = || format!("cannot list the Jobs in the namespace {namespace} (check kubectl's context and role)");
        let orphans = cluster.orphans(cancel).with_context(advice)?;
        orphans.into_iter().for_each(|job| cluster.remove(job));
        Ok(Arc::new(cluster))
    }

    /// Lists the Jobs of this audit whose process on this machine has died.
    fn orphans(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let path = self.api.path(JOBS, &format!("?labelSelector={}", self.labels.of_audit()));
        let jobs: Value = serde_json::from_slice(&self.api.ask(&["get", &path], &[], cancel)?)?;
        let orphan = |job: &Value| {
            let process = job["metadata"]["labels"][manifest::PROCESS].as_str()?.parse().ok()?;
            job["metadata"]["name"].as_str().filter(|_| host::has_ended(process)).map(str::to_owned)
        };
        Ok(items(&jobs["items"]).iter().filter_map(orphan).collect())
    }

    pub fn submit(&self, job: &Value, cancel: &Cancel) -> Result<()> {
        let start = cancel.now();
        let next_wait = |error: &anyhow::Error, _| {
            let may_pass = Refusal::is(error, manifest::OVER_QUOTA) && cancel.now() - start < self.settings.patience();
            // Jobs that are not deleted yet count against the quota.
            may_pass.then(|| self.retry_deletions()).map(|()| Duration::from_secs(10))
        };
        retry::run("The cluster did not take a Job", cancel, || self.api.create(JOBS, job, cancel), next_wait)
            .context("the cluster did not take a Job")?;
        self.retry_deletions();
        Ok(())
    }

    /// Returns the status of the Job's pod a moment ago, or `None` if the Job has no pod.
    pub fn status(&self, job: &str, cancel: &Cancel) -> Result<Option<PodStatus>> {
        self.pods.find(job, || {
            let pods = self.api.get(PODS, &format!("?labelSelector={}", self.labels.of_process()), cancel)?;
            let job_of = |pod: &Value| pod["metadata"]["labels"][manifest::JOB].as_str().map(str::to_owned);
            Ok(items(&pods["items"]).iter().filter_map(|pod| Some((job_of(pod)?, PodStatus::of(pod)))).collect())
        })
    }

    /// Finds out why the Job has no pod, which only an event says.
    pub fn warning(&self, job: &str, cancel: &Cancel) -> Result<Option<String>> {
        self.warnings.find(job, || {
            let events = self.api.get(EVENTS, "?fieldSelector=involvedObject.kind=Job,type=Warning", cancel)?;
            let job_of = |event: &Value| event["involvedObject"]["name"].as_str().map(str::to_owned);
            Ok(items(&events["items"])
                .iter()
                .filter_map(|event| Some((job_of(event)?, event["message"].as_str()?.into())))
                .collect())
        })
    }

    pub fn remove(&self, job: String) {
        if !self.delete(&job) {
            self.undeleted.lock().push(job);
        }
    }

    fn retry_deletions(&self) {
        let mut jobs = std::mem::take(&mut *self.undeleted.lock());
        while jobs.pop_if(|job| self.delete(job)).is_some() {}
        self.undeleted.lock().append(&mut jobs);
    }

    /// Deletes a Job, even after Ctrl-C, and says whether it is gone.
    fn delete(&self, job: &str) -> bool {
        let path = self.api.path(JOBS, &format!("/{job}?propagationPolicy=Background"));
        let never = Cancel::default();
        let _ = self.api.await_turn(&never);
        let deleted = self.api.ask_now(&["delete", &path], &[], &never.within(CLEAN_UP_TIMEOUT));
        deleted.map_or_else(|error| Refusal::is(&error, "(NotFound)"), |_| true)
    }
}

impl Drop for JobClient {
    fn drop(&mut self) {
        self.retry_deletions();
    }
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
