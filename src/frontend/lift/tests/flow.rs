//! Random structured programs, run directly and through the lifter.

use std::io::Write;
use std::process::{Command, Stdio};

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use spirv::{ExecutionModel, FunctionControl, LoopControl, SelectionControl, StorageClass};

use super::{Unroll, lifted_with, live_refusals, run};
use crate::model::options::Options;
use crate::model::dice::Dice;

const VARIABLES: usize = 4;
const FUNCTIONS: usize = 3;
/// Every variable holds a whole number below this.
const MODULUS: usize = 8;

enum Statement {
    /// `x[target] = (x[a] + x[b] + the innermost counter + 1) % MODULUS`.
    Assign {
        target: usize,
        a: usize,
        b: usize,
    },
    If {
        variable: usize,
        below: usize,
        sides: [Vec<Statement>; 2],
    },
    /// Up to a constant or, with `Err`, up to a variable.
    Loop {
        bound: Result<usize, usize>,
        tests_last: bool,
        body: Vec<Statement>,
    },
    /// Case `n` has the labels `2n` and `2n + 1`, and falls through.
    Switch {
        variable: usize,
        cases: [Vec<Statement>; 3],
    },
    Call(usize),
    Jump(Jump),
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
    Return,
    Discard,
}

#[derive(Clone, Copy)]
struct Scope {
    function: usize,
    depth: usize,
    can_break: bool,
    can_continue: bool,
    is_fragment: bool,
}

fn generate(random: &mut Dice, scope: Scope) -> Vec<Statement> {
    let mut list = Vec::new();
    let inner = Scope { depth: scope.depth + 1, ..scope };
    for _ in 0..random.below(3) + usize::from(scope.depth == 0) * 2 {
        let [variable, a, b] = [(); 3].map(|()| random.below(VARIABLES));
        list.push(match if scope.depth < 3 { random.below(10) } else { 9 } {
            0..=3 => {
                Statement::If { variable, below: 2 + a, sides: [(); 2].map(|()| generate(random, inner)) }
            }
            4 | 5 => Statement::Loop {
                bound: if scope.is_fragment || a < 2 { Ok(b) } else { Err(variable) },
                tests_last: random.below(3) == 0,
                body: generate(random, Scope { can_break: true, can_continue: true, ..inner }),
            },
            6 => Statement::Switch {
                variable,
                cases: [(); 3].map(|()| generate(random, Scope { can_break: true, ..inner })),
            },
            7 if scope.function > 0 => Statement::Call(random.below(scope.function)),
            _ => Statement::Assign { target: variable, a, b },
        });
    }
    list.extend(match random.below(16) {
        0..=2 if scope.can_break => Some(Statement::Jump(Jump::Break)),
        3..=4 if scope.can_continue => Some(Statement::Jump(Jump::Continue)),
        5..=6 if scope.depth > 0 => Some(Statement::Jump(Jump::Return)),
        7 if scope.is_fragment && scope.depth > 1 => Some(Statement::Jump(Jump::Discard)),
        _ => None,
    });
    list
}

fn evaluate(
    functions: &[Vec<Statement>],
    list: &[Statement],
    counter: usize,
    x: &mut [usize],
) -> Result<(), Jump> {
    let unless = |result: Result<(), Jump>, caught| {
        result.or_else(|jump| if jump == caught { Ok(()) } else { Err(jump) })
    };
    for statement in list {
        match statement {
            Statement::Assign { target, a, b } => x[*target] = (x[*a] + x[*b] + counter + 1) % MODULUS,
            Statement::If { variable, below, sides } => {
                evaluate(functions, &sides[usize::from(x[*variable] >= *below)], counter, x)?
            }
            Statement::Loop { bound, tests_last, body } => {
                let (mut trip, mut result) = (0, Ok(()));
                while result.is_ok()
                    && (trip < bound.unwrap_or_else(|variable| x[variable]) || *tests_last && trip == 0)
                {
                    result = unless(evaluate(functions, body, trip, x), Jump::Continue);
                    trip += 1;
                }
                unless(result, Jump::Break)?;
            }
            Statement::Switch { variable, cases } => {
                let result = cases
                    .iter()
                    .skip(x[*variable] / 2)
                    .try_for_each(|case| evaluate(functions, case, counter, x));
                unless(result, Jump::Break)?;
            }
            Statement::Call(callee) => unless(evaluate(functions, &functions[*callee], 0, x), Jump::Return)?,
            Statement::Jump(jump) => return Err(*jump),
        }
    }
    Ok(())
}

/// Writes SPIR-V as glslang does: variables, and no phis.
struct Writer {
    builder: Builder,
    int: u32,
    numbers: Vec<u32>,
    variables: Vec<u32>,
    /// One for each function and depth.
    counters: Vec<u32>,
    functions: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Targets {
    breaks: u32,
    continues: u32,
    counter: Option<u32>,
    loops: usize,
}

impl Writer {
    fn load(&mut self, variable: u32) -> u32 {
        self.builder.load(self.int, None, variable, None, []).unwrap()
    }

    fn add(&mut self, a: u32, b: u32) -> u32 {
        self.builder.i_add(self.int, None, a, b).unwrap()
    }

    fn branch_if_less(
        &mut self,
        variable: u32,
        bound: Result<usize, usize>,
        merge: Option<u32>,
        targets: [u32; 2],
    ) {
        let bound =
            bound.map(|number| self.numbers[number]).unwrap_or_else(|other| self.load(self.variables[other]));
        let (value, boolean) = (self.load(variable), self.builder.type_bool());
        let less = self.builder.s_less_than(boolean, None, value, bound).unwrap();
        if let Some(merge) = merge {
            self.builder.selection_merge(merge, SelectionControl::NONE).unwrap();
        }
        self.builder.branch_conditional(less, targets[0], targets[1], []).unwrap();
    }

    /// Writes a block that goes on to `next` unless it jumps.
    fn block(&mut self, label: u32, list: &[Statement], targets: Targets, next: u32) {
        self.builder.begin_block(Some(label)).unwrap();
        list.iter().for_each(|statement| self.statement(statement, targets));
        if !matches!(list.last(), Some(Statement::Jump(_))) {
            self.builder.branch(next).unwrap();
        }
    }

    fn statement(&mut self, statement: &Statement, targets: Targets) {
        let labels = [(); 4].map(|()| self.builder.id());
        match statement {
            Statement::Assign { target, a, b } => {
                let terms = [self.variables[*a], self.variables[*b]].into_iter().chain(targets.counter);
                let sum = terms.fold(self.numbers[1], |sum, term| {
                    let term = self.load(term);
                    self.add(sum, term)
                });
                let value = self.builder.s_mod(self.int, None, sum, self.numbers[MODULUS]).unwrap();
                return self.builder.store(self.variables[*target], value, None, []).unwrap();
            }
            Statement::Call(callee) => {
                let void = self.builder.type_void();
                self.builder.function_call(void, None, self.functions[*callee], []).unwrap();
                return;
            }
            Statement::Jump(Jump::Break) => return self.builder.branch(targets.breaks).unwrap(),
            Statement::Jump(Jump::Continue) => return self.builder.branch(targets.continues).unwrap(),
            Statement::Jump(Jump::Return) => return self.builder.ret().unwrap(),
            Statement::Jump(Jump::Discard) => return self.builder.kill().unwrap(),
            Statement::If { variable, below, sides } => {
                self.branch_if_less(
                    self.variables[*variable],
                    Ok(*below),
                    Some(labels[3]),
                    [labels[0], labels[1]],
                );
                (0..2).for_each(|side| self.block(labels[side], &sides[side], targets, labels[3]));
            }
            Statement::Switch { variable, cases } => {
                let selector = self.load(self.variables[*variable]);
                self.builder.selection_merge(labels[3], SelectionControl::NONE).unwrap();
                let literals =
                    (0..6).map(|literal| (Operand::LiteralBit32(literal as u32), labels[literal / 2]));
                self.builder.switch(selector, labels[3], literals).unwrap();
                let targets = Targets { breaks: labels[3], ..targets };
                (0..3).for_each(|case| self.block(labels[case], &cases[case], targets, labels[case + 1]));
            }
            Statement::Loop { bound, tests_last, body } => {
                self.repeat(*bound, *tests_last, body, targets, labels)
            }
        }
        self.builder.begin_block(Some(labels[3])).unwrap();
    }

    fn repeat(
        &mut self,
        bound: Result<usize, usize>,
        tests_last: bool,
        body: &[Statement],
        outer: Targets,
        labels: [u32; 4],
    ) {
        let ([header, first, latch, merge], test) = (labels, self.builder.id());
        let counter = self.counters[outer.loops];
        self.builder.store(counter, self.numbers[0], None, []).unwrap();
        self.builder.branch(header).unwrap();
        self.builder.begin_block(Some(header)).unwrap();
        self.builder.loop_merge(merge, latch, LoopControl::NONE, []).unwrap();
        self.builder.branch(if tests_last { first } else { test }).unwrap();
        if !tests_last {
            self.builder.begin_block(Some(test)).unwrap();
            self.branch_if_less(counter, bound, None, [first, merge]);
        }
        let targets =
            Targets { breaks: merge, continues: latch, counter: Some(counter), loops: outer.loops + 1 };
        self.block(first, body, targets, latch);
        self.builder.begin_block(Some(latch)).unwrap();
        let count = self.load(counter);
        let count = self.add(count, self.numbers[1]);
        self.builder.store(counter, count, None, []).unwrap();
        if tests_last {
            self.branch_if_less(counter, bound, None, [header, merge]);
        } else {
            self.builder.branch(header).unwrap();
        }
    }

    fn variables(&mut self, ty: u32, class: StorageClass, count: usize) -> Vec<u32> {
        let pointer = self.builder.type_pointer(None, class, ty);
        (0..count).map(|_| self.builder.variable(pointer, None, class, None)).collect()
    }

    fn begin_function(&mut self) -> u32 {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let id = self.builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
        self.builder.begin_block(None).unwrap();
        id
    }

    fn function(&mut self, body: &[Statement]) {
        let id = self.begin_function();
        self.counters = self.variables(self.int, StorageClass::Function, 3);
        body.iter().for_each(|statement| self.statement(statement, Targets::default()));
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        self.functions.push(id);
    }

    /// Copies a vector to the variables, calls the last function and copies them out again.
    fn main(&mut self, [input, output]: [u32; 2], float: u32, vector: u32) -> u32 {
        let id = self.begin_function();
        let whole = self.builder.load(vector, None, input, None, []).unwrap();
        for (lane, &variable) in self.variables.iter().enumerate() {
            let part = self.builder.composite_extract(float, None, whole, [lane as u32]).unwrap();
            let number = self.builder.convert_f_to_s(self.int, None, part).unwrap();
            self.builder.store(variable, number, None, []).unwrap();
        }
        self.statement(&Statement::Call(FUNCTIONS - 1), Targets::default());
        let parts = [0, 1, 2, 3].map(|lane| {
            let number = self.load(self.variables[lane]);
            self.builder.convert_s_to_f(float, None, number).unwrap()
        });
        let whole = self.builder.composite_construct(vector, None, parts).unwrap();
        self.builder.store(output, whole, None, []).unwrap();
        self.builder.ret().unwrap();
        self.builder.end_function().unwrap();
        id
    }
}

fn assemble(functions: &[Vec<Statement>], is_fragment: bool) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.set_version(1, 0);
    builder.capability(spirv::Capability::Shader);
    builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    let (int, float) = (builder.type_int(32, 1), builder.type_float(32, None));
    let vector = builder.type_vector(float, 4);
    let numbers = (0..=MODULUS as u32).map(|number| builder.constant_bit32(int, number)).collect();
    let mut writer = Writer { builder, int, numbers, variables: vec![], counters: vec![], functions: vec![] };
    writer.variables = writer.variables(int, StorageClass::Private, VARIABLES);
    let interface =
        [StorageClass::Input, StorageClass::Output].map(|class| writer.variables(vector, class, 1)[0]);
    functions.iter().for_each(|body| writer.function(body));
    let main = writer.main(interface, float, vector);
    let mut builder = writer.builder;
    interface
        .iter()
        .for_each(|&id| builder.decorate(id, spirv::Decoration::Location, [Operand::LiteralBit32(0)]));
    builder.entry_point(
        if is_fragment { ExecutionModel::Fragment } else { ExecutionModel::Vertex },
        main,
        "main",
        interface,
    );
    if is_fragment {
        builder.execution_mode(main, spirv::ExecutionMode::OriginUpperLeft, []);
    }
    builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

fn check(seed: u64, transform: impl Fn(Vec<u8>) -> Vec<u8>) {
    let (mut random, is_fragment) = (Dice::of(seed), seed.is_multiple_of(2));
    let scope = |function| Scope { function, depth: 0, can_break: false, can_continue: false, is_fragment };
    let functions: Vec<_> = (0..FUNCTIONS).map(|function| generate(&mut random, scope(function))).collect();
    let bytes = transform(assemble(&functions, is_fragment));
    for &unroll in &[Unroll::Eager, Unroll::Small, Unroll::Never][..if is_fragment { 1 } else { 3 }] {
        let (shader, _) = lifted_with(&bytes, &Options::default(), unroll)
            .unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        assert_eq!(live_refusals(&shader).first(), None, "seed {seed}");
        for _ in 0..12 {
            let mut x = [(); VARIABLES].map(|()| random.below(MODULUS));
            let found = run(&shader, &x.map(|number| number as f32));
            let is_kept = evaluate(&functions, &functions[FUNCTIONS - 1], 0, &mut x) != Err(Jump::Discard);
            assert_eq!(
                found,
                is_kept.then(|| x.map(|number| number as f32).to_vec()),
                "seed {seed}, {unroll:?}"
            );
        }
    }
}

#[test]
fn random_control_flow_computes_what_it_says() {
    (0..120).for_each(|seed| check(seed, |bytes| bytes));
}

#[test]
#[ignore = "needs spirv-opt"]
fn random_control_flow_survives_phis_and_merged_returns() {
    let optimized = std::cell::Cell::new(0);
    let optimize = |bytes: Vec<u8>| {
        let mut command = Command::new("spirv-opt");
        command.args([
            "--wrap-opkill",
            "--eliminate-dead-branches",
            "--merge-return",
            "--inline-entry-points-exhaustive",
            "--eliminate-dead-functions",
        ]);
        command.args([
            "--private-to-local",
            "--ssa-rewrite",
            "--eliminate-dead-code-aggressive",
            "--merge-blocks",
        ]);
        let mut child = command
            .args(["-", "-o", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        let output = child.wait_with_output().unwrap();
        optimized.set(optimized.get() + u32::from(output.status.success()));
        if output.status.success() { output.stdout } else { bytes }
    };
    (1000..1300).for_each(|seed| check(seed, optimize));
    assert!(optimized.get() >= 280, "spirv-opt took only {} of 300 programs", optimized.get());
}
