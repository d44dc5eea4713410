//! A word that is no command is taken for a PATH to explore. If there is no such path either, the error says both.

use std::path::Path;

use clap::CommandFactory;

use super::{commands::CommandLine, config::suggestion};
use crate::{engine::Error, store::Location};

/// Words that people try, and the commands that they mean.
const SYNONYMS: [(&str, &str); 6] = [
    ("audit", "verify"),
    ("check", "verify"),
    ("validate", "verify"),
    ("report", "status"),
    ("restore", "repair"),
    ("search", "find"),
];

/// Replaces a usage error if the word that stands in the place of a command names nothing at all.
pub fn explain(error: Error, first_word: Option<&Path>) -> Error {
    let word = first_word.and_then(Path::to_str).filter(|word| !word.contains(['/', '.']));
    match (error, word) {
        (Error::Usage(_), Some(word)) if Location::of(Path::new(word)).is_gone() => {
            Error::Usage(format!("\"{word}\" is neither a command nor a path; {}", nearest_command(word)))
        }
        (error, _) => error,
    }
}

fn nearest_command(word: &str) -> String {
    let synonym = SYNONYMS.iter().find(|(synonym, _)| synonym.eq_ignore_ascii_case(word));
    let definition = CommandLine::command();
    let commands: Vec<&str> = definition.get_subcommands().map(clap::Command::get_name).collect();
    suggestion(synonym.map_or(word, |&(_, command)| command), &commands)
}
