//! Detects that a server cut the prompt. Ollama does so silently, and only its token count shows it.

use super::{LlmError, Request};

/// So few words fit any context, and some servers report a token count that means nothing.
const FEW_WORDS: u64 = 1000;
const SMALLEST_CONTEXT: u64 = 512;

/// `read` counts cached tokens too, and is zero where the server does not say.
pub fn check(request: &Request, read: u64) -> Result<(), LlmError> {
    // The model's own replies are not counted, because a server may drop their reasoning.
    let results = request.turns.iter().flat_map(|turn| &turn.results);
    let texts: Vec<_> = [&request.instructions, &request.shared, &request.input].into_iter().chain(results).collect();
    let words: u64 = texts.iter().map(|text| words(text)).sum();
    let bytes: u64 = texts.iter().map(|text| text.len() as u64).sum();

    let too_few = words > FEW_WORDS && (1..words * 3 / 4).contains(&read);
    // A small cut leaves a plausible count, but one that is the size of a context.
    let fills_context = (SMALLEST_CONTEXT..bytes / 2).contains(&read) && read.next_power_of_two() - read <= 1;
    if too_few || fills_context {
        return Err(LlmError::Overflow(format!(
            "the server cut the prompt: it read {read} tokens of a text of {bytes} bytes; \
             give the model a longer context (for Ollama, restart it with a larger OLLAMA_CONTEXT_LENGTH)"
        )));
    }
    Ok(())
}

/// Tokenisers pack runs of spaces and signs tightly, but a word takes at least a token.
fn words(text: &str) -> u64 {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_cut(input: String, read: u64) -> bool {
        check(&Request { input, ..Request::default() }, read).is_err()
    }

    #[test]
    fn a_count_far_below_the_words_or_at_a_contexts_size_is_a_cut() {
        for (words, read) in [(20_000, 3000), (20_000, 1), (4200, 4096), (4200, 4095), (600, 512)] {
            assert!(is_cut("word ".repeat(words), read), "{words} words, {read} tokens");
        }
    }

    #[test]
    fn dense_text_and_missing_counts_are_no_cut() {
        for (text, read) in [
            ("word ".repeat(20_000), 0),
            ("word ".repeat(20_000), 20_010),
            ("word ".repeat(20_000), u64::MAX),
            ("word ".repeat(100), 1024),
            ("word ".repeat(500), 10),
            (format!("{}x\n{}\n", " ".repeat(120), "=".repeat(120)).repeat(2000), 8000),
            ("a".repeat(100_000), 1600),
            ("这是一个很长的句子".repeat(2000), 9000),
        ] {
            assert!(!is_cut(text, read), "{read} tokens");
        }
    }
}
