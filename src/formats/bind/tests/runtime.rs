//! The C runtime, under AddressSanitizer, gives the library's words.

use std::fs::{self, File};
use std::process::Command;

use super::*;
use crate::formats::container::Container;
use crate::isa::{to_bytes, to_words};
use crate::model::program::ConstantLoad;
use crate::sim::tests::corpus::{Case, cases};

// `enum ar20_status`.
const NOT_A_CONTAINER: u32 = 1;
const DAMAGED: u32 = 2;
const NOT_LINKED: u32 = 3;
const NEEDS_UPGRADE: u32 = 4;
const TOO_NEW: u32 = 5;
const SHORT_BUFFER: u32 = 6;

/// One job of `tests/c/words.c`.
#[derive(Clone)]
struct Job {
    pub file: Vec<u8>,
    pub channel: Channel,
    pub state: DrawState,
    pub buffers: Vec<Vec<u8>>,
}

/// The channel afterwards with the description, the bind and the upload; or a status.
type Answer = Result<(Vec<u32>, Commands, Commands), u32>;

fn channel_words(it: &Channel) -> Vec<u32> {
    let syncpoint = it.syncpoint.map_or(u32::MAX, u32::from);
    let tests = [it.culling, it.stencil_control, it.depth_control, it.top_row_first.into(), it.tram_setup];
    [&[it.memory, it.parking, it.spill][..], &tests, &[syncpoint, it.wait_base.into(), it.wait_offset.into()]]
        .concat()
}

/// What `describe` in `tests/c/words.c` gives, from the reflection.
fn description(program: &Program, binder: &Binder) -> Vec<u32> {
    let (vertex, fragment) = (program.reflect().vertex.unwrap(), program.reflect().fragment.unwrap());
    let letter = |name: &str| name.bytes().next().map_or(0, u32::from);
    let buffers = binder.buffers().iter().map(|it| {
        let sum = it.initial.iter().flatten().zip(1..).map(|(&byte, at)| u32::from(byte) * at).sum();
        [letter(&it.name), it.size, (it.stage == Stage::Fragment).into(), sum]
    });
    let attributes = (vertex.attributes.iter())
        .map(|it| [letter(&it.name), it.slot.into(), it.components.into(), it.location.unwrap_or(u32::MAX)]);
    let samplers =
        fragment.samplers.iter().map(|it| [letter(&it.name), it.unit.into(), it.image.set, it.image.binding]);
    let rows = buffers.chain(attributes).chain(samplers).flatten();
    [fragment.parking_bytes, fragment.spill_bytes].into_iter().chain(rows).collect()
}

impl Job {
    fn new(program: &Program) -> Job {
        let buffers = buffers(&Binder::new(program).unwrap(), scalar_value);
        Job { file: program.to_container(), channel: channel(), state: state(), buffers }
    }

    fn bytes(&self) -> Vec<u8> {
        let sized = |bytes: &[u8]| [&to_bytes(&[bytes.len() as u32]), bytes].concat();
        let it = &self.state;
        let floats: Vec<u32> =
            it.blend_color.iter().chain(&it.depth_range).map(|value| value.to_bits()).collect();
        let numbers = [
            it.flipped_height.unwrap_or(0),
            it.instance_index,
            it.base_vertex as u32,
            it.base_instance,
            it.draw_index,
        ];
        let words =
            [&channel_words(&self.channel)[..], &floats, &numbers, &[self.buffers.len() as u32]].concat();
        let buffers = self.buffers.iter().flat_map(|buffer| sized(buffer));
        sized(&self.file).into_iter().chain(to_bytes(&words)).chain(buffers).collect()
    }

    /// What the library makes of it.
    pub fn expected(&self) -> Answer {
        let program = Program::from_container(&self.file).unwrap();
        let binder = Binder::new(&program).unwrap();
        let mut channel = self.channel.clone();
        let bind = binder.bind(&mut channel);
        Ok((
            [channel_words(&channel), description(&program, &binder)].concat(),
            bind,
            binder.upload_buffers(&self.state, &slices(&self.buffers)).unwrap(),
        ))
    }
}

/// What the C runtime makes of each job.
fn run(jobs: &[Job]) -> Vec<Answer> {
    let folder = tempfile::tempdir().unwrap();
    let [program, input] = ["words", "jobs"].map(|name| folder.path().join(name));
    let flags = "-std=c99 -O1 -Wall -Wextra -pedantic -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
                 -Iruntime runtime/ar20_runtime.c tests/c/words.c -o";
    assert!(
        Command::new("gcc").args(flags.split_whitespace()).arg(&program).status().expect("gcc").success()
    );
    fs::write(&input, jobs.iter().flat_map(Job::bytes).collect::<Vec<_>>()).unwrap();
    let output = Command::new(program).stdin(File::open(input).unwrap()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut words = to_words(&output.stdout).unwrap().into_iter();
    let answer = |_| {
        let status =
            |words: &mut std::vec::IntoIter<u32>| words.next().filter(|&it| it != 0).map_or(Ok(()), Err);
        let array = |words: &mut std::vec::IntoIter<u32>| -> Vec<u32> {
            let count = words.next().unwrap() as usize;
            words.take(count).collect()
        };
        status(&mut words)?;
        let (channel, bind) = (
            [array(&mut words), array(&mut words)].concat(),
            Commands { words: array(&mut words), memory: array(&mut words) },
        );
        let (uploaded, upload) =
            (status(&mut words), Commands { words: array(&mut words), memory: array(&mut words) });
        uploaded.map(|()| (channel, bind, upload))
    };
    jobs.iter().map(answer).collect()
}

/// A program whose vertex constants are the results of each host operation, for three floats of a buffer; then each
/// driver value.
fn every_operation() -> Program {
    use {DriverValue::*, HostOp::*};
    let ops =
        [Neg, Abs, Floor, Rcp, Rsq, Sqrt, Log2, Exp2, Sin, Cos, Add, Mul, Min, Max, Lt, Le, Eq, Ne, Select];
    let scalar = |uniform, index| interface::UniformScalar { stage: Stage::Vertex, uniform, index };
    let mut steps: Vec<HostStep> = (0..3).map(|index| HostStep::Uniform(scalar(0, index))).collect();
    steps.extend(ops.map(|op| HostStep::Apply { op, a: 0, b: 1, c: 2 }));
    steps.extend((0..4).map(BlendColor).chain((0..3).map(DepthRange)).map(HostStep::Driver));
    steps.extend(
        [WindowYScale, WindowYOffset, InstanceIndex, BaseVertex, BaseInstance, DrawIndex]
            .map(HostStep::Driver),
    );

    let mut program = programs()[0].clone();
    let loads = (0..steps.len() as u8).map(|index| ConstantLoad {
        slot: index / 4,
        component: index % 4,
        source: LoadSource::Uniform(scalar(1, index.into())),
    });
    program.vertex.as_mut().unwrap().constants = loads.collect();
    let results = (0..steps.len() as u16).collect();
    program.interfaces.vertex.uniforms.push(HostProgram { steps, results }.into_uniform());
    program
}

fn any_float(dice: &mut Dice) -> f32 {
    let edges =
        [0.0, 1.0, 2.0, 0.5, 127.9, 128.0, 149.5, 1e-45, 1e-10, 5e9, 1e30, f32::MAX, f32::INFINITY, f32::NAN];
    let size = match dice.below(4) {
        0 => dice.pick(&edges),
        1 => f32::from_bits(dice.below(1 << 31) as u32),
        2 => dice.below(1100) as f32 / 512.0,
        _ => dice.below(1 << 24) as f32 / 65536.0,
    };
    if dice.one_in(3) { -size } else { size }
}

#[test]
#[ignore = "needs gcc"]
fn c_and_rust_give_the_same_words_for_any_values() {
    let mut dice = Dice::of("runtime");
    let mut jobs = Vec::new();
    let more =
        [(compile("bind/spill", "bind/point"), 8), (pair("declared/all"), 1), (every_operation(), 3000)];
    for (program, count) in programs().iter().map(|program| (program.clone(), 12)).chain(more) {
        let (job, tram_setup) = (Job::new(&program), Binder::new(&program).unwrap().bind.tram_setup());
        for _ in 0..count {
            let mut job = job.clone();
            for word in job.buffers.iter_mut().flat_map(|buffer| buffer.as_chunks_mut().0) {
                *word = any_float(&mut dice).to_le_bytes();
            }
            let mut any = || dice.below(1 << 31) as u32;
            job.state = DrawState {
                blend_color: [(); 4].map(|()| any() as f32 / 2e9),
                depth_range: [(); 2].map(|()| any() as f32 / 2e9),
                flipped_height: Some(any() % 4096).filter(|height| height % 2 == 1),
                instance_index: any(),
                base_vertex: any() as i32 - (1 << 30),
                base_instance: any(),
                draw_index: any(),
            };
            job.channel = Channel {
                culling: any(),
                stencil_control: any(),
                depth_control: any(),
                top_row_first: any() % 2 == 0,
                tram_setup: any() % 2 * tram_setup,
                syncpoint: Some(any() as u8).filter(|id| id % 4 != 0),
                wait_offset: any() as u16 / 2,
                ..job.channel
            };
            jobs.push(job);
        }
    }
    for (job, answer) in jobs.iter().zip(run(&jobs)) {
        assert_eq!(
            answer,
            job.expected(),
            "{:x?}",
            job.buffers.first().map(|buffer| &buffer[..buffer.len().min(12)])
        );
    }
}

#[test]
#[ignore = "needs gcc"]
fn each_file_that_cannot_be_bound_has_its_status() {
    let good = Job::new(&programs()[3]);
    let of = |file: Vec<u8>| Job { file, ..good.clone() };
    let released = fs::read("testdata/containers/v1.ar20").unwrap();
    let mut upgraded = Container::parse(&released).unwrap();
    upgraded.upgrade().unwrap();
    let upgraded =
        Job { file: upgraded.to_bytes(), ..Job::new(&Program::from_container(&released).unwrap()) };
    let mut alone = Container::parse(&good.file).unwrap();
    alone.retain(|section| section.name() != ".ar20.fragment");
    let table = good.file.windows(4).position(|bytes| bytes == b"A20B").unwrap();
    let changed = |at: usize, change: u8| {
        let mut file = good.file.clone();
        file[at] ^= change;
        of(file)
    };
    let mut short = good.clone();
    short.buffers[0].pop();

    let mut cases = vec![
        (upgraded.expected(), upgraded),
        (Err(NEEDS_UPGRADE), of(released.clone())),
        (Err(NOT_LINKED), of(alone.to_bytes())),
        (Err(NOT_A_CONTAINER), of(Vec::new())),
        (Err(NOT_A_CONTAINER), of(fs::read("testdata/bind/skin.vert.spv").unwrap())),
        (Err(TOO_NEW), changed(table + 4, 2)),
        (Err(SHORT_BUFFER), short),
    ];
    cases.extend((8..good.file.len()).step_by(97).map(|size| (Err(DAMAGED), of(good.file[..size].to_vec()))));
    let size = Container::parse(&good.file).unwrap().section(".ar20.bind").unwrap().data().len();
    cases.extend((table + 8..table + size).step_by(13).map(|at| (Err(DAMAGED), changed(at, 1 << (at % 8)))));
    let (expected, jobs): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(run(&jobs), expected);
}

#[test]
#[ignore = "needs gcc"]
fn a_stored_table_still_binds() {
    let (file, program) = stored();
    let (_, bind, upload) = run(&[Job { file, ..Job::new(&program) }]).remove(0).unwrap();
    let replayed = program.replayed(&recording(&bind, &upload)).unwrap();
    assert_eq!(replayed.draw(&draw(&program)).unwrap(), program.draw(&draw(&program)).unwrap());
}

#[test]
#[ignore = "needs gcc and ../shared"]
fn every_corpus_program_draws_the_same_from_the_c_runtimes_words() {
    let (mut jobs, mut draws) = (Vec::new(), Vec::new());
    for (number, folder) in cases().into_iter().enumerate() {
        let case = Case::load(&folder);
        let modules = ["vert.spv", "frag.spv"].map(|name| fs::read(folder.join(name)).unwrap());
        let blend = case.blend.as_ref().map(|names| names.join(",").parse().unwrap());
        let options = Options { blend, verify: false, ..Options::default() };
        let Ok(compiled) =
            Compiler::new().compile(&modules.each_ref().map(|it| Input::new("test", it)), &options)
        else {
            continue;
        };
        // Each case takes one of its three draws, on one of the two kinds of target.
        let (file, draw, flipped) = (compiled.output.to_container(), number % 3, number % 2 == 0);
        let program = Program::from_container(&file).unwrap();
        let buffers = buffers(&Binder::new(&program).unwrap(), |it| case.uniform(draw, &it.name, it.index));
        let flipped_height = flipped.then_some(8);
        let state = DrawState { blend_color: case.blend_color(draw), flipped_height, ..DrawState::default() };
        jobs.push(Job { file, channel: channel(), state, buffers });
        draws.push((folder, case, program, draw, flipped));
    }
    for ((job, answer), (folder, case, program, draw, flipped)) in jobs.iter().zip(run(&jobs)).zip(draws) {
        assert!(answer == job.expected(), "{}", folder.display());
        let (_, bind, upload) = answer.unwrap();
        let replayed = program.replayed(&recording(&bind, &upload)).unwrap();
        assert_eq!(
            case.outcome(draw, &replayed, flipped),
            case.outcome(draw, &program, flipped),
            "{}",
            folder.display()
        );
    }
    println!("{} programs", jobs.len());
    assert!(jobs.len() > 900, "{}", jobs.len());
}
