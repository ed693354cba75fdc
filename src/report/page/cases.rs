//! A list that a browser filters and sorts, in which each row opens to its evidence.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Page;
use crate::model::Digest;

#[derive(Serialize)]
pub struct Cases {
    pub title: &'static str,
    pub header: Vec<&'static str>,
    /// The columns that get a menu of their values.
    pub filters: Vec<&'static str>,
    /// What the notable rows are called. They are shown first, and alone.
    pub notable: &'static str,
    pub rows: Vec<Case>,
}

#[derive(Serialize)]
pub struct Case {
    pub cells: Vec<String>,
    pub is_notable: bool,
    /// Can be searched, and stands in for evidence that was left out.
    pub gist: String,
    /// Shows it in a terminal.
    pub command: String,
    /// Names it to the review server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<Digest>,
    #[serde(skip)]
    pub evidence: Option<Packed>,
}

/// JSON, deflated and in Base64. It is a quarter of the size, holds no markup, and costs a browser
/// nothing until it is opened.
pub struct Packed(String);

impl Packed {
    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(Self(BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&serde_json::to_vec(value)?, 6))))
    }

    fn element(&self, id: &str) -> String {
        format!("<script type=\"application/octet-stream\" id=\"{id}\">{}</script>\n", self.0)
    }
}

impl Cases {
    /// The data that `cases.js` reads.
    pub fn elements(&self) -> String {
        let list = Packed::of(self).map(|packed| packed.element("cases-data"));
        let evidence = self.rows.iter().enumerate();
        let evidence =
            evidence.filter_map(|(at, case)| Some(case.evidence.as_ref()?.element(&format!("evidence-{at}"))));
        list.into_iter().chain(evidence).collect()
    }
}

impl Page {
    /// Adds nothing when there are no rows.
    pub fn cases(&mut self, cases: Option<Cases>) {
        self.blocks.extend(cases.filter(|cases| !cases.rows.is_empty()).map(super::Block::Cases));
    }
}
