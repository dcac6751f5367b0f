//! The built-in functions of textures.

use smallvec::SmallVec;

use super::Checker;
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::token::Token;
use crate::frontend::glsl::es::tree::{Access, Arguments, ExprId, ExprKind, Level, Lookup};
use crate::frontend::glsl::es::types::{Base, Dim, Sampler, Scalar, Type};
use crate::model::interface::Stage;

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) struct Family {
    lookup: Lookup,
    /// In ES 1.00 the name says which sampler it takes.
    sampler: Option<Sampler>,
    pub needed: Extensions,
}

/// `Proj`, then `Lod` or `Grad`, each if it is there. Gives what follows too.
fn variant(suffix: &str) -> (Lookup, &str) {
    let (access, rest) =
        suffix.strip_prefix("Proj").map_or((Access::Plain, suffix), |rest| (Access::Projective, rest));
    let (level, rest) = match (rest.strip_prefix("Lod"), rest.strip_prefix("Grad")) {
        (Some(rest), _) => (Level::Explicit, rest),
        (_, Some(rest)) => (Level::Gradients, rest),
        _ => (Level::Implicit, rest),
    };
    (Lookup { access, level, has_offset: false, has_bias: false }, rest)
}

fn es_100(name: &str, stage: Stage) -> Option<Family> {
    const STEMS: [(&str, Dim); 5] = [
        ("texture2DArray", Dim::Array),
        ("texture2D", Dim::Flat),
        ("textureCube", Dim::Cube),
        ("texture3D", Dim::Volume),
        ("shadow2D", Dim::Flat),
    ];
    let (suffix, dim) = STEMS.iter().find_map(|&(stem, dim)| Some((name.strip_prefix(stem)?, dim)))?;
    let ((lookup, vendor), is_shadow) = (variant(suffix), name.starts_with("shadow"));
    let needed = match (dim, lookup.level, vendor) {
        (_, Level::Implicit, "EXT") if is_shadow => Extensions::SHADOW,
        _ if is_shadow => return None,
        (Dim::Flat | Dim::Cube, Level::Explicit | Level::Gradients, "EXT") => Extensions::LOD,
        (_, Level::Gradients, _) => return None,
        (_, Level::Explicit, _) if stage == Stage::Fragment => return None,
        (Dim::Array, _, "") => Extensions::EXT_ARRAY,
        (Dim::Array, _, "NV") => Extensions::NV_ARRAY,
        (Dim::Volume, _, "") => Extensions::TEXTURE_3D,
        (_, _, "") => Extensions::NONE,
        _ => return None,
    };
    Some(Family { lookup, sampler: Some(Sampler { dim, scalar: Scalar::Float, is_shadow }), needed })
}

fn es_300(name: &str) -> Option<Family> {
    let explicit = |access| Lookup { access, level: Level::Explicit, has_offset: false, has_bias: false };
    let (lookup, rest) = match name.strip_prefix("texelFetch") {
        Some(rest) => (explicit(Access::Texel), rest),
        None if name == "textureSize" => (explicit(Access::Size), ""),
        None => variant(name.strip_prefix("texture")?),
    };
    let lookup = Lookup { has_offset: rest == "Offset", ..lookup };
    (rest.is_empty() || lookup.has_offset).then_some(Family {
        lookup,
        sampler: None,
        needed: Extensions::NONE,
    })
}

/// The parameters after the sampler, without a bias; `None` if the function does not take this sampler.
fn parameters(lookup: Lookup, sampler: Sampler) -> Option<SmallVec<[Type; 5]>> {
    let Sampler { dim, is_shadow, .. } = sampler;
    let (floats, ints) =
        (|count| Type::vector(Scalar::Float, count), |count| Type::vector(Scalar::Int, count));
    let count = dim.coordinates() + u8::from(is_shadow);
    let coordinates = match lookup.access {
        Access::Size => return Some(SmallVec::from_slice(&[Type::INT])),
        Access::Plain => floats(count),
        Access::Projective if !matches!(dim, Dim::Cube | Dim::Array) => floats(count + 1),
        Access::Texel if dim != Dim::Cube && !is_shadow => ints(count),
        _ => return None,
    };
    let mut parameters = SmallVec::from_slice(&[coordinates]);
    match lookup.level {
        Level::Implicit => {}
        _ if lookup.access == Access::Texel => parameters.push(Type::INT),
        _ if dim == Dim::External => return None,
        Level::Explicit if is_shadow && dim != Dim::Flat => return None,
        Level::Explicit => parameters.push(Type::FLOAT),
        Level::Gradients => parameters.extend([floats(dim.axes()); 2]),
    }
    parameters.extend(lookup.has_offset.then(|| ints(dim.axes())));
    let lacks_offset = matches!(dim, Dim::Cube | Dim::External)
        || dim == Dim::Array && is_shadow && lookup.level == Level::Implicit;
    (!lookup.has_offset || !lacks_offset).then_some(parameters)
}

impl Checker<'_> {
    pub(super) fn texture_family(&self, name: Token) -> Option<Family> {
        let text = &self.names[name.name];
        if self.is_es_100() { es_100(text, self.stage) } else { es_300(text) }
    }

    fn takes_bias(&self, lookup: Lookup, sampler: Sampler) -> bool {
        let is_full = sampler.is_shadow && sampler.dim == Dim::Array;
        self.stage == Stage::Fragment && lookup.level == Level::Implicit && !is_full
    }

    /// What a call with these types would do, and its result.
    pub(super) fn find_lookup(&self, family: Family, types: &[Type]) -> Option<(Lookup, Type)> {
        let [Type { base: Base::Sampler(sampler), length: 0 }, ref rest @ ..] = *types else { return None };
        let as_flat =
            Sampler { dim: if sampler.dim == Dim::External { Dim::Flat } else { sampler.dim }, ..sampler };
        let mut wanted =
            parameters(family.lookup, sampler).filter(|_| family.sampler.is_none_or(|it| it == as_flat))?;
        if family.lookup.access == Access::Projective && rest.first() == Some(&Type::VEC4) {
            wanted[0] = Type::VEC4;
        }
        let has_bias = rest.len() > wanted.len() && self.takes_bias(family.lookup, sampler);
        wanted.extend(has_bias.then_some(Type::FLOAT));
        let result = match family.lookup.access {
            Access::Size => Type::vector(
                Scalar::Int,
                if sampler.dim == Dim::Cube { 2 } else { sampler.dim.coordinates() },
            ),
            _ if sampler.is_shadow => Type::FLOAT,
            _ => Type::vector(sampler.scalar, 4),
        };
        (rest == &wanted[..]).then_some((Lookup { has_bias, ..family.lookup }, result))
    }

    /// The overloads that come nearest to a call with these types, for a message.
    pub(super) fn lookup_forms(&self, name: Token, family: Family, types: &[Type]) -> Vec<String> {
        let given = types
            .first()
            .and_then(|ty| if let Base::Sampler(sampler) = ty.base { Some(sampler) } else { None });
        let flat = Sampler { dim: Dim::Flat, scalar: Scalar::Float, is_shadow: false };
        let mut candidates = family.sampler.or(given).into_iter().chain([flat]);
        let Some((sampler, rest)) = candidates.find_map(|it| Some((it, parameters(family.lookup, it)?)))
        else {
            return Vec::new();
        };
        let mut all: Vec<Type> = std::iter::once(Base::Sampler(sampler).into()).chain(rest).collect();
        let mut forms = vec![self.spell_call(name.name, &all)];
        all.push(Type::FLOAT);
        forms.extend(self.takes_bias(family.lookup, sampler).then(|| self.spell_call(name.name, &all)));
        forms
    }

    /// The help for a texture function that only another stage or version has.
    pub(super) fn misplaced_lookup(&self, name: Token) -> Option<String> {
        let text = &self.names[name.name];
        match (self.is_es_100(), es_100(text, Stage::Vertex)) {
            (true, Some(family)) if family.needed == Extensions::NONE => Some(format!(
                "only vertex shaders have it; {} and call `{text}EXT`",
                Extensions::LOD.advice()
            )),
            (false, Some(_)) => {
                Some("GLSL ES 3.00 has `texture`, `textureProj` and `textureLod` for all samplers".into())
            }
            (true, _) => es_300(text).map(|_| "GLSL ES 1.00 has `texture2D` and `textureCube`".into()),
            _ => None,
        }
    }

    pub(super) fn call_lookup(
        &mut self,
        lookup: Lookup,
        result: Type,
        arguments: Arguments,
        name: Token,
    ) -> ExprId {
        let offset = arguments[arguments.len() - 1 - usize::from(lookup.has_bias)];
        if lookup.has_offset && self.tree.constant(offset).is_none() {
            return self.refuse(self.at(offset), "a texel offset must be a constant expression");
        }
        self.node(ExprKind::Texture(lookup, arguments), result, name.at)
    }
}
