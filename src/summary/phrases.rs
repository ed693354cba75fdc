//! Holds wording that several summaries share.

use crate::util::text;

pub fn show_command(folder: &str, benchmark: Option<&str>, task: &str, trial: Option<&str>) -> String {
    let options = benchmark.map(|name| format!("--benchmark={}", text::shell_word(name)));
    text::command_line("vaudit show", options.as_slice(), [folder, task].into_iter().chain(trial))
}

pub fn listed(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
