//! Holds a list that a browser filters and sorts, in which each row opens to show its evidence.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use crate::model::Digest;

#[derive(Serialize)]
pub struct EvidenceList {
    pub title: &'static str,
    pub header: Vec<&'static str>,
    /// The columns that get a menu of their values.
    pub filters: Vec<&'static str>,
    /// The name for the notable rows, which are the only ones shown at first.
    pub notable: &'static str,
    pub rows: Vec<EvidenceRow>,
}

#[derive(Serialize)]
pub struct EvidenceRow {
    pub cells: Vec<String>,
    pub is_notable: bool,
    /// This summary is searchable, and is shown if the evidence was left out.
    pub gist: String,
    /// The command that shows the case in a terminal.
    pub command: String,
    /// The id by which the review server knows the case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<Digest>,
    #[serde(skip)]
    pub evidence: Option<CompressedJson>,
}

/// JSON that is deflated and Base64-encoded, so that it is small, holds no markup and is parsed only when opened.
pub struct CompressedJson(String);

impl CompressedJson {
    pub fn of(value: &impl Serialize) -> Result<Self> {
        Ok(Self(BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&serde_json::to_vec(value)?, 6))))
    }

    fn element(&self, id: &str) -> String {
        format!("<script type=\"application/octet-stream\" id=\"{id}\">{}</script>\n", self.0)
    }
}

impl EvidenceList {
    /// Writes the `<script>` elements whose data `cases.js` reads.
    pub fn elements(&self) -> String {
        let list = CompressedJson::of(self).map(|compressed| compressed.element("cases-data"));
        let evidence = |(at, row): (_, &EvidenceRow)| Some(row.evidence.as_ref()?.element(&format!("evidence-{at}")));
        list.into_iter().chain(self.rows.iter().enumerate().filter_map(evidence)).collect()
    }
}
