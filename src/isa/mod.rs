//! The machine's number formats and instruction encodings. Depends on nothing else in the crate.
//!
//! Every decoder is total and loses nothing: bits that the typed fields do not explain are kept in
//! an `unknown` field or variant, so encoding gives the same words back. An encoder refuses a value
//! that is too wide for its field. Whether an instruction is *legal* is the simulator's concern.

pub(crate) mod block;
mod field;
pub(crate) mod fragment;
pub(crate) mod link;
pub(crate) mod number;
#[cfg(test)]
mod tests;
pub(crate) mod vertex;

pub(crate) use field::{EncodeError, Evidence};

/// The little-endian bytes of `words`, as they lie in memory.
pub(crate) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The little-endian words of `bytes`, unless the last one is cut short.
pub(crate) fn to_words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    rest.is_empty().then(|| words.iter().copied().map(u32::from_le_bytes).collect())
}
