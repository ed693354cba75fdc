//! Merges a task's Compose file with what Harbor adds to it, and lists the images that its services need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::confine::{self, unescaped};
use super::tool::Tool;
use crate::model::{Compose, Environment, ImageSource, Network};
use crate::sandbox::Unsupported;
use crate::sandbox::container::Engine;
use crate::sandbox::container::images::Build;
use crate::util::cancel::Cancel;
use crate::util::files;
use crate::util::json::entries;

const MAIN_IMAGE: &str = "localhost/vaudit-main";
/// Harbor mounts these folders under `/logs`, and offers them to other services through variables with these words.
const LOG_FOLDERS: [(&str, &str); 3] =
    [("verifier", "VERIFIER_LOGS"), ("agent", "AGENT_LOGS"), ("artifacts", "ARTIFACTS")];

pub struct Definition {
    pub tool: Tool,
    /// The project is resolved and confined.
    pub project: Value,
    pub images: Vec<ServiceImage>,
    /// The task's folder, which holds all that the project may use.
    pub task: PathBuf,
}

pub struct ServiceImage {
    pub service: String,
    pub source: ImageSource,
    pub build: Build,
}

impl Definition {
    pub fn read(engine: &Engine, environment: &Environment, compose: &Compose, cancel: &Cancel) -> Result<Self> {
        let (tool, shown) = (Tool::find(cancel)?, compose.file.display());
        let folder = Path::new(".").join(&compose.file).with_file_name("").canonicalize()?;
        let (file, task) = (folder.join(files::name(&compose.file)), folder.parent().unwrap_or(&folder).to_owned());
        let refuse =
            |error| Unsupported(format!("{shown} has {error:#}, which vaudit does not give to untrusted code"));
        confine::check_source(&file, &task).map_err(|error| match error.downcast::<serde_yaml_ng::Error>() {
            Ok(error) => Unsupported(format!("{shown} is not valid YAML: {error}")),
            Err(error) => refuse(error),
        })?;

        let output =
            tool.resolve(&base(environment, &folder), &file, &variables(engine, environment, &folder), cancel)?;
        if !output.succeeded() {
            let lacks_variable =
                output.log().contains("variable is not set") || output.log().contains("required variable");
            let advice =
                if lacks_variable { "pass the variables that it names with --env" } else { "correct the file" };
            bail!("Docker Compose cannot read {shown}: {}; {advice}", output.complaint());
        }
        let is_offline = environment.limits.network != Network::Public;
        let mut project =
            confine::confine(&serde_json::from_slice(&output.stdout)?, &task, is_offline).map_err(refuse)?;
        let images = images(&project, &environment.image, &task).map_err(refuse)?;

        let (main, limits) = (&mut project["services"][Compose::MAIN], environment.limits);
        for (key, limit) in
            [("cpus", json!(limits.cpus)), ("mem_limit", json!(limits.memory_mb.map(|mb| format!("{mb}m"))))]
        {
            if main.get(key).is_none() && !limit.is_null() {
                main[key] = limit;
            }
        }
        environment.workdir.iter().for_each(|workdir| main["working_dir"] = escaped(workdir));
        environment.variables.iter().for_each(|(name, value)| main["environment"][name] = escaped(value));
        Ok(Self { tool, project, images, task })
    }
}

fn escaped(text: &str) -> Value {
    text.replace('$', "$$").into()
}

/// Gives the place of a log folder. Nothing is there, so the folder becomes a volume.
fn log_folder(folder: &Path, name: &str) -> String {
    format!("{}/.vaudit-logs/{name}", folder.display())
}

/// Defines the service `main`, which the task's file need not mention.
fn base(environment: &Environment, folder: &Path) -> Value {
    let mount = |(name, _)| json!({"type": "bind", "source": escaped(&log_folder(folder, name)), "target": format!("/logs/{name}")});
    let mut main = json!({"command": ["sh", "-c", "sleep infinity"], "volumes": LOG_FOLDERS.map(mount)});
    match &environment.image {
        ImageSource { name: Some(name), .. } => main["image"] = escaped(name),
        ImageSource { context: Some(_), .. } => main["build"] = json!({"context": "."}),
        _ => {}
    }
    json!({"services": {Compose::MAIN: main}})
}

/// Lists the variables that the file may use.
fn variables(engine: &Engine, environment: &Environment, folder: &Path) -> BTreeMap<String, String> {
    let passed = environment.compose.iter().flat_map(|compose| &compose.variables);
    let mut variables: BTreeMap<_, _> =
        passed.chain(&environment.variables).map(|(k, v)| (k.clone(), v.clone())).collect();
    let megabytes = environment.limits.memory_mb.or(engine.memory_mb.map(|all| all as u64)).unwrap_or_default();
    let harbors = [
        ("MAIN_IMAGE_NAME", environment.image.name.clone().unwrap_or(MAIN_IMAGE.into())),
        ("PREBUILT_IMAGE_NAME", environment.image.name.clone().unwrap_or_default()),
        ("CONTEXT_DIR", folder.display().to_string()),
        ("CPUS", environment.limits.cpus.unwrap_or(engine.cpus).to_string()),
        ("MEMORY", format!("{megabytes}M")),
    ];
    variables.extend(harbors.map(|(name, value)| (name.to_owned(), value)));
    for (name, word) in LOG_FOLDERS {
        variables.insert(format!("HOST_{word}_PATH"), log_folder(folder, name));
        variables.insert(format!("ENV_{word}_PATH"), format!("/logs/{name}"));
    }
    variables
}

/// A service that names the image which another builds gets that build.
fn images(project: &Value, own: &ImageSource, task: &Path) -> Result<Vec<ServiceImage>> {
    let services = || entries(&project["services"]);
    let mut images = Vec::new();
    for (name, service) in services() {
        let builds_it = |(_, other): &(_, &Value)| other.get("build").is_some() && other["image"] == service["image"];
        let builder = if service.get("build").is_some() {
            service
        } else {
            services().find(builds_it).map_or(service, |it| it.1)
        };
        let (image, given) = (unescaped(&builder["image"]), &builder["build"]);
        let (mut source, mut build) = (ImageSource { name: None, context: None, ..own.clone() }, Build::default());
        if own.name.as_ref() == Some(&image) {
            source = own.clone();
        } else if given.is_null() {
            source.name = Some(image);
        } else {
            let within_task = |path: PathBuf| {
                let inside = files::inside(task, &path);
                inside.map_err(|_| anyhow::anyhow!("a build from {}, which is not in the task", path.display()))
            };
            let context = within_task(unescaped(&given["context"]).into())?;
            let dockerfile = within_task(context.join(unescaped(&given["dockerfile"])))?;
            build.dockerfile = (dockerfile != context.join("Dockerfile")).then_some(dockerfile);
            let arguments = entries(&given["args"]).filter(|(_, value)| value.is_string());
            build.options.extend(arguments.map(|(name, value)| format!("--build-arg={name}={}", unescaped(value))));
            build.options.extend(given.get("target").map(|target| format!("--target={}", unescaped(target))));
            source.context = Some(context);
        }
        images.push(ServiceImage { service: name.clone(), source, build });
    }
    Ok(images)
}
