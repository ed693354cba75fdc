//! Moves the verifier into an environment of its own, which gets the agent's work and nothing else that it changed.

use anyhow::anyhow;
use itertools::{Itertools, chain};

use super::{Edit, Edits, manifest, repository};
use crate::checks::graded_outputs;
use crate::mend::draft::Draft;
use crate::mend::verifier::Verifier;
use crate::model::Language;
use crate::util::text;

/// First hands over only the outputs, if they are data. Code gets its whole folder, since a right solution may spread
/// it over more files than the reference does.
pub fn add<'a>(draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    let runner = &verifier.runner;
    if runner.task.verifier().separate.is_some() {
        return Err(anyhow!("the verifier has an environment of its own already").into());
    }
    if runner.task.environment.compose.is_some() {
        return Err(anyhow!("the tests may need the services that the agent worked with").into());
    }
    let outputs = graded_outputs(runner).map_err(|error| verifier.stopped(error))?;
    let (outputs, folder) = (outputs.into_iter().map(|file| file.path).collect_vec(), repository(verifier)?);
    let is_data = outputs.iter().all(|path| Language::of_path(path).is_none());
    let elsewhere = outputs.iter().filter(|path| !path.starts_with(&format!("{folder}/"))).cloned();
    let with_folder = (folder != "/").then(|| chain([folder.clone()], elsewhere).collect_vec());
    let choices = chain(is_data.then(|| outputs.clone()), with_folder).filter(|paths| !paths.is_empty()).collect_vec();
    if choices.is_empty() {
        return Err(anyhow!("the task has neither outputs nor a working directory to hand over").into());
    }
    let edit = |paths: Vec<String>| {
        let mut draft = draft.clone();
        manifest::set_verifier(&mut draft, "environment_mode", "separate", &paths)?;
        let summary = format!(
            "The verifier runs in a fresh environment, which gets only {}. Packages that an agent installs elsewhere \
             no longer reach the tests.",
            text::some_of(&paths)
        );
        Ok(Edit { name: "separate_verifier", summary, draft })
    };
    choices.into_iter().map(edit).collect()
}
