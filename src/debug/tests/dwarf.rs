//! Reads the DWARF of variables with gimli, as a debugger would.

use std::cell::RefCell;

use gimli::{EndianSlice, EvaluationResult, LittleEndian, Location, Value, ValueType};

use super::{LEVELS, draw, named, program};
use crate::debug::Debugger;
use crate::debug::operation::stored;
use crate::formats::container::Container;
use crate::formats::container::dwarf::locations::{Locator, Token};
use crate::ir::Op;
use crate::model::interface::Scalar;
use crate::model::options::{OptLevel, Options};
use crate::model::program::Program;
use crate::model::source::Origin;
use crate::model::variables::{self, Action, Operation, Register, Role, Target, Type, Variables};
use crate::sim::{Probe, Read};
use crate::{Compiler, Input};

/// The tag and name of each variable of the fragment stage, with the scalars that it has at a byte of the code.
fn read(
    container: &[u8],
    offset: u32,
    register: &dyn Fn(u16) -> f32,
) -> Vec<(gimli::DwTag, String, Vec<Option<f32>>)> {
    let container = Container::parse(container).unwrap();
    let section = |name: &str| container.section(name).map_or(&[][..], |section| section.data());
    let dwarf =
        gimli::Dwarf::load(|id| Ok::<_, ()>(EndianSlice::new(section(id.name()), LittleEndian))).unwrap();
    let mut headers = dwarf.units();
    let unit = dwarf.unit(std::iter::from_fn(|| headers.next().unwrap()).last().unwrap()).unwrap();
    let address = u64::from(container.section(".ar20.fragment").unwrap().address() + offset);
    let (mut entries, mut found) = (unit.entries(), Vec::new());
    while let Some(entry) = entries.next_dfs().unwrap() {
        let Some(list) = entry.attr_value(gimli::DW_AT_location) else { continue };
        let mut list = dwarf.attr_locations(&unit, list).unwrap().unwrap();
        let mut entries = std::iter::from_fn(|| list.next().unwrap());
        let Some(location) = entries.find(|it| (it.range.begin..it.range.end).contains(&address)) else {
            continue;
        };
        let mut evaluation = location.data.evaluation(unit.encoding());
        let mut state = evaluation.evaluate();
        loop {
            state = match state.unwrap() {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresBaseType(_) => evaluation.resume_with_base_type(ValueType::F32),
                EvaluationResult::RequiresRegister { register: it, .. } => {
                    evaluation.resume_with_register(Value::F32(register(it.0)))
                }
                other => panic!("{other:?}"),
            };
        }
        let scalars = evaluation.result().into_iter().flat_map(|piece| match piece.location {
            Location::Register { register: it } => vec![Some(register(it.0))],
            Location::Value { value: Value::F32(number) } => vec![Some(number)],
            Location::Bytes { value } => vec![Some(f32::from_le_bytes(value.slice().try_into().unwrap()))],
            Location::Empty => vec![None; piece.size_in_bits.unwrap() as usize / 32],
            other => panic!("{other:?}"),
        });
        let name = dwarf.attr_string(&unit, entry.attr_value(gimli::DW_AT_name).unwrap()).unwrap();
        found.push((entry.tag(), name.to_string_lossy().into_owned(), scalars.collect()));
    }
    found
}

/// All the registers of the first pixel of a quad, before each step.
struct Film(RefCell<Vec<Vec<f32>>>);

impl Probe for Film {
    fn step(&self, _: u32, read: Read) {
        self.0.borrow_mut().push((0..256).map(|number| read(0, Register(number))).collect());
    }
}

#[test]
fn at_every_address_a_location_holds_a_value_of_its_variable() {
    for (name, level) in
        ["grain.frag", "paths.frag"].into_iter().flat_map(|name| LEVELS.map(|level| (name, level)))
    {
        // The first pixel of its quad, and one at which the loop takes every trip.
        let (program, draw, [x, y]) = (program(name, level), draw(0.0), [2, 7]);
        let debugger = Debugger::new(&program, &draw).unwrap();
        let (trace, quad) =
            (debugger.pixel(x, y).unwrap(), &debugger.visit(x, draw.window_row(y)).unwrap().quad);
        let (film, corners) =
            (Film(RefCell::default()), quad.vertices.map(|number| debugger.corner(number).unwrap()));
        let vertices = corners.each_ref().map(|corner| &corner.vertex);
        debugger.scene.machine(Some(&film)).unwrap().shade_again(quad, vertices);

        let (container, steps) =
            (program.to_container(), &program.fragment.as_ref().unwrap().variables.steps);
        assert_eq!(film.0.borrow().len(), steps.len());
        let mut seen = Vec::new();
        for (bytes, registers) in steps.iter().zip(film.0.take()) {
            for (tag, variable, scalars) in
                read(&container, bytes.start, &|number| registers[usize::from(number)])
            {
                let writes = named(&trace, &variable);
                for (index, found) in scalars.iter().enumerate().filter(|_| !writes.is_empty()) {
                    let is_it = |found: f32| writes.iter().any(|it| (it.machine[index] - found).abs() < 0.01);
                    assert!(
                        found.is_none_or(is_it),
                        "{name} {level:?} at {bytes:?}: {variable}[{index}] is {found:?}\n{trace}"
                    );
                }
                seen.push((tag, variable));
            }
        }
        let wanted = if name == "grain.frag" { ["p", "phase", "grain"] } else { ["lamp", "sum", "blend"] };
        for variable in wanted.into_iter().filter(|_| level == OptLevel::O0) {
            let tag = if variable == "p" { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
            assert!(seen.contains(&(tag, variable.into())), "{name} has no `{variable}`");
        }
    }
}

#[test]
fn an_expression_computes_what_its_operation_does() {
    use Op::*;
    let mut program = program("grain.frag", OptLevel::O0);
    let all = &mut program.fragment.as_mut().unwrap().variables;
    *all = Variables { types: vec![Type::Scalar(Scalar::F32)], steps: all.steps.clone(), ..Variables::NONE };
    let mut expected = Vec::new();
    let operations = [Neg, Abs, Sat, Rcp, Not].map(|op| (op, 1)).into_iter();
    let operations = operations.chain([Add, Mul, Min, Max, Lt, Le, Eq, Ne, And, Or].map(|op| (op, 2)));
    for (op, count) in operations.chain([(Mix, 3), (Select, 3), (Dot, 6)]) {
        let numbers: &[[f32; 6]] = match op {
            Not | And | Or | Select => &[[0.0, 1.0, 5.0, 0.0, 0.0, 0.0], [1.0, 1.0, 5.0, 0.0, 0.0, 0.0]],
            _ => &[
                [-2.0, 3.0, 0.25, 5.0, 7.0, 0.5],
                [4.0, 0.5, 2.0, 1.0, 1.0, 3.0],
                [0.5; 6],
                [1e-12, -0.3, 7e11, 0.0, 0.0, 0.0],
            ],
        };
        for numbers in numbers.iter().map(|numbers| &numbers[..count]) {
            let mut add = |operation, args: &[u32]| {
                let start = all.args.len() as u32;
                all.args.extend(args);
                all.values.push(variables::Value { operation, args: start..all.args.len() as u32 });
                all.values.len() as u32 - 1
            };
            let args: Vec<u32> =
                numbers.iter().map(|number| add(Operation::Const(number.to_bits()), &[])).collect();
            let (value, variable, origin) = (add(stored(op), &args), expected.len() as u32, Origin::NONE);
            let reached = add(Operation::Const(1f32.to_bits()), &[]);
            add(Operation::Note(variable), &[reached, reached, value]);
            all.events.push(variables::Event { origin, action: Action::Read { variable } });
            let name = format!("{op:?} {numbers:?}");
            all.variables.push(variables::Variable { name: name.clone(), ty: 0, role: Role::Global, origin });
            expected.push((gimli::DW_TAG_variable, name, vec![op.evaluate(numbers)]));
        }
    }
    let offset = all.steps[0].start;
    assert_eq!(read(&program.to_container(), offset, &|_| f32::NAN), expected);
}

/// Of the named scalar and vector locals and parameters that reach an output: how many there are, how many have a
/// location, and how many have one in a register.
fn coverage(all: &Variables) -> [usize; 3] {
    let mut live = vec![false; all.values.len()];
    all.results.iter().filter(|it| it.target != Target::Notes).for_each(|it| live[it.value as usize] = true);
    for value in (0..all.values.len()).rev() {
        let is_live = live[value];
        all.args(value as u32).iter().for_each(|&arg| live[arg as usize] |= is_live);
    }
    let mut reaches = vec![false; all.variables.len()];
    for (event, values) in all.notes() {
        if let Action::Write { variable, .. } = event.action {
            reaches[variable as usize] |= values.iter().any(|&value| live[value as usize]);
        }
    }
    let mut counts = [0; 3];
    let mut locator = Locator::new(all);
    for ((index, variable), reaches) in (0..).zip(&all.variables).zip(reaches) {
        let (places, tokens) = locator.locate(index);
        let is_small = matches!(all.types[variable.ty as usize], Type::Scalar(_) | Type::Vector { .. });
        let is_held = places.iter().any(|it| matches!(tokens[it.tokens.clone()], [Token::Register(_)]));
        if reaches && is_small && variable.role != Role::Global {
            (0..3).for_each(|i| counts[i] += usize::from([true, !places.is_empty(), is_held][i]));
        }
    }
    counts
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn most_locals_of_applications_have_a_location() {
    let cases = crate::sim::tests::corpus::cases();
    for (level, percent) in [(OptLevel::O0, 90), (OptLevel::O1, 70)] {
        let mut counts = [0; 3];
        for folder in cases.iter().filter(|folder| folder.iter().any(|part| part == "apps")) {
            let modules = ["vert.spv", "frag.spv"].map(|name| std::fs::read(folder.join(name)).unwrap());
            let inputs = modules.each_ref().map(|module| Input::new("a.spv", module));
            let Ok(compiled) = Compiler::new().compile(&inputs, &Options { level, ..Options::default() })
            else {
                continue;
            };
            let Program { vertex: Some(vertex), fragment: Some(fragment), .. } = compiled.output else {
                continue;
            };
            for stage in [&vertex.variables, &fragment.variables].map(coverage) {
                (0..3).for_each(|i| counts[i] += stage[i]);
            }
        }
        let [all, located, held] = counts;
        println!("{level:?}: of {all} locals, {located} have a location and {held} a register");
        assert!(all > 0 && 100 * located >= percent * all);
    }
}
