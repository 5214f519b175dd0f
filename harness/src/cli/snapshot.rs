//! Keeps the commands and their flags from changing unnoticed.

use super::CommandLine;
use clap::{Arg, Command, CommandFactory};
use snapbox::{assert_data_eq, file};

/// What a script may rely on, and so not the help.
fn describe(command: &Command, argument: &Arg) -> String {
    let mut words = vec![command.get_name().to_owned()];
    words.extend(argument.get_long().map(|long| format!("--{long}")));
    words.extend(argument.get_short().map(|short| format!("-{short}")));
    words.extend(argument.get_index().map(|position| format!("#{position}")));
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let values: Vec<_> = values.iter().map(|it| it.get_name()).collect();
        words.push(if values.is_empty() { "VALUE".into() } else { values.join("|") });
        words.extend(argument.get_default_values().iter().map(|it| format!("default={it:?}")));
    }
    if matches!(argument.get_action(), clap::ArgAction::Append) {
        words.push("repeats".into());
    }
    if argument.is_required_set() {
        words.push("required".into());
    }
    let conflicts = command.get_arg_conflicts_with(argument);
    words.extend(conflicts.iter().map(|it| format!("excludes={}", it.get_id())));
    words.join(" ") + "\n"
}

#[test]
fn snapshot_of_the_commands_and_flags() {
    let mut root = CommandLine::command();
    root.build();
    let commands = [&root].into_iter().chain(root.get_subcommands());
    let now: String = commands
        .flat_map(|command| command.get_arguments().map(|argument| describe(command, argument)))
        .collect();
    assert_data_eq!(now, file!["snapshot.txt"].raw());
}
