//! The variables and constants that the language declares. Each enters the tree at its first use.

use spirv::BuiltIn;

use super::{Checker, Symbol};
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::Token;
use crate::frontend::glsl::es::tree::{Storage, Variable};
use crate::frontend::glsl::es::types::{Member, Precision, Scalar, Type};
use crate::isa::fragment::Dw;
use crate::model::interface::Stage;

/// The colour outputs of the hardware.
pub(super) const DRAW_BUFFERS: u32 = Dw::TARGETS as u32;

/// The limits that NVIDIA's driver reports for Tegra 2, and what follows from them for ES 3.00.
fn limit(name: &str, is_es_100: bool) -> Option<i32> {
    Some(match (name, is_es_100) {
        ("gl_MaxVertexAttribs" | "gl_MaxTextureImageUnits" | "gl_MaxCombinedTextureImageUnits", _) => 16,
        ("gl_MaxVertexUniformVectors", _) => 256,
        ("gl_MaxFragmentUniformVectors", _) => 1024,
        ("gl_MaxVertexTextureImageUnits", _) => 0,
        ("gl_MaxVaryingVectors", true) | ("gl_MaxFragmentInputVectors", false) => 15,
        ("gl_MaxVertexOutputVectors", false) => 16,
        ("gl_MinProgramTexelOffset", false) => -8,
        ("gl_MaxProgramTexelOffset", false) => 7,
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn predeclared(&mut self, name: Token) -> Option<Symbol> {
        let text = &self.names[name.name];
        let has_draw_buffers = !self.is_es_100() || name.extensions.usable.meets(Extensions::DRAW_BUFFERS);
        let number = match text {
            "gl_MaxDrawBuffers" => Some(if has_draw_buffers { DRAW_BUFFERS } else { 1 }),
            _ => limit(text, self.is_es_100()).map(i32::cast_unsigned),
        };
        if let Some(number) = number {
            return Some(Symbol::Constant(self.constant(Type::INT, &[number], name.at)));
        }
        if let Some(&symbol) = self.predeclared.get(&name.name) {
            return Some(symbol);
        }
        let variable = Variable { is_predeclared: true, ..self.predeclared_variable(name)? };
        let symbol = Symbol::Variable(self.tree.variables.insert(variable));
        self.predeclared.insert(name.name, symbol);
        Some(symbol)
    }

    fn predeclared_variable(&mut self, name: Token) -> Option<Variable> {
        let new = |ty, storage| Variable::new(name.name, ty, storage, name.at);
        let built_in = |built_in, ty, storage| Variable { built_in: Some(built_in), ..new(ty, storage) };
        let color =
            |length| Variable { location: Some(0), ..new(Type { length, ..Type::VEC4 }, Storage::Output) };
        let last = |length| Variable {
            loaded_target: Some(0),
            is_const: true,
            ..new(Type { length, ..Type::VEC4 }, Storage::Global)
        };
        let (variable, needed) = match (&self.names[name.name], self.stage, self.is_es_100()) {
            ("gl_DepthRange", ..) => return Some(new(self.depth_range(name.at), Storage::Uniform)),
            ("gl_Position", Stage::Vertex, _) => {
                return Some(built_in(BuiltIn::Position, Type::VEC4, Storage::Output));
            }
            ("gl_PointSize", Stage::Vertex, _) => {
                return Some(built_in(BuiltIn::PointSize, Type::FLOAT, Storage::Output));
            }
            ("gl_VertexID", Stage::Vertex, false) => {
                return Some(built_in(BuiltIn::VertexId, Type::INT, Storage::Input));
            }
            ("gl_InstanceID", Stage::Vertex, false) => {
                return Some(built_in(BuiltIn::InstanceId, Type::INT, Storage::Input));
            }
            (_, Stage::Vertex, _) => return None,
            ("gl_FragCoord", ..) => return Some(built_in(BuiltIn::FragCoord, Type::VEC4, Storage::Input)),
            ("gl_FrontFacing", ..) => {
                return Some(built_in(BuiltIn::FrontFacing, Type::BOOL, Storage::Input));
            }
            ("gl_PointCoord", ..) => {
                return Some(built_in(BuiltIn::PointCoord, Type::vector(Scalar::Float, 2), Storage::Input));
            }
            ("gl_FragDepth", _, false) => {
                return Some(built_in(BuiltIn::FragDepth, Type::FLOAT, Storage::Output));
            }
            ("gl_FragColor", _, true) => return Some(color(0)),
            ("gl_FragData", _, true) => return Some(color(DRAW_BUFFERS)),
            ("gl_LastFragColor", ..) => (last(0), Extensions::NV_FETCH),
            ("gl_LastFragColorARM", ..) => (last(0), Extensions::ARM_FETCH),
            ("gl_LastFragData", _, true) => {
                (last(DRAW_BUFFERS), Extensions::NV_FETCH.with(Extensions::EXT_FETCH))
            }
            _ => return None,
        };
        self.needs_extension(name, needed);
        Some(variable)
    }

    fn depth_range(&mut self, at: Span) -> Type {
        let precision = Some(Precision::High);
        let member = |name| Member { name, ty: Type::FLOAT, precision, is_row_major: false, at };
        let members = ["near", "far", "diff"].map(|name| member(self.names.intern(name)));
        self.tree.structs.add(self.names.intern("gl_DepthRangeParameters"), members.into(), false, at).into()
    }

    /// Checks the colour outputs against each other, and cuts the predeclared arrays down to what is used.
    pub(super) fn finish_outputs(&mut self, is_all_invariant: bool, usable: Extensions) {
        for variable in self.tree.variables.values_mut() {
            variable.is_invariant |=
                is_all_invariant && variable.storage == Storage::Output && self.stage == Stage::Vertex;
            if !variable.is_predeclared || !variable.ty.is_array() {
                continue;
            }
            if variable.uses == variable.indexed_uses {
                variable.ty.length = variable.reach.max(1);
            }
            if variable.reach > 1 && !usable.meets(Extensions::DRAW_BUFFERS) {
                let message = format!(
                    "`{}` has more than one element only with an extension",
                    &self.names[variable.name]
                );
                self.report.tolerate(variable.at, message).help(Extensions::DRAW_BUFFERS.advice());
            }
        }
        let is_color = |it: &&Variable| {
            self.stage == Stage::Fragment && it.storage == Storage::Output && it.built_in.is_none()
        };
        let colors: Vec<&Variable> = self
            .tree
            .variables
            .values()
            .filter(is_color)
            .filter(|it| !it.is_predeclared || it.uses > 0)
            .collect();
        let [first, second, ..] = colors[..] else { return };
        if first.is_predeclared {
            let message = "a shader may use `gl_FragColor` or `gl_FragData`, but not both";
            self.report
                .error(second.at, message)
                .see(first.at, "the other")
                .help("write `gl_FragData[0]` for `gl_FragColor`");
        } else if let Some(open) = colors.iter().find(|output| output.location.is_none()) {
            let message =
                format!("`{}` is one of several outputs, so it needs a location", &self.names[open.name]);
            self.report.error(open.at, message).help("declare it with `layout(location = N)`");
        }
    }
}
