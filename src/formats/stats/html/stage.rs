//! One stage on the page: source on the left, the schedule on the right, functions and spills below.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::Escaped;
use crate::formats::stats::lines::{self, Line};
use crate::formats::stats::schedule::{Operation, PACKET_SLOTS, Step, Unit};
use crate::formats::stats::text::{SPILL_HEADINGS, callees};
use crate::formats::stats::{FunctionCost, LineCost, Spill, SpillPlace};
use crate::model::source::{Site, SourceMap};

pub(super) struct StageView<'a> {
    steps: &'a [Step],
    sources: &'a SourceMap,
    costs: BTreeMap<Line<'a>, &'a LineCost>,
    functions: &'a [FunctionCost],
    spills: &'a [Spill],
    /// A number for each line that an operation comes from or is called from.
    ids: BTreeMap<Line<'a>, usize>,
}

impl<'a> StageView<'a> {
    pub fn new(
        steps: &'a [Step],
        sources: &'a SourceMap,
        costs: &'a [LineCost],
        functions: &'a [FunctionCost],
        spills: &'a [Spill],
    ) -> Self {
        let costs =
            costs.iter().filter_map(|cost| Some(((cost.file.as_deref()?, cost.line), cost))).collect();
        let mut view = StageView { steps, sources, costs, functions, spills, ids: BTreeMap::new() };
        let origins = steps.iter().flat_map(|step| &step.operations).flat_map(|operation| &operation.origins);
        for site in origins.flat_map(|&origin| sources.chain(origin)) {
            let (line, next) = (view.line(site), view.ids.len());
            view.ids.entry(line).or_insert(next);
        }
        view
    }

    fn line(&self, site: &Site) -> Line<'a> {
        lines::line_of(site, self.sources)
    }

    pub fn write(
        &self,
        out: &mut String,
        stage: &str,
        summary: &str,
        table: fn(&Self, &mut String) -> fmt::Result,
    ) -> fmt::Result {
        writeln!(
            out,
            "<section class=\"{stage}-stage\">\n<h2>{}</h2>\n<div class=\"source\">",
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
        writeln!(out, "</table></div>")?;
        self.function_table(out)?;
        self.spill_table(out)?;
        writeln!(out, "</section>")
    }

    fn function_table(&self, out: &mut String) -> fmt::Result {
        let [dearest, _, ..] = self.functions else { return Ok(()) };
        writeln!(
            out,
            "<div class=\"functions\"><table><thead><tr><th>cost<th>with callees<th>function</thead>"
        )?;
        for FunctionCost { name, cost, with_callees } in self.functions {
            let [own, all] =
                [*cost, *with_callees].map(|it| bar("cost", &format!("{it:.2}"), it / dearest.with_callees));
            writeln!(out, "<tr>{own}{all}<td class=\"text\">{}", Escaped(name))?;
        }
        writeln!(out, "</table></div>")
    }

    fn spill_table(&self, out: &mut String) -> fmt::Result {
        if self.spills.is_empty() {
            return Ok(());
        }
        writeln!(out, "<div class=\"spills\"><table><thead><tr><th>{}</thead>", SPILL_HEADINGS.join("<th>"))?;
        for spill in self.spills {
            let ids = |places: &[SpillPlace]| {
                let ids = places.iter().filter_map(|place| self.ids.get(&(place.file.as_str(), place.line)));
                ids.map(usize::to_string).collect::<Vec<_>>().join(" ")
            };
            let (saved, needed) = (ids(&spill.values), ids(spill.needed_at.as_slice()));
            write!(out, "<tr class=\"op\" tabindex=\"0\" data-lines=\"{saved}\" data-calls=\"{needed}\">")?;
            spill.cells().iter().try_for_each(|cell| write!(out, "<td>{}", Escaped(cell)))?;
            writeln!(out)?;
        }
        writeln!(out, "</table></div>")
    }

    /// One file's text; where that is not at hand, only the lines that have code.
    fn file(&self, out: &mut String, used: &[Line]) -> fmt::Result {
        let path = used[0].0;
        let mut texts = lines::texts(self.sources, path);
        used.iter().for_each(|&(_, number)| _ = texts.entry(number).or_default());
        let dearest = self.costs.values().map(|line| line.with_callees).fold(0.0, f64::max);
        let fullest = self.costs.values().map(|line| line.registers).max().unwrap_or(0).max(1);
        let mut spilled: BTreeMap<u32, usize> = BTreeMap::new();
        let values = self.spills.iter().flat_map(|spill| &spill.values).filter(|value| value.file == path);
        values.for_each(|value| *spilled.entry(value.line).or_default() += 1);
        writeln!(
            out,
            "<table data-file=\"{0}\"><thead><tr><th>cost<th title=\"With all that the line calls\">with callees\
             <th title=\"The most registers that hold a value that is still needed\">live<th><th>{0}</thead>",
            Escaped(path)
        )?;
        for (number, text) in texts {
            match self.ids.get(&(path, number)) {
                Some(id) => write!(out, "<tr data-line=\"{id}\" tabindex=\"0\">")?,
                None => write!(out, "<tr>")?,
            }
            match self.costs.get(&(path, number)) {
                Some(line) => {
                    let (own, all) = (format!("{:.2}", line.cost), callees(line));
                    out.push_str(&bar(
                        "cost",
                        if line.operations > 0 { &own } else { "" },
                        line.cost / dearest,
                    ));
                    out.push_str(&bar(
                        "cost callees",
                        &all,
                        if all.is_empty() { 0.0 } else { line.with_callees / dearest },
                    ));
                    out.push_str(&bar(
                        "live",
                        &line.registers.to_string(),
                        f64::from(line.registers) / f64::from(fullest),
                    ));
                }
                None => write!(out, "<td><td><td>")?,
            }
            write!(out, "<td class=\"number\">{number}<td class=\"text\">{}", Escaped(text))?;
            spilled
                .get(&number)
                .into_iter()
                .try_for_each(|count| write!(out, " <mark>spills: {count}</mark>"))?;
            writeln!(out)?;
        }
        writeln!(out, "</table>")
    }

    pub fn execs(&self, out: &mut String) -> fmt::Result {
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

    pub fn instructions(&self, out: &mut String) -> fmt::Result {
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
            "<td class=\"op {}{}\" data-lines=\"{}\" data-calls=\"{}\" title=\"{}\">{}",
            format!("{:?}", operation.unit).to_lowercase(),
            if operation.moves_spill { " spill" } else { "" },
            ids(0, 1),
            ids(1, usize::MAX),
            Escaped(&self.tooltip(operation)),
            Escaped(&operation.text),
        )
    }

    fn tooltip(&self, operation: &Operation) -> String {
        let mut rows = vec![operation.text.clone(), format!("{} live registers", operation.live)];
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

/// A cell with a bar behind its text, which fills `fraction` of it.
fn bar(class: &str, text: &str, fraction: f64) -> String {
    format!("<td class=\"{class}\" style=\"--bar:{:.0}%\">{text}", 100.0 * fraction)
}
