//! Keeps the stored format apart from the compiler's own types, and frames it with a version and a checksum.

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::damaged;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::source::Origin;

/// The format version that this release writes, and the newest that it reads.
const VERSION: u32 = 1;
const MAGIC: &[u8; 4] = b"AR20";
/// Room for most sections.
const USUAL_BYTES: usize = 1000;

/// A payload that is being written in postcard's encoding, in which a struct is just its fields in turn.
pub(super) struct Writer<'a> {
    out: postcard::Serializer<Bytes>,
    /// The number of each origin's site, by [`Origin::index`].
    sites: &'a [u32],
}

impl Writer<'_> {
    #[inline]
    pub fn put(&mut self, value: impl Serialize) {
        value.serialize(&mut self.out).expect("writing to memory cannot fail");
    }

    /// Writes what is read as a `Vec`.
    pub fn list<T>(&mut self, items: impl ExactSizeIterator<Item = T>, mut store: impl FnMut(T, &mut Self)) {
        self.put(items.len());
        items.for_each(|item| store(item, self));
    }
}

/// Most numbers take one byte or two, for which postcard's own buffers would call `memcpy`.
struct Bytes(Vec<u8>);

impl Flavor for Bytes {
    type Output = Vec<u8>;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [byte] => self.0.push(byte),
            [low, high] => self.0.extend([low, high]),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// The bytes of a section without origins: magic, version, the XXH3-64 of the payload, and the payload.
pub(super) fn seal(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    seal_with_sites(&[], write)
}

/// As [`seal`], with the number of each origin's site.
pub(super) fn seal_with_sites(sites: &[u32], write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    bytes.extend([*MAGIC, VERSION.to_le_bytes()].as_flattened());
    let checksum = bytes.len()..bytes.len() + size_of::<u64>();
    bytes.resize(checksum.end, 0);
    let mut writer = Writer { out: postcard::Serializer { output: Bytes(bytes) }, sites };
    write(&mut writer);
    let mut bytes = writer.out.output.0;
    let hash = xxh3_64(&bytes[checksum.end..]);
    bytes[checksum].copy_from_slice(&hash.to_le_bytes());
    bytes
}

/// The payload of the section called `name`.
pub(super) fn unseal<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Outcome<T> {
    let no_header = || damaged(format_args!("`{name}` has no header"));
    let (version, rest) =
        bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or_else(no_header)?;
    let version = u32::from_le_bytes(*version);
    if version > VERSION {
        let message = format!("the container has format version {version}, which is newer than this ar20c");
        let error = Diagnostic::error(Code::BadContainer, message)
            .note(format!("ar20c {} reads up to version {VERSION}", env!("CARGO_PKG_VERSION")))
            .help("upgrade ar20c, or compile the shaders again with this release");
        return Err(Box::new(error));
    }
    let (checksum, payload) = rest.split_first_chunk().filter(|_| version != 0).ok_or_else(no_header)?;
    if u64::from_le_bytes(*checksum) != xxh3_64(payload) {
        return Err(damaged(format_args!("`{name}` does not match its checksum")));
    }
    postcard::from_bytes(payload).map_err(|error| damaged(format_args!("`{name}` is malformed ({error})")))
}

/// The stored form of the compiler's type `T`.
pub(super) trait Stored<T> {
    /// Writes what is read as a `Self`.
    fn store(value: &T, out: &mut Writer);
    fn load(self) -> T;
}

macro_rules! stored_as_is {
    ($($type:ty),*) => {$(
        impl Stored<$type> for $type {
            #[inline]
            fn store(value: &$type, out: &mut Writer) {
                out.put(value);
            }

            fn load(self) -> $type {
                self
            }
        }
    )*};
}

stored_as_is!(bool, u8, u16, u32, String, std::ops::Range<u32>);

/// Sites are loaded in their order, so a site's number is the index of its origin.
impl Stored<Origin> for u32 {
    fn store(origin: &Origin, out: &mut Writer) {
        out.put(out.sites[origin.index()]);
    }

    fn load(self) -> Origin {
        Origin::at(self)
    }
}

impl<T, S: Stored<T>> Stored<Option<T>> for Option<S> {
    fn store(value: &Option<T>, out: &mut Writer) {
        out.put(value.is_some());
        value.iter().for_each(|value| S::store(value, out));
    }

    fn load(self) -> Option<T> {
        self.map(S::load)
    }
}

impl<T, S: Stored<T>> Stored<Vec<T>> for Vec<S> {
    fn store(value: &Vec<T>, out: &mut Writer) {
        out.list(value.iter(), S::store);
    }

    fn load(self) -> Vec<T> {
        self.into_iter().map(S::load).collect()
    }
}

impl<T, S: Stored<T>> Stored<(T, u32)> for (S, u32) {
    fn store(value: &(T, u32), out: &mut Writer) {
        S::store(&value.0, out);
        out.put(value.1);
    }

    fn load(self) -> (T, u32) {
        (self.0.load(), self.1)
    }
}

impl Stored<SmallVec<[u32; 2]>> for Vec<u32> {
    fn store(value: &SmallVec<[u32; 2]>, out: &mut Writer) {
        out.put(&value[..]);
    }

    fn load(self) -> SmallVec<[u32; 2]> {
        self.into()
    }
}

/// Declares stored structs, each with the module of the compiler's type of the same name. Fields after
/// `without` are not stored and load as their default.
macro_rules! stored_structs {
    ($($module:ident::$name:ident { $($field:ident: $type:ty),* $(,)? } $(without [$($skipped:ident),*])?;)*) => {$(
        #[derive(serde::Deserialize)]
        pub(super) struct $name {
            $($field: $type),*
        }

        impl Stored<$module::$name> for $name {
            fn store(value: &$module::$name, out: &mut Writer) {
                $(<$type>::store(&value.$field, out);)*
            }

            fn load(self) -> $module::$name {
                $module::$name { $($field: self.$field.load(),)* $($($skipped: Default::default()),*)? }
            }
        }
    )*};
}

/// As [`stored_structs`], for enums. A variant is stored as its position in the list.
macro_rules! stored_enums {
    ($($module:ident::$name:ident {
        $($variant:ident $(($item:ident: $item_type:ty))? $({ $($field:ident: $type:ty),* })?),* $(,)?
    };)*) => {$(
        #[derive(serde::Deserialize)]
        pub(super) enum $name {
            $($variant $(($item_type))? $({ $($field: $type),* })?),*
        }

        impl Stored<$module::$name> for $name {
            fn store(value: &$module::$name, out: &mut Writer) {
                enum Ordinal {
                    $($variant),*
                }
                match value {$(
                    $module::$name::$variant $(($item))? $({ $($field),* })? => {
                        out.put(Ordinal::$variant as u32);
                        $(<$item_type>::store($item, out);)?
                        $($(<$type>::store($field, out);)*)?
                    }
                )*}
            }

            fn load(self) -> $module::$name {
                match self {$(
                    $name::$variant $(($item))? $({ $($field),* })? => {
                        $module::$name::$variant $(($item.load()))? $({ $($field: $field.load()),* })?
                    }
                )*}
            }
        }
    )*};
}

pub(super) use {stored_enums, stored_structs};
