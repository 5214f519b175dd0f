//! The flags for reading `.sg` files: `-D`, which sets their constants, and `--line-info`.

use crate::file::{self, printable};
use crate::source::Format;
use clap::Args;
use scopegen::ir::{Constant, Elem, Literal};
use scopegen::text::{self, Suggestion};
use std::collections::BTreeSet;
use std::path::Path;

/// Values for the constants of the `.sg` files that a command reads, and whether their code gets line information.
#[derive(Clone, Debug, Default, Args)]
pub struct Definitions {
    /// Set a .sg file's constant, such as N=256. May be repeated
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUE", value_parser = definition)]
    all: Vec<Definition>,
    /// Put the .sg file's lines into the code, for profilers and debuggers
    #[arg(long)]
    pub(crate) line_info: bool,
}

#[derive(Clone, Debug)]
struct Definition {
    name: String,
    value: Literal,
    /// As it was typed.
    text: String,
}

fn definition(text: &str) -> Result<Definition, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as N=256")?;
    let mut types = [Elem::Bool, Elem::I64, Elem::U64, Elem::F64].into_iter();
    let (value, is_whole) = (value.trim(), !value.contains(['.', 'e', 'E', 'n']));
    let value = types
        .find_map(|elem| Constant::parse(elem, value).filter(|_| elem != Elem::F64 || !is_whole));
    let value = value.ok_or(
        "expected a number of at most 64 bits without commas, `true` or `false` after the `=`",
    )?;
    Ok(Definition { name: name.trim().into(), value: value.to_literal(), text: text.into() })
}

impl Definitions {
    /// Those of the constants that `source` has.
    #[must_use]
    pub fn of(&self, source: &str) -> Self {
        let own =
            self.all.iter().filter(|it| text::constant_names(source).any(|name| name == it.name));
        Self { all: own.cloned().collect(), ..*self }
    }

    /// As the parser takes them.
    pub fn given(&self) -> Vec<(&str, Literal)> {
        self.all.iter().map(|it| (it.name.as_str(), it.value)).collect()
    }

    /// Refuses a name that none of the `files` has, or line information where none has lines. Either would go unnoticed.
    pub fn check(&self, files: &[impl AsRef<Path>]) -> Result<(), String> {
        let texts =
            files.iter().map(AsRef::as_ref).filter(|it| Format::of(it) == Some(Format::Text));
        if self.line_info && texts.clone().next().is_none() {
            return Err("--line-info: there is no .sg file here, and only those have lines".into());
        }
        if self.all.is_empty() {
            return Ok(());
        }
        let sources: Vec<_> = texts.filter_map(|it| file::read_text(it).ok()).collect();
        let names: BTreeSet<_> = sources.iter().flat_map(|it| text::constant_names(it)).collect();
        self.all.iter().find(|it| !names.contains(&*it.name)).map_or(
            Ok(()),
            |Definition { name, .. }| {
                let nearest = Suggestion::among(name, &mut names.iter().copied());
                Err(format!(
                    "-D {}: no .sg file here has that constant before its kernel{nearest}",
                    printable(name)
                ))
            },
        )
    }

    /// Each as it was typed.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|it| it.text.as_str())
    }
}
