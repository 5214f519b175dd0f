//! The files that `--from` names.

use super::Error;
use scopegen_harness::bench::Subject;
use scopegen_harness::definitions::Definitions;
use scopegen_harness::file::{is_same, printable};
use scopegen_harness::source::{self, Format};
use std::path::{Path, PathBuf};

/// Each of them once.
#[derive(Debug, Default)]
pub(super) struct Files {
    pub(super) texts: Vec<File>,
    /// CubeCL's.
    pub(super) recorded: Vec<File>,
}

#[derive(Debug)]
pub(super) struct File {
    pub(super) path: PathBuf,
    /// Its path from the folder that was named, without its ending. So a baseline holds wherever the folder is.
    pub(super) name: String,
}

impl Files {
    pub(super) fn find(from: &[PathBuf], definitions: &Definitions) -> Result<Self, Error> {
        let found = from
            .iter()
            .map(|path| source::find(path))
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::input)?;
        definitions.check(&found.concat()).map_err(Error::input)?;
        let mut files = Self::default();
        for (root, paths) in from.iter().zip(found) {
            if paths.is_empty() {
                return Err(Error::in_file(root, "it holds no .sg or .launch.json file"));
            }
            paths.into_iter().for_each(|path| files.add(File::within(root, path)));
        }
        Ok(files)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &File> {
        self.texts.iter().chain(&self.recorded)
    }

    fn add(&mut self, file: File) {
        let list = if Format::of(&file.path) == Some(Format::Text) {
            &mut self.texts
        } else {
            &mut self.recorded
        };
        match list.iter().find(|it| it.name == file.name) {
            None => list.push(file),
            Some(earlier) if is_same(&earlier.path, &file.path) => {}
            // The name is taken, so it goes by its whole path.
            Some(_) => list.push(File { name: printable(&file.path), ..file }),
        }
    }
}

impl File {
    fn within(root: &Path, path: PathBuf) -> Self {
        let folders = path.parent().and_then(|it| it.strip_prefix(root).ok()).into_iter().flatten();
        let name =
            folders.map(|it| printable(it) + "/").collect::<String>() + &Subject::name_of(&path);
        Self { path, name }
    }
}
