//! Remembers the images that vaudit pulled or built, so that it can remove those and no others.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Engine, START_TIMEOUT};
use crate::util::cancel::Cancel;
use crate::util::files;

/// An image that vaudit brought to an engine.
pub struct OwnImage {
    pub name: String,
    /// Why the engine would not remove it, such as a container that uses it.
    pub refusal: Option<String>,
}

impl Engine {
    /// Adds an image to the list. If that fails, the user only has to remove the image by hand.
    pub(super) fn note_own_image(&self, name: &str) {
        let append = || {
            let list = self.list_of_images()?;
            fs::create_dir_all(files::folder_of(&list))?;
            anyhow::Ok(File::options().append(true).create(true).open(list)?.write_all(format!("{name}\n").as_bytes())?)
        };
        let _ = append().inspect_err(|error| tracing::debug!("`vaudit clean` will not know of {name}: {error:#}"));
    }

    /// Lists those that the engine still has. The newest comes first, since it may be built on an older one.
    pub fn own_images(&self, cancel: &Cancel) -> Result<Vec<String>> {
        let list = self.list_of_images()?;
        let names = if list.exists() { files::read_text(&list)? } else { String::new() };
        let if_present = |name: &str| Ok(self.inspect(name, "Id", cancel)?.map(|_| name.to_owned()));
        names.lines().rev().unique().map(if_present).flatten_ok().collect()
    }

    /// Removes them, and keeps on the list only those that the engine would not remove.
    pub fn remove_own_images(&self, cancel: &Cancel) -> Result<Vec<OwnImage>> {
        let remove = |name: String| {
            let refusal = self.ask(&["rmi", "--", &name], START_TIMEOUT, cancel).err();
            OwnImage { name, refusal: refusal.map(|error| error.to_string()) }
        };
        let images = self.own_images(cancel)?.into_iter().map(remove).collect_vec();
        let left = images.iter().rev().filter(|image| image.refusal.is_some());
        files::write(&self.list_of_images()?, left.map(|image| format!("{}\n", image.name)).join(""))?;
        Ok(images)
    }

    fn list_of_images(&self) -> Result<PathBuf> {
        let cache = files::cache().context("cannot find the list of images")?;
        Ok(cache.join("images").join(files::name(self.program.as_ref())))
    }
}
