//! Puts a [`Program`] together from the sections of a container.

use xxhash_rust::xxh3::xxh3_64;

use super::stored::{Stored, unseal};
use super::{
    BIND, CONSTANTS, Container, DEBUG, DECLARED, FORMATS, FRAGMENT, LINK, REFLECT, VARIABLES, VERTEX,
    damaged, debug, declared, elf, v1, validate, variables, views,
};
use crate::formats::bind::table;
use crate::model::diagnostic::Outcome;
use crate::model::program::{FragmentProgram, Program, VertexProgram};

/// The program with the stages whose sections are present.
pub(super) fn program(container: &Container) -> Outcome<Program> {
    let section = container.section(REFLECT).ok_or_else(elf::other_elf)?;
    let stored: v1::Reflection = unseal(REFLECT, section.data())?;
    let [vertex_checksum, fragment_checksum, link_checksum] = stored.checksums;

    if container.section(BIND).is_some_and(|section| !table::is_intact(section.data())) {
        return Err(damaged(format_args!("`{BIND}` does not match its checksum")));
    }

    let mut program = Program {
        interfaces: stored.interfaces.load(),
        resources: stored.resources.load(),
        ..Program::default()
    };
    if let Some(section) = container.section(CONSTANTS) {
        let lists: v1::Constants = unseal(CONSTANTS, section.data())?;
        [program.interfaces.vertex.constants, program.interfaces.fragment.constants] =
            lists.map(Stored::load);
    }
    if let Some((vertex, words)) = stored.vertex.load().zip(words(container, VERTEX, vertex_checksum)?) {
        program.vertex = Some(VertexProgram { code: instructions(VERTEX, &words)?, ..vertex });
    }
    if let Some((fragment, words)) =
        stored.fragment.load().zip(words(container, FRAGMENT, fragment_checksum)?)
    {
        program.fragment = Some(with_code(fragment, &stored.pass_words, &words)?);
    }
    if let Some(section) = container.section(DECLARED) {
        declared::load(unseal(DECLARED, section.data())?, &mut program);
    }
    if let Some(section) = container.section(FORMATS) {
        views::load(unseal(FORMATS, section.data())?, &mut program)?;
    }
    let both = program.vertex.is_some() && program.fragment.is_some();
    if let Some(words) = words(container, LINK, link_checksum)?.filter(|_| both) {
        program.link = instructions(LINK, &words)?;
    }
    program.detached = stored.linked && !both;
    validate::program(&program).map_err(|part| damaged(format_args!("{part} is out of range")))?;

    if let Some(section) = container.section(DEBUG).filter(|section| !section.is_compressed()) {
        debug::load(unseal(DEBUG, section.data())?, &mut program)?;
        if let Some(section) = container.section(VARIABLES).filter(|section| !section.is_compressed()) {
            variables::load(unseal(VARIABLES, section.data())?, &mut program)
                .ok_or_else(debug::inconsistent)?;
        }
    }
    Ok(program)
}

/// The words of a code section, if it is present.
fn words(container: &Container, name: &str, checksum: Option<u64>) -> Outcome<Option<Vec<u32>>> {
    let Some(section) = container.section(name) else { return Ok(None) };
    match section.data().as_chunks() {
        (words, []) if checksum == Some(xxh3_64(section.data())) => {
            Ok(Some(words.iter().copied().map(u32::from_le_bytes).collect()))
        }
        _ => Err(damaged(format_args!("`{name}` does not match its checksum"))),
    }
}

fn instructions<const WORDS: usize>(name: &str, words: &[u32]) -> Outcome<Vec<[u32; WORDS]>> {
    match words.as_chunks() {
        (instructions, []) => Ok(instructions.to_vec()),
        _ => Err(damaged(format_args!("`{name}` ends inside an instruction"))),
    }
}

fn with_code(mut fragment: FragmentProgram, lengths: &[u32], mut words: &[u32]) -> Outcome<FragmentProgram> {
    let misfit = || damaged(format_args!("`{FRAGMENT}` does not hold the passes that `{REFLECT}` lists"));
    for (pass, &length) in fragment.passes.iter_mut().zip(lengths) {
        pass.code = words.split_off(..length as usize).ok_or_else(misfit)?.to_vec();
    }
    if words.is_empty() && lengths.len() == fragment.passes.len() { Ok(fragment) } else { Err(misfit()) }
}
