//! Loads, texture fetches and stores.

use std::array::from_fn;

use super::word::{Content, Word};
use super::{Pixel, Row};
use crate::isa::fragment::{Dw, Pair, Pseq, Tex};
use crate::isa::number::{Part, byte_to_fx10, from_fx10, fx10_to_byte, to_fx10};
use crate::model::interface::TextureKind;
use crate::sim::Machine;
use crate::sim::fault::{Cause, Undefined, Value};

/// There is no stencil surface. A load gives this, and a store must still find it.
const STENCIL: Word = Word::from_bits(0x5a);

/// The register and half of each channel of a colour.
fn channel(pair: Pair, channel: usize) -> (u8, Part) {
    (pair.first() + channel as u8 / 2, [Part::Fx10Low, Part::Fx10High][channel % 2])
}

fn set_color(pixel: &mut Pixel, row: Row, pair: Pair, color: [Value; 4]) {
    for (index, value) in color.into_iter().enumerate() {
        let (k, half) = channel(pair, index);
        row.word(pixel, k).set(half, value);
    }
}

fn color(pixel: &Pixel, row: Row, pair: Pair) -> Result<[u8; 4], Undefined> {
    let [r, g, b, a] = from_fn(|index| {
        let (k, half) = channel(pair, index);
        row.get(pixel, k, half).map(|value| fx10_to_byte(to_fx10(value)))
    });
    Ok([r?, g?, b?, a?])
}

/// The register, halves and slot of each part of a whole row's spill.
fn row_spill(mask: u8, line: u16) -> impl Iterator<Item = (u8, u8, u16)> {
    (0..4).map(move |k| (k, mask >> (2 * k) & 3, 4 * line + u16::from(k)))
}

pub(super) fn load(pseq: Pseq, pixel: &mut Pixel, row: Row) {
    let mut reload = |(k, halves, slot): (u8, u8, u16)| {
        let saved = pixel.spills.get(usize::from(slot)).copied().unwrap_or_default();
        row.word(pixel, k).copy(saved, halves);
    };
    match pseq {
        Pseq::Spill { register, halves, slot } => reload((register, halves, slot)),
        Pseq::SpillRow { mask, line } => row_spill(mask, line).for_each(reload),
        Pseq::Color { pair, .. } => {
            let color = pixel.input.destination.map(|byte| Ok(from_fx10(byte_to_fx10(byte))));
            set_color(pixel, row, pair, color);
        }
        Pseq::Stencil(pair) => row.word(pixel, pair.first()).copy(STENCIL, Part::Fx10Low.halves()),
        Pseq::None | Pseq::Raw { .. } | Pseq::Unknown(_) => {}
    }
}

pub(super) fn fetch(tex: Tex, pixel: &mut Pixel, row: Row, machine: &Machine) {
    let texel = texel(tex, pixel, row, machine);
    match texel {
        Ok(texel) if machine.exact_texels => {
            for (index, exact) in texel.into_iter().enumerate() {
                let (k, half) = channel(tex.result, index);
                row.word(pixel, k).copy(Word::texel(half, exact), half.halves());
            }
        }
        _ => set_color(pixel, row, tex.result, from_fn(|index| Ok(texel?[index]))),
    }
}

fn texel(tex: Tex, pixel: &mut Pixel, row: Row, machine: &Machine) -> Result<[f32; 4], Undefined> {
    let sampler = machine.fragment.samplers[usize::from(tex.sampler)];
    let register = |index: u8| (tex.coordinates.first() + index) % 4;
    // Textures have one level, so the bias only has to be defined.
    if tex.bias {
        row.get(pixel, register(3), Part::Fp20)?;
    }
    let kind = machine.code.program.interfaces.fragment.samplers[sampler as usize].kind;
    if kind != TextureKind::Cube {
        let mut coordinates = [0.0; 3];
        for (index, coordinate) in (0..).zip(&mut coordinates[..kind.coordinates()]) {
            *coordinate = row.get(pixel, register(index), Part::Fp20)?;
        }
        return Ok(machine.bindings.sample(sampler, &coordinates[..kind.coordinates()]));
    }
    let serial = match row.word(pixel, 0).content() {
        Some(Content::Cube { serial, .. }) if tex.coordinates == Pair::M01 => serial,
        _ => 0,
    };
    let [x, y, z] = [0, 1, 2].map(|axis| {
        row.word(pixel, axis).open(Content::Cube { axis, serial }, Cause::NoCubeSetUp, row.place)
    });
    Ok(machine.bindings.sample(sampler, &[x?, y?, z?]))
}

pub(super) fn store(dw: Dw, pixel: &mut Pixel, row: Row) {
    let mut spill = |(k, halves, slot): (u8, u8, u16)| {
        let (word, slot) = (*row.word(pixel, k), usize::from(slot));
        if pixel.spills.len() <= slot {
            pixel.spills.resize(slot + 1, Word::default());
        }
        pixel.spills[slot].copy(word, halves);
    };
    match dw {
        // A killed pixel still computes for its neighbours' derivatives.
        Dw::Spill { register, halves, slot } => spill((register, halves, slot)),
        Dw::SpillRow { mask, line } => row_spill(mask, line).for_each(spill),
        Dw::None => {}
        _ => {
            if let Err(undefined) = store_pixel(dw, pixel, row) {
                pixel.output.undefined.get_or_insert(undefined);
            }
        }
    }
}

fn store_pixel(dw: Dw, pixel: &mut Pixel, row: Row) -> Result<(), Undefined> {
    if pixel.killed? {
        return Ok(());
    }
    let holds = |pixel: &Pixel, k: u8, half: Part, loaded: Word| {
        let intact = Ok(row.get(pixel, k, half)?) == loaded.get(half, row.register(k), row.place);
        intact.then_some(()).ok_or(Undefined { cause: Cause::NotTheLoadedValue, place: row.place })
    };
    match dw {
        Dw::Color { target, pair } => {
            pixel.output.colors[usize::from(target)] = Some(color(pixel, row, pair))
        }
        Dw::Stencil(pair) => holds(pixel, pair.first(), Part::Fx10Low, STENCIL)?,
        Dw::Depth => {
            for half in [Part::Fx10Low, Part::Fx10High] {
                holds(pixel, 3, half, Word::from_bits(pixel.input.depth))?;
            }
            pixel.output.stores_depth = true;
        }
        _ => {}
    }
    Ok(())
}
