//! The selection of kills and stores.

use smallvec::SmallVec;

use super::form::{Expr, Form};
use super::{Selector, Style};
use crate::backend::fragment::machine::{Color, InstId, Kind, Store, Target};
use crate::ir::{Output, Sink};

impl Selector<'_> {
    pub(super) fn outputs(&mut self) {
        let (graph, options) = (self.graph, self.options);
        let mut discards = false;
        for output in graph.outputs.iter().filter(|output| output.sink == Sink::Discard) {
            self.enter(output);
            let form = self.take(output.value);
            let expr = self.expression(form);
            self.compute(expr, Target::Kill);
            discards = true;
        }
        let target_of = |output: &Output| Some(channel_of(output)?.0);
        let mut targets: SmallVec<[u8; 8]> = graph.outputs.iter().filter_map(target_of).collect();
        targets.sort_unstable();
        targets.dedup();
        // Depth, stencil and coverage are written early unless the program can discard; then it must store them.
        let stores = [
            (options.depth_mask, Store::Depth),
            (options.stencil_mask, Store::Stencil),
            (options.coverage_mask, Store::Coverage),
        ];
        for (_, store) in stores.into_iter().filter(|&(wanted, _)| wanted && discards) {
            self.push(Kind::Store(store));
        }
        targets.into_iter().for_each(|target| self.color(target));
    }

    /// Makes what is emitted next belong to an output.
    fn enter(&mut self, output: &Output) {
        self.origin = output.origin.or(self.graph[output.value].origin).or(self.origin);
        self.position = output.value.index() as u32;
    }

    fn color(&mut self, target: u8) {
        let (graph, surface) = (self.graph, self.options.target(target).surface());
        let channels = surface.format.channels();
        let mut sources: SmallVec<[(Option<&Output>, Form); 4]> = SmallVec::new();
        for &channel in channels.list() {
            let output = graph.outputs.iter().find(|output| channel_of(output) == Some((target, channel)));
            let unwritten = Form::Const(f32::from(u8::from(channel == 3)));
            sources.push((output, output.map_or(unwritten, |output| self.take(output.value))));
        }
        if self.style == Style::Safe {
            sources = sources
                .into_iter()
                .map(|(output, form)| (output, Form::Operand(self.operand(form))))
                .collect();
        }
        let mut writers = [InstId::default(); 4];
        for (index, ((output, form), (_, _, part))) in sources.into_iter().zip(channels.places()).enumerate()
        {
            output.into_iter().for_each(|output| self.enter(output));
            if !matches!(form, Form::Expr(_)) {
                self.position = graph.len() as u32;
            }
            // A fixed-point store clamps.
            let form = match form {
                form if surface.format.is_float() => form,
                Form::Const(number) => Form::Const(number.clamp(0.0, 1.0)),
                Form::Expr(expr) => Form::Expr(Expr { sat: false, ..expr }),
                form => form,
            };
            writers[index..].fill(self.private(form, part));
        }
        self.position = graph.len() as u32;
        let logic = surface.logic_op.is_some();
        self.push(Kind::Store(Store::Color(Color { target, channels, writers, logic })));
    }
}

/// The target and channel that an output is, if it is part of a colour.
fn channel_of(output: &Output) -> Option<(u8, u8)> {
    match output.sink {
        Sink::Color { target, channel } | Sink::FloatColor { target, channel } => Some((target, channel)),
        _ => None,
    }
}
