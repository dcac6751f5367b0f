//! Reading the colour that a target holds.

use super::{Graph, Op, TargetChannel, Value};
use crate::model::format::TargetFormat;
use crate::model::source::Origin;

impl Graph {
    /// A channel of the target of a colour output. One that the format lacks is 0, or 1 for alpha.
    pub fn destination(&mut self, target: u8, format: TargetFormat, channel: u8, origin: Origin) -> Value {
        let held = TargetChannel { target, channel };
        match format.channels().place(channel) {
            None => self.boolean(channel == 3),
            Some(_) if format.is_float() => self.add(Op::FloatDestination(held), &[], origin),
            Some(_) => self.add(Op::Destination(held), &[], origin),
        }
    }
}
