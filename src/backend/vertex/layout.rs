//! How much freedom there is in placing uniforms, and the columns of constants that a program reads.
//!
//! A column is one uniform scalar, or the entries of one table, which take one lane of consecutive constants.

use rustc_hash::FxHashMap;

use super::limits::{CONSTANTS, Excess, Resource};
use super::operand::{BankId, ColumnId, FREE_BANK, LANES};
use crate::ir::{Graph, Op, Table, Value};
use crate::model::interface::{Interfaces, UniformScalar};
use crate::model::program::{ConstantLoad, LoadSource};
use crate::model::source::Origin;
use index_vec::{Idx, IndexVec};

/// The rule for placing uniforms.
#[derive(Clone, Debug)]
pub(super) enum Layout {
    /// Each instruction gets the vector that it wants, even if that repeats a uniform.
    Free,
    /// Each uniform vector has one place, which small ones share.
    Tight,
    /// Each uniform is whole, with one vector to a constant.
    Whole(Whole),
}

/// The places of whole uniforms, from constant 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Whole {
    pub loads: Vec<ConstantLoad>,
    pub slots: usize,
    places: FxHashMap<LoadSource, (u8, u8)>,
}

impl Whole {
    /// The constant and the lane of a uniform or a driver value.
    pub fn place(&self, source: LoadSource) -> Option<(u8, u8)> {
        self.places.get(&source).copied()
    }

    fn load(&mut self, slot: usize, component: usize, source: LoadSource) {
        let (slot, component) = (slot as u8, component as u8);
        self.loads.push(ConstantLoad { slot, component, source });
        self.places.insert(source, (slot, component));
    }
}

/// What the driver loads for a value, if it is a leaf that a constant can hold.
pub(super) fn load_source(op: Op) -> Option<LoadSource> {
    match op {
        Op::Const(bits) => Some(LoadSource::Bits(bits)),
        Op::Undef => Some(LoadSource::Bits(0)),
        Op::Uniform(scalar) => Some(LoadSource::Uniform(scalar)),
        Op::Driver(value) => Some(LoadSource::Driver(value)),
        _ => None,
    }
}

/// The first scalar of the vector that `source` is in, its place in that vector, and the vector's size.
fn vector_of(source: LoadSource, interfaces: &Interfaces) -> (LoadSource, usize, usize) {
    match source {
        LoadSource::Uniform(scalar) => {
            let size = u32::from(interfaces.uniform(scalar).shape.components);
            let first = UniformScalar { index: scalar.index - scalar.index % size, ..scalar };
            (LoadSource::Uniform(first), (scalar.index % size) as usize, size as usize)
        }
        _ => (source, 0, 1),
    }
}

impl Layout {
    /// Places every uniform that `graph` reads, in the order of their declarations.
    pub fn whole(graph: &Graph, live: &Table<bool>, interfaces: &Interfaces) -> Result<Layout, Excess> {
        let sources = graph.values().filter(|&value| live[value]).map(|value| graph[value].op);
        let mut sources: Vec<LoadSource> = sources.filter_map(load_source).collect();
        for source in &mut sources {
            if let LoadSource::Uniform(scalar) = source {
                scalar.index = 0;
            }
        }
        sources.sort_unstable();
        sources.dedup();
        let mut whole = Whole::default();
        let mut largest = (0, Origin::NONE);
        for source in sources {
            if let LoadSource::Uniform(first) = source {
                let uniform = interfaces.uniform(first);
                let (size, vectors) =
                    (usize::from(uniform.shape.components), uniform.shape.vectors() as usize);
                largest = if vectors > largest.0 { (vectors, uniform.origin) } else { largest };
                for index in 0..vectors.min(CONSTANTS) * size {
                    let scalar = UniformScalar { index: index as u32, ..first };
                    whole.load(whole.slots + index / size, index % size, LoadSource::Uniform(scalar));
                }
                whole.slots = whole.slots.saturating_add(vectors);
            } else if let LoadSource::Driver(_) = source {
                whole.load(whole.slots, 0, source);
                whole.slots += 1;
            }
        }
        if whole.slots > CONSTANTS {
            return Err(Resource::Constants.exceeded(whole.slots, largest.1));
        }
        Ok(Layout::Whole(whole))
    }

    /// The distance in constants from one entry to the next, if the address register can read them.
    pub fn stride(&self, graph: &Graph, entries: &[Value]) -> Option<i32> {
        let source = |&entry: &Value| load_source(graph[entry].op);
        let is_literal = |entry| matches!(source(entry), Some(LoadSource::Bits(_)));
        match self {
            Layout::Whole(whole) if !entries.iter().all(is_literal) => {
                let place = |entry| whole.place(source(entry)?).map(|(slot, lane)| (i32::from(slot), lane));
                let (first, second) = (place(entries.first()?)?, place(entries.get(1)?)?);
                let stride = second.0 - first.0;
                let in_step = |(step, entry)| place(entry) == Some((first.0 + step * stride, first.1));
                (0..).zip(entries).all(in_step).then_some(stride)
            }
            _ => entries.iter().all(|entry| source(entry).is_some()).then_some(1),
        }
    }
}

/// The bank of a constant of the whole layout, or of an entry of [`Columns::banks`].
fn numbered_bank(number: usize) -> BankId {
    BankId::from_usize(number + 1)
}

/// One column: a range of [`Columns::entries`].
#[derive(Clone, Copy, Debug)]
struct Column {
    start: usize,
    height: usize,
    bank: BankId,
}

/// A bank of the tight layout: columns of one height that always share their constants.
#[derive(Clone, Copy, Debug)]
struct Bank {
    height: usize,
    lanes: usize,
}

/// The columns that a program reads.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    entries: Vec<LoadSource>,
    columns: IndexVec<ColumnId, Column>,
    tables: Vec<ColumnId>,
    banks: Vec<Bank>,
    /// The bank of each vector of each height, and how many of the lanes kept for it are still free.
    reserved: FxHashMap<(LoadSource, usize), (BankId, usize)>,
}

impl Columns {
    pub fn with_capacity(columns: usize) -> Columns {
        Columns {
            entries: Vec::with_capacity(columns),
            columns: IndexVec::with_capacity(columns),
            ..Columns::default()
        }
    }

    pub fn entries(&self, column: ColumnId) -> &[LoadSource] {
        let column = &self.columns[column];
        &self.entries[column.start..][..column.height]
    }

    /// The columns of a bank.
    pub fn in_bank(&self, bank: BankId) -> impl Iterator<Item = ColumnId> {
        self.columns
            .iter_enumerated()
            .filter(move |(_, column)| column.bank == bank)
            .map(|(number, _)| number)
    }

    /// The column and the bank of `entries`. Equal tables are one column.
    pub fn add(
        &mut self,
        entries: &[LoadSource],
        layout: &Layout,
        interfaces: &Interfaces,
    ) -> (ColumnId, BankId) {
        let number = self.columns.next_idx();
        if entries.len() > 1 {
            if let Some(&known) = self.tables.iter().find(|&&table| self.entries(table) == entries) {
                return (known, self.columns[known].bank);
            }
            self.tables.push(number);
        }
        let bank = match layout {
            Layout::Free => FREE_BANK,
            Layout::Tight => self.reserve(entries, interfaces),
            Layout::Whole(whole) => {
                whole.place(entries[0]).map_or(FREE_BANK, |(slot, _)| numbered_bank(slot.into()))
            }
        };
        self.columns.push(Column { start: self.entries.len(), height: entries.len(), bank });
        self.entries.extend_from_slice(entries);
        (number, bank)
    }

    /// The first bank with room for the whole vector that the column is a component of.
    fn reserve(&mut self, entries: &[LoadSource], interfaces: &Interfaces) -> BankId {
        let (vector, _, size) = vector_of(entries[0], interfaces);
        let height = entries.len();
        if let Some((bank, free @ 1..)) = self.reserved.get_mut(&(vector, height)) {
            *free -= 1;
            return *bank;
        }
        let has_room = |bank: &Bank| bank.height == height && bank.lanes + size <= LANES;
        let place = self.banks.iter().position(has_room).unwrap_or_else(|| {
            self.banks.push(Bank { height, lanes: 0 });
            self.banks.len() - 1
        });
        self.banks[place].lanes += size;
        self.reserved.insert((vector, height), (numbered_bank(place), size - 1));
        numbered_bank(place)
    }
}
