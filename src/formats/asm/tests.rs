//! The assembler against what grate's own gives, and printed programs assembled again.

use serde_json::{Value as Json, json};

use super::parse::{fragment, link, vertex};
use super::{Language, assemble, literal};
use crate::driver::{Compiler, Input};
use crate::formats::disasm::names;
use crate::isa::block::Block;
use crate::isa::number::Part;
use crate::model::diagnostic::{Code, Error};
use crate::model::options::Options;
use crate::model::program::{ConstantLoad, LoadSource, Program, UniformLoad};
use crate::sim::tests::corpus::{self, Case};

#[test]
fn a_literal_reads_back_as_its_code() {
    let back = |part, code| literal::code(part, literal::spell(part, code).parse::<f64>().unwrap() as f32);
    assert!((0..1 << 20).step_by(61).chain([1 << 19]).all(|code| back(Part::Fp20, code) == Ok(code)));
    assert!((0..1 << 10).all(|code| back(Part::Fx10Low, code) == Ok(code)));
    assert_eq!(literal::spell(Part::Fx10Low, 0x380), "3.5");
}

#[test]
fn what_grates_assembler_would_misread_is_refused_with_its_place() {
    for (language, text, message) in [
        (
            Language::Vertex,
            ".asm\nEXEC MULv r0.xyzw, abs(r1.xyzw), -r2.xyzw;",
            "the `-` or `abs` of the one before",
        ),
        (Language::Vertex, ".asm\nEXEC MOVv r0.xyzw, -c[A0.x + 4].xyzw;", "drops the A0 offset"),
        (Language::Vertex, ".asm\nEXEC MOVv r0.xyzw, r1.XYZW;", "use lower case"),
        (Language::Fragment, ".constants\n[0].l = -0.5;", "write the value plus 4"),
        (Language::Fragment, ".asm\nEXEC\r\n;", "CRLF"),
        (Language::Link, "// é\nLINK /* fp20", "the comment has no end"),
    ] {
        let error = assemble(language, "a.asm", text).unwrap_err().to_string();
        assert!(error.starts_with("a.asm:2:") && error.contains(message), "{error}");
    }
}

/// The program that libgrate would load from the printed text, with uniforms found again by their names.
fn reassemble(program: &Program) -> Result<Program, Error> {
    let files = program.to_assembly(&Options::default())?.output;
    let [(Language::Vertex, vs), (Language::Fragment, fs), (Language::Link, lnk)] = &files[..] else {
        panic!("a linked program has three files")
    };
    let (vs, fs) = (vertex::program(vs).unwrap(), fragment::program(fs).unwrap());
    let (interfaces, mut loaded) = (&program.interfaces, program.clone());
    loaded.link = link::program(lnk).unwrap();

    let stage = loaded.vertex.as_mut().unwrap();
    stage.code = vs.code;
    stage.export_mask = vs.exports.keys().map(|export| 1 << export).sum();
    stage.attributes.retain(|attribute| vs.attributes.contains_key(&attribute.slot.into()));
    stage.constants.retain(|load| {
        let is_named = |name: &String| names::load(interfaces, load.source, None).starts_with(name);
        vs.uniforms.get(&load.slot.into()).is_some_and(is_named)
    });
    for ((slot, component), bits) in vs.constants {
        stage.constants.push(ConstantLoad { slot: slot as u8, component, source: LoadSource::Bits(bits) });
    }

    let stage = loaded.fragment.as_mut().unwrap();
    assert_eq!(fs.code, stage.passes[0].code);
    assert_eq!(fs.execs_to_store, Block::decode(&fs.code).unwrap().cost().execs);
    for UniformLoad { register, part, source } in &mut stage.uniforms {
        let word = fs.constants[usize::from(*register)];
        let name = (*register, *part, names::load(interfaces, *source, Some(*part)));
        if !fs.uniforms.contains(&name) {
            let halves = [word, word & 0x3ff, word >> 10];
            *source = LoadSource::Bits(halves[*part as usize]);
        }
    }
    Ok(loaded)
}

fn compile(paths: [std::path::PathBuf; 2], options: Options) -> Result<Program, Error> {
    let modules = paths.map(|path| std::fs::read(path).unwrap());
    let inputs = modules.each_ref().map(|module| Input::new("test.spv", module));
    Ok(Compiler::new().compile(&inputs, &Options { whole_uniforms: true, verify: true, ..options })?.output)
}

#[test]
fn printed_programs_assemble_to_the_same_instructions() {
    for name in ["blur", "foliage", "lit", "planet", "sprite"] {
        let path =
            |stage| format!("{}/testdata/shaders/{name}.{stage}.spv", env!("CARGO_MANIFEST_DIR")).into();
        let program = compile(["vert", "frag"].map(path), Options::default()).unwrap();
        // Fields that an instruction does not use may differ, and listings leave those out.
        let meaning = |program: &Program| {
            let decode = |&words| crate::isa::vertex::Instruction::decode(words);
            let stage = program.vertex.as_ref().unwrap();
            let code: Vec<_> = stage
                .code
                .iter()
                .map(decode)
                .map(|i| crate::formats::disasm::vertex::instruction(&i))
                .collect();
            let mut constants: Vec<_> =
                stage.constants.iter().map(|c| (c.slot, c.component, c.source)).collect();
            constants.sort();
            (code, constants, stage.export_mask, program.link.clone(), program.fragment.clone())
        };
        assert_eq!(meaning(&reassemble(&program).unwrap()), meaning(&program), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_corpus_program_that_can_be_printed_still_draws_its_pixels() {
    let (mut printed, mut failures) = (0, Vec::new());
    let cases = corpus::cases();
    for folder in &cases {
        let case = Case::load(folder);
        let blend = case.blend.as_ref().map(|names| names.join(",").parse().unwrap());
        let program = compile(
            ["vert.spv", "frag.spv"].map(|file| folder.join(file)),
            Options { blend, ..Options::default() },
        );
        let outcome = match program.and_then(|program| reassemble(&program)) {
            Ok(loaded) => case.check(&loaded).map(|()| printed += 1),
            Err(error) if is_beyond_the_limits(&error) => Ok(()),
            Err(error) => Err(error.to_string()),
        };
        failures.extend(outcome.err().map(|failure| format!("{}: {failure}", folder.display())));
    }
    println!("{printed} of {} cases were printed", cases.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(printed > cases.len() * 9 / 10, "only {printed} cases were printed");
}

/// Whether the program fits neither the hardware nor one pass without spills.
fn is_beyond_the_limits(error: &Error) -> bool {
    error.diagnostics().iter().any(|diagnostic| match diagnostic.code {
        Code::Inexpressible => ["passes", "spills"].iter().any(|cause| diagnostic.message.contains(cause)),
        code => matches!(
            code,
            Code::Unsupported | Code::VertexLimit | Code::FragmentLimit | Code::Budget | Code::UnboundedLoop
        ),
    })
}

fn language(name: &Json) -> Language {
    match name.as_str().unwrap() {
        "vs" => Language::Vertex,
        "fs" => Language::Fragment,
        _ => Language::Link,
    }
}

fn hex(words: &[u32]) -> String {
    words.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ")
}

/// What a text says, under the keys of a test vector.
fn facts(language: Language, text: &str) -> Json {
    match language {
        Language::Link => {
            json!({"instructions": Vec::from_iter(link::program(text).unwrap().iter().map(|i| hex(i)))})
        }
        Language::Vertex => {
            let file = vertex::program(text).unwrap();
            let constant =
                |slot| hex(&[0, 1, 2, 3].map(|lane| file.constants.get(&(slot, lane)).copied().unwrap_or(0)));
            json!({
                "instructions": Vec::from_iter(file.code.iter().map(|i| hex(i))),
                "constants": Json::from_iter(file.constants.keys().map(|&(slot, _)| (slot.to_string(), constant(slot)))),
                "attributes": file.attributes, "exports": file.exports, "uniforms": file.uniforms,
            })
        }
        Language::Fragment => fragment_facts(fragment::program(text).unwrap()),
    }
}

fn fragment_facts(mut file: fragment::FragmentFile) -> Json {
    let block = Block::decode(&file.code).unwrap();
    let (at, execs) = (block.layout(), block.execs.len() as u32);
    let table = |offset: u32, count: usize, words: usize| {
        Vec::from_iter(file.code[offset as usize / 4..][..count * words].chunks(words).map(hex))
    };
    let each_exec = |offset| table(offset, execs as usize, 1);
    // A table of one word for each EXEC, with its command.
    let size = 4 * (execs + 1);
    let constants = (0..).zip(file.constants).filter(|&(_, word)| word != 0);
    file.uniforms.sort();
    let part = |part: Part| ["fp20", "l", "h"][part as usize];
    json!({
        "alu_buffer_size": block.rows, "pseq_to_dw_exec_nb": file.execs_to_store, "exec_count": execs,
        "discards": file.discards,
        "constants": Json::from_iter(constants.map(|(slot, word): (u8, u32)| (slot.to_string(), hex(&[word])))),
        "uniforms": Vec::from_iter(file.uniforms.iter().map(|(slot, half, name)| json!({"name": name, "slot": slot, "part": part(*half)}))),
        "pseq": each_exec(at.pseq(0)), "mfu_sched": each_exec(at.mfu(0) - size), "mfu": table(at.mfu(0), block.mfu.len(), 2),
        "tex": each_exec(at.tex(0)), "alu_sched": each_exec(at.tex(0) + size), "alu": table(at.slot(0, 0), block.packets.len(), 8),
        "alu_complement": each_exec(at.dw(0) - size), "dw": each_exec(at.dw(0)),
    })
}

#[test]
#[ignore = "needs ../shared"]
fn the_test_vectors_give_the_words_of_grates_assembler() {
    let mut sources = corpus::entries(&corpus::shared("assembly/vectors"));
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "asm"));
    assert_eq!(sources.len(), 37);
    for path in sources {
        let (name, text) = (path.display().to_string(), std::fs::read_to_string(&path).unwrap());
        let expected: Json =
            serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let language = language(&expected["language"]);
        let assembled = assemble(language, &name, &text);
        if name.contains("_quirk_") {
            assert!(assembled.is_err(), "{name} is not encoded as it is written");
            continue;
        }
        assembled.unwrap_or_else(|error| panic!("{error}"));
        for (key, value) in facts(language, &text).as_object().unwrap() {
            assert_eq!(value, &expected[key], "{name}: {key}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn what_grates_assembler_refuses_is_refused() {
    let rows = std::fs::read(corpus::shared("assembly/vectors/rejected.json")).unwrap();
    let rows: Vec<Json> = serde_json::from_slice(&rows).unwrap();
    assert_eq!(rows.len(), 100);
    for row in rows {
        assert!(
            assemble(language(&row["language"]), "", row["source"].as_str().unwrap()).is_err(),
            "{}",
            row["why"]
        );
    }
}
