//! The rules between the two stages of a program that only their sources show.
//!
//! The linker sees what is live, and refuses what cannot work. GLSL ES also asks that declarations agree.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Shader;
use super::tree::Variable;
use super::types::{Base, Type};
use crate::frontend::glsl::locate::Class;
use crate::model::diagnostic::Code;

/// Whether two types of two shaders are the same. `same` has the pairs of structs that are known to be.
fn is_same(shaders: [&Shader; 2], types: [Type; 2], same: &mut FxHashSet<[u32; 2]>) -> bool {
    let [Base::Struct(a), Base::Struct(b)] = types.map(|ty| ty.base) else { return types[0] == types[1] };
    let (first, second) = (&shaders[0].tree.structs[a], &shaders[1].tree.structs[b]);
    let is_same = same.contains(&[a, b])
        || first.members.len() == second.members.len()
            && std::iter::zip(&first.members, &second.members).all(|(x, y)| {
                shaders[0].names[x.name] == shaders[1].names[y.name]
                    && x.is_row_major == y.is_row_major
                    && is_same(shaders, [x.ty, y.ty], same)
            });
    same.extend(is_same.then_some([a, b]));
    is_same && types[0].length == types[1].length
}

/// How two declarations of one name differ, and whether the program cannot be right because of that.
fn difference(
    shaders: [&Shader; 2],
    pair: [&Variable; 2],
    class: Class,
    same: &mut FxHashSet<[u32; 2]>,
) -> Option<(String, bool)> {
    let [ours, theirs] = pair;
    let matters = theirs.uses > 0 && (ours.uses > 0 || class == Class::Varying);
    if !is_same(shaders, [ours.ty, theirs.ty], same) {
        let [vertex, fragment] =
            [0, 1].map(|side| shaders[side].tree.structs.spell(pair[side].ty, &shaders[side].names));
        if vertex == fragment {
            return Some(("has other members here than in the vertex shader".into(), matters));
        }
        return Some((format!("is `{fragment}` here, but `{vertex}` in the vertex shader"), matters));
    }
    if ours.is_flat != theirs.is_flat {
        return Some(("is `flat` in only one stage".into(), matters));
    }
    if class == Class::Uniform && matters && ours.precision != theirs.precision {
        return Some(("has another precision here than in the vertex shader".into(), false));
    }
    (theirs.is_invariant && !ours.is_invariant)
        .then(|| ("is `invariant` here, but not in the vertex shader".into(), false))
}

/// Compares two shaders without errors. What it finds goes to the fragment shader's report.
pub(in crate::frontend::glsl) fn check_pair(vertex: &Shader, fragment: &mut Shader) {
    let (mut found, mut same) = (Vec::new(), FxHashSet::default());
    for (class, noun) in
        [(Class::Varying, "varying"), (Class::Uniform, "uniform"), (Class::Block, "uniform block")]
    {
        let declared: FxHashMap<&str, &Variable> = vertex.variables(class).collect();
        for (name, theirs) in fragment.variables(class) {
            let ours = declared.get(name).copied();
            let difference = match ours {
                Some(ours) => difference([vertex, fragment], [ours, theirs], class, &mut same),
                // The linker refuses it if it is live.
                None if class == Class::Varying && theirs.uses > 0 => {
                    Some(("is used here, but the vertex shader does not declare it".into(), false))
                }
                None => None,
            };
            let Some((text, is_error)) = difference else { continue };
            found.push((
                theirs.at,
                format!("the {noun} `{name}` {text}"),
                is_error,
                ours.map(|ours| ours.at),
            ));
        }
    }
    for (at, message, is_error, other) in found {
        let remark = if is_error {
            fragment.report.error_with(Code::Mismatch, at, message)
        } else {
            fragment.report.tolerate(at, message)
        };
        let remark = remark.help("declare it alike in both stages");
        other.map(|at| remark.see_in(&vertex.report.sources, at, "the vertex shader's"));
    }
}
