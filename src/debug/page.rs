//! Puts a draw, with the traces of its pixels, on the page of `stats --html`.

use super::Debugger;
use crate::formats::draw::Draw;
use crate::formats::stats::Page;
use crate::model::diagnostic::Error;
use crate::model::program::Program;

impl Page {
    /// As [`Page::add`], with the picture of `draw`, on which a click shows the trace of a pixel.
    pub fn add_with_draw(&mut self, name: &str, program: &Program, draw: &Draw) -> Result<(), Error> {
        let debugger = Debugger::new(program, draw).map_err(|error| error.in_module(name))?;
        let trace = |x, y| debugger.pixel(x, y).map_err(|error| error.in_module(name));
        self.add_with_picture(name, program, &debugger.picture().image.to_png(), draw.size, trace)
    }
}
