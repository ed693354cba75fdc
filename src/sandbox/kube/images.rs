//! Chooses the image that a cluster runs for a task, and pushes it to a registry if it is built here.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use crate::config::ClusterSettings;
use crate::model::ImageSource;
use crate::sandbox::container::Engine;
use crate::sandbox::{NO_IMAGE, Need, Sandbox};
use crate::util::cancel::Cancel;
use crate::util::files;

const PUSH_TIMEOUT: Duration = Duration::from_secs(3600);

enum ImageChoice<'a> {
    Named(&'a str),
    /// The image is built here and pushed to this repository.
    Built(&'a str),
}

#[derive(Default)]
pub struct Images {
    settings: ClusterSettings,
    engine: OnceLock<Engine>,
    /// `--jobs` is sized for the cluster, and this machine cannot build that many at once.
    build_locks: [Mutex<()>; 4],
    builds: AtomicUsize,
    pushed: Mutex<HashSet<String>>,
}

impl Images {
    pub fn new(settings: &ClusterSettings) -> Self {
        Self { settings: settings.clone(), ..Self::default() }
    }

    pub fn survey(&self, task: &str, image: &ImageSource, cancel: &Cancel) -> Result<Option<Need>> {
        match source(task, image, &self.settings)? {
            // The nodes pull it, and vaudit cannot see which images they have.
            ImageChoice::Named(_) => Ok(None),
            ImageChoice::Built(_) => self.engine(cancel)?.need(image, &Default::default(), cancel),
        }
    }

    /// Returns the name by which nodes pull the image, and a caveat unless that name fixes the content.
    pub fn obtain(&self, task: &str, image: &ImageSource, cancel: &Cancel) -> Result<(String, Option<&'static str>)> {
        const MOVABLE: &str = "the image is known only by its tag, so vaudit would not notice new content under it";
        let repository = match source(task, image, &self.settings)? {
            ImageChoice::Named(name) => return Ok((name.into(), (!name.contains('@')).then_some(MOVABLE))),
            ImageChoice::Built(repository) => repository,
        };
        let engine = self.engine(cancel)?;
        let _lock = self.build_locks[self.builds.fetch_add(1, Ordering::Relaxed) % self.build_locks.len()].lock();
        let id = engine.obtain(image, &Default::default(), &mut Vec::new(), cancel)?;
        let name = format!("{repository}:{}", id.trim_start_matches("sha256:"));
        if !self.pushed.lock().contains(&name) {
            tracing::debug!("{} pushes {name}.", engine.name());
            let ask = |arguments: &[&str]| engine.ask(arguments, PUSH_TIMEOUT, cancel);
            ask(&["tag", "--", &id, &name])
                .and_then(|_| ask(&["push", "--quiet", "--", &name]))
                .with_context(|| format!("cannot push to {repository} (run `{} login`)", engine.name()))?;
            self.pushed.lock().insert(name.clone());
        }
        Ok((name, None))
    }

    fn engine(&self, cancel: &Cancel) -> Result<&Engine> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let engine = Engine::docker(cancel).or_else(|error| Engine::podman(cancel).map_err(|_| error));
        let engine = engine.context("building the task's image needs Docker or Podman on this machine")?;
        Ok(self.engine.get_or_init(|| engine))
    }
}

fn source<'a>(task: &str, image: &'a ImageSource, settings: &'a ClusterSettings) -> Result<ImageChoice<'a>> {
    // A separate verifier's Dockerfile is in the folder `tests`.
    let key = |context| if files::name(context) == "tests" { format!("{task}/tests") } else { task.to_owned() };
    let key = image.context.as_deref().map(key);
    let mapped = [&image.name, &key].into_iter().flatten().find_map(|key| settings.images.get(key));
    match (mapped.or(image.name.as_ref()), key, &settings.registry) {
        (Some(name), ..) => Ok(ImageChoice::Named(name)),
        (None, Some(_), Some(repository)) => Ok(ImageChoice::Built(repository)),
        (None, Some(key), None) => {
            bail!("the task has only a Dockerfile; in --cluster FILE, name a `registry`, or put `{key}` under `images`")
        }
        (None, None, _) => bail!(NO_IMAGE),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_beats_the_tasks_image_which_beats_a_build() {
        let settings = serde_yaml_ng::from_str("{registry: r, images: {t: a, t/tests: b, far: near}}").unwrap();
        let chosen = |task, name: Option<&str>, context: &str| {
            let image = ImageSource { name: name.map(Into::into), context: Some(context.into()), ..Default::default() };
            let (ImageChoice::Named(name) | ImageChoice::Built(name)) = source(task, &image, &settings).unwrap();
            name.to_owned()
        };
        assert_eq!([chosen("t", Some("own"), "t/environment"), chosen("t", None, "t/tests")], ["a", "b"]);
        assert_eq!(
            [Some("far"), Some("own"), None].map(|name| chosen("u", name, "u/environment")),
            ["near", "own", "r"]
        );
    }
}
