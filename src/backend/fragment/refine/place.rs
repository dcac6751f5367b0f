//! Gives the values of a feasible timetable their registers.
//!
//! The most constrained go first. One that finds no room evicts those that have been evicted least, and they queue
//! again. A round whose MFU instructions keep colliding gets one more clock.

use smallvec::SmallVec;

use super::board::{Board, Span};
use super::model::{Demand, Pool};
use crate::backend::fragment::machine::{Feed, Fetch, InstId, Interpolant, Kind, PerReg, Reg, Store};
use crate::backend::fragment::schedule::{Problem, Unit};
use crate::isa::fragment::{EXEC_ENTRIES, MAX_ROWS, ROW_REGISTERS};
use crate::model::dice::Dice;

/// Places count the row registers, then the halves of the condition registers.
pub(super) const CONDITIONS: usize = MAX_ROWS * ROW_REGISTERS;
const PLACES: usize = 2 * CONDITIONS;

/// How often a round's MFU instructions may collide before it is lengthened.
const COLLISIONS: u32 = 24;
/// How many evictions there may be for each tenant.
const EVICTIONS: usize = 6;

/// What needs registers side by side, or just a row.
pub(super) struct Tenant {
    /// Its first life, if it has one.
    pub life: Option<Reg>,
    /// For each of its registers.
    pub spans: SmallVec<[Span; 4]>,
    /// The operations outside the packets that work on it.
    pub ops: SmallVec<[InstId; 2]>,
    /// What it takes of its row, by the first clock of a round.
    demands: SmallVec<[(usize, Demand); 2]>,
    /// The places that it may start at.
    allowed: u32,
    /// How often it has been evicted.
    weight: u32,
    pub place: Option<usize>,
}

#[derive(Clone, Default)]
struct Front {
    rows: [Demand; MAX_ROWS],
    clocks: i16,
    collisions: u32,
    tenants: SmallVec<[u32; 8]>,
}

impl Front {
    /// Whether `row` has more to do than its units can, and by how many clocks the front exceeds its round.
    fn excess(&self, row: usize, more: &Demand, rows: usize) -> (bool, i16) {
        let mfu = |demand: &Demand| demand.functions + demand.interpolations.min(1);
        let mut own = self.rows[row];
        own.add(more, 1);
        let all = (0..rows).map(|other| mfu(if other == row { &own } else { &self.rows[other] }).max(1));
        let is_full = own.fetches.max(own.loads).max(own.stores) > 1 || mfu(&own) > EXEC_ENTRIES as i16;
        (is_full, all.sum::<i16>() - self.clocks)
    }
}

struct Placer<'a> {
    tenants: Vec<Tenant>,
    rows: usize,
    /// For each clock, the places in use and who has each.
    busy: Vec<u32>,
    owners: Vec<[u32; PLACES]>,
    fronts: Vec<Front>,
    /// For each life of a varying, the columns that it has been given.
    columns: PerReg<u8>,
    queue: Vec<u32>,
    dice: &'a mut Dice,
}

/// Every tenant with its place, if they fit with at most `spare` more clocks.
pub(super) fn place(
    problem: &Problem,
    board: &Board,
    mut spare: usize,
    dice: &mut Dice,
) -> Option<Vec<Tenant>> {
    let tenants = tenants(problem, board);
    let front = |clock: &super::board::Clock| Front { clocks: clock.length, ..Front::default() };
    let mut fronts: Vec<Front> = board.clocks.iter().map(front).collect();
    for (tenant, index) in tenants.iter().zip(0..) {
        tenant.demands.iter().for_each(|&(clock, _)| fronts[clock].tenants.push(index));
    }
    let mut queue: Vec<u32> = (0..tenants.len() as u32).collect();
    queue.sort_by_cached_key(|&index| {
        let Tenant { spans, demands, .. } = &tenants[index as usize];
        let takes_mfu = demands.iter().any(|(_, demand)| demand.functions > 0);
        (spans.len(), !demands.is_empty(), takes_mfu, std::cmp::Reverse(spans.first().map(|span| span.from)))
    });
    let count = board.clocks.len();
    let mut steps = (1 + EVICTIONS) * tenants.len() + 64;
    let (busy, owners, columns) =
        (vec![0; count], vec![[0; PLACES]; count], index_vec::index_vec![0; board.spans.len()]);
    let mut placer = Placer { tenants, rows: board.table.rows, busy, owners, fronts, columns, queue, dice };
    while let Some(index) = placer.queue.pop() {
        steps = steps.checked_sub(1)?;
        let place = placer.best_place(index)?;
        placer.settle(index, place, &mut spare)?;
    }
    Some(placer.tenants)
}

fn tenants(problem: &Problem, board: &Board) -> Vec<Tenant> {
    let (model, machine) = (board.model, &problem.machine);
    let rows = (1u32 << (board.table.rows * ROW_REGISTERS)) - 1;
    let tenant = |life, spans, ops: SmallVec<[InstId; 2]>, allowed: u32| {
        let mut demands: SmallVec<[(usize, Demand); 2]> = SmallVec::new();
        for &op in &ops {
            let (clock, demand) = (board.clock_of(op, board.table.times[op]), model.demands[op]);
            match demands.iter_mut().find(|(other, _)| *other == clock) {
                Some((_, total)) => total.add(&demand, 1),
                None => demands.push((clock, demand)),
            }
        }
        Tenant { life, spans, ops, demands, allowed, weight: 1, place: None }
    };
    let mut tenants = Vec::with_capacity(model.lives.len());
    for (life, spans) in board.spans.iter_enumerated().filter(|(_, spans)| !spans.is_empty()) {
        let kind = model.lives[life];
        if let Some(varying) = kind.varying {
            let allowed = rows & columns_for(varying);
            for &span in spans {
                let mut load = tenant(Some(life), smallvec::smallvec![span], SmallVec::new(), allowed);
                load.demands.push((span.from as usize, Demand { interpolations: 1, ..Demand::default() }));
                tenants.push(load);
            }
            continue;
        }
        let (offset, size) = machine.registers.get(life).map_or((0, 1), |reg| (reg.offset, reg.size));
        if offset > 0 || kind.pool == Pool::Quad {
            continue;
        }
        let group = life.group(size);
        let mut ops: SmallVec<[InstId; 2]> = SmallVec::new();
        for &op in group.clone().flat_map(|reg| model.readers.of(reg)) {
            ops.extend((model.units[op] != Unit::Alu && !ops.contains(&op)).then_some(op));
        }
        let allowed = match (size, ops.first().map(|&op| machine.inst(op).kind)) {
            (_, Some(Kind::Store(Store::Depth))) => rows & 0x8888,
            (2, _) | (_, Some(Kind::Store(Store::Stencil))) => rows & 0x5555,
            (1, _) if kind.pool == Pool::Condition => rows | rows << CONDITIONS,
            (1, _) => rows,
            _ => rows & 0x1111,
        };
        let allowed = ops.iter().fold(allowed, |allowed, &op| match machine.inst(op).kind {
            Kind::Function(_, Feed::Varying(varying)) if size == 1 => allowed & columns_for(varying),
            Kind::Fetch(Fetch { feeds: [Some(Feed::Varying(varying)), ..], .. }) => {
                allowed & columns_for(varying)
            }
            _ => allowed,
        });
        let spans = group.map(|reg| board.spans[reg].first().copied().unwrap_or_default()).collect();
        tenants.push(tenant(Some(life), spans, ops, allowed));
    }
    let coverage = model.ops.iter().filter(|&&op| machine.inst(op).kind == Kind::Store(Store::Coverage));
    tenants.extend(coverage.map(|&op| tenant(None, SmallVec::new(), smallvec::smallvec![op], rows & 0x1111)));
    tenants
}

/// The row registers that `varying` can be interpolated into.
fn columns_for(varying: Interpolant) -> u32 {
    varying.column().map_or(0xffff, |column| 0x1111 << column)
}

fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(member)
    })
}

impl Placer<'_> {
    fn best_place(&mut self, index: u32) -> Option<usize> {
        let tenant = &self.tenants[index as usize];
        let mut free = tenant.allowed;
        for (offset, span) in tenant.spans.iter().enumerate() {
            free &= !(self.busy[span.clocks()].iter().fold(0, |all, busy| all | busy) >> offset);
        }
        if free >> CONDITIONS != 0 {
            return Some(CONDITIONS + (free >> CONDITIONS).trailing_zeros() as usize);
        }
        // For each row, how many tenants must go for its units' sake, and how well the rest suits.
        let (mut crowding, mut dislike) = ([0; 2 * MAX_ROWS], [0; 2 * MAX_ROWS]);
        for (clock, demand) in &tenant.demands {
            let front = &self.fronts[*clock];
            for row in 0..self.rows {
                let (is_full, over) = front.excess(row, demand, self.rows);
                crowding[row] += if is_full || over > 0 { 2 + front.collisions / 2 } else { 0 };
                let opens = demand.interpolations > 0 && front.rows[row].interpolations == 0;
                dislike[row] += 8 * (over + front.clocks) as u32 + 8 * u32::from(opens);
            }
        }
        let easy = members(free)
            .filter(|place| crowding[place / ROW_REGISTERS] == 0)
            .fold(0, |set, at| set | 1 << at);
        let first = tenant.spans.first().copied().unwrap_or_default();
        let around = [first.from.saturating_sub(1), first.to]
            .map(|at| self.busy.get(at as usize).map_or(!0, |&busy| busy));
        let columns = tenant.life.map_or(0, |life| self.columns[life]);
        members(if easy != 0 { easy } else { tenant.allowed }).min_by_key(|&place| {
            let row = place / ROW_REGISTERS;
            if easy != 0 {
                // A snug fit leaves long gaps and whole pairs to others.
                let loose = around.iter().filter(|&busy| busy >> place & 1 == 0).count() as u32;
                let splits = self.busy[first.from as usize] >> (place ^ 1) & 1 == 0;
                let new_cell = columns != 0 && columns >> (place % ROW_REGISTERS) & 1 == 0;
                let noise = self.dice.below(2 * tenant.weight as usize - 1) as u32;
                return dislike[row] + 2 * loose + u32::from(splits) + 4 * u32::from(new_cell) + noise;
            }
            let (mut evicted, mut last) = (crowding[row], u32::MAX);
            for (offset, span) in tenant.spans.iter().enumerate() {
                for clock in span.clocks().filter(|&clock| self.busy[clock] >> (place + offset) & 1 != 0) {
                    let owner = self.owners[clock][place + offset];
                    if std::mem::replace(&mut last, owner) != owner {
                        evicted += self.tenants[owner as usize].weight;
                    }
                }
            }
            4 * evicted + self.dice.below(6) as u32
        })
    }

    /// Puts a tenant at `place`, and evicts whoever is in its way.
    fn settle(&mut self, index: u32, place: usize, spare: &mut usize) -> Option<()> {
        let row = place / ROW_REGISTERS;
        for offset in 0..self.tenants[index as usize].spans.len() {
            for clock in self.tenants[index as usize].spans[offset].clocks() {
                if self.busy[clock] >> (place + offset) & 1 != 0 {
                    self.evict(self.owners[clock][place + offset]);
                }
            }
        }
        for which in 0..self.tenants[index as usize].demands.len() {
            let (clock, demand) = self.tenants[index as usize].demands[which];
            while let (is_full, over) = self.fronts[clock].excess(row, &demand, self.rows)
                && (is_full || over > 0)
            {
                let front = &mut self.fronts[clock];
                front.collisions += 1;
                if !is_full && front.collisions > COLLISIONS && *spare > 0 {
                    (front.clocks, front.collisions, *spare) = (front.clocks + 1, 0, *spare - 1);
                    continue;
                }
                let rivals = front.tenants.iter().filter_map(|&other| {
                    let tenant = &self.tenants[other as usize];
                    let (_, theirs) = tenant.demands.iter().find(|(at, _)| *at == clock)?;
                    let shares_unit = demand.fetches * theirs.fetches
                        + demand.loads * theirs.loads
                        + demand.stores * theirs.stores
                        > 0;
                    let elsewhere = tenant.place? / ROW_REGISTERS != row;
                    let takes_mfu = theirs.functions + theirs.interpolations > 0;
                    let is_rival = if is_full { !elsewhere && (shares_unit || takes_mfu) } else { takes_mfu };
                    let rank = (
                        is_full && !shares_unit,
                        tenant.weight + 2 * u32::from(elsewhere) + self.dice.below(4) as u32,
                    );
                    is_rival.then_some((rank, other))
                });
                let (_, rival) = rivals.min()?;
                self.evict(rival);
            }
        }
        self.mark(index, place, true);
        let tenant = &self.tenants[index as usize];
        if let Some(life) = tenant.life.filter(|_| tenant.ops.is_empty() && !tenant.demands.is_empty()) {
            self.columns[life] |= 1 << (place % ROW_REGISTERS);
        }
        Some(())
    }

    fn evict(&mut self, index: u32) {
        if let Some(place) = self.tenants[index as usize].place {
            self.mark(index, place, false);
            self.tenants[index as usize].weight += 1;
            self.queue.push(index);
        }
    }

    fn mark(&mut self, index: u32, place: usize, arrives: bool) {
        let tenant = &mut self.tenants[index as usize];
        tenant.place = arrives.then_some(place);
        for (span, place) in tenant.spans.iter().zip(place..) {
            for clock in span.clocks() {
                self.busy[clock] ^= 1 << place;
                self.owners[clock][place] = index;
            }
        }
        for (clock, demand) in &tenant.demands {
            self.fronts[*clock].rows[place / ROW_REGISTERS].add(demand, if arrives { 1 } else { -1 });
        }
    }
}
