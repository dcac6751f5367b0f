//! Code outside our container: bare instructions, and the `.stream` that NVIDIA's driver loads.

use crate::formats::asm::Language;
use crate::formats::cgbin::stream::{FRAGMENT_MAGIC as FRAGMENT_STREAM, VERTEX_MAGIC as VERTEX_STREAM};
use crate::isa::block::{Block, MAGIC};
use crate::isa::to_words;
use crate::model::diagnostic::{Code, Diagnostic, Error};
use crate::model::program::{FragmentProgram, Pass, Program, VertexProgram};
use crate::model::source_text::is_spirv;

/// The kind of a stream's code section.
const CODE_SECTION: u32 = 19;
/// The host1x commands before a stream's vertex instructions.
const UPLOAD_WORDS: usize = 2;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Diagnostic::error(Code::BadContainer, format!("the code is damaged: {cause}")).into()
}

/// Lists AR20-BIN or the code of the vendor's `.stream`. Bare vertex and link code have no signature, so
/// for those `language` must say what `bytes` are.
pub fn disassemble(bytes: &[u8], language: Option<Language>) -> Result<String, Error> {
    let Some(language) = language else {
        let help = if is_spirv(bytes) {
            "it is a SPIR-V module, so compile it first, with `ar20c compile`"
        } else {
            "for bare vertex or link code, say which it is with `--raw vs` or `--raw lnk`"
        };
        return signed(bytes)?.ok_or_else(|| unknown_kind().help(help))?.listing();
    };
    program(language, &words(bytes)?)?.listing()
}

fn unknown_kind() -> Diagnostic {
    let message = "the file is not an ar20c container, AR20-BIN, or the vendor's .cgbin or .stream";
    Diagnostic::error(Code::BadContainer, message)
}

fn words(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    to_words(bytes).ok_or_else(|| damaged("its size is no multiple of 4 bytes"))
}

/// The code in `bytes`, if they begin as AR20-BIN or a stream does.
pub(crate) fn signed(bytes: &[u8]) -> Result<Option<Program>, Error> {
    match &to_words(bytes.get(..8).unwrap_or_default()).unwrap_or_default()[..] {
        signature if signature == MAGIC => program(Language::Fragment, &words(bytes)?).map(Some),
        [_, VERTEX_STREAM] => program(Language::Vertex, stream_code(&words(bytes)?, UPLOAD_WORDS)?).map(Some),
        [_, FRAGMENT_STREAM] => program(Language::Fragment, stream_code(&words(bytes)?, 0)?).map(Some),
        _ => Ok(None),
    }
}

/// Words 3 and 4 give the place and length of a table of sections: kind, word offset, items and bytes.
fn stream_code(words: &[u32], skip: usize) -> Result<&[u32], Error> {
    let code = || {
        let (table, _) = words.get(*words.get(3)? as usize..)?.as_chunks::<4>();
        let mut sections = table.iter().take(*words.get(4)? as usize);
        let &[_, offset, _, bytes] = sections.find(|section| section[0] == CODE_SECTION)?;
        words.get(offset as usize..)?.get(skip..bytes as usize / 4)
    };
    code().ok_or_else(|| damaged("the stream has no whole code section"))
}

fn instructions<const N: usize>(words: &[u32]) -> Result<Vec<[u32; N]>, Error> {
    match words.as_chunks() {
        (code @ [_, ..], []) => Ok(code.to_vec()),
        _ => Err(damaged(format_args!("it is not one or more instructions of {} bytes", 4 * N))),
    }
}

fn program(language: Language, words: &[u32]) -> Result<Program, Error> {
    let mut program = Program::default();
    match language {
        Language::Vertex => {
            program.vertex = Some(VertexProgram { code: instructions(words)?, ..VertexProgram::default() });
        }
        Language::Link => program.link = instructions(words)?,
        Language::Fragment => {
            let mut rest = words;
            let passes = Block::decode_all(words).map_err(damaged)?.into_iter().map(|block| {
                let code;
                (code, rest) = rest.split_at(block.layout().size() as usize / 4);
                Pass { code: code.to_vec(), reloads: Vec::new() }
            });
            program.fragment =
                Some(FragmentProgram { passes: passes.collect(), ..FragmentProgram::default() });
        }
    }
    Ok(program)
}
