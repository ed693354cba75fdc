//! Holds one item of a list, such as a finding.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Item {
    pub title: Option<String>,
    /// Short words that stand beside the title, such as a finding's kind.
    pub labels: Vec<String>,
    pub parts: Vec<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Paragraph(String),
    Verbatim(String),
    /// A shell script, which a browser colours.
    Script(String),
    Command(String),
}

impl Item {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..Self::default() }
    }

    pub fn titled(title: String, text: String) -> Self {
        Self::new(title).paragraphs([text])
    }

    pub fn labels(self, labels: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { labels: labels.into_iter().map(|label| label.to_string()).collect(), ..self }
    }

    pub fn paragraphs(self, texts: impl IntoIterator<Item = String>) -> Self {
        self.with(texts.into_iter().filter(|text| !text.is_empty()).map(Part::Paragraph))
    }

    pub fn commands(self, commands: impl IntoIterator<Item = String>) -> Self {
        self.with(commands.into_iter().map(Part::Command))
    }

    pub fn with(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        self.parts.extend(parts);
        self
    }

    /// Gives the title with the labels in brackets, for a medium that has no other way to show them.
    pub fn full_title(&self) -> Option<String> {
        let title = self.title.as_ref()?;
        Some(if self.labels.is_empty() { title.clone() } else { format!("{title} ({})", self.labels.join(", ")) })
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self::default().paragraphs([text])
    }
}
