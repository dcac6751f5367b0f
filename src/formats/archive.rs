//! Many containers in one file, which a loader searches by name in place.
//!
//! All numbers are little-endian `u32`s, and offsets count from the start of the file:
//!
//! | Part | Holds |
//! |---|---|
//! | Header | `AR20ARCH`, the version, the number of programs |
//! | Index | For each program the offset and size of its name, then of its container; sorted by the names' bytes |
//! | Names | UTF-8, each followed by a zero byte |
//! | Containers | Each at a multiple of 16. Equal ones are stored once |

use std::collections::BTreeMap;

use crate::model::diagnostic::{Code, Diagnostic, Error};

const MAGIC: &[u8; 8] = b"AR20ARCH";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 16;
const ROW_BYTES: usize = 16;
const ALIGNMENT: usize = 16;

/// The programs in an archive, as `ar20c build --archive` writes it.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let container = std::fs::read("testdata/containers/v1.ar20")?;
/// let bytes = ar20c::Archive::pack([("lit", &container[..])])?;
///
/// let archive = ar20c::Archive::parse(&bytes)?;
/// assert!(ar20c::Program::from_container(archive.get("lit").ok_or("no such program")?)?.is_linked());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Archive<'a> {
    /// Sorted by name.
    members: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Archive<'a> {
    /// Whether `bytes` begin as an archive does.
    pub fn is_archive(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC)
    }

    /// Reads the index. A container is checked only when it is opened.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let refuse = |message: String| Error::from(Diagnostic::error(Code::BadContainer, message));
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        if !Archive::is_archive(bytes) {
            return Err(refuse("this is not an ar20c archive".into()));
        }
        if let Some(version) = word(MAGIC.len()).filter(|&version| version != VERSION as usize) {
            return Err(refuse(format!(
                "the archive has version {version}, and this release reads {VERSION}"
            )));
        }
        let part = |at: usize| bytes.get(word(at)?..)?.get(..word(at + 4)?);
        let members = || {
            let mut members: Vec<(&str, &[u8])> = Vec::new();
            // Names that share bytes would make a small file slow to check.
            let mut unclaimed = bytes.len();
            for row in (HEADER_BYTES..).step_by(ROW_BYTES).take(word(MAGIC.len() + 4)?) {
                unclaimed = unclaimed.checked_sub(part(row)?.len())?;
                members.push((str::from_utf8(part(row)?).ok()?, part(row + 8)?));
            }
            members.is_sorted_by(|a, b| a.0 < b.0).then_some(members)
        };
        let members = members().ok_or_else(|| refuse("the archive is cut short or overwritten".into()))?;
        Ok(Archive { members })
    }

    /// The container of the program called `name`.
    pub fn get(&self, name: &str) -> Option<&'a [u8]> {
        self.members.binary_search_by_key(&name, |member| member.0).ok().map(|index| self.members[index].1)
    }

    /// Each program's name and container, in the order of the names.
    pub fn members(&self) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        self.members.iter().copied()
    }

    /// The archive of these names and containers. Their order does not matter.
    pub fn pack(members: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Vec<u8>, Error> {
        let refuse = |message: String| Error::from(Diagnostic::error(Code::Inexpressible, message));
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|member| member.0);
        if let Some(twins) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(refuse(format!("an archive cannot have two programs called {:?}", twins[0].0)));
        }
        let mut file = vec![0; HEADER_BYTES + ROW_BYTES * members.len()];
        let mut rows = Vec::with_capacity(members.len());
        for (name, container) in &members {
            rows.push([file.len(), name.len(), 0, container.len()]);
            file.extend(name.bytes().chain([0]));
        }
        let mut stored = BTreeMap::new();
        for (row, (_, container)) in rows.iter_mut().zip(&members) {
            row[2] = *stored.entry(container).or_insert_with(|| {
                file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
                file.extend_from_slice(container);
                file.len() - container.len()
            });
        }
        if u32::try_from(file.len()).is_err() {
            return Err(refuse("the archive would exceed the limit of 4 GiB".into()));
        }
        let words = [VERSION as usize, rows.len()].into_iter().chain(rows.into_iter().flatten());
        let head: Vec<u8> =
            MAGIC.iter().copied().chain(words.flat_map(|it| (it as u32).to_le_bytes())).collect();
        file[..head.len()].copy_from_slice(&head);
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MEMBERS: [(&str, &[u8]); 4] = [("ui/b", b"same"), ("a-fog", b"other"), ("a", b"same"), ("é", b"")];

    #[test]
    fn each_name_finds_its_container_and_equal_ones_are_stored_once() {
        let bytes = Archive::pack(MEMBERS).unwrap();
        let archive = Archive::parse(&bytes).unwrap();
        for (name, container) in MEMBERS {
            let found = archive.get(name).unwrap();
            assert_eq!(found, container);
            assert_eq!((found.as_ptr().addr() - bytes.as_ptr().addr()) % ALIGNMENT, 0);
        }
        assert_eq!(archive.get("a").unwrap().as_ptr(), archive.get("ui/b").unwrap().as_ptr());
        assert_eq!([archive.get("a-"), archive.get("")], [None, None]);
        assert_eq!(Archive::pack(MEMBERS.into_iter().rev()).unwrap(), bytes);
        assert!(Archive::pack([MEMBERS[0], MEMBERS[0]]).is_err());
    }

    #[test]
    fn a_damaged_index_is_refused() {
        let bytes = Archive::pack(MEMBERS).unwrap();
        assert!((0..bytes.len()).all(|size| Archive::parse(&bytes[..size]).is_err()));
        for word in 0..(HEADER_BYTES + ROW_BYTES * MEMBERS.len()) / 4 {
            let mut damaged = bytes.clone();
            damaged[4 * word..][..4].fill(0xff);
            assert!(Archive::parse(&damaged).is_err(), "{word}");
        }
    }
}
