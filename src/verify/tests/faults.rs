//! Shows that the checks bite: faults are planted in sound code, and each is caught unless it changes no pixel.

use std::cell::RefCell;

use super::plant::{FAULTS, planted};
use crate::backend::fragment::machine::Machine;
use crate::ir::Shader;
use crate::isa::vertex::Instruction;
use crate::model::program::Program;
use crate::sim::Checked;
use crate::testing::{random, testdata};
use crate::verify::{self, numeric};
use crate::{Compiler, Input, Options};

/// How often each kind of fault must be caught.
const ENOUGH: u32 = 10;

/// How many places in one program are tried for each.
const SITES: u64 = 10;

thread_local! {
    /// What was selected for the last fragment program that this thread has checked.
    pub(in crate::verify) static SELECTED: RefCell<Machine> = RefCell::default();
}

fn compile(modules: &[Vec<u8>; 2]) -> Option<Program> {
    Some(Compiler::new().compile(&random::inputs(modules), &Options::default()).ok()?.output)
}

fn pixels(program: &Program) -> Vec<Option<[u8; 4]>> {
    numeric::draw(&Checked::new(program).unwrap(), &Options::default(), 0..12)
}

#[test]
fn faults_of_a_scheduler_are_caught() {
    let mut tallies = vec![(0, 0); FAULTS.len()];
    for seed in 0..1000 {
        if tallies.iter().all(|&(caught, _)| caught >= ENOUGH) {
            break;
        }
        let Some(program) = compile(&random::modules(seed)) else { continue };
        let (selected, sound) = (SELECTED.take(), program.fragment.as_ref().unwrap());
        verify::fragment(&selected, sound, &program.interfaces).unwrap();
        let wanted = FAULTS.iter().zip(&mut tallies).filter(|(_, (caught, _))| *caught < ENOUGH);
        for (&(name, plant), (caught, harmless)) in wanted {
            let mut tried = Vec::new();
            for faulty in (0..SITES).filter_map(|site| planted(sound, plant, SITES * seed + site)) {
                if tried.contains(&faulty) {
                    continue;
                }
                tried.push(faulty.clone());
                if verify::fragment(&selected, &faulty, &program.interfaces).is_err() {
                    *caught += 1;
                } else {
                    *harmless += 1;
                    let faulty = Program { fragment: Some(faulty), ..program.clone() };
                    assert!(pixels(&faulty) == pixels(&program), "seed {seed} passes with: {name}");
                }
            }
        }
    }
    for ((name, _), (caught, harmless)) in FAULTS.iter().zip(&tallies) {
        println!("{caught:3} caught, {harmless:3} harmless: {name}");
    }
    assert!(tallies.iter().all(|&(caught, _)| caught >= ENOUGH));
}

/// A pair of `testdata/shaders`, lifted and compiled.
fn pair(name: &str) -> (Vec<Shader>, Program) {
    let modules = ["vert", "frag"].map(|it| testdata::files(&format!("shaders/{name}.{it}.spv")).remove(0).1);
    let inputs: [Input; 2] = random::inputs(&modules);
    let lifted = Compiler::new().session(&inputs, &Options::default(), |session| session.lift_all());
    (lifted.unwrap().output, compile(&modules).unwrap())
}

#[test]
fn faults_outside_the_fragment_code_are_caught() {
    for name in ["foliage", "lit", "sprite"] {
        let (shaders, sound) = pair(name);
        let passes = |program: &Program, options: &Options| {
            verify::linked([&shaders[0], &shaders[1]], program, &program.interfaces, options).is_ok()
        };
        let options = Options::default();
        assert!(passes(&sound, &options));
        let code = &sound.vertex.as_ref().unwrap().code;
        for index in (0..code.len()).filter(|&index| !Instruction::decode(code[index]).end) {
            let mut faulty = sound.clone();
            faulty.vertex.as_mut().unwrap().code.remove(index);
            assert!(!passes(&faulty, &options), "{name} passes without vertex instruction {index}");
        }
        for index in 0..sound.link.len() {
            let mut faulty = sound.clone();
            faulty.link.remove(index);
            assert!(!passes(&faulty, &options), "{name} passes without link instruction {index}");
        }
        let blend = "FUNC_ADD,DST_COLOR,ZERO".parse().ok();
        assert!(!passes(&sound, &Options { blend, ..options }), "{name} passes without its blending");
    }
}
