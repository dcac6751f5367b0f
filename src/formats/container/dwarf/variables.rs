//! Writes variables and parameters with their types and location lists.
//!
//! Every scalar is described as a 4-byte float, whatever its type in the source, as that is how AR20 holds it.

use std::ops::Range;

use gimli::constants::*;
use smallvec::SmallVec;

use super::bytes::{Bytes, Entry, Info, Lists, Reference};
use super::locations::Locator;
use super::{Unit, expression};
use crate::model::interface::Scalar;
use crate::model::variables::{Role, Type, Variables};

const SCALAR_BYTES: u32 = 4;

/// What the entries of one stage's variables are made from.
pub(super) struct Describer<'a> {
    all: &'a Variables,
    sizes: Vec<u32>,
    float: Reference,
    types: Vec<Reference>,
    locator: Locator<'a>,
    /// Room for the steps at which a variable moves, and for one of its expressions.
    edges: Vec<u32>,
    expression: Bytes,
}

impl Unit<'_> {
    pub(super) fn variable(&mut self, index: usize, is_in_function: bool) {
        let Some(describer) = &mut self.describer else { return };
        let variable = &describer.all.variables[index];
        let is_parameter = variable.role == Role::Parameter && is_in_function;
        let mut entry =
            self.out.info.entry(if is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable }, false);
        if variable.name.is_empty() {
            name(&mut entry, &describer.all.type_name(variable.ty));
        }
        name(&mut entry, &variable.name);
        entry.reference(DW_AT_type, describer.types[variable.ty as usize]);
        if let Some(site) = self.sources.site(variable.origin).filter(|site| site.line != 0) {
            entry.number(DW_AT_decl_file, self.files.number(site.file));
            entry.number(DW_AT_decl_line, site.line);
        }
        if let Some(list) = describer.location_list(index, &mut self.out.locations) {
            entry.offset(DW_AT_location, list);
        }
        entry.end();
    }
}

impl<'a> Describer<'a> {
    /// Writes the types, if there are any variables.
    pub fn new(all: &'a Variables, info: &mut Info) -> Option<Self> {
        all.variables.first()?;
        let (sizes, float) = (all.sizes(), scalar_type(info, "float"));
        Some(Describer {
            all,
            types: types(all, &sizes, float, info),
            sizes,
            float,
            locator: Locator::new(all),
            edges: Vec::with_capacity(32),
            expression: Bytes::with_capacity(128),
        })
    }

    /// Writes a variable's list, if it has a place: one entry for each run of bytes at which none of its scalars moves.
    fn location_list(&mut self, variable: usize, lists: &mut Lists) -> Option<u32> {
        let size = self.sizes[self.all.variables[variable].ty as usize];
        let (places, tokens) = self.locator.locate(variable as u32);
        let (edges, data) = (&mut self.edges, &mut self.expression);
        edges.clear();
        places.iter().for_each(|place| edges.extend([place.steps.start, place.steps.end]));
        edges.sort_unstable();
        edges.dedup();
        // For each scalar, its places that have not ended.
        let mut scalars: SmallVec<[_; 16]> = places.chunk_by(|a, b| a.scalar == b.scalar).collect();
        let piece = |data: &mut Bytes, scalars: u32| {
            if scalars > 0 && size > 1 {
                data.byte(DW_OP_piece.0);
                data.unsigned(SCALAR_BYTES * scalars);
            }
        };
        let mut list = None;
        for edge in edges.windows(2) {
            data.0.clear();
            let mut described = 0;
            for places in &mut scalars {
                if places.first().is_some_and(|place| place.steps.end <= edge[0]) {
                    *places = &places[1..];
                }
                let Some(place) = places.first().filter(|place| place.steps.start <= edge[0]) else {
                    continue;
                };
                piece(data, place.scalar - described);
                expression::write(data, &tokens[place.tokens.clone()], self.float);
                piece(data, 1);
                described = place.scalar + 1;
            }
            if described == 0 {
                continue;
            }
            piece(data, size.saturating_sub(described));
            for bytes in &bytes_of(&self.all.steps[edge[0] as usize..edge[1] as usize]) {
                list.get_or_insert_with(|| lists.start_list());
                lists.bytes.byte(DW_LLE_offset_pair.0);
                [bytes.start, bytes.end, data.offset()].into_iter().for_each(|it| lists.bytes.unsigned(it));
                lists.bytes.extend(&data.0);
            }
        }
        let start = list?;
        lists.bytes.byte(DW_LLE_end_of_list.0);
        Some(lists.end_list(start))
    }
}

/// The runs of bytes that some steps take. Each unit of the fragment pipeline has a table of its own.
fn bytes_of(steps: &[Range<u32>]) -> SmallVec<[Range<u32>; 5]> {
    let mut runs = SmallVec::<[Range<u32>; 5]>::new();
    for step in steps.iter().filter(|step| !step.is_empty()) {
        match runs.iter_mut().rev().take(5).find(|run| run.end == step.start) {
            Some(run) => run.end = step.end,
            None => runs.push(step.clone()),
        }
    }
    runs
}

fn name(entry: &mut Entry, name: &str) {
    if !name.is_empty() {
        entry.string(DW_AT_name, name);
    }
}

fn types(all: &Variables, sizes: &[u32], float: Reference, info: &mut Info) -> Vec<Reference> {
    let mut types: Vec<Reference> = Vec::with_capacity(all.types.len());
    for (index, ty) in (0..).zip(&all.types) {
        types.push(match *ty {
            Type::Scalar(Scalar::F32) => float,
            Type::Scalar(_) => scalar_type(info, &all.type_name(index)),
            Type::Array { part, count } => array_type(info, types[part as usize], count),
            Type::Vector { part, count } | Type::Matrix { part, count } => {
                let array = array_type(info, types[part as usize], count);
                let mut entry = info.entry(DW_TAG_typedef, false);
                name(&mut entry, &all.type_name(index));
                entry.reference(DW_AT_type, array);
                entry.end()
            }
            Type::Struct { name: ref own, ref members } => {
                let mut entry = info.entry(DW_TAG_structure_type, true);
                name(&mut entry, own);
                entry.number(DW_AT_byte_size, SCALAR_BYTES * sizes[index as usize]);
                let (whole, mut offset) = (entry.end(), 0_u32);
                for member in members {
                    let mut entry = info.entry(DW_TAG_member, false);
                    name(&mut entry, &member.name);
                    entry.reference(DW_AT_type, types[member.ty as usize]);
                    entry.number(DW_AT_data_member_location, offset);
                    entry.end();
                    offset += SCALAR_BYTES * sizes[member.ty as usize];
                }
                info.end_children();
                whole
            }
        });
    }
    types
}

fn scalar_type(info: &mut Info, name: &str) -> Reference {
    let mut entry = info.entry(DW_TAG_base_type, false);
    entry.string(DW_AT_name, name);
    entry.number(DW_AT_encoding, DW_ATE_float.0);
    entry.number(DW_AT_byte_size, SCALAR_BYTES);
    entry.end()
}

fn array_type(info: &mut Info, element: Reference, count: u32) -> Reference {
    let mut entry = info.entry(DW_TAG_array_type, true);
    entry.reference(DW_AT_type, element);
    let array = entry.end();
    let mut range = info.entry(DW_TAG_subrange_type, false);
    range.number(DW_AT_count, count);
    range.end();
    info.end_children();
    array
}
