//! The page of `stats --html`: source on the left, the schedule on the right.
//!
//! Text from a shader reaches the page only through [`Escaped`], and the script reads nothing but numbers.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::lines::{self, Line};
use super::schedule::{Operation, PACKET_SLOTS, Schedule, Step, Unit};
use super::{LineCost, Stats};
use crate::model::source::{Site, SourceMap};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Displays text so that it stays text, in an element or a quoted attribute.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(out, "&#{};", u32::from(c)),
            _ => out.write_char(c),
        })
    }
}

#[derive(Default)]
pub(super) struct Page {
    body: String,
}

impl Page {
    pub fn program(&mut self, name: &str, sources: &SourceMap, schedule: &Schedule, stats: &Stats) {
        let _ = writeln!(self.body, "<h1>{}</h1>", Escaped(name));
        if let Some(fragment) = &stats.fragment {
            let stage = StageView::new(&schedule.fragment, sources, &fragment.lines);
            let _ = stage.write(&mut self.body, &fragment.summary(), StageView::execs);
        }
        if let Some(vertex) = &stats.vertex {
            let stage = StageView::new(&schedule.vertex, sources, &vertex.lines);
            let _ = stage.write(&mut self.body, &vertex.summary(), StageView::instructions);
        }
    }

    pub fn finish(self, title: &str) -> String {
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{} - ar20c stats</title>\n<style>\n{STYLE}</style>\n{}\
             <footer>Point at a line or an operation to light its partners; click to keep them lit. \
             Clocks follow a model, and were not measured on a device.</footer>\n\
             <script>\n{SCRIPT}</script>\n</html>\n",
            Escaped(title),
            self.body,
        )
    }
}

struct StageView<'a> {
    steps: &'a [Step],
    sources: &'a SourceMap,
    costs: BTreeMap<Line<'a>, &'a LineCost>,
    /// A number for each line that an operation comes from or is called from.
    ids: BTreeMap<Line<'a>, usize>,
}

impl<'a> StageView<'a> {
    fn new(steps: &'a [Step], sources: &'a SourceMap, costs: &'a [LineCost]) -> Self {
        let costs =
            costs.iter().filter_map(|cost| Some(((cost.file.as_deref()?, cost.line), cost))).collect();
        let mut view = StageView { steps, sources, costs, ids: BTreeMap::new() };
        let origins = steps.iter().flat_map(|step| &step.operations).flat_map(|operation| &operation.origins);
        for site in origins.flat_map(|&origin| sources.chain(origin)) {
            let (line, next) = (view.line(site), view.ids.len());
            view.ids.entry(line).or_insert(next);
        }
        view
    }

    fn line(&self, site: &Site) -> Line<'a> {
        (&self.sources.files[site.file as usize].path, site.line)
    }

    fn write(
        &self,
        out: &mut String,
        summary: &str,
        table: fn(&Self, &mut String) -> fmt::Result,
    ) -> fmt::Result {
        writeln!(
            out,
            "<section>\n<h2>{}</h2>\n<div class=\"source\">",
            Escaped(&summary.replace("\n ", "."))
        )?;
        let lines: Vec<Line> = self.ids.keys().copied().collect();
        for file in lines.chunk_by(|a, b| a.0 == b.0) {
            self.file(out, file)?;
        }
        if lines.is_empty() {
            writeln!(
                out,
                "<p>No source lines. Build the modules with <code>glslangValidator -gVS</code>.</p>"
            )?;
        }
        writeln!(out, "</div>\n<div class=\"schedule\"><table>")?;
        table(self, out)?;
        writeln!(out, "</table></div>\n</section>")
    }

    /// One file's text; where that is not at hand, only the lines that have code.
    fn file(&self, out: &mut String, used: &[Line]) -> fmt::Result {
        let path = used[0].0;
        let mut texts = lines::texts(self.sources, path);
        used.iter().for_each(|&(_, number)| _ = texts.entry(number).or_default());
        let largest = self.costs.values().map(|line| line.cost).fold(0.0, f64::max);
        writeln!(out, "<table><thead><tr><th>cost<th><th>{}</thead>", Escaped(path))?;
        for (number, text) in texts {
            match self.ids.get(&(path, number)) {
                Some(id) => write!(out, "<tr data-line=\"{id}\" tabindex=\"0\">")?,
                None => write!(out, "<tr>")?,
            }
            match self.costs.get(&(path, number)) {
                Some(LineCost { cost, .. }) => {
                    write!(
                        out,
                        "<td class=\"cost\" style=\"--bar:{:.0}%\">{cost:.2}",
                        100.0 * cost / largest
                    )?;
                }
                None => write!(out, "<td>")?,
            }
            writeln!(out, "<td class=\"number\">{number}<td class=\"text\">{}", Escaped(text))?;
        }
        writeln!(out, "</table>")
    }

    fn execs(&self, out: &mut String) -> fmt::Result {
        let slots: String = (0..PACKET_SLOTS).map(|slot| format!("<th>ALU {slot}")).collect();
        writeln!(out, "<thead><tr><th>EXEC<th>load<th>MFU<th>TEX{slots}<th>store</thead>")?;
        let several_passes = self.steps.last().is_some_and(|step| step.pass > 0);
        for round in self.steps.chunk_by(|a, b| (a.pass, a.round) == (b.pass, b.round)) {
            let pass = if several_passes { format!("pass {}, ", round[0].pass) } else { String::new() };
            writeln!(out, "<tr class=\"round\"><td colspan=\"9\">{pass}round {}", round[0].round)?;
            for step in round {
                (0..step.cost as usize).try_for_each(|clock| self.clock(out, step, clock))?;
            }
        }
        Ok(())
    }

    /// One row for each clock of an EXEC.
    fn clock(&self, out: &mut String, step: &Step, clock: usize) -> fmt::Result {
        write!(out, "<tr>")?;
        if clock == 0 {
            write!(out, "<td class=\"number\" rowspan=\"{}\">{}", step.cost, step.index)?;
        }
        for unit in [Unit::Load, Unit::Mfu, Unit::Tex] {
            self.cell(out, step, (unit, clock, 0))?;
        }
        for slot in 0..PACKET_SLOTS {
            if slot + 1 == PACKET_SLOTS && step.packets.get(clock) == Some(&true) {
                write!(out, "<td class=\"immediates\">immediates")?;
            } else {
                self.cell(out, step, (Unit::Alu, clock, slot))?;
            }
        }
        self.cell(out, step, (Unit::Store, clock, 0))?;
        writeln!(out)
    }

    fn instructions(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "<thead><tr><th><th>vector<th>scalar</thead>")?;
        for step in self.steps {
            write!(out, "<tr><td class=\"number\">{}", step.index)?;
            self.cell(out, step, (Unit::Vector, 0, 0))?;
            self.cell(out, step, (Unit::Scalar, 0, 0))?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn cell(&self, out: &mut String, step: &Step, at: (Unit, usize, usize)) -> fmt::Result {
        let found =
            step.operations.iter().find(|operation| (operation.unit, operation.issue, operation.slot) == at);
        let Some(operation) = found else { return write!(out, "<td>") };
        let ids = |skip: usize, take: usize| {
            let sites =
                operation.origins.iter().flat_map(|&origin| self.sources.chain(origin).skip(skip).take(take));
            sites.map(|site| self.ids[&self.line(site)].to_string()).collect::<Vec<_>>().join(" ")
        };
        write!(
            out,
            "<td class=\"op {}\" data-lines=\"{}\" data-calls=\"{}\" title=\"{}\">{}",
            format!("{:?}", operation.unit).to_lowercase(),
            ids(0, 1),
            ids(1, usize::MAX),
            Escaped(&self.tooltip(operation)),
            Escaped(&operation.text),
        )
    }

    fn tooltip(&self, operation: &Operation) -> String {
        let mut rows = vec![operation.text.clone()];
        for site in operation.origins.iter().filter_map(|&origin| self.sources.site(origin)) {
            let (path, line) = self.line(site);
            let variable =
                site.variable.map(|index| format!(" ({})", self.sources.variables[index as usize]));
            rows.push(format!("{path}:{line}{}", variable.unwrap_or_default()));
        }
        rows.dedup();
        rows.join("\n")
    }
}
