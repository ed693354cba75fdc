//! Runs sandboxes on Kubernetes, through kubectl. Each session is a Job.

mod api;
mod cluster;
mod images;
mod manifest;
mod network;
mod pod;
mod relay;
mod status;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Backend, Identity, Image, Need, Origin, Sandbox, Script, Session, Unresponsive};
use crate::config::SandboxSettings;
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use crate::util::retry;
use api::{Api, Refusal};
use cluster::JobClient;
use images::Images;
use manifest::JobSpec;
use pod::{Pod, PodLost};

/// The documented role cannot see the cluster's size. Jobs that do not fit only wait.
const DEFAULT_JOBS: usize = 32;
const STARTS: u32 = 3;
const USERS: &str = "kubectl cannot choose a user, so pods ran as root and each command changed to its user inside";
const WITHHELD: &str = "the image's entry point got no value from --env, because the cluster would store it";
const ONLINE: &str = "the cluster does not enforce network policies, so a task that asks for no network had one";

pub const BACKEND: Backend = Backend { name: "kubernetes", is_automatic: false, open };

fn open(settings: &SandboxSettings, cancel: &Cancel) -> Result<Box<dyn Sandbox>> {
    let cluster = JobClient::connect(Api::new(&settings.cluster, cancel)?, &settings.cluster, cancel)
        .map_err(|error| if error.is::<Refusal>() { error } else { Unresponsive(error).into() })?;
    let images = Images::new(&settings.cluster);
    Ok(Box::new(Kubernetes {
        cluster,
        images,
        secrets: settings.variables.values().cloned().collect(),
        enforces_policies: Mutex::default(),
    }))
}

struct Kubernetes {
    cluster: Arc<JobClient>,
    images: Images,
    /// These are the values of `--env`, which must not be kept in the cluster's objects.
    secrets: Vec<String>,
    enforces_policies: Mutex<Option<bool>>,
}

impl Kubernetes {
    fn keeps_offline(&self, image: &dyn Image, cancel: &Cancel) -> Result<bool> {
        let mut known = self.enforces_policies.lock();
        let is_enforced = known.map_or_else(|| network::deny(&self.cluster.api, image, cancel), Ok)?;
        Ok(*known.insert(is_enforced))
    }
}

impl Sandbox for Kubernetes {
    fn name(&self) -> &'static str {
        BACKEND.name
    }

    fn remote_jobs(&self) -> Option<usize> {
        Some(DEFAULT_JOBS)
    }

    fn survey(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>> {
        self.images.survey(task, &environment.image, cancel)
    }

    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let (name, caveat) = self.images.obtain(task, &environment.image, cancel)?;
        let mut public = environment.clone();
        public.variables.retain(|_, value| !self.secrets.contains(value));
        let withheld = (public.variables != environment.variables).then_some(WITHHELD);
        let caveats = caveat.into_iter().chain([USERS]).chain(withheld).map(str::to_owned).collect();
        let mut image = PodImage {
            cluster: Arc::clone(&self.cluster),
            identity: Identity { id: name.clone(), toolchain: String::new(), origin: Origin::Task, caveats },
            job_spec: JobSpec { task: task.into(), image: name, environment: public },
            user: OnceLock::new(),
        };
        if environment.limits.network != Network::Public && !self.keeps_offline(&image, cancel)? {
            image.identity.caveats.push(ONLINE.into());
        }
        Ok(Box::new(image))
    }
}

struct PodImage {
    cluster: Arc<JobClient>,
    identity: Identity,
    job_spec: JobSpec,
    /// The image's own user, or `None` for root. vaudit learns it from the first pod.
    user: OnceLock<Option<String>>,
}

impl PodImage {
    fn start_once(&self, cancel: &Cancel) -> Result<Session> {
        let start = |user| Pod::start(&self.cluster, &self.job_spec, user, cancel).map(|pod| Session::new(pod, cancel));
        if let Some(user) = self.user.get() {
            return start(user.clone());
        }
        let session = start(None)?;
        let said = session.run_checked(&Script::new(r#"printf %s "$EUID:${GROUPS[0]}""#))?.stdout;
        let user = Some(String::from_utf8_lossy(&said).into_owned()).filter(|user| !user.starts_with("0:"));
        if self.user.get_or_init(|| user.clone()).is_none() {
            return Ok(session);
        }
        // Putting tests and patches in place takes root.
        drop(session);
        start(user)
    }
}

impl Image for PodImage {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        let next_wait =
            |error: &anyhow::Error, failures| (error.is::<PodLost>() && failures < STARTS).then_some(Duration::ZERO);
        retry::run("A pod did not start", cancel, || self.start_once(cancel), next_wait)
    }
}
