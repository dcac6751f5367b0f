//! Texture fetches. The pixels of a quad fetch together, since the level of detail comes from all four.

use std::array::from_fn;

use super::memory::set_color;
use super::word::{Content, Word};
use super::{Pixel, Row};
use crate::isa::fragment::{Pair, Tex};
use crate::isa::number::Part;
use crate::model::format::{Channels, Level};
use crate::model::interface::TextureKind;
use crate::sim::fault::{Cause, Undefined};
use crate::sim::{Lookup, Machine};

pub(super) fn fetch(tex: Tex, quad: &mut [Pixel; 4], row: Row, machine: &Machine) {
    let sampler = machine.fragment.samplers[usize::from(tex.sampler)];
    let entry = &machine.code.program.interfaces.fragment.samplers[sampler as usize];
    let channels = entry.view.format.channels(tex.second_half);
    let places = quad.each_mut().map(|pixel| coordinates(tex, entry.kind, pixel, row));
    let gradients = gradients(places);
    let level = match tex {
        Tex { bias: true, .. } => Level::Bias,
        Tex { level: true, .. } => Level::Explicit,
        _ => Level::Implicit,
    };
    for (pixel, place) in quad.iter_mut().zip(places) {
        let texel = place.and_then(|place| {
            let lookup = Lookup {
                coordinates: &place[..entry.kind.coordinates()],
                gradients: gradients.ok(),
                level,
                operand: if level == Level::Implicit {
                    0.0
                } else {
                    row.get(pixel, register(tex, 3), Part::Fp20)?
                },
            };
            let texel = machine.bindings.sample(sampler, &lookup);
            texel.ok_or_else(|| gradients.expect_err("only a lack of gradients leaves a texel unknown"))
        });
        match texel {
            Ok(texel) if machine.exact_texels && channels == Channels::Fixed => {
                for (channel, offset, half) in channels.places() {
                    let word = Word::texel(half, texel[usize::from(channel)]);
                    row.word(pixel, tex.result.first() + offset).copy(word, half.halves());
                }
            }
            _ => set_color(pixel, row, tex.result, channels, texel),
        }
    }
}

/// The register of s, t, r, or the bias or level.
fn register(tex: Tex, index: u8) -> u8 {
    (tex.coordinates.first() + index) % 4
}

fn coordinates(tex: Tex, kind: TextureKind, pixel: &mut Pixel, row: Row) -> Result<[f32; 3], Undefined> {
    let serial = match row.word(pixel, 0).content() {
        Some(Content::Cube { serial, .. }) if tex.coordinates == Pair::M01 => serial,
        _ => 0,
    };
    let [s, t, r] = [0, 1, 2].map(|axis| match kind {
        TextureKind::Cube => {
            row.word(pixel, axis).open(Content::Cube { axis, serial }, Cause::NoCubeSetUp, row.place)
        }
        TextureKind::D2 if axis == 2 => Ok(0.0),
        _ => row.get(pixel, register(tex, axis), Part::Fp20),
    });
    Ok([s?, t?, r?])
}

/// The mean change along the quad's rows, and along its columns. Which the hardware takes is not known.
fn gradients([a, b, c, d]: [Result<[f32; 3], Undefined>; 4]) -> Result<[[f32; 3]; 2], Undefined> {
    let [a, b, c, d] = [a?, b?, c?, d?];
    Ok([from_fn(|i| (b[i] - a[i] + d[i] - c[i]) / 2.0), from_fn(|i| (c[i] - a[i] + d[i] - b[i]) / 2.0)])
}
