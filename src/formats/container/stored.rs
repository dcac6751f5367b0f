//! Keeps the stored format apart from the compiler's own types, and frames it with a version and a checksum.

use serde::Serialize;
use serde::de::DeserializeOwned;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::damaged;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};

/// The format version that this release writes, and the newest that it reads.
const VERSION: u32 = 1;
const MAGIC: &[u8; 4] = b"AR20";
/// Room for most sections, embedded source included.
const USUAL_BYTES: usize = 8192;

/// The bytes of a section: magic, version, the XXH3-64 of the payload, and the payload in postcard's encoding.
pub(super) fn seal(payload: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    bytes.extend(MAGIC.iter().chain(&VERSION.to_le_bytes()));
    let checksum = bytes.len()..bytes.len() + size_of::<u64>();
    bytes.resize(checksum.end, 0);
    let mut bytes = postcard::to_extend(payload, bytes).expect("writing to memory cannot fail");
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
    fn store(value: &T) -> Self;
    fn load(self) -> T;
}

macro_rules! stored_as_is {
    ($($type:ty),*) => {$(
        impl Stored<$type> for $type {
            fn store(value: &$type) -> Self {
                value.to_owned()
            }

            fn load(self) -> $type {
                self
            }
        }
    )*};
}

stored_as_is!(bool, u8, u16, u32, String);

impl<T, S: Stored<T>> Stored<Option<T>> for Option<S> {
    fn store(value: &Option<T>) -> Self {
        value.as_ref().map(S::store)
    }

    fn load(self) -> Option<T> {
        self.map(S::load)
    }
}

impl<T, S: Stored<T>> Stored<Vec<T>> for Vec<S> {
    fn store(value: &Vec<T>) -> Self {
        value.iter().map(S::store).collect()
    }

    fn load(self) -> Vec<T> {
        self.into_iter().map(S::load).collect()
    }
}

impl<T, S: Stored<T>> Stored<(T, u32)> for (S, u32) {
    fn store(value: &(T, u32)) -> Self {
        (S::store(&value.0), value.1)
    }

    fn load(self) -> (T, u32) {
        (self.0.load(), self.1)
    }
}

impl Stored<SmallVec<[u32; 2]>> for Vec<u32> {
    fn store(value: &SmallVec<[u32; 2]>) -> Self {
        value.to_vec()
    }

    fn load(self) -> SmallVec<[u32; 2]> {
        self.into()
    }
}

/// Declares stored structs, each with the module of the compiler's type of the same name. Fields after
/// `without` are not stored and load as their default.
macro_rules! stored_structs {
    ($($module:ident::$name:ident { $($field:ident: $type:ty),* $(,)? } $(without [$($skipped:ident),*])?;)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) struct $name {
            $($field: $type),*
        }

        impl Stored<$module::$name> for $name {
            fn store(value: &$module::$name) -> Self {
                $name { $($field: Stored::store(&value.$field)),* }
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
        #[derive(serde::Serialize, serde::Deserialize)]
        pub(super) enum $name {
            $($variant $(($item_type))? $({ $($field: $type),* })?),*
        }

        impl Stored<$module::$name> for $name {
            fn store(value: &$module::$name) -> Self {
                match value {$(
                    $module::$name::$variant $(($item))? $({ $($field),* })? => {
                        $name::$variant $((Stored::store($item)))? $({ $($field: Stored::store($field)),* })?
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
