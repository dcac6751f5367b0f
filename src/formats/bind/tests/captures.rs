//! The vendor's binaries through our binder, against what NVIDIA's driver submitted for them.

use serde_json::Value as Json;

use super::*;
use crate::formats::bind::host1x::{GR3D_CLASS, HOST_CLASS};
use crate::isa::link::Instruction;
use crate::sim::tests::corpus::{entries, shared};

fn json(path: &std::path::Path) -> Json {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn hex_words(text: &str) -> Vec<u32> {
    text.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap()).collect()
}

/// The opcodes of lines such as `host nonincr 009: 16030002`.
fn opcodes(lines: &Json) -> Commands {
    let mut words = Vec::new();
    for line in lines.as_array().unwrap() {
        let (head, values) = line.as_str().unwrap().split_once(':').unwrap();
        let (register, values) = (hex_words(head.rsplit(' ').next().unwrap())[0], hex_words(values));
        host1x::set_class(&mut words, if head.starts_with("host") { HOST_CLASS } else { GR3D_CLASS });
        (if head.contains("nonincr") { host1x::nonincr } else { host1x::incr })(
            &mut words, register, &values,
        );
    }
    host1x::set_class(&mut words, GR3D_CLASS);
    Commands { words, memory: Vec::new() }
}

/// The last value of each register, and every command of the tables in `memory` without its address.
fn registers_and_tables<'a>(
    words: &[u32],
    memory: impl Iterator<Item = &'a [u32]>,
) -> (BTreeMap<u32, u32>, Vec<Vec<u32>>) {
    let (mut registers, mut rest) = (BTreeMap::new(), words);
    while let Some(&opcode) = rest.split_off_first() {
        let (register, count) = (opcode >> 16 & 0xfff, opcode & 0xffff);
        match opcode >> 28 {
            host1x::IMM => drop(registers.insert(register, count)),
            host1x::INCR => {
                registers.extend((register..).zip(rest.split_off(..count as usize).unwrap().iter().copied()))
            }
            host1x::NONINCR => drop(rest.split_off(..count as usize)),
            _ => {}
        }
    }
    let table = |words: &[u32]| {
        let commands = words.get(1..=(words[0] & 0xffff) as usize).filter(|_| words[0] >> 16 == 0x1520)?;
        words[1 + commands.len()..]
            .starts_with(&[0x1503_0001, 0])
            .then(|| commands.iter().copied().step_by(2).collect())
    };
    let mut tables: Vec<_> =
        memory.flat_map(|words| (0..words.len()).filter_map(|at| table(&words[at..]))).collect();
    tables.sort();
    (registers, tables)
}

/// What goes to each half of each cell, with the flags of its component. That leaves out how the copies are ordered.
fn cells(link: &[[u32; 2]]) -> Vec<String> {
    let copies = link.iter().copied().map(Instruction::decode).flat_map(|it| {
        let filled = it.components.into_iter().enumerate().filter(|(_, component)| component.part.is_some());
        // NVIDIA's driver may leave the flag for lines on a sprite; both forms are seen.
        filled.map(move |(lane, mut component)| {
            component.constant_along_length &= component.sprite == 0;
            format!("{} {} {} {lane} {component:?}", it.row, it.rank, it.depth)
        })
    });
    copies.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The ways in which our words differ from a capture's.
fn differences(capture: &Json, start: &Json) -> Vec<String> {
    let folder = capture["case"].as_str().map(|case| shared(&format!("corpus/{case}")));
    let case = folder.as_ref().map_or(Json::Null, |folder| json(&folder.join("case.json")));
    let stages = ["vert", "frag"].map(|stage| {
        let digits = capture[stage]["cgbin"].as_str().unwrap_or_default().as_bytes().chunks(2);
        let own = digits.map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect();
        let bytes = folder
            .as_ref()
            .map_or(own, |it| std::fs::read(it.join(format!("vendor/{stage}.cgbin"))).unwrap());
        (stage, Program::from_cgbin(&bytes).unwrap())
    });
    let program = Program::link(stages, &Options::default()).unwrap().output;
    let (binder, gl) = (Binder::new(&program).unwrap(), capture["gl"].as_str().unwrap_or_default());

    let mut channel = channel();
    if gl.contains("tests on") {
        (channel.stencil_control, channel.depth_control) = (0x68, 0x318);
    }
    let number = |list: &Json, index: u32| list[index as usize].as_f64().unwrap_or(0.0) as f32;
    let blend_color = [0, 1, 2, 3].map(|channel| number(&case["draws"][0]["blend_color"], channel));
    let upload = binder.upload(&DrawState { blend_color, ..DrawState::default() }, |scalar| {
        let rising = gl.contains("is i/256").then(|| scalar.index as f32 / 256.0);
        rising.or(Some(number(&case["draws"][0]["uniforms"][&scalar.name], scalar.index)))
    });
    let (bind, upload) = (binder.bind(&mut channel), upload.unwrap());

    let parts = [&start["context"], &start["first_draw"], &capture["commands"]].map(opcodes);
    let memory = capture["memory"].as_object().unwrap().iter();
    let memory: Vec<_> =
        memory.map(|(at, words)| (hex_words(at)[0], hex_words(words.as_str().unwrap()))).collect();
    let mut captured = Recording::default();
    parts.iter().for_each(|part| captured.add(part, 0));
    for (address, words) in &memory {
        captured.add(&Commands { words: Vec::new(), memory: words.clone() }, *address);
    }

    let mut found = Vec::new();
    let mut compare = |what: &str, is_same: bool| found.extend((!is_same).then(|| what.to_owned()));
    let (registers, tables) = registers_and_tables(&bind.words, [&bind.memory[..]].into_iter());
    let (_, their_tables) = registers_and_tables(&[], memory.iter().map(|(_, words)| &words[..]));
    for (register, value) in capture["registers"].as_object().unwrap() {
        let (ours, theirs) = (registers.get(&hex_words(register)[0]), hex_words(value.as_str().unwrap())[0]);
        let is_address =
            ["e04", "e2a"].contains(&register.as_str()) || register == "521" && !tables.is_empty();
        let is_same = ours.is_none_or(|&ours| if is_address { theirs != 0 } else { ours == theirs });
        // What NVIDIA's driver wrote for this program, rather than found, we must write too.
        let written = capture["commands"]
            .as_array()
            .unwrap()
            .iter()
            .any(|line| line.as_str().unwrap().contains(&format!(" {register}:")));
        compare(
            register,
            is_same && (ours.is_some() || !written || ["122", "903"].contains(&register.as_str())),
        );
    }
    compare("tables", tables == their_tables);
    let sizes = ["e2a", "e04"].map(|register| capture["buffer_bytes"][register].as_u64().unwrap_or(0) as u32);
    compare("buffers", sizes == [binder.parking_bytes(), binder.spill_bytes()]);

    let [ours, theirs] = [recording(&bind, &upload), captured].map(|it| program.replayed(&it).unwrap());
    compare("cells", cells(&ours.link) == cells(&theirs.link));
    let sorted = |program: &Program| program.link.iter().copied().collect::<std::collections::BTreeSet<_>>();
    compare(
        if sorted(&ours) == sorted(&theirs) { "link order" } else { "link words" },
        ours.link == theirs.link,
    );
    compare(
        "code",
        (ours.vertex_code(), ours.fragment_code()) == (theirs.vertex_code(), theirs.fragment_code()),
    );
    let [our_vertex, their_vertex] = [&ours, &theirs].map(|it| it.vertex.as_ref().unwrap());
    compare("constants", our_vertex.constants.iter().all(|load| their_vertex.constants.contains(load)));
    let uniforms = |program: &Program| {
        let fragment = program.fragment.clone().unwrap();
        fragment.passes.into_iter().map(move |pass| [pass.reloads, fragment.uniforms.clone()].concat())
    };
    compare(
        "uniforms",
        uniforms(&ours).zip(uniforms(&theirs)).all(|(a, b)| a.iter().all(|load| b.contains(load))),
    );

    let mut draw = draw(&program);
    for input in program
        .interfaces
        .vertex
        .inputs
        .iter()
        .filter(|input| !["position", "p"].contains(&input.name.as_str()))
    {
        draw.attributes.insert(
            input.name.clone(),
            vec![vec![0.4; (input.shape.element_size() * input.shape.elements()) as usize]],
        );
    }
    let corners = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|corner| corner.to_vec());
    draw.attributes.extend(["position", "p"].map(|name| (name.to_owned(), corners.to_vec())));
    let [our_picture, their_picture] =
        [ours, theirs].map(|it| it.draw(&draw).map_err(|error| error.to_string()));
    compare(
        our_picture.as_ref().err().map_or("picture", String::as_str),
        our_picture.is_ok() && our_picture == their_picture,
    );
    found
}

#[test]
#[ignore = "needs ../shared"]
fn the_vendors_binaries_get_the_words_of_nvidias_driver() {
    let start = json(&shared("hardware/captures/start.json"));
    let mut found: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let captures = entries(&shared("hardware/captures"));
    let captures: Vec<_> = captures.iter().filter(|path| path.to_string_lossy().contains("--")).collect();
    for path in &captures {
        for difference in differences(&json(path), &start) {
            found
                .entry(difference)
                .or_default()
                .push(path.file_stem().unwrap().to_string_lossy().into_owned());
        }
    }
    let counts: Vec<_> = found.iter().map(|(kind, names)| (kind.as_str(), names.len())).collect();
    // docs/binding.md gives the reason for each. The other link words are those of a sprite.
    let known = vec![("546", 20), ("link order", 3), ("link words", 1)];
    assert_eq!((captures.len(), counts), (47, known), "{found:#?}");
}
