//! Declares the members of a block so that a C compiler puts each at its offset.
//!
//! Every scalar has 4 bytes and all padding is spelt out, so the layout is the same under every ABI. Structs and
//! arrays of structs are put together again from the names of their leaves.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::formats::c_names;
use crate::model::interface::{Layout, Scalar, Shape};

const WORD: u64 = 4;
/// Structs that are nested deeper are flattened.
const MAX_DEPTH: usize = 8;

/// A scalar, vector or matrix, or an array of them.
pub(super) struct Member {
    /// The structs around it, each with its index if it is an element of an array, and then its own name.
    path: Vec<(String, Option<u64>)>,
    offset: u64,
    scalar: Scalar,
    /// The length and the stride of each dimension, down to the components.
    axes: Vec<(u64, u64)>,
    row_major: bool,
}

impl Member {
    pub fn laid_out(name: &str, shape: &Shape, layout: &Layout) -> Self {
        let arrays = shape.dimensions.iter().zip(&layout.array_strides);
        let mut axes: Vec<(u64, u64)> =
            arrays.map(|(&length, &stride)| (length.into(), stride.into())).collect();
        let (columns, rows) = (u64::from(shape.columns), u64::from(shape.components));
        let row_major = layout.row_major && columns > 1;
        let (vectors, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
        axes.extend((columns > 1).then_some((vectors, layout.matrix_stride.into())));
        axes.push((lanes, WORD));
        Member { path: path(name), offset: layout.offset.into(), scalar: shape.scalar, axes, row_major }
    }

    pub fn packed(name: &str, shape: &Shape, offset: u64) -> Self {
        let matrix = (shape.columns > 1).then_some(shape.columns.into());
        let lengths = shape.dimensions.iter().copied().chain(matrix).chain([shape.components.into()]);
        let mut axes: Vec<(u64, u64)> = lengths.map(|length| (length.into(), 0)).collect();
        let mut size = WORD;
        for (length, stride) in axes.iter_mut().rev() {
            (*stride, size) = (size, size.saturating_mul(*length));
        }
        Member { path: path(name), offset, scalar: shape.scalar, axes, row_major: false }
    }

    /// The offset after its last scalar.
    pub fn end(&self) -> u64 {
        let spans = self.axes.iter().map(|&(length, stride)| length.saturating_sub(1).saturating_mul(stride));
        spans.fold(self.offset.saturating_add(WORD), u64::saturating_add)
    }

    /// The dimensions of a C array with its strides, in which padding is further elements.
    fn dimensions(&self) -> Option<Vec<u64>> {
        let inner = self.axes.windows(2).map(|pair| {
            let ((_, outer), (length, stride)) = (pair[0], pair[1]);
            outer.checked_div(stride).filter(|&room| room * stride == outer && room >= length)
        });
        let mut dimensions = [Some(self.axes[0].0)].into_iter().chain(inner).collect::<Option<Vec<u64>>>()?;
        dimensions.pop_if(|lanes| *lanes == 1);
        Some(dimensions)
    }

    /// Its declaration, and the offset after it. If the next member lies in its last padding, as HLSL allows, it
    /// becomes a flat array.
    fn declare(&self, name: &str, limit: u64) -> (String, u64) {
        let scalar = match self.scalar {
            Scalar::F32 => "float",
            Scalar::I32 => "int32_t",
            Scalar::U32 | Scalar::Bool => "uint32_t",
        };
        let (length, stride) = self.axes[0];
        let end = self.offset.saturating_add(length.saturating_mul(stride));
        let mut notes = Vec::from_iter(self.row_major.then(|| "by rows".to_owned()));
        let (dimensions, end) = match self.dimensions().filter(|_| end <= limit) {
            Some(dimensions) => {
                let lanes = self.axes[self.axes.len() - 1].0;
                let padded =
                    dimensions.last().filter(|&&room| dimensions.len() == self.axes.len() && room > lanes);
                notes.extend(padded.map(|room| format!("{lanes} of each {room} used")));
                (dimensions, end)
            }
            None => {
                let strides = self
                    .axes
                    .iter()
                    .map(|(length, stride)| format!("{length} at steps of {}", stride / WORD));
                notes.push(strides.collect::<Vec<_>>().join(", each "));
                (vec![(self.end() - self.offset) / WORD], self.end())
            }
        };
        let dimensions: String = dimensions.iter().map(|length| format!("[{length}]")).collect();
        let notes = if notes.is_empty() { String::new() } else { format!(" /* {} */", notes.join("; ")) };
        (format!("{scalar} {name}{dimensions};{notes}"), end)
    }
}

fn path(name: &str) -> Vec<(String, Option<u64>)> {
    let parts: Vec<&str> = name.splitn(MAX_DEPTH, '.').collect();
    let step = |(depth, &part): (usize, &&str)| {
        let element = part.strip_suffix(']').and_then(|part| part.rsplit_once('['));
        match element.and_then(|(array, index)| Some((array, index.parse().ok()?))) {
            Some((array, index)) if depth + 1 < parts.len() => (array.to_owned(), Some(index)),
            _ => (part.to_owned(), None),
        }
    };
    parts.iter().enumerate().map(step).collect()
}

/// The lines between the braces of a block's struct. `None` if members overlap or are not aligned.
pub(super) fn body(mut members: Vec<Member>) -> Option<String> {
    let is_aligned = |member: &Member| {
        member.offset.is_multiple_of(WORD)
            && member.axes.iter().all(|&(length, stride)| length > 0 && stride % WORD == 0)
    };
    if !members.iter().all(|member| is_aligned(member) && member.end() <= i32::MAX as u64) {
        return None;
    }
    members.sort_by_key(|member| member.offset);
    Some(Body::of(&members, 0, 0, u64::MAX)?.text)
}

/// The members of one struct so far.
struct Body {
    text: String,
    depth: usize,
    /// The offset in the block after the last of them.
    end: u64,
    taken: BTreeSet<String>,
}

impl Body {
    /// The struct at `start` whose members are the names at `depth`. Nothing in it reaches past `limit`.
    fn of(members: &[Member], depth: usize, start: u64, limit: u64) -> Option<Body> {
        let mut body = Body { text: String::new(), depth, end: start, taken: BTreeSet::new() };
        let is_struct = |member: &Member| member.path.len() > depth + 1;
        let together =
            |a: &Member, b: &Member| is_struct(a) && is_struct(b) && a.path[depth].0 == b.path[depth].0;
        for (group, limit) in with_limits(members.chunk_by(together).collect(), limit) {
            let first = &group[0];
            body.pad_to(first.offset)?;
            if is_struct(first) {
                body.add_structs(group, limit)?;
            } else {
                let (line, end) = first.declare(&body.name(&first.path[depth].0, start), limit);
                body.line(&line);
                body.end = end;
            }
        }
        Some(body)
    }

    /// Adds a struct, or an array of them. Where the elements are not all listed, or not evenly, each stands alone.
    fn add_structs(&mut self, group: &[Member], limit: u64) -> Option<()> {
        let depth = self.depth;
        let elements: Vec<&[Member]> = group.chunk_by(|a, b| a.path[depth].1 == b.path[depth].1).collect();
        let name = &group[0].path[depth].0;
        if let Some((element, end)) = Body::array(&elements, depth, limit) {
            let name = self.name(name, 0);
            self.nest(&element, &format!("{name}[{}]", elements.len()), end);
            return Some(());
        }
        for (element, limit) in with_limits(elements, limit) {
            self.pad_to(element[0].offset)?;
            let inner = Body::of(element, depth + 1, element[0].offset, limit)?;
            let index = element[0].path[depth].1.map_or(String::new(), |index| format!("_{index}"));
            let name = self.name(&format!("{name}{index}"), 0);
            self.nest(&inner.text, &name, inner.end);
        }
        Some(())
    }

    /// The body that all `elements` share, and the offset after the last.
    fn array(elements: &[&[Member]], depth: usize, limit: u64) -> Option<(String, u64)> {
        let mut end = elements[0][0].offset;
        let stride = elements.get(1).map(|second| second[0].offset - end);
        let mut shared = None;
        for (element, index) in elements.iter().zip(0..) {
            let next = stride.map(|stride| end + stride);
            let is_in_place = element[0].offset == end && element[0].path[depth].1 == Some(index);
            let mut body =
                Body::of(element, depth + 1, end, next.unwrap_or(limit)).filter(|_| is_in_place)?;
            body.pad_to(next.unwrap_or(body.end))?;
            end = body.end;
            if end > limit || *shared.get_or_insert_with(|| body.text.clone()) != body.text {
                return None;
            }
        }
        Some((shared?, end))
    }

    /// A member without a name goes by its offset in the struct that starts at `start`.
    fn name(&mut self, name: &str, start: u64) -> String {
        let unnamed = format!("at_{}", self.end - start);
        c_names::identifier(if name.is_empty() { &unnamed } else { name }, &mut self.taken)
    }

    fn nest(&mut self, inner: &str, declarator: &str, end: u64) {
        self.line("struct {");
        self.text += inner;
        self.line(&format!("}} {declarator};"));
        self.end = end;
    }

    fn pad_to(&mut self, offset: u64) -> Option<()> {
        let words = offset.checked_sub(self.end)? / WORD;
        if words > 0 {
            let name = c_names::identifier(&format!("_pad{}", self.taken.len()), &mut self.taken);
            self.line(&format!("uint32_t {name}[{words}];"));
        }
        self.end = offset;
        Some(())
    }

    fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{:1$}{line}", "", 4 * (self.depth + 1));
    }
}

/// Each group with the offset of the next, and the last with `limit`.
fn with_limits(groups: Vec<&[Member]>, limit: u64) -> Vec<(&[Member], u64)> {
    let limits = groups.iter().skip(1).map(|next| next[0].offset).chain([limit]);
    groups.iter().copied().zip(limits).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(name: &str, offset: u32, components: u8, array: Option<(u32, u32)>) -> Member {
        let dimensions = array.iter().map(|array| array.0).collect();
        let layout = Layout {
            offset,
            array_strides: array.iter().map(|array| array.1).collect(),
            ..Layout::default()
        };
        Member::laid_out(name, &Shape { scalar: Scalar::F32, components, columns: 1, dimensions }, &layout)
    }

    fn flat(members: Vec<Member>) -> Option<String> {
        body(members).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_member_in_the_padding_of_an_array_makes_it_flat() {
        let with_next_at =
            |offset| flat(vec![floats("a", 0, 3, Some((2, 16))), floats("b", offset, 1, None)]);
        assert_eq!(with_next_at(32).unwrap(), "float a[2][4]; /* 3 of each 4 used */ float b;");
        assert_eq!(
            with_next_at(28).unwrap(),
            "float a[7]; /* 2 at steps of 4, each 3 at steps of 1 */ float b;"
        );
        assert_eq!([with_next_at(24), with_next_at(34)], [None, None]);
    }

    #[test]
    fn only_evenly_listed_structs_are_an_array() {
        let with =
            |name, offset| flat(vec![floats("s[0].x", 0, 2, None), floats(name, offset, 2, None)]).unwrap();
        assert_eq!(with("s[1].x", 16), "struct { float x[2]; uint32_t _pad1[2]; } s[2];");
        assert_eq!(with("s[2].x", 8), "struct { float x[2]; } s_0; struct { float x[2]; } s_2;");
    }

    #[test]
    fn any_name_becomes_an_identifier_of_its_own() {
        let names = ["class", "class_", "", "*/ x\n#é", "__y", "NULL", "1"];
        let members = names.iter().zip(0..).map(|(name, index)| floats(name, 4 * index, 1, None)).collect();
        let expected = ["class_", "class__2", "at_8", "m___x___", "m__y", "NULL_", "m_1"];
        assert_eq!(flat(members).unwrap(), expected.map(|name| format!("float {name};")).join(" "));
    }
}
