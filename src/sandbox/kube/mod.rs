//! Kubernetes, driven through kubectl. Each session is a Job, and the cluster schedules them.

mod api;
mod cluster;
mod images;
mod manifest;
mod network;
mod pod;
mod relay;
mod status;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use parking_lot::Mutex;

use super::{Backend, Down, Identity, Image, Need, Origin, Sandbox, Script, Session};
use crate::config::ClusterSettings;
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use api::{Api, Refusal};
use cluster::Cluster;
use images::Images;
use manifest::Blueprint;
use pod::{Lost, Pod};

/// The least role cannot see the nodes, and a Job too many only waits.
const DEFAULT_JOBS: usize = 32;
const STARTS: usize = 3;
const USERS: &str = "kubectl cannot choose a user, so pods ran as root and each command changed to its user inside";
const ONLINE: &str = "the cluster does not enforce network policies, so a task that asks for no network had one";

pub const BACKEND: Backend = Backend {
    name: "kubernetes",
    is_automatic: false,
    open: |settings, cancel| Ok(Box::new(Kubernetes::connect(&settings.cluster, cancel)?)),
};

pub struct Kubernetes {
    cluster: Arc<Cluster>,
    images: Images,
    enforces_policies: Mutex<Option<bool>>,
}

impl Kubernetes {
    pub fn connect(settings: &ClusterSettings, cancel: &Cancel) -> Result<Self> {
        let cluster = Cluster::connect(Api::new(settings, cancel)?, settings, cancel)
            .map_err(|error| if error.is::<Refusal>() { error } else { Down(error).into() })?;
        Ok(Self { cluster, images: Images::default(), enforces_policies: Mutex::default() })
    }

    fn keeps_offline(&self, image: &dyn Image, cancel: &Cancel) -> Result<bool> {
        let mut known = self.enforces_policies.lock();
        let is_enforced = known.map_or_else(|| network::deny(&self.cluster.api, image, cancel), Ok)?;
        Ok(*known.insert(is_enforced))
    }
}

impl Sandbox for Kubernetes {
    fn name(&self) -> &'static str {
        "kubernetes"
    }

    fn remote_jobs(&self) -> Option<usize> {
        Some(DEFAULT_JOBS)
    }

    fn survey(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>> {
        self.images.survey(task, &environment.image, &self.cluster.settings, cancel)
    }

    fn prepare(&self, task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let (name, caveat) = self.images.obtain(task, &environment.image, &self.cluster.settings, cancel)?;
        let caveats = caveat.into_iter().chain([USERS]).map(str::to_owned).collect();
        let mut image = PodImage {
            cluster: Arc::clone(&self.cluster),
            identity: Identity { id: name.clone(), toolchain: String::new(), origin: Origin::Task, caveats },
            blueprint: Blueprint { task: task.into(), image: name, environment: environment.clone() },
            user: OnceLock::new(),
        };
        if environment.limits.network != Network::Public && !self.keeps_offline(&image, cancel)? {
            image.identity.caveats.push(ONLINE.into());
        }
        Ok(Box::new(image))
    }
}

struct PodImage {
    cluster: Arc<Cluster>,
    identity: Identity,
    blueprint: Blueprint,
    /// The image's own user, or `None` for root. Only a pod can tell.
    user: OnceLock<Option<String>>,
}

impl PodImage {
    fn start_once(&self, cancel: &Cancel) -> Result<Session> {
        let start =
            |user| Pod::start(&self.cluster, &self.blueprint, user, cancel).map(|pod| Session::new(pod, cancel));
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
        for _ in 1..STARTS {
            match self.start_once(cancel) {
                Err(error) if error.is::<Lost>() => {}
                started => return started,
            }
        }
        self.start_once(cancel)
    }
}
