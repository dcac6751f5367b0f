//! The host1x words of `ar20c::bind`, of `--emit c` and of the C runtime, and `run` on them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ar20c::bind::{Binder, DrawState};
use ar20c::reflect::{Format, Source, Storage, UniformScalar};

use crate::sandbox::{SHADERS, Sandbox, compile, modules, overwrite, testdata};

/// Every value that `words` write to each register, in order.
fn obey(mut words: &[u32]) -> BTreeMap<u32, Vec<u32>> {
    let mut registers: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    while let Some(&opcode) = words.split_off_first() {
        let (register, count) = (opcode >> 16 & 0xfff, opcode & 0xffff);
        match opcode >> 28 {
            4 => registers.entry(register).or_default().push(count),
            kind @ (1 | 2) => {
                for (&value, index) in words.split_off(..count as usize).unwrap().iter().zip(0..) {
                    registers.entry(register + if kind == 1 { index } else { 0 }).or_default().push(value);
                }
            }
            _ => panic!("unknown opcode {opcode:#x}"),
        }
    }
    registers
}

#[test]
fn binding_loads_the_code_and_the_state() {
    let program = compile(&modules("lit"));
    let (reflection, commands) = (program.reflect(), Binder::new(&program).unwrap().commands(0));
    let registers = obey(&commands.words);
    assert_eq!(registers[&0x206], reflection.vertex.unwrap().code);
    assert_eq!([registers[&0x300][0], registers[&0x301][0]], reflection.link.unwrap().code[..2]);
    for state in &reflection.state {
        assert_eq!(registers[&state.register][0] & state.mask, state.value);
    }
    let block = &reflection.fragment.unwrap().passes[0].code;
    assert_eq!(registers[&0x520], [0x2000_6000 | block[3]]);
    assert!(commands.words.ends_with(&block[4..]) && commands.memory.is_empty());
    assert!(Binder::new(&compile(&modules("lit")[1..])).is_err());
}

#[test]
fn each_pass_finds_its_code_and_uniforms_at_the_address_given() {
    const ADDRESS: u32 = 0x4000_0000;
    let program = compile(&modules("palette"));
    let (binder, fragment) = (Binder::new(&program).unwrap(), program.reflect().fragment.unwrap());
    // Multiples of 1/64 from 1 up, whose fp20 and fx10 codes are plain.
    let upload =
        binder.upload(&DrawState::default(), |scalar| Some(1.0 + scalar.index as f32 / 64.0)).unwrap();
    let mut bind = binder.commands(ADDRESS);
    bind.memory[..upload.memory.len()].copy_from_slice(&upload.memory);
    let fetch = obey(&bind.words);
    let table =
        obey(&bind.memory[(fetch[&0x521][0] - ADDRESS) as usize / 4..][..fetch[&0x520][0] as usize & 0xfff]);
    let mut commands = (0x520..0x540).step_by(2).map(|at| (table[&at][0], table[&(at + 1)][0]));
    let fetched = |(action, address): (u32, u32)| {
        &bind.memory[(address - ADDRESS) as usize / 4..][..action as usize & 0xffff]
    };

    assert!(fragment.passes.len() > 1);
    let mut registers = obey(&upload.words);
    for pass in &fragment.passes {
        if !pass.reloads.is_empty() {
            registers.extend(obey(fetched(commands.next().unwrap())));
        }
        assert_eq!(fetched(commands.next().unwrap()), &pass.code[4..]);
        assert_eq!(commands.next().unwrap().0 & 0x7f, pass.code[3]);
        for load in fragment.uniforms.iter().chain(&pass.reloads) {
            let Source::Uniform(scalar) = &load.source else { continue };
            let word = registers[&(0x820 + u32::from(load.register))][0];
            match load.format {
                Format::Fp20 => assert_eq!(word, 31 << 13 | scalar.index << 7),
                Format::Fx10Low => assert_eq!(word & 0x3ff, 256 + 4 * scalar.index),
                _ => assert_eq!(word >> 10, 256 + 4 * scalar.index),
            }
        }
    }
}

#[test]
fn constants_are_read_from_raw_buffers() {
    let program = compile(&modules("lit")[..]);
    let binder = Binder::new(&program).unwrap();
    // Each float of each buffer holds its own byte offset.
    let buffer: Vec<u8> = (0..64u8).flat_map(|index| (4.0 * f32::from(index)).to_le_bytes()).collect();
    let constants =
        &obey(&binder.upload(&DrawState::default(), |scalar| scalar.read(&buffer)).unwrap().words)[&0x208];
    let is_wanted = |scalar: &UniformScalar| scalar.name == "camera.eye" && scalar.index == 2;
    let vertex = program.reflect().vertex.unwrap();
    let load = vertex
        .constants
        .iter()
        .find(|load| matches!(&load.source, Source::Uniform(it) if is_wanted(it)))
        .unwrap();
    assert!(matches!(
        load.source,
        Source::Uniform(UniformScalar { storage: Storage::Uniform { offset: 72, .. }, .. })
    ));
    assert_eq!(constants[4 * usize::from(load.slot) + usize::from(load.component)], 72f32.to_bits());

    let short = binder.upload(&DrawState::default(), |scalar| scalar.read(&buffer[..75])).unwrap_err();
    assert!(short.to_string().contains("no value was given for camera."));
}

const DRIVER: &str = r#"
#include <stdio.h>
#include "shader.h"
#include "other.h"
#include "shader.h"

static uint32_t words[1 << 16], memory[1 << 16];
static float values[1 << 12];

static void print(const uint32_t *from, size_t count) {
    while (count--) printf("%lu ", (unsigned long)*from++);
}

int main(void) {
    size_t i;
    for (i = 0; i < ar20_shader.load_count; i++)
        values[i] = ((float)ar20_shader.loads[i].index - 7.0f) * 0.3f;
    ar20_bind(&ar20_shader, 4096, words, memory);
    print(words, ar20_shader.bind.count);
    print(memory, ar20_shader.memory.count);
    ar20_upload(&ar20_shader, values, words, memory);
    print(words, ar20_shader.upload.count);
    print(memory, ar20_shader.reload_words);
    return other.passes != ar20_shader.passes;
}
"#;

#[test]
#[ignore = "needs gcc and g++"]
fn a_header_gives_the_librarys_words_whatever_its_names() {
    for name in SHADERS {
        let (sandbox, mut pair) = (Sandbox::with(name), modules(name));
        if name == "foliage" {
            overwrite(&mut pair[0], "view_projection", "*/\"??/\n\\é%s#");
            overwrite(&mut pair[0], "texcoord", "int; /*\\");
        }
        sandbox.write("v.spv", &pair[0]);
        sandbox.write("driver.c", DRIVER);
        sandbox.ok("ar20c compile v.spv f.spv --emit c -o shader.h");
        sandbox.ok("ar20c compile v.spv f.spv --emit c --symbol other -o other.h");
        let strict = "-Wall -Wextra -pedantic -Werror";
        for inputs in ["v.spv", "f.spv", "v.spv f.spv"] {
            sandbox.ok(&format!("ar20c compile {inputs} --emit c -o alone.h"));
            sandbox.ok(&format!("gcc -std=c99 {strict} -c -x c alone.h -o alone.o"));
        }
        sandbox.ok(&format!("g++ {strict} -fsyntax-only -x c++ driver.c"));
        sandbox.ok(&format!("gcc -std=c99 {strict} driver.c -o driver"));

        let binder = Binder::new(&compile(&pair)).unwrap();
        let bind = binder.commands(4096);
        let upload =
            binder.upload(&DrawState::default(), |scalar| Some((scalar.index as f32 - 7.0) * 0.3)).unwrap();
        let printed: Vec<u32> =
            sandbox.ok("./driver").split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert!(printed == [bind.words, bind.memory, upload.words, upload.memory].concat(), "{name}");
    }
}

/// Copies files of the repository into the sandbox, without their folders.
fn copy_in(sandbox: &Sandbox, paths: &[&str]) {
    for path in paths.iter().chain(&["runtime/ar20_runtime.c", "runtime/ar20_runtime.h"]) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
        sandbox.write(path.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
}

#[test]
fn run_draws_from_words_and_shows_a_wrong_one() {
    let sandbox = Sandbox::compiled("palette");
    copy_in(&sandbox, &["testdata/draws/tiles.png"]);
    let draw = fs::read_to_string(testdata("draws/palette.json")).unwrap();
    sandbox.write("draw.json", draw.replacen('{', r#"{"size": [6, 6],"#, 1));
    sandbox.ok("ar20c run p.ar20 --draw draw.json -o direct.png");
    sandbox.ok("ar20c run p.ar20 --draw draw.json --replay --dump-words words -o replayed.png");
    assert!(sandbox.read("replayed.png") == sandbox.read("direct.png"));

    let words = sandbox.text("words").split_whitespace().collect::<Vec<_>>().join(" ");
    // 0.1 and 0.7 as fp20.
    sandbox.write("wrong", words.replace("00037333", "0003cccd"));
    sandbox.ok("ar20c run p.ar20 --draw draw.json --words wrong -o wrong.png");
    assert!(sandbox.read("wrong.png") != sandbox.read("direct.png"));
    sandbox.write("missing", words.replace("1e2a0001", "1e2b0001"));
    let message = sandbox.stderr(1, "ar20c run p.ar20 --draw draw.json --words missing -o missing.png");
    assert!(
        message.starts_with("missing: error[E0510]") && message.contains("0xe2a is never written"),
        "{message}"
    );
}

#[test]
#[ignore = "needs gcc"]
fn the_example_prints_words_that_draw_from_a_container_of_the_first_release() {
    let sandbox = Sandbox::with("sprite");
    copy_in(&sandbox, &["examples/runtime/draw_words.c", "testdata/containers/v1.ar20"]);
    copy_in(&sandbox, &["testdata/bind/mixed.vert.spv", "testdata/bind/mixed.frag.spv"]);
    sandbox.ok("gcc -std=c99 -Wall -Wextra -pedantic -Werror -fsanitize=address ar20_runtime.c draw_words.c -o example");
    assert!(sandbox.stderr(1, "./example v1.ar20").contains("ar20c objcopy --upgrade"));
    let before = sandbox.ok("ar20c reflect --json v1.ar20");
    sandbox.ok("ar20c objcopy --upgrade v1.ar20");
    assert_eq!(sandbox.ok("ar20c reflect --json v1.ar20"), before);
    assert!(sandbox.ok("./example v1.ar20").contains("\nchannel\n20000001 00000216"));

    // Small positive floats, which as ints and bools are large and true; so the one int that discards is 0.
    let bytes = |count: u16| {
        (0..count).flat_map(|at| (0.1 + f32::from(at % 7) / 8.0).to_le_bytes()).collect::<Vec<_>>()
    };
    sandbox.write("object", bytes(60));
    sandbox.write("look", [bytes(6), vec![0; 4]].concat());
    let buffers = r#"{"file": "object", "set": 1, "binding": 2}, {"file": "object", "push": true}, {"file": "look", "binding": 1}"#;
    sandbox.write("draw.json", format!(r#"{{"size": [8, 8], "buffers": [{buffers}]}}"#));
    sandbox.ok("ar20c compile mixed.vert.spv mixed.frag.spv -o p.ar20");
    sandbox.write("words", sandbox.ok("./example p.ar20 1.2=object push=object 0.1=look"));
    sandbox.write("zeros", sandbox.ok("./example p.ar20"));
    let picture = |options: &str| {
        sandbox.ok(&format!("ar20c run p.ar20 --draw draw.json {options} -o p.png"));
        sandbox.read("p.png")
    };
    assert!(picture("--words words") == picture("") && picture("--words zeros") != picture(""));
}

#[test]
#[ignore = "needs gcc and valgrind"]
fn the_runtime_needs_no_library_and_uploads_52_bones_in_few_instructions() {
    let sandbox = Sandbox::with("sprite");
    copy_in(
        &sandbox,
        &["tests/c/upload_cost.c", "testdata/bind/skin.vert.spv", "testdata/bind/skin.frag.spv"],
    );
    sandbox.ok("gcc -std=c99 -O2 -ffreestanding -fno-stack-protector -c ar20_runtime.c");
    assert_eq!(sandbox.ok("nm --undefined-only ar20_runtime.o"), "");
    sandbox.ok("ar20c compile skin.vert.spv skin.frag.spv --emit c -o shader.h");
    sandbox.ok("gcc -std=c99 -O2 upload_cost.c ar20_runtime.o -o cost");
    sandbox.ok(
        "valgrind --tool=callgrind --toggle-collect=ar20_write_upload --callgrind-out-file=counts ./cost",
    );
    let count: u32 = sandbox.text("counts").split("totals: ").nth(1).unwrap().trim().parse().unwrap();
    println!("{count} instructions");
    assert!((52 * 16..4000).contains(&count), "{count}");
}
