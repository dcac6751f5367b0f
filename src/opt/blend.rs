//! Blending and the colour mask. AR20 has no unit for either, so the program loads the old colour and computes.

use crate::ir::{Graph, Op, Value};
use crate::model::format::TargetFormat;
use crate::model::interface::DriverValue;
use crate::model::options::{Blend, BlendEquation, BlendFactor, BlendRule};
use crate::model::source::Origin;

const ALPHA: u8 = 3;

/// A blend factor: a value, or one minus it.
#[derive(Clone, Copy, PartialEq)]
struct Factor {
    value: Value,
    complement: bool,
}

/// Computes what a pixel becomes from the shader's colour.
pub(super) struct Blender<'a> {
    pub graph: &'a mut Graph,
    pub blend: Blend,
    pub target: u8,
    pub format: TargetFormat,
    /// The shader's colour, not clamped yet.
    pub color: [Value; 4],
    pub origin: Origin,
}

impl Blender<'_> {
    pub fn channel(&mut self, channel: u8) -> Value {
        let BlendRule { equation, source, destination } =
            if channel == ALPHA { self.blend.alpha } else { self.blend.color };
        let (new, old, origin) = (self.source(channel), self.destination(channel), self.origin);
        let (of_new, of_old) = (self.factor(source, channel), self.factor(destination, channel));
        if equation == BlendEquation::Add
            && of_new.value == of_old.value
            && of_new.complement != of_old.complement
        {
            let (from, to) = if of_old.complement { (old, new) } else { (new, old) };
            return self.graph.add(Op::Mix, &[from, to, of_new.value], origin);
        }
        let (new_term, old_term) = (self.scaled(new, of_new), self.scaled(old, of_old));
        match equation {
            BlendEquation::Add => self.graph.binary(Op::Add, old_term, new_term, origin),
            BlendEquation::Subtract => self.graph.sub(new_term, old_term, origin),
            BlendEquation::ReverseSubtract => self.graph.sub(old_term, new_term, origin),
            BlendEquation::Min => self.graph.binary(Op::Min, new, old, origin),
            BlendEquation::Max => self.graph.binary(Op::Max, new, old, origin),
        }
    }

    fn source(&mut self, channel: u8) -> Value {
        let value = self.color[usize::from(channel)];
        if self.format.is_float() { value } else { self.graph.unary(Op::Sat, value, self.origin) }
    }

    fn destination(&mut self, channel: u8) -> Value {
        self.graph.destination(self.target, self.format, channel, self.origin)
    }

    fn constant(&mut self, channel: u8) -> Value {
        let value = match self.blend.constant {
            Some(color) => self.graph.constant(color[usize::from(channel)]),
            None => self.graph.add(Op::Driver(DriverValue::BlendColor(channel)), &[], self.origin),
        };
        if self.format.is_float() { value } else { self.graph.unary(Op::Sat, value, self.origin) }
    }

    fn factor(&mut self, factor: BlendFactor, channel: u8) -> Factor {
        use BlendFactor::*;
        let value = match factor {
            Zero | One => self.graph.boolean(factor == One),
            SrcColor | OneMinusSrcColor => self.source(channel),
            SrcAlpha | OneMinusSrcAlpha => self.source(ALPHA),
            DstColor | OneMinusDstColor => self.destination(channel),
            DstAlpha | OneMinusDstAlpha => self.destination(ALPHA),
            ConstantColor | OneMinusConstantColor => self.constant(channel),
            ConstantAlpha | OneMinusConstantAlpha => self.constant(ALPHA),
            SrcAlphaSaturate if channel == ALPHA => self.graph.constant(1.0),
            SrcAlphaSaturate => {
                let (new, old) = (self.source(ALPHA), self.destination(ALPHA));
                let room = self.one_minus(old);
                self.graph.binary(Op::Min, new, room, self.origin)
            }
        };
        let complement = matches!(
            factor,
            OneMinusSrcColor
                | OneMinusSrcAlpha
                | OneMinusDstColor
                | OneMinusDstAlpha
                | OneMinusConstantColor
                | OneMinusConstantAlpha
        );
        Factor { value, complement }
    }

    fn one_minus(&mut self, value: Value) -> Value {
        let one = self.graph.constant(1.0);
        self.graph.sub(one, value, self.origin)
    }

    fn scaled(&mut self, value: Value, factor: Factor) -> Value {
        let factor = if factor.complement { self.one_minus(factor.value) } else { factor.value };
        self.graph.binary(Op::Mul, value, factor, self.origin)
    }
}
