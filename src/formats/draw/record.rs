//! The words that a driver would submit for a draw.

use super::inputs::Inputs;
use super::{Corner, Draw};
use crate::formats::bind::{Binder, Channel, DrawState, Recording};
use crate::formats::reflect::Resolver;
use crate::model::diagnostic::Error;
use crate::model::program::{LoadSource, Program};
use crate::sim::Bindings;

impl Program {
    /// The bind and upload words for `draw`, at made-up addresses, for [`Program::replayed`].
    pub fn record(&self, draw: &Draw) -> Result<Recording, Error> {
        let binder = Binder::new(self)?;
        let mut channel = Channel::new(Some(22), 3);
        (channel.memory, channel.parking, channel.spill) = (0x1000_0000, 0x1100_0000, 0x1200_0000);
        channel.top_row_first = draw.origin == Corner::TopLeft;
        let state = DrawState {
            blend_color: draw.blend_color,
            depth_range: draw.depth_range,
            instance_index: draw.instance,
            ..DrawState::default()
        };
        let (inputs, resolver) = (Inputs::new(self, draw, &draw.target(self)?)?, Resolver::new(self));
        let values = self.supplied_values().filter_map(|source| match source {
            LoadSource::Uniform(scalar) => Some((resolver.uniform(scalar), inputs.uniform(scalar))),
            _ => None,
        });
        let values: Vec<_> = values.collect();
        let upload = binder.upload(&state, |wanted| Some(values.iter().find(|(it, _)| it == wanted)?.1))?;
        let mut recording = Recording::default();
        recording.add(&binder.bind(&mut channel), channel.memory);
        recording.add(&upload, channel.memory);
        Ok(recording)
    }
}
