//! Modules without names, bound from the raw bytes of their buffers.

use ar20c::Program;
use ar20c::draw::{Buffer, Draw};
use rspirv::binary::Assemble;

use crate::sandbox::{compile, testdata};
use crate::strip;

fn stripped(stage: &str) -> Vec<u8> {
    let bytes = std::fs::read(testdata(&format!("link/layouts.{stage}.spv"))).unwrap();
    let mut module = rspirv::dr::load_bytes(strip::debug(&bytes)).unwrap();
    module.debug_names.clear();
    module.assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Each word holds `first` plus its index, so a colour tells which word was read.
fn numbered(first: u8) -> Vec<u8> {
    (first..first + 40).flat_map(|number| f32::from(number).to_le_bytes()).collect()
}

#[test]
fn every_layout_rule_leads_to_the_right_word() {
    let modules = ["vert", "frag"].map(stripped);
    let alone = [0, 1].map(|index| ("stage", compile(&modules[index..=index])));
    let linked = Program::link(alone, &Default::default()).unwrap().output;
    for program in [compile(&modules), linked] {
        assert!(program.reflect().resources.iter().all(|resource| resource.name.is_empty()));
        // By std140, a light takes 12 words from word 12, and its second weight is its word 8.
        for (light, weight) in [(0_i32, 20), (1, 32)] {
            let mut push = numbered(200);
            push[8..12].copy_from_slice(&light.to_le_bytes());
            let mut draw = Draw::new(1, 1);
            draw.buffers = vec![
                Buffer::uniform(0, 0, numbered(0)),
                Buffer::uniform(1, 0, numbered(100)),
                Buffer::push(push),
            ];
            assert_eq!(program.draw(&draw).unwrap().pixels(), [[13, 109, 100 + weight, 205]]);
        }
    }
}
