//! The statistics as text for people.

use std::fmt::{self, Display, Formatter};

use super::schedule::PACKET_SLOTS;
use super::{FragmentStats, FunctionCost, LineCost, Spill, SpillPlace, Stats, VertexStats};
use crate::formats::table::Table;

impl Display for Stats {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(fragment) = &self.fragment {
            parts.push(format!("{}\n{}", fragment.summary(), fragment.units().indented()));
            parts.push(by_line("clocks", &fragment.lines, fragment.clocks));
            parts.push(by_function("clocks", &fragment.functions));
            parts.push(spills(&fragment.spills));
        }
        if let Some(vertex) = &self.vertex {
            parts.push(vertex.summary() + "\n");
            parts.push(by_line("instr.", &vertex.lines, vertex.instructions));
            parts.push(by_function("instr.", &vertex.functions));
        }
        parts.retain(|part| !part.is_empty());
        out.write_str(&parts.join("\n"))
    }
}

fn counted(count: u32, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl VertexStats {
    pub(super) fn summary(&self) -> String {
        format!(
            "Vertex: {} ({} vector and {} scalar operations), {}, {}",
            counted(self.instructions, "instruction", "instructions"),
            self.vector_operations,
            self.scalar_operations,
            counted(self.attributes, "attribute", "attributes"),
            counted(self.constants, "constant", "constants"),
        )
    }
}

impl FragmentStats {
    pub(super) fn summary(&self) -> String {
        let cause = match self.bound_by.as_str() {
            "latency" => "a chain of dependent operations".to_owned(),
            "store" => "the stores".to_owned(),
            unit => format!("the {}", unit.to_uppercase()),
        };
        let spills = match self.spill_slots {
            0 => "no spills".to_owned(),
            slots => format!("{} ({} moves)", counted(slots, "spill slot", "spill slots"), self.spill_moves),
        };
        format!(
            "Fragment: {}, {} ({} idle), {}, {}, {spills}\n  Lower bound: {}, set by {cause}",
            counted(self.clocks, "clock", "clocks"),
            counted(self.execs, "EXEC", "EXECs"),
            self.idle_execs,
            counted(self.rows, "row", "rows"),
            counted(self.passes, "pass", "passes"),
            counted(self.lower_bound, "clock", "clocks"),
        )
    }

    fn units(&self) -> Table<4> {
        let slots = PACKET_SLOTS as u32 * self.alu_packets;
        let immediates = match self.immediate_slots {
            0 => String::new(),
            count => format!(", {count} more with immediates"),
        };
        let filled = format!("{} of {slots} slots filled{immediates}", self.alu_slots);
        let mut table = Table::new(["unit", "issued", "busy", ""]).right_aligned(1..3);
        for (unit, issued, remark) in [
            ("ALU", self.alu_packets, filled.as_str()),
            ("MFU", self.mfu_instructions, ""),
            ("TEX", self.fetches, ""),
            ("load", self.loads, ""),
            ("store", self.stores, ""),
        ] {
            let busy = 100.0 * f64::from(issued) / f64::from(self.clocks.max(1));
            table.row([&unit, &issued, &format!("{busy:.0}%"), &remark]);
        }
        table
    }
}

fn by_line(unit: &str, lines: &[LineCost], total: u32) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut table = Table::new([unit, "share", "with callees", "live", "line", "source"]).right_aligned(0..4);
    let shares: Vec<f64> = lines.iter().map(|line| line.share).collect();
    for ((line, cost), share) in
        lines.iter().zip(apportion(&shares, 100 * total)).zip(apportion(&shares, 1000))
    {
        let (place, text) = match &line.file {
            Some(file) => (format!("{file}:{}", line.line), line.text.as_deref().unwrap_or_default()),
            None => ("(none)".to_owned(), "idle, or without debug information"),
        };
        table.row([
            &format!("{:.2}", f64::from(cost) / 100.0),
            &format!("{:.1}%", f64::from(share) / 10.0),
            &callees(line),
            &if line.file.is_some() { line.registers.to_string() } else { String::new() },
            &place,
            &text,
        ]);
    }
    table.row([&format!("{total}.00"), &"100.0%", &"", &"", &"total", &""]);
    table.indented()
}

/// The cost with callees, for a line that calls something.
pub(super) fn callees(line: &LineCost) -> String {
    if line.with_callees - line.cost > 1e-6 { format!("{:.2}", line.with_callees) } else { String::new() }
}

fn by_function(unit: &str, functions: &[FunctionCost]) -> String {
    let mut table = Table::new([unit, "with callees", "function"]).right_aligned(0..2);
    for FunctionCost { name, cost, with_callees } in functions.iter().filter(|_| functions.len() > 1) {
        table.row([&format!("{cost:.2}"), &format!("{with_callees:.2}"), name]);
    }
    table.indented()
}

impl Display for SpillPlace {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        self.variable.iter().try_for_each(|name| write!(out, " ({name})"))
    }
}

impl Spill {
    /// Where in the code it is, where its values come from, and where one is needed.
    pub(super) fn cells(&self) -> [String; 3] {
        let values: Vec<String> = self.values.iter().map(SpillPlace::to_string).collect();
        let needed_at = self.needed_at.as_ref().map(SpillPlace::to_string).unwrap_or_default();
        [format!("pass {}, EXEC {}", self.pass, self.exec), values.join(", "), needed_at]
    }
}

pub(super) const SPILL_HEADINGS: [&str; 3] = ["spill in", "saves a value of", "next needed at"];

fn spills(spills: &[Spill]) -> String {
    let mut table = Table::new(SPILL_HEADINGS);
    spills.iter().map(Spill::cells).for_each(|[at, values, needed_at]| table.row([&at, &values, &needed_at]));
    table.indented()
}

/// Whole parts of `total` near each of `shares`, by largest remainder, so that a printed column sums to its total.
fn apportion(shares: &[f64], total: u32) -> Vec<u32> {
    let exact: Vec<f64> = shares.iter().map(|share| share * f64::from(total)).collect();
    let mut parts: Vec<u32> = exact.iter().map(|&part| part as u32).collect();
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
    let left = total.saturating_sub(parts.iter().sum());
    order.into_iter().take(left as usize).for_each(|index| parts[index] += 1);
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounded_shares_sum_to_their_total() {
        assert_eq!(super::apportion(&[1.0 / 3.0; 3], 1000), [334, 333, 333]);
        assert_eq!(super::apportion(&[0.104, 0.107, 0.789], 100), [10, 11, 79]);
    }
}
