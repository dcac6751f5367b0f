//! The page of `stats --html`: an index of the programs, and for each its source beside its schedule.
//!
//! Text from a shader reaches the markup only through [`Escaped`], and the script sets only `textContent`. The page's
//! policy also forbids it every request.

mod picture;
mod stage;

use std::fmt::{self, Display, Formatter, Write};

use super::schedule::Schedule;
use super::{Figure, Stats};
use crate::formats::trace::Trace;
use crate::model::diagnostic::Error;
use crate::model::program::Program;
use stage::StageView;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// Displays text so that it stays text, in an element or a quoted attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(out, "&#{};", u32::from(c)),
            _ => out.write_char(c),
        })
    }
}

/// One self-contained page about any number of programs. It displays as HTML.
#[derive(Clone, Debug, Default)]
pub struct Page {
    programs: Vec<Article>,
}

#[derive(Clone, Debug)]
struct Article {
    name: String,
    stats: Stats,
    body: String,
}

impl Page {
    /// Adds a program. It is an error if its code cannot be decoded.
    pub fn add(&mut self, name: &str, program: &Program) -> Result<(), Error> {
        self.add_after(String::new(), name, program)
    }

    /// Adds a program below a picture, which is a PNG file of this size. `trace` counts pixels from the top left.
    pub(crate) fn add_with_picture(
        &mut self,
        name: &str,
        program: &Program,
        png: &[u8],
        size: [u32; 2],
        trace: impl Fn(u32, u32) -> Result<Trace, Error>,
    ) -> Result<(), Error> {
        self.add_after(picture::markup(png, size, trace)?, name, program)
    }

    /// Adds a program whose part of the page starts with the markup `body`.
    fn add_after(&mut self, mut body: String, name: &str, program: &Program) -> Result<(), Error> {
        let schedule = Schedule::of(program).map_err(|error| Error::from(error).in_module(name))?;
        let (stats, sources) = (Stats::new(program, &schedule), &program.sources);
        // Writing to a string cannot fail.
        if let Some(stage) = &stats.fragment {
            let view =
                StageView::new(&schedule.fragment, sources, &stage.lines, &stage.functions, &stage.spills);
            let _ = view.write(&mut body, "fragment", &stage.summary(), StageView::execs);
        }
        if let Some(stage) = &stats.vertex {
            let view = StageView::new(&schedule.vertex, sources, &stage.lines, &stage.functions, &[]);
            let _ = view.write(&mut body, "vertex", &stage.summary(), StageView::instructions);
        }
        self.programs.push(Article { name: name.to_owned(), stats: stats.without_lines(), body });
        Ok(())
    }

    fn index(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "<nav id=\"index\">\n<h1>{} programs</h1>", self.programs.len())?;
        writeln!(
            out,
            "<input type=\"search\" placeholder=\"Filter by name\" aria-label=\"Filter by name\">"
        )?;
        write!(out, "<table><thead><tr>")?;
        let headings =
            Figure::ALL.map(Figure::label).into_iter().chain(["lower bound", "registers", "bound by"]);
        std::iter::once("program")
            .chain(headings)
            .try_for_each(|it| write!(out, "<th><button>{it}</button>"))?;
        writeln!(out, "<tbody>")?;
        let most =
            self.programs.iter().filter_map(|it| Figure::Clocks.of(&it.stats)).max().unwrap_or(0).max(1);
        for (number, Article { name, stats, .. }) in self.programs.iter().enumerate() {
            write!(out, "<tr><td><a href=\"#program-{number}\">{}</a>", Escaped(name))?;
            let fragment = stats.fragment.as_ref();
            let others = [fragment.map(|it| it.lower_bound), fragment.map(|it| it.registers)];
            for (column, value) in
                Figure::ALL.map(|figure| figure.of(stats)).into_iter().chain(others).enumerate()
            {
                let bar = if column == 0 { 100 * value.unwrap_or(0) / most } else { 0 };
                let text = value.map(|value| value.to_string()).unwrap_or_default();
                write!(out, "<td class=\"cost\" style=\"--bar:{bar}%\">{text}")?;
            }
            writeln!(out, "<td>{}", fragment.map_or("", |it| &it.bound_by))?;
        }
        write!(out, "<tfoot><tr><td>total")?;
        for figure in Figure::ALL {
            let total: u64 = self.programs.iter().filter_map(|it| figure.of(&it.stats)).map(u64::from).sum();
            write!(out, "<td class=\"cost\">{total}")?;
        }
        writeln!(out, "</table>\n</nav>")
    }
}

impl Display for Page {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let has_index = self.programs.len() != 1;
        let title = if has_index {
            format!("{} programs", self.programs.len())
        } else {
            self.programs[0].name.clone()
        };
        writeln!(
            out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{} - ar20c stats</title>\n<style>\n{STYLE}</style>",
            Escaped(&title),
        )?;
        if has_index {
            self.index(out)?;
        }
        let back = if has_index { "<a href=\"#index\">All programs</a> / " } else { "" };
        for (number, Article { name, body, .. }) in self.programs.iter().enumerate() {
            writeln!(
                out,
                "<article id=\"program-{number}\">\n<h1>{back}{}</h1>\n{body}</article>",
                Escaped(name)
            )?;
        }
        writeln!(
            out,
            "<footer>Point at a line or an operation to light its partners; click to keep them lit. \
             Clocks follow a model, and were not measured on a device.</footer>\n<script>\n{SCRIPT}</script>\n</html>"
        )
    }
}
