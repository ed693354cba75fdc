//! Rewords a message by replacing the words that the prompt does not contain.

use std::collections::HashSet;
use std::ops::Range;

use crate::util::text::pattern;

const FILLER: &str = "reworded";
/// Words that start with this many of the same letters count as forms of one word.
const STEM: usize = 4;

pub struct PromptWords {
    words: HashSet<String>,
    /// The prompt's quotations that have a blank, such as "cannot open <kind>", which a message may fill with words.
    templates: Vec<String>,
}

impl PromptWords {
    pub fn new(text: &str) -> Self {
        let text = text.to_lowercase();
        let quotes = pattern!(r#"`[^`\n]+`|"[^"\n]+"|“[^”\n]+”|\B'[^'\n]+'\B"#).find_iter(&text);
        let templates = quotes.map(|quote| quote.as_str()).filter(|quote| pattern!(r"[<{%…]|\.\.\.").is_match(quote));
        let words = text.split(|c: char| !c.is_alphabetic()).map(Into::into).collect();
        Self { words, templates: templates.map(Into::into).collect() }
    }

    fn gives(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let related = |given: &String| {
            given.len() >= STEM && word.contains(given.as_str())
                || word.get(..STEM).is_some_and(|stem| given.starts_with(stem) || given.contains(&word))
                || given.len() >= 3 && word.strip_suffix('s') == Some(given)
        };
        self.words.contains(&word) || self.words.iter().any(related)
    }

    /// Returns `None` for a single word, or if the prompt gives every word. Text in `code_ranges` is kept.
    pub fn reword(&self, message: &str, code_ranges: &[Range<usize>]) -> Option<String> {
        let lower = message.to_lowercase();
        if !message.contains(' ') || self.templates.iter().any(|template| follows(&lower, template)) {
            return None;
        }
        // Placeholders, quoted values and a leading `package:` are data, not wording.
        let data = pattern!(r#"\{[^{}]*\}|\B'[^']*'\B|"[^"]*"|`[^`]*`|^\w+:"#).find_iter(message);
        let kept: Vec<_> = data.map(|found| found.range()).chain(code_ranges.iter().cloned()).collect();
        let (mut reworded, mut done) = (String::new(), 0);
        for token in pattern!(r"\S+").find_iter(message) {
            let word = token.as_str().trim_end_matches([',', '.', ':', ';', '!', '?']);
            let is_kept = kept.iter().any(|bytes| bytes.contains(&token.start()));
            if is_kept || !pattern!("^[A-Za-z][a-z]+$").is_match(word) || self.gives(word) {
                continue;
            }
            let between = message.get(done..token.start())?;
            if done == 0 || between != " " {
                reworded.extend([between, FILLER]);
            }
            done = token.start() + word.len();
        }
        reworded.push_str(message.get(done..)?);
        (reworded != message).then_some(reworded)
    }
}

fn follows(message: &str, template: &str) -> bool {
    let fixed = pattern!(r"<[^>]*>|\{[^}]*\}|%\w").replace_all(template, " ");
    let mut fixed = fixed.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).peekable();
    fixed.peek().is_some() && fixed.all(|word| message.contains(word.trim_matches(|c: char| !c.is_alphabetic())))
        || pairs(message).any(|pair| template.contains(pair))
}

/// Tells whether the tests, in lower case, quote something that the old message has and the new one lacks.
pub fn mentions(tests: &str, old: &str, new: &str) -> bool {
    let (old, new) = (old.to_lowercase(), new.to_lowercase());
    let checks = tests.lines().filter(|line| pattern!("err|exc|raise|throw|reject|message").is_match(line));
    let lone: HashSet<_> = checks.flat_map(|line| line.split(['"', '\'', '`', '/', '|'])).collect();
    let mut words = old.split(|c: char| !c.is_alphabetic());
    pairs(&old).any(|pair| !new.contains(pair) && tests.lines().any(|line| quotes(line, pair)))
        || words.any(|word| word.len() >= STEM && !new.contains(word) && lone.contains(word))
}

/// Tells whether a line has the phrase in a string. Comments, titles and failure messages only share words by chance.
fn quotes(line: &str, phrase: &str) -> bool {
    let Some((before, _)) = line.split_once(phrase) else { return false };
    let is_prose = pattern!(r#"^\s*(//|#|\*|"""|(it|test|describe|t\.(run|fatalf?|errorf?))\()"#).is_match(before);
    before.contains(['"', '\'', '`', '/']) && !is_prose
}

/// Returns every pair of neighbouring words in the text.
fn pairs(text: &str) -> impl Iterator<Item = &str> {
    let starts = pattern!("[a-z]+").find_iter(text);
    starts.filter_map(|word| pattern!("^[a-z]+ [a-z]+").find(text.get(word.start()..)?)).map(|pair| pair.as_str())
}
