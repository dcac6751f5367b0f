//! The round scheduler, which assigns registers as it goes.
//!
//! # The machine
//! A round runs the *front* of every row (a load, up to three MFU instructions, a fetch), then up to three
//! packets for each row, then a store for each row. It costs as many clocks as it has packets or MFU work,
//! whichever is more.
//!
//! # The method
//! Rounds are filled forwards, a packet at a time, from a window of one sequential [`Order`].
//! - The front is filled *in hindsight*. When a slot needs a varying, a texel or a spilled value, that is
//!   loaded into a register which nothing has touched since the round began.
//! - An operation may run ahead of its place in the order only if the operations before it still find enough
//!   registers. So the program never fills its registers with work that cannot go on.
//! - A result gets its register when its packet closes. If none is free it may go without, as a *debt* that the
//!   next packet must pay by reading it as `aN`. If that fails, the packet is formed again without it.
//!
//! # Why it ends
//! A packet is formed again only with one more operation banned from it. A round issues an operation, spills a
//! value or starts a pass, or else the attempt fails. With [`Tactics::last_resort`] it cannot: each round takes the
//! next operation alone, on four rows, and every value that is not its operand can be spilled.

mod front;
mod lists;
mod order;
mod packet;
mod plan;
mod pressure;
mod problem;
mod registers;
mod round;
mod spill;
mod state;
mod tactics;
mod tram;

pub(super) use lists::Lists;
pub(super) use order::{Order, Walk};
pub(super) use plan::{Dw, Front, Issue, Place, Pseq, Round, Schedule, Time};
pub(super) use problem::{Problem, Unit, Work};
pub(super) use state::Scheduler;
pub(super) use tactics::Tactics;
pub(super) use tram::Tram;
