//! A container without its ELF frame and checksums, which would stop a fuzzer short of all that lies behind them.
//!
//! The parts are the two payloads, the three code sections and the optional payloads, with [`CUT`] between them.

use xxhash_rust::xxh3::xxh3_64;

use super::{
    CONSTANTS, DEBUG, DECLARED, FORMATS, FRAGMENT, LINK, REFLECT, Section, VARIABLES, VERTEX, elf, stored,
};

const CUT: &[u8] = b"\xffcut";
const OPTIONAL: [&str; 4] = [CONSTANTS, FORMATS, DECLARED, VARIABLES];
/// Magic, version and checksum.
const HEADER_BYTES: usize = 16;

/// The parts of a container.
#[cfg(test)]
pub(crate) fn take_apart(bytes: &[u8]) -> Vec<u8> {
    let container = super::Container::parse(bytes).unwrap();
    let data = |name, from| container.section(name).map_or(&[][..], |section| &section.data()[from..]);
    let payloads = [REFLECT, DEBUG].map(|name| data(name, HEADER_BYTES));
    [
        &payloads[..],
        &[VERTEX, FRAGMENT, LINK].map(|name| data(name, 0)),
        &OPTIONAL.map(|name| data(name, HEADER_BYTES)),
    ]
    .concat()
    .join(CUT)
}

/// A container of any parts, whose checksums hold.
pub(crate) fn put_together(mut bytes: &[u8]) -> Option<Vec<u8>> {
    let [reflection, debug, vertex, fragment, link, optional @ ..] = [(); 5 + OPTIONAL.len()].map(|()| {
        let (part, rest) =
            bytes.split_at(bytes.windows(CUT.len()).position(|it| it == CUT).unwrap_or(bytes.len()));
        bytes = rest.strip_prefix(CUT).unwrap_or(rest);
        part
    });
    let code = [vertex, fragment, link];
    let checksums = code.map(|code| Some(xxh3_64(code)));
    let (_, rest) = postcard::take_from_bytes::<[Option<u64>; 3]>(reflection).ok()?;
    let reflection = stored::seal(|out| {
        out.put(checksums);
        rest.iter().for_each(|byte| out.put(byte));
    });
    let header = &reflection[..HEADER_BYTES - size_of::<u64>()];
    let seal = |payload: &[u8]| [header, &xxh3_64(payload).to_le_bytes(), payload].concat();
    let present = [VERTEX, FRAGMENT, LINK].into_iter().zip(code).filter(|(_, code)| !code.is_empty());
    let mut sections: Vec<Section> =
        present.map(|(name, code)| Section::words(name, code.to_vec())).collect();
    sections.push(Section::words(REFLECT, reflection.clone()));
    let present = OPTIONAL.into_iter().zip(optional).filter(|(_, payload)| !payload.is_empty());
    sections.extend(present.map(|(name, payload)| Section::words(name, seal(payload))));
    sections.extend((!debug.is_empty()).then(|| Section::bytes(DEBUG, seal(debug).into())));
    Some(elf::write(&sections))
}
