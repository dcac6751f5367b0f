//! The selection of kills and stores.

use smallvec::SmallVec;

use super::form::{Expr, Form};
use super::{Selector, Style};
use crate::backend::fragment::machine::{Kind, Store, Target};
use crate::ir::{Output, Sink};
use crate::model::options::Options;
use crate::model::program::Part;

impl Selector<'_> {
    pub(super) fn outputs(&mut self, options: &Options) {
        let graph = self.graph;
        let mut discards = false;
        for output in graph.outputs.iter().filter(|output| output.sink == Sink::Discard) {
            self.enter(output);
            let form = self.take(output.value);
            let expr = self.expression(form);
            self.compute(expr, Target::Kill);
            discards = true;
        }
        let target_of =
            |output: &Output| if let Sink::Color { target, .. } = output.sink { Some(target) } else { None };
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
        let graph = self.graph;
        let outputs = [0, 1, 2, 3].map(|channel| {
            graph.outputs.iter().find(|output| output.sink == Sink::Color { target, channel })
        });
        let mut forms = [0, 1, 2, 3].map(|channel| match outputs[channel] {
            Some(output) => self.take(output.value),
            None => Form::Const(f32::from(u8::from(channel == 3))),
        });
        if self.style == Style::Safe {
            forms = forms.map(|form| Form::Operand(self.operand(form)));
        }
        let mut channels = [0; 4];
        for (channel, form) in forms.into_iter().enumerate() {
            outputs[channel].into_iter().for_each(|output| self.enter(output));
            if !matches!(form, Form::Expr(_)) {
                self.position = graph.len() as u32;
            }
            // The store clamps.
            let form = match form {
                Form::Const(number) => Form::Const(number.clamp(0.0, 1.0)),
                Form::Expr(expr) => Form::Expr(Expr { sat: false, ..expr }),
                form => form,
            };
            channels[channel] =
                self.private(form, if channel % 2 == 0 { Part::Fx10Low } else { Part::Fx10High });
        }
        self.position = graph.len() as u32;
        self.push(Kind::Store(Store::Color { target, channels }));
    }
}
