//! Containers of made-up programs, whose lines and faults no compile would produce on demand.

use super::*;
use crate::model::interface::{Stage, UniformScalar};
use crate::model::program::{Attribute, CodeLine, ConstantLoad, LoadSource, VertexProgram};
use crate::model::source::{Function, Origin, Site, SourceFile};

/// A vertex program of six instructions with one file and one function.
fn program() -> Program {
    let mut program = Program {
        vertex: Some(VertexProgram { code: vec![[0; 4]; 6], ..Default::default() }),
        ..Default::default()
    };
    program.sources.files.push(SourceFile { path: "a.vert".into(), text: Some("text".into()) });
    program.sources.functions.push(Function { name: "f".into(), defined_at: Some((0, 1)) });
    program
}

fn site(program: &mut Program, line: u32, inlined_at: Origin) -> Origin {
    program.sources.add(Site { file: 0, line, column: 0, function: Some(0), inlined_at, variable: None })
}

fn give(program: &mut Program, instruction: u32, origin: Origin) {
    program.vertex.as_mut().unwrap().lines.push(CodeLine { offset: 16 * instruction, size: 16, origin });
}

fn read_dwarf<'a>(container: &'a Container) -> gimli::Dwarf<gimli::EndianSlice<'a, gimli::LittleEndian>> {
    let section = |id: gimli::SectionId| {
        let data = container.section(id.name()).map_or(&[][..], Section::data);
        Ok::<_, ()>(gimli::EndianSlice::new(data, gimli::LittleEndian))
    };
    gimli::Dwarf::load(section).unwrap()
}

#[test]
fn every_line_of_an_instruction_gets_a_row_and_gaps_get_line_0() {
    let mut program = program();
    let [ten, twenty] = [10, 20].map(|line| site(&mut program, line, Origin::NONE));
    for (instruction, origin) in [(0, ten), (1, ten), (2, twenty), (2, ten), (3, Origin::NONE), (4, twenty)] {
        give(&mut program, instruction, origin);
    }
    let bytes = program.to_container();
    let container = Container::parse(&bytes).unwrap();
    let dwarf = read_dwarf(&container);
    let mut rows = dwarf.unit(dwarf.units().next().unwrap().unwrap()).unwrap().line_program.unwrap().rows();
    let mut found = Vec::new();
    while let Some((_, row)) = rows.next_row().unwrap() {
        found.push(((row.address() - u64::from(VERTEX_ADDRESS)) / 16, row.line().map_or(0, u64::from)));
    }
    assert_eq!(found, [(0, 0), (0, 10), (2, 10), (2, 20), (3, 0), (4, 20), (5, 0), (6, 0)]);
}

#[test]
fn a_very_deep_chain_of_calls_is_kept_but_cut_short_in_dwarf() {
    let mut program = program();
    let deepest = (1..=50_000).fold(Origin::NONE, |caller, line| site(&mut program, line, caller));
    give(&mut program, 0, deepest);
    let bytes = program.to_container();
    let container = Container::parse(&bytes).unwrap();
    assert!(container.section(".debug_info").unwrap().data().len() < 4096);
    assert!(container.program().unwrap() == program);
}

#[test]
fn an_index_out_of_range_is_refused_even_with_right_checksums() {
    let faults: [fn(&mut VertexProgram); 5] = [
        |vertex| vertex.code.clear(),
        |vertex| vertex.attributes.push(Attribute { variable: 0, column: 0, slot: 0 }),
        |vertex| vertex.point_size_export = Some(16),
        |vertex| vertex.lines.push(CodeLine { offset: 96, size: 16, origin: Origin::NONE }),
        |vertex| {
            let source = LoadSource::Uniform(UniformScalar { stage: Stage::Fragment, uniform: 0, index: 0 });
            vertex.constants.push(ConstantLoad { slot: 0, component: 0, source });
        },
    ];
    assert!(Program::from_container(&program().to_container()).is_ok());
    for fault in faults {
        let mut program = program();
        fault(program.vertex.as_mut().unwrap());
        let error = Program::from_container(&program.to_container()).unwrap_err();
        assert!(error.to_string().contains("the container is damaged"));
    }
}
