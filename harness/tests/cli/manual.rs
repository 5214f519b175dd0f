//! What the README and `docs/` show and point at. `ci/manual` compiles their Rust.

use crate::support::{Folder, exits};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};
use scopegen::Target;
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[derive(Default)]
struct Page {
    path: PathBuf,
    anchors: Vec<String>,
    links: Vec<String>,
    inline_code: Vec<String>,
    /// Each with its language.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn all() -> Vec<Self> {
        let docs = fs::read_dir(root().join("docs")).unwrap().map(|it| it.unwrap().path());
        let pages = docs.filter(|it| it.extension().is_some_and(|it| it == "md"));
        pages
            .chain(["README.md", "CONTRIBUTING.md"].map(|it| root().join(it)))
            .map(Self::read)
            .collect()
    }

    fn read(path: PathBuf) -> Self {
        let source = fs::read_to_string(&path).unwrap();
        let (mut page, mut text) = (Self { path, ..Self::default() }, String::new());
        let mut language = String::new();
        for event in TextMergeStream::new(Parser::new_ext(&source, Options::ENABLE_TABLES)) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, text) = (name.into_string(), String::new());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::Code(code) => {
                    text += &code;
                    page.inline_code.push(code.into_string());
                }
                Event::Text(words) => text += &words,
                _ => {}
            }
        }
        page
    }
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|it: char| !it.is_alphanumeric() && it != '-', "")
}

fn blocks_of(language: &str) -> Vec<String> {
    let blocks = Page::all().into_iter().flat_map(|page| page.blocks);
    let found: Vec<_> = blocks.filter(|it| it.0 == language).map(|it| it.1).collect();
    assert!(!found.is_empty(), "the manual has no {language}");
    found
}

#[test]
fn links_lead_somewhere() {
    for page in Page::all() {
        for link in page.links.iter().filter(|it| !it.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            assert!(
                path.exists()
                    && (heading.is_empty() || Page::read(path).anchors.contains(&heading.into())),
                "{}: {link}",
                page.path.display()
            );
        }
    }
}

#[test]
fn the_files_that_are_named_exist() {
    for page in Page::all() {
        for path in page.inline_code.iter().filter_map(|it| it.split(' ').next()) {
            let is_ours = path.split_once('/').is_some_and(|(folder, _)| {
                ["core", "targets", "harness", "benches", "ci", "docs"].contains(&folder)
            });
            assert!(!is_ours || root().join(path).exists(), "{}: {path}", page.path.display());
        }
    }
}

/// Most need a GPU or the reader's files, so `--help` stops each once its arguments are parsed.
#[test]
fn commands_are_understood() {
    let (folder, blocks) = (Folder::new(), blocks_of("sh"));
    let arguments_of = |line: &str| match line.strip_prefix("cargo run ") {
        Some(rest) if !rest.contains("--example") => shlex::split(rest.split_once("-- ")?.1),
        _ => shlex::split(line.strip_prefix("scopegen ")?),
    };
    let commands: Vec<_> =
        blocks.iter().flat_map(|it| it.lines()).filter_map(arguments_of).collect();
    assert!(commands.len() > 10, "{commands:?}");
    for arguments in commands {
        exits(0, folder.command("").args(arguments).arg("--help"));
    }
}

#[test]
fn kernels_and_litmus_tests_pass() {
    let folder = Folder::new();
    for language in ["sg", "litmus"] {
        for block in blocks_of(language) {
            folder.write(&format!("example.{language}"), block);
            folder.exits(0, &format!("test --from example.{language}"));
        }
    }
}

#[test]
fn each_chip_is_listed_with_its_shared_memory() {
    let page = fs::read_to_string(root().join("docs/ir.md")).unwrap();
    let row = page.lines().find_map(|line| line.strip_prefix("| Shared memory, KiB | ")).unwrap();
    for target in Target::ALL {
        let mut groups = row.split([';', '|']).map(|it| it.split([' ', ',']).collect::<Vec<_>>());
        let group = groups.find(|it| it.contains(&target.name())).unwrap();
        assert!(group.contains(&&*(target.limits().shared_bytes >> 10).to_string()), "{target}");
    }
}
