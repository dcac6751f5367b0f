//! The pragmas that our own GLSL front end lists, each in an `OpModuleProcessed`. Its preprocessor has let them through,
//! so the embedded source need not be scanned.

use super::KEYWORD;
use super::scan::{Pragma, Reach};
use crate::frontend::read::Module;
use crate::model::diagnostic::Place;

/// Says that the module has an entry for each pragma in force.
pub(crate) const ALL_LISTED: &str = "ar20c pragmas-listed";

/// The entry for a pragma, whose `text` is what follows `#pragma`.
#[cfg(feature = "glsl")]
pub(crate) fn list_entry(file: &str, line: u32, text: &str) -> String {
    format!("{text}\n{file}:{line}")
}

/// The pragmas of a module, if it lists them.
pub(super) fn listed(module: &Module<'_>) -> Option<Vec<Pragma>> {
    let pragma = |entry: &str| {
        let (text, place) = entry.strip_prefix(KEYWORD)?.split_once('\n')?;
        let (file, line) = place.rsplit_once(':')?;
        let place = Place {
            excerpt: Some(format!("#pragma {KEYWORD}{text}")),
            ..Place::new(file, line.parse().ok()?)
        };
        Some(Pragma { place, text: text.trim().to_owned(), reach: Reach::Yes })
    };
    let is_whole = module.recorded_processes().any(|entry| entry == ALL_LISTED);
    is_whole.then(|| module.recorded_processes().filter_map(|entry| pragma(&entry)).collect())
}
