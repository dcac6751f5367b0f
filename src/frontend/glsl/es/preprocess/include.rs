//! `#include`: finds the file, and starts to read it.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::directive::Line;
use super::{Open, Preprocessor};
use crate::frontend::glsl::es::lex::Lexer;
use crate::frontend::glsl::es::limits::{INCLUDES, SOURCE_BYTES};
use crate::frontend::glsl::es::token::{Kind, Punct, Token};

/// Where includes come from.
pub(crate) trait Files {
    /// What tells the file at `path` from all others; `None` if there is no regular file there.
    fn identify(&self, path: &Path) -> Option<PathBuf>;

    /// The start of the file, up to `most` bytes.
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>>;
}

/// The file system.
pub(crate) struct Disk;

impl Files for Disk {
    fn identify(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|path| path.is_file())
    }

    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(most as u64).read_to_end(&mut bytes).map(|_| bytes)
    }
}

impl Preprocessor<'_> {
    pub(super) fn innermost_identity(&mut self) -> Option<PathBuf> {
        // Most sources include nothing, so the first file is looked up only here.
        if self.open[0].identity.is_none() {
            self.open[0].identity = self.request.files.identify(&self.open[0].path);
        }
        self.open[self.open.len() - 1].identity.clone()
    }

    pub(super) fn include(&mut self, line: Line) {
        let (name, is_quoted) = match line {
            [name, rest @ ..] if name.kind == Kind::Quoted => {
                self.expect_end(rest);
                (self.names[name.name].to_owned(), true)
            }
            [open, name @ .., close, _] if open.is(Punct::Less) && close.is(Punct::Greater) => {
                (self.spell(name), false)
            }
            _ => return self.expected("`\"FILE\"` or `<FILE>`", line[0]),
        };
        self.innermost_identity();
        let beside = self.open[self.open.len() - 1].path.parent().filter(|_| is_quoted);
        let main = self.open[0].path.parent().filter(|_| is_quoted);
        let folders =
            beside.into_iter().chain(main).chain(self.request.include_folders.iter().map(PathBuf::as_path));
        let found = folders
            .map(|folder| folder.join(&name))
            .find_map(|path| Some((self.request.files.identify(&path)?, path)));
        match found {
            Some((identity, _)) if self.read_once.contains(&identity) => {}
            Some((identity, path)) => self.open_file(line[0], identity, path),
            None if self.report.is_lenient => {}
            // What the file would have declared is missing, so any further error would mislead.
            None => {
                self.report
                    .fatal(line[0].at, format!("cannot find the include `{name}`"))
                    .help("put it beside the file that includes it, or name its folder with `-I`");
            }
        }
    }

    fn open_file(&mut self, name: Token, identity: PathBuf, path: PathBuf) {
        // A file with a guard may be entered a second time, but then it includes nothing.
        let mut entries =
            self.open.iter().enumerate().filter(|(_, open)| open.identity.as_ref() == Some(&identity));
        if let Some((again, _)) = entries.nth(1) {
            let chain = self.open[again..].iter().map(|open| &open.path).chain([&path]);
            let chain: Vec<_> = chain.map(|path| path.display().to_string()).collect();
            self.report
                .fatal(name.at, format!("the includes form a cycle: {}", chain.join(" includes ")))
                .help("remove one of them, or guard the file with `#ifndef`");
            return;
        }
        let room = SOURCE_BYTES.0.saturating_sub(self.report.sources.size);
        let bytes = match self.request.files.read(&path, room + 1) {
            Ok(bytes) => bytes,
            Err(error) => {
                self.report.fatal(name.at, format!("cannot read `{}`: {error}", path.display()));
                return;
            }
        };
        self.includes += 1;
        let size = self.report.sources.size + bytes.len();
        if !self.report.within(name.at, size, SOURCE_BYTES)
            || !self.report.within(name.at, self.includes, INCLUDES)
        {
            return;
        }
        let text = self.report.sources.add(&path.to_string_lossy(), &String::from_utf8_lossy(&bytes));
        if !self.directed.included.contains(&path) {
            self.directed.included.push(path.clone());
        }
        let (lexer, outer_conditionals) = (Lexer::new(text, self.version), self.conditionals.len());
        self.open.push(Open { lexer, path, identity: Some(identity), outer_conditionals });
    }
}
