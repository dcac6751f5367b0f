//! Streams as the driver reads them: ours against the vendor compiler's, and against the programs they hold.

use std::collections::{BTreeMap, BTreeSet};

use crate::driver::{Compiler, Input};
use crate::formats::bind::{Binder, DrawState};
use crate::isa::to_words;
use crate::model::options::Options;
use crate::model::program::Program;
use crate::sim::tests::corpus::{Case, cases};

/// An element, a component of it, a place, and a format without its type.
type Copy = (u32, u32, u32, u32);

/// Every field that the driver reads, by name, with no trace of how the file was laid out.
#[derive(Debug, Default)]
pub(crate) struct View {
    /// As text, so that two can be compared key by key.
    fields: BTreeMap<String, String>,
    /// For each uniform, its GL type, its declared elements, whether it is an array, and its copies.
    uniforms: BTreeMap<String, (u32, u32, bool, BTreeSet<Copy>)>,
    constants: Vec<u32>,
    /// The name, the nibbles and the row of each link record.
    pub links: Vec<(String, u32, u32)>,
}

/// The scalars in an element of a GL type.
fn scalars(gl_type: u32) -> u32 {
    match gl_type {
        0x8b50..=0x8b55 => (gl_type - 0x8b50) % 3 + 2,
        0x8b57..=0x8b59 => gl_type - 0x8b55,
        0x8b5a..=0x8b5c => (gl_type - 0x8b58).pow(2),
        _ => 1,
    }
}

/// One copy for each component of a placement. Formats are 4, 5, 6, 8 and 11, as we write them, or 3 with the
/// description of a sampler for its place.
fn copies(placement: u32, element: u32, scalars: u32, samplers: &[u32]) -> Vec<Copy> {
    let (place, b, a, format) =
        (placement >> 16, placement >> 12 & 15, placement >> 8 & 15, placement & 0xff);
    let run = |step: u32, format| (0..=b).map(|n| (a + n, place + step * n, format)).collect::<Vec<_>>();
    let matrix = |size: u32| (0..size * size).map(|n| (n, place + 4 * (n / size) + n % size, 4)).collect();
    let list = match (format, format.wrapping_sub(4) % 9 + 4) {
        (3, _) => vec![(0, samplers[place as usize], 3)],
        (0x1f, _) => matrix(3),
        (0x20, _) => matrix(2),
        (_, 4) => run(1, 4),
        (_, kind @ (5 | 6)) => run(2, kind),
        (_, kind @ (7 | 10)) => vec![(a, place, kind + 1), (b, place + 1, kind + 1)],
        (_, 8 | 9) => run(1, 8),
        _ => run(1, 11),
    };
    list.into_iter()
        .filter(|copy| copy.0 < scalars)
        .map(|(at, place, format)| (element, at, place, format))
        .collect()
}

impl View {
    pub fn new(bytes: &[u8]) -> View {
        let words = to_words(bytes).unwrap();
        assert_eq!(words[0], words[1..].iter().fold(0u32, |sum, &word| sum.wrapping_add(word)));
        assert_eq!(words[2..5], [0x1_0008, 5, 19]);
        let section = |entry: usize| {
            let [_, offset, count, size] = words[5 + 4 * entry..].as_chunks().0[0].map(|it| it as usize);
            let record = match (entry, words[1]) {
                (0, _) => return &words[offset..][..count.div_ceil(4)],
                (12..=15, _) => return &words[offset..][..count / 4],
                (1, _) => 3,
                (2, super::VERTEX_MAGIC) => 4,
                (2 | 4, _) => 5,
                (5, _) => 9,
                (10, _) => size / 4,
                _ => 1,
            };
            &words[offset..][..count * record]
        };
        let names = crate::isa::to_bytes(section(0));
        let name = |offset: u32| match names.get(offset as usize..) {
            Some(rest) => String::from_utf8_lossy(rest.split(|&byte| byte == 0).next().unwrap()).into_owned(),
            None => offset.cast_signed().to_string(),
        };
        let is_sorted = |entry, size| section(entry).chunks(size).map(|record| name(record[0])).is_sorted();
        let (facts, is_vertex) = (section(10), words[1] == super::VERTEX_MAGIC);
        assert!(is_sorted(5, 9) && is_sorted(2, if is_vertex { 4 } else { 5 }));

        let mut view = View { constants: section(12).to_vec(), ..View::default() };
        view.constants.resize(facts[if is_vertex { 2 } else { 11 }] as usize / 4, 0);
        let list = |first: u32, lists: u32, scalars: u32| -> BTreeSet<Copy> {
            let lists = section(6)[first as usize..].split(|&word| word == 0).zip(0..lists);
            let placements = lists.flat_map(|(list, element)| list.iter().map(move |&word| (word, element)));
            placements.flat_map(|(word, element)| copies(word, element, scalars, section(7))).collect()
        };
        let mut stored = Vec::new();
        for &[at, gl_type, lists, declared, first, offset, flags, ..] in section(5).as_chunks::<9>().0 {
            stored.push((offset, offset + 4 * scalars(gl_type) * lists));
            view.uniforms
                .insert(name(at), (gl_type, declared, flags & 2 != 0, list(first, lists, scalars(gl_type))));
        }
        stored.sort_unstable();
        let store = facts[if is_vertex { 1 } else { 10 }];
        assert!(stored.is_sorted_by(|a, b| a.1 <= b.0) && stored.last().is_none_or(|last| last.1 <= store));

        let mut field = |key: String, value: &[u32]| view.fields.insert(key, format!("{value:x?}"));
        field("code".into(), section(13));
        if is_vertex {
            field("facts".into(), &[facts[0], facts[4], facts[5], facts[6], facts[7], facts[8]]);
            for record in section(1).chunks(3).filter(|record| facts[6] >> record[2] & 1 != 0) {
                field(format!("attribute {}", name(record[0])), &record[1..]);
            }
            for record in section(2).chunks(4) {
                field(format!("output {}", name(record[0])), &record[1..]);
            }
            return view;
        }
        for word in (0..10).chain([13]).chain(18..29) {
            field(format!("fact {word}"), &facts[word..=word]);
        }
        for (key, entry) in [("state", 8), ("logic", 9), ("tables", 14), ("relocations", 15)] {
            field(key.into(), section(entry));
        }
        field("fixed uniforms".into(), &facts[12..13]);
        // The vendor compiler adds records of no components for a whole matrix, with which the driver refuses to link.
        for record in section(2).chunks(5).chain(section(4).chunks(5)).filter(|record| record[1] > 0) {
            view.links.push((name(record[0]), record[3], record[4]));
            for lane in (0..4).filter(|lane| record[3] >> (4 * lane) & 12 != 0) {
                let cell = format!("cell {}.{:x}", record[4], record[3] >> (4 * lane) & 15);
                field(format!("link {} {cell}", name(record[0])), &[record[1], record[2], lane]);
            }
        }
        for (flag, key, word, size) in [(2, "@blend", 15, 4), (4, "@offset", 16, 1), (8, "@scale", 17, 1)] {
            if facts[0] & flag != 0 {
                view.uniforms.insert(key.into(), (0, 1, false, list(facts[word], 1, size)));
            }
        }
        view
    }

    /// The constants, after the driver has copied in the floats that `value` gives by name and flat index.
    fn filled(&self, value: impl Fn(&str, u32) -> f32) -> Vec<u32> {
        use crate::isa::number::{to_fp20, to_fx10};
        let mut constants = self.constants.clone();
        for (name, (gl_type, _, _, copies)) in &self.uniforms {
            for &(element, component, place, format) in copies {
                let value = || value(name, element * scalars(*gl_type) + component);
                match format {
                    3 => {}
                    4 => constants[place as usize] = value().to_bits(),
                    5 | 6 => constants[place as usize / 2] = to_fp20(value()),
                    _ => constants[place as usize / 2] |= to_fx10(value()) << (10 * (place % 2)),
                }
            }
        }
        constants
    }

    /// The kinds of field in which `other` differs.
    fn differences(&self, other: &View) -> Vec<String> {
        let keys: BTreeSet<&String> = self.fields.keys().chain(other.fields.keys()).collect();
        let differ = keys.into_iter().filter(|&key| self.fields.get(key) != other.fields.get(key));
        let mut found: Vec<String> = differ
            .map(|key| format!("{key}: {:.60?} {:.60?}", self.fields.get(key), other.fields.get(key)))
            .collect();
        // A uniform that is placed nowhere is as good as absent.
        let placed =
            |view: &View, name: &String| view.uniforms.get(name).filter(|it| !it.3.is_empty()).cloned();
        let names: BTreeSet<&String> = self.uniforms.keys().chain(other.uniforms.keys()).collect();
        for name in names.into_iter().filter(|&name| placed(self, name) != placed(other, name)) {
            found.push(format!("uniform {name}: {:?} {:?}", placed(self, name), placed(other, name)));
        }
        if self.constants != other.constants {
            found.push(format!("constants: {:x?} {:x?}", self.constants, other.constants));
        }
        found
    }
}

fn alone(path: &str, options: &Options) -> Program {
    let module = std::fs::read(format!("testdata/{path}.spv")).unwrap();
    Compiler::new().compile(&[Input::new(path, &module)], options).unwrap().output
}

#[test]
fn the_driver_would_load_the_same_uniforms_as_the_binder() {
    let options = Options { whole_uniforms: true, verify: false, ..Options::default() };
    let value = |name: &str, index: u32| match name {
        "@scale" => 1.0,
        "@offset" => -8192.0,
        "gl_InstanceID" => 0.0,
        _ => ((name.len() as u32 + 3 * index) % 2) as f32,
    };
    for name in ["shaders/palette", "bind/mixed"] {
        let stages = ["vert", "frag"].map(|stage| ("", alone(&format!("{name}.{stage}"), &options)));
        let [vertex, fragment] =
            stages.each_ref().map(|it| View::new(&it.1.to_stream(&options).unwrap().output));
        let program = Program::link(stages, &options).unwrap().output;
        let binder = Binder::new(&program).unwrap();
        let upload = binder.upload(&DrawState::default(), |it| Some(value(&it.name, it.index))).unwrap();

        let (constants, registers) = (vertex.filled(value), fragment.filled(value));
        let (fixed, reloads) = registers.split_at(registers.len() - upload.memory.len());
        assert_eq!(reloads, upload.memory, "{name}");
        let mut rest = &upload.words[..];
        if !constants.is_empty() {
            assert_eq!(rest.split_off(..2 + constants.len()).unwrap()[2..], constants, "{name}");
        }
        while let Some(&opcode) = rest.split_off_first() {
            let values = rest.split_off(..opcode as usize & 0xffff).unwrap();
            assert_eq!(values, &fixed[(opcode >> 16 & 31) as usize..][..values.len()], "{name}");
        }
    }
}

#[test]
fn a_stream_says_what_is_flat_and_what_state_is_compiled_in() {
    let mut options = Options { whole_uniforms: true, ..Options::default() };
    options.set("blend", "GL_FUNC_ADD,GL_CONSTANT_ALPHA,GL_ONE").unwrap();
    options.set("color-mask", "RB").unwrap();
    options.set("stencil-mask", "false").unwrap();
    let view = |stage| View::new(&alone(stage, &options).to_stream(&options).unwrap().output);
    let (vertex, fragment) = (view("bind/mixed.vert"), view("bind/mixed.frag"));
    assert!(
        vertex.fields["output cell"].starts_with("[2, 1, ")
            && vertex.fields["output shade"].starts_with("[4, 0, ")
    );
    let mut flat = fragment.fields.iter().filter(|(key, _)| key.starts_with("link cell"));
    assert!(flat.clone().count() >= 2 && flat.all(|(_, value)| value.starts_with("[2, 1, ")));
    assert!(fragment.fields["state"].starts_with("[51111c1c, f0000000"));
    assert_eq!([&fragment.fields["fact 0"], &fragment.fields["fact 2"]], ["[f]", "[5]"]);
    assert!(
        fragment.links.iter().any(|link| (link.0.as_str(), link.1) == ("-2", 0xf00)),
        "the depth is alone"
    );
}

#[test]
#[ignore = "needs ../shared"]
fn streams_from_the_vendors_cgbins_say_what_its_own_streams_say() {
    let (mut compared, mut found) = (0, Vec::new());
    for case in cases().into_iter().filter(|case| case.join("vendor").exists()) {
        let blend = Case::load(&case).blend.map(|names| names.join(",").parse().unwrap());
        for stage in ["vert", "frag"] {
            let read = |kind| std::fs::read(case.join(format!("vendor/{stage}.{kind}"))).unwrap();
            let ours = Program::from_cgbin(&read("cgbin"))
                .unwrap()
                .to_stream(&Options { blend, ..Options::default() });
            let differences = match ours {
                Ok(ours) => View::new(&ours.output).differences(&View::new(&read("stream"))),
                Err(error) => vec![error.to_string()],
            };
            let name = case.file_name().unwrap().display();
            found.extend(differences.iter().map(|difference| format!("{name}.{stage}: {difference:.400}")));
            compared += 1;
        }
    }
    // Past 15 varyings, the vendor's records in a `.cgbin` name none, and those in its stream share a cell. In the
    // other case it reloads an unused register with 0, where we start a second write.
    let known = ["varyings-20-float.frag: link v1", "waves-24.frag: constants"];
    assert!(known.iter().all(|known| found.iter().any(|it| it.starts_with(known))));
    found.retain(|it| !known.iter().any(|known| it.starts_with(known)));
    assert!(found.is_empty(), "{}", found.join("\n"));
    assert_eq!(compared, 2 * 833);
}
