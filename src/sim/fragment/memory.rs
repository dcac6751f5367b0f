//! Loads and stores: colours, depth, stencil and spills.

use std::array::from_fn;

use super::word::Word;
use super::{Pixel, Row, Scene};
use crate::isa::fragment::{Dw, Pair, Pseq};
use crate::isa::number::{FX10_STEP, Part, byte_to_fx10, from_fx10, fx10_to_byte, to_fx10};
use crate::model::format::{Channels, LogicOp};
use crate::sim::fault::{Cause, Undefined};

type Color = Result<[f32; 4], Undefined>;

/// There is no stencil surface. A load gives this, and a store must still find it.
const STENCIL: Word = Word::from_bits(0x5a);

pub(super) fn set_color(pixel: &mut Pixel, row: Row, pair: Pair, channels: Channels, color: Color) {
    for (channel, offset, part) in channels.places() {
        row.word(pixel, pair.first() + offset).set(part, color.map(|color| color[usize::from(channel)]));
    }
}

fn color(pixel: &Pixel, row: Row, pair: Pair, channels: Channels) -> Color {
    let mut color = [0.0; 4];
    for (channel, offset, part) in channels.places() {
        color[usize::from(channel)] = row.get(pixel, pair.first() + offset, part)?;
    }
    Ok(color)
}

/// What a store of fx10 makes of the colour in `pair`.
fn bytes(pixel: &Pixel, row: Row, pair: Pair) -> Result<[u8; 4], Undefined> {
    Ok(color(pixel, row, pair, Channels::Fixed)?.map(|value| fx10_to_byte(to_fx10(value))))
}

fn fractions(bytes: [u8; 4]) -> [f32; 4] {
    bytes.map(|byte| f32::from(byte) / 255.0)
}

/// The bytes of the pixel's old colour. One beyond the target's edge reads 0.
fn old_bytes(target: u8, pixel: &Pixel, scene: &Scene) -> Result<[u8; 4], Undefined> {
    pixel.input.index.map_or(Ok([0; 4]), |index| scene.target.load_bytes(target, index))
}

/// The format of a raw pixel is unknown. Here each half holds a byte, so that fx10 moves keep it.
fn raw(bytes: [u8; 4]) -> [f32; 4] {
    bytes.map(|byte| f32::from(byte) * FX10_STEP)
}

/// The colour in `m0 m1`, combined bit by bit with the raw pixel in `m2 m3`.
fn combined(target: u8, pixel: &Pixel, row: Row, scene: &Scene) -> Color {
    let (new, old) = (bytes(pixel, row, Pair::M01)?, old_bytes(target, pixel, scene)?);
    if color(pixel, row, Pair::M23, Channels::Fixed)? != raw(old) {
        return Err(Undefined { cause: Cause::NotTheLoadedValue, place: row.place });
    }
    let own = scene.surfaces[usize::from(target)].logic_op.and_then(LogicOp::code);
    // An operation's number is its truth table.
    let table = own.or(scene.target.logic_op.code()).unwrap_or(0);
    Ok(fractions(from_fn(|channel| {
        let (new, old) = (new[channel], old[channel]);
        let rows = [new & old, new & !old, !new & old, !new & !old];
        (0..4).filter(|row| table >> row & 1 != 0).fold(0, |bits, row| bits | rows[row])
    })))
}

/// The register, halves and slot of each part of a whole row's spill.
fn row_spill(mask: u8, line: u16) -> impl Iterator<Item = (u8, u8, u16)> {
    (0..4).map(move |k| (k, mask >> (2 * k) & 3, 4 * line + u16::from(k)))
}

pub(super) fn load(pseq: Pseq, pixel: &mut Pixel, row: Row, scene: &Scene) {
    let mut reload = |(k, halves, slot): (u8, u8, u16)| {
        let saved = pixel.spills.get(usize::from(slot)).copied().unwrap_or_default();
        row.word(pixel, k).copy(saved, halves);
    };
    match pseq {
        Pseq::Spill { register, halves, slot } => reload((register, halves, slot)),
        Pseq::SpillRow { mask, line } => row_spill(mask, line).for_each(reload),
        Pseq::Color { target, pair, .. } => {
            let channels = scene.surfaces[usize::from(target)].format.channels();
            let color = match (channels, pixel.input.index) {
                (Channels::Fixed, _) | (_, None) => old_bytes(target, pixel, scene)
                    .map(|bytes| bytes.map(|byte| from_fx10(byte_to_fx10(byte)))),
                (_, Some(index)) => scene.target.load(target, index),
            };
            set_color(pixel, row, pair, channels, color);
        }
        Pseq::Raw { target, pair } => {
            set_color(pixel, row, pair, Channels::Fixed, old_bytes(target, pixel, scene).map(raw));
        }
        Pseq::Stencil(pair) => row.word(pixel, pair.first()).copy(STENCIL, Part::Fx10Low.halves()),
        Pseq::None | Pseq::Unknown(_) => {}
    }
}

pub(super) fn store(dw: Dw, pixel: &mut Pixel, row: Row, scene: &Scene) {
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
            if let Err(undefined) = store_pixel(dw, pixel, row, scene) {
                pixel.output.undefined.get_or_insert(undefined);
            }
        }
    }
}

fn store_pixel(dw: Dw, pixel: &mut Pixel, row: Row, scene: &Scene) -> Result<(), Undefined> {
    if pixel.killed? {
        return Ok(());
    }
    let holds = |pixel: &Pixel, k: u8, half: Part, loaded: Word| {
        let intact = Ok(row.get(pixel, k, half)?) == loaded.get(half, row.register(k), row.place);
        intact.then_some(()).ok_or(Undefined { cause: Cause::NotTheLoadedValue, place: row.place })
    };
    match dw {
        Dw::Color { target, pair } => {
            let color = match scene.surfaces[usize::from(target)].format.channels() {
                Channels::Fixed => bytes(pixel, row, pair).map(fractions),
                channels => color(pixel, row, pair, channels),
            };
            pixel.output.colors[usize::from(target)] = Some(color);
        }
        Dw::LogicOp { target } => {
            pixel.output.colors[usize::from(target)] = Some(combined(target, pixel, row, scene))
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
