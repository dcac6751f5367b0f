//! Encodes an EXEC's load, MFU instructions, fetch and store.

use smallvec::SmallVec;

use super::{Encoder, Site};
use crate::backend::fragment::machine::{Addressing, Function, InstId, Interpolant, Kind, Store};
use crate::backend::fragment::schedule::{self, Front, Place};
use crate::isa::fragment::{
    Dw, EXEC_ENTRIES, Interpolator, Mfu, Packet, Pair, Pseq, ROW_REGISTERS, SfuOp, Tex,
};
use crate::model::format::{Channels, Level};
use crate::model::source::Origin;

/// The write mask of a whole register.
const WHOLE: u8 = 3;

impl Encoder<'_> {
    /// Appends an EXEC. `has_weights` says whether its round has made the barycentric weights.
    pub(super) fn exec(&mut self, front: &Front, packets: &[Packet], has_weights: &mut bool) {
        let exec = self.block.execs.len();
        let mut mfu: SmallVec<[(Mfu, Origin); EXEC_ENTRIES]> = SmallVec::new();
        if front.interpolates() {
            mfu.push((self.interpolations(front, has_weights), front.origin));
        }
        for &id in &front.functions[..front.function_count.into()] {
            if let Kind::Function(function, _) = self.machine.inst(id).kind {
                mfu.push((Mfu::special(sfu_op(function), self.column(id)), self.machine.inst(id).origin));
            }
        }
        let mut tex = None;
        if let Some(id) = front.fetch
            && let Kind::Fetch(fetch) = self.machine.inst(id).kind
        {
            let (pair, origin) = (self.pair(id), self.machine.inst(id).origin);
            match fetch.addressing {
                Addressing::Plain => {}
                Addressing::Projective => mfu.push((Mfu::PROJ, origin)),
                Addressing::Cube => mfu.push((Mfu::CUBE, origin)),
            }
            tex = Some(Tex {
                sampler: fetch.unit,
                coordinates: pair,
                result: pair,
                bias: fetch.level == Level::Bias,
                level: fetch.level == Level::Explicit,
                feeds_fetch: fetch.dependent,
                second_half: fetch.channels == Channels::BlueAlpha,
                unknown: 0,
            });
            self.sites.push((Site::Tex(exec), origin));
        }
        let first = self.block.mfu.len();
        self.sites.extend(mfu.iter().zip(first..).map(|(&(_, origin), index)| (Site::Mfu(index), origin)));
        let (pseq, dw) = (self.load(front), self.store(front));
        self.sites.extend(pseq.map(|(_, origin)| (Site::Pseq(exec), origin)));
        self.sites.extend(dw.map(|(_, origin)| (Site::Dw(exec), origin)));
        let mfu: SmallVec<[Mfu; EXEC_ENTRIES]> =
            mfu.into_iter().map(|(instruction, _)| instruction).collect();
        self.block.push(pseq.unwrap_or_default().0, &mfu, tex, packets, dw.unwrap_or_default().0);
    }

    /// Which of its row's registers an instruction works on.
    fn column(&self, id: InstId) -> u8 {
        match self.schedule.issues[id].place {
            Place::Row(register) => register % ROW_REGISTERS as u8,
            _ => unreachable!("the front and the stores work on row registers"),
        }
    }

    fn pair(&self, id: InstId) -> Pair {
        Pair::containing(self.column(id))
    }

    fn interpolations(&mut self, front: &Front, has_weights: &mut bool) -> Mfu {
        let interpolators = front.interpolations.map(|interpolation| {
            let Some((index, saturate)) = interpolation else { return Interpolator::Idle };
            let cell = self.schedule.tram.cells[usize::from(index)];
            self.used_cells |= 1 << index;
            match cell.content {
                Interpolant::Fp20 { .. } => Interpolator::Fp20 { row: cell.row, saturate },
                Interpolant::Fx10 { .. } => Interpolator::Fx10 { row: cell.row },
                Interpolant::Depth => Interpolator::Depth { row: cell.row },
            }
        });
        let needs_weights =
            interpolators.iter().any(|each| !matches!(each, Interpolator::Idle | Interpolator::Depth { .. }));
        let base = if needs_weights && !*has_weights { Mfu::BARY } else { Mfu::IDLE };
        *has_weights |= needs_weights;
        Mfu { interpolators, ..base }
    }

    fn load(&self, front: &Front) -> Option<(Pseq, Origin)> {
        Some(match front.pseq {
            schedule::Pseq::None => return None,
            schedule::Pseq::Color(id) | schedule::Pseq::Raw(id) | schedule::Pseq::Stencil(id) => {
                let (inst, pair) = (self.machine.inst(id), self.pair(id));
                let load = match inst.kind {
                    Kind::LoadColor(load) => {
                        Pseq::Color { target: load.target, pair, feeds_fetch: load.dependent }
                    }
                    Kind::Store(Store::Color(color)) => {
                        Pseq::Raw { target: color.target, pair: pair.other() }
                    }
                    _ => Pseq::Stencil(pair),
                };
                (load, inst.origin)
            }
            schedule::Pseq::Reload { line, columns } => {
                let line = self.lines[line as usize];
                let loads: SmallVec<[(u8, u8); 4]> =
                    columns.into_iter().zip(0..).filter_map(|(from, to)| Some((from?, to))).collect();
                let load = match loads[..] {
                    [(from, register)] => {
                        Pseq::Spill { register, halves: WHOLE, slot: 4 * line + u16::from(from) }
                    }
                    _ => Pseq::SpillRow { mask: loads.iter().map(|&(_, to)| WHOLE << (2 * to)).sum(), line },
                };
                (load, front.origin)
            }
        })
    }

    fn store(&self, front: &Front) -> Option<(Dw, Origin)> {
        Some(match front.dw {
            schedule::Dw::None => return None,
            schedule::Dw::Store(id) => {
                let store = match self.machine.inst(id).kind {
                    Kind::Store(Store::Color(color)) if color.logic => Dw::LogicOp { target: color.target },
                    Kind::Store(Store::Color(color)) => {
                        Dw::Color { target: color.target, pair: self.pair(id) }
                    }
                    Kind::Store(Store::Depth) => Dw::Depth,
                    Kind::Store(Store::Stencil) => Dw::Stencil(self.pair(id)),
                    _ => Dw::Coverage,
                };
                (store, self.machine.inst(id).origin)
            }
            schedule::Dw::Spill { line, columns, origin } => {
                let mask = (0..4)
                    .filter(|column| columns >> column & 1 != 0)
                    .map(|column| WHOLE << (2 * column))
                    .sum();
                (Dw::SpillRow { mask, line: self.lines[line as usize] }, origin)
            }
        })
    }
}

fn sfu_op(function: Function) -> SfuOp {
    match function {
        Function::Rcp => SfuOp::Rcp,
        Function::Rsq => SfuOp::Rsq,
        Function::Log2 => SfuOp::Lg2,
        Function::Exp2 => SfuOp::Ex2,
        Function::Sqrt => SfuOp::Sqrt,
        Function::Sin => SfuOp::Sin,
        Function::Cos => SfuOp::Cos,
        Function::Fract => SfuOp::Frc,
        Function::PreExp2 => SfuOp::PreEx2,
        Function::PreSin => SfuOp::PreSin,
        Function::PreCos => SfuOp::PreCos,
    }
}
