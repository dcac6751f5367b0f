//! Vector operations on virtual registers: what packing produces and the later passes improve.

use std::fmt::Write;

use super::groups::Groups;
use super::operand::{Addresses, BlockId, Home, Id, LANES, Opcode, Operand, Term, Test};
use crate::model::source::{Origin, SourceMap};

/// The operands of a row: three for the operation, then the value whose flag is tested.
pub(super) const COLUMNS: usize = 4;

/// The column of the tested value.
pub(super) const GUARD: usize = 3;

/// One lane of an operation, or one product of a dot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub op: Opcode,
    pub result: Id,
    pub args: [Operand; COLUMNS],
}

impl Row {
    pub const EMPTY: Row = Row { op: Opcode::Mov, result: Id::FIRST, args: [Operand::NONE; COLUMNS] };
}

/// One operation of one unit. Its results lie in one register, and so does each column of operands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pack {
    pub op: Opcode,
    pub saturate: bool,
    pub test: Test,
    /// It shares the instruction of the pack before it, and runs on the scalar unit.
    pub paired: bool,
    /// A value of the export that also receives the results.
    pub mirror: Option<Id>,
    pub block: BlockId,
    pub origin: Origin,
    len: u8,
    rows: [Row; LANES],
}

impl Pack {
    /// An unconditional operation without rows.
    pub fn new(op: Opcode, block: BlockId, origin: Origin) -> Pack {
        let rows = [Row::EMPTY; LANES];
        Pack {
            op,
            saturate: false,
            test: Test::Always,
            paired: false,
            mirror: None,
            block,
            origin,
            len: 0,
            rows,
        }
    }

    pub fn push(&mut self, row: Row) {
        self.rows[usize::from(self.len)] = row;
        self.len += 1;
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows[..self.len.into()]
    }

    pub fn rows_mut(&mut self) -> &mut [Row] {
        &mut self.rows[..self.len.into()]
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = Operand> + Clone {
        self.rows().iter().map(move |row| row.args[column])
    }

    /// The values that it writes.
    pub fn results(&self) -> impl Iterator<Item = Id> + Clone {
        let count = match self.op {
            Opcode::Jump(_) => 0,
            Opcode::Dot => 1,
            _ => self.len.into(),
        };
        self.rows[..count].iter().map(|row| row.result)
    }

    /// Calls `visit` with each value that it reads.
    pub fn for_each_read(&self, addresses: &Addresses, mut visit: impl FnMut(Id)) {
        for row in self.rows() {
            for operand in &row.args {
                if let Some(id) = operand.needs(addresses) {
                    visit(id);
                }
            }
        }
    }

    pub fn is_guarded(&self) -> bool {
        self.test != Test::Always
    }

    /// Whether it cannot share an instruction. No clamped or predicated operation was seen paired, and `add`,
    /// `mad` and jumps take the scalar unit's operand.
    pub fn stands_alone(&self) -> bool {
        self.saturate || self.is_guarded() || matches!(self.op, Opcode::Add | Opcode::Mad | Opcode::Jump(_))
    }

    /// Whether it only copies temporaries, as they are.
    pub fn is_copy(&self) -> bool {
        let source = self.rows[0].args[0];
        self.op == Opcode::Mov
            && !self.saturate
            && !self.is_guarded()
            && source.id().is_some()
            && source.is_plain()
    }

    /// What it takes of the instruction's one attribute and one constant.
    pub fn ports(&self) -> Ports {
        let mut ports = Ports::default();
        ports.add(self);
        ports
    }
}

/// The use of the attribute and the constant that an instruction can read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ports {
    pub attribute: Home,
    pub constant: Home,
    pub attribute_conflict: bool,
    pub constant_conflict: bool,
    len: u8,
    terms: [Term; LANES],
}

impl Default for Ports {
    fn default() -> Self {
        Ports {
            attribute: Home::None,
            constant: Home::None,
            attribute_conflict: false,
            constant_conflict: false,
            len: 0,
            terms: [Term::None; LANES],
        }
    }
}

impl Ports {
    /// The ports that one operand takes.
    pub fn of(operand: Operand) -> Ports {
        let mut ports = Ports::default();
        ports.read(operand);
        ports
    }

    /// The attribute that is read, or 0.
    pub fn attribute_slot(&self) -> u8 {
        if let Home::Attribute(slot) = self.attribute { slot } else { 0 }
    }

    pub fn add(&mut self, pack: &Pack) {
        for column in 0..GUARD {
            if !matches!(pack.rows[0].args[column].term, Term::None | Term::Value(_)) {
                pack.column(column).for_each(|operand| self.read(operand));
            }
        }
    }

    pub fn read(&mut self, operand: Operand) {
        match operand.home() {
            home @ Home::Attribute(_) => {
                self.attribute_conflict |= self.attribute != Home::None && self.attribute != home;
                self.attribute = home;
            }
            home @ Home::Constant { .. } => {
                self.constant_conflict |= self.constant != Home::None && self.constant != home;
                self.constant = home;
                if !self.terms().contains(&operand.term) {
                    match self.terms.get_mut(usize::from(self.len)) {
                        Some(free) => (*free, self.len) = (operand.term, self.len + 1),
                        None => self.constant_conflict = true,
                    }
                }
            }
            Home::None | Home::Temporary => {}
        }
    }

    pub fn fits(&self) -> bool {
        !self.attribute_conflict && !self.constant_conflict
    }

    /// The different scalars that the constant must hold.
    pub fn terms(&self) -> &[Term] {
        &self.terms[..self.len.into()]
    }
}

/// A program in the order in which it runs. Blocks are in order, and a jump is a block of its own.
#[derive(Clone, Debug)]
pub(super) struct Code<'a> {
    pub packs: Vec<Pack>,
    pub groups: Groups,
    /// The indices that tables are read with.
    pub addresses: &'a Addresses,
}

impl Code<'_> {
    /// The number of instructions, before conditions and addresses are loaded.
    pub fn instruction_count(&self) -> usize {
        self.packs.iter().filter(|pack| !pack.paired).count()
    }

    /// Whether a pack takes its instruction's one export.
    pub fn exports(&self, pack: &Pack) -> bool {
        pack.mirror.is_some() || self.groups.is_export(pack.rows()[0].result)
    }

    /// The place of a block's first pack.
    pub fn start_of(&self, block: BlockId) -> usize {
        self.packs.partition_point(|pack| pack.block < block)
    }

    /// One line for each pack. A value is printed as its virtual register and its cell.
    pub fn print(&self, sources: &SourceMap) -> String {
        let name = |id| format!("g{}.{}", self.groups.group(id), self.groups.cell(id));
        let mut text = String::new();
        for pack in &self.packs {
            let results: Vec<String> = pack.results().map(name).collect();
            let (joint, clamp) =
                (if pack.paired { '|' } else { ' ' }, if pack.saturate { " sat" } else { "" });
            let _ = write!(text, "b{} {joint} {:?}{clamp} ({})", pack.block, pack.op, results.join(" "));
            for column in (0..COLUMNS).filter(|&column| pack.rows[0].args[column] != Operand::NONE) {
                let terms: Vec<String> = pack.column(column).map(|arg| print_term(arg.term, name)).collect();
                let first = pack.rows[0].args[column];
                let guard = if column == GUARD { format!("if {:?} ", pack.test) } else { String::new() };
                let (sign, bars) =
                    (if first.negate { "-" } else { "" }, if first.absolute { "abs" } else { "" });
                let _ = write!(text, ", {guard}{sign}{bars}({})", terms.join(" "));
            }
            text.extend(pack.mirror.is_some().then_some(" and export"));
            text.extend(sources.site(pack.origin).map(|site| format!("  ; line {}", site.line)));
            text.push('\n');
        }
        text
    }
}

fn print_term(term: Term, name: impl Fn(Id) -> String) -> String {
    match term {
        Term::None => String::new(),
        Term::Value(id) => name(id),
        Term::Attribute { slot, component, .. } => format!("v{slot}.{component}"),
        Term::Literal(bits) => format!("{:?}", f32::from_bits(bits)),
        Term::Constant { column, .. } => match Operand::plain(term).address() {
            Some(address) => format!("u{column}[a{address}]"),
            None => format!("u{column}"),
        },
    }
}
