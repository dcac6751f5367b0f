//! What the source did for one pixel or vertex, as data, as JSON and as text.

mod printf;

use std::fmt::{self, Display};

use serde::Serialize;

use self::printf::general;
pub(crate) use self::printf::printf;
use super::table::printable;

/// The version of the JSON.
const VERSION: u32 = 1;

/// The significant digits that the text shows; fp20 has a little over four.
const DIGITS: usize = 5;

/// The lines that ran for one pixel or vertex. A number that is undefined or unknown is NaN, and `null` in JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The pixel, counted from the top left of the picture.
    pub pixel: Option<[u32; 2]>,
    /// The vertex that was traced, or those of the primitive that was drawn at the pixel last.
    pub vertices: Vec<u32>,
    /// What became of it.
    pub outcome: Outcome,
    /// What the target holds at the pixel, or the position of the vertex.
    pub result: Option<[f32; 4]>,
    /// The shader's colour before any blending, or its position, in f32.
    pub reference: Option<[f32; 4]>,
    /// Why the result is undefined, and where that starts.
    pub explanation: Option<String>,
    /// The index of the first step at which the machine and the reference part.
    pub first_parting: Option<usize>,
    /// The inputs, then the events in the order of the source.
    pub steps: Vec<Step>,
}

/// What became of a pixel or vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// No primitive covers the pixel and passes the depth test.
    #[default]
    Uncovered,
    /// The shader ran to its end.
    Drawn,
    /// The shader discarded it.
    Discarded,
    /// An undefined value reached the result.
    Undefined,
}

/// One thing that a line did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What it did.
    pub kind: Kind,
    /// The file, as the module names it.
    pub file: Option<String>,
    /// From 1.
    pub line: Option<u32>,
    /// The text of the line, if it is at hand.
    pub source: Option<String>,
    /// The function that holds the line.
    pub function: Option<String>,
    /// How many calls deep that is.
    pub depth: u32,
    /// The input or variable, with the member or element if a part of it is written.
    pub name: Option<String>,
    /// The type of the values, as GLSL spells it.
    #[serde(rename = "type")]
    pub ty: Option<String>,
    /// The scalars as the machine code has them.
    pub machine: Vec<f32>,
    /// The scalars as the source gives them in f32.
    pub reference: Vec<f32>,
    /// The register that each of `machine` was read from. One that the code does not keep has none, and was computed
    /// from its operands in the stage's format.
    pub registers: Vec<Option<String>>,
    /// Whether a scalar is further from its reference than 2/255, or than that part of a reference above 1.
    pub parts: bool,
    /// What `debugPrintfEXT` prints.
    pub text: Option<String>,
}

/// The kinds of [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// An attribute or a varying.
    Input,
    /// A variable or parameter gets a value.
    Write,
    /// The condition of an `if` or a loop, or the selector of a `switch`.
    Branch,
    /// A function's result.
    Return,
    /// `discard`.
    Discard,
    /// `debugPrintfEXT`, with the scalars of its arguments.
    Print,
}

impl Trace {
    /// The trace as a JSON object, with a `version`.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Versioned<'a> {
            version: u32,
            #[serde(flatten)]
            trace: &'a Trace,
        }
        serde_json::to_string_pretty(&Versioned { version: VERSION, trace: self })
            .expect("a trace is plain data")
            + "\n"
    }
}

/// A scalar, or a list of them in brackets.
fn numbers(numbers: &[f32], ty: &str) -> String {
    let is_boolean = ty.starts_with("bool") || ty.starts_with("bvec");
    let is_whole = ["int", "uint", "ivec", "uvec"].iter().any(|name| ty.starts_with(name));
    let one = |&number: &f32| match number {
        _ if number.is_nan() => "undefined".to_owned(),
        _ if is_boolean => (number != 0.0).to_string(),
        _ if is_whole || number.is_infinite() => (number + 0.0).to_string(),
        _ => general(number + 0.0, DIGITS),
    };
    let list = numbers.iter().map(one).collect::<Vec<_>>().join(", ");
    if numbers.len() == 1 { list } else { format!("({list})") }
}

impl Step {
    fn place(&self) -> String {
        self.file
            .as_ref()
            .zip(self.line)
            .map_or(String::new(), |(file, line)| format!("{}:{line}", printable(file)))
    }

    fn subject(&self) -> String {
        printable(self.name.as_deref().unwrap_or(if self.kind == Kind::Return {
            "return"
        } else {
            "condition"
        }))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, &self.text) {
            (Kind::Discard, _) => return f.write_str("discard"),
            (_, Some(text)) => return write!(f, "printf: {}", printable(text.trim_end())),
            _ => {}
        }
        let [machine, reference] =
            [&self.machine, &self.reference].map(|it| numbers(it, self.ty.as_deref().unwrap_or("")));
        write!(f, "{} = {machine}   f32 {reference}", self.subject())?;
        if self.registers.iter().any(Option::is_some) {
            let registers: Vec<&str> =
                self.registers.iter().map(|name| name.as_deref().unwrap_or("-")).collect();
            write!(f, "   in {}", registers.join(" "))?;
        }
        Ok(())
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let vertices = self.vertices.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        match self.pixel {
            Some([x, y]) if self.outcome == Outcome::Uncovered => {
                return writeln!(f, "Nothing is drawn at pixel {x},{y}.");
            }
            Some([x, y]) => writeln!(f, "Pixel {x},{y}, from the vertices {vertices}")?,
            None => writeln!(f, "Vertex {vertices}")?,
        }
        let mut last = None;
        for (index, step) in self.steps.iter().enumerate() {
            let indent = "  ".repeat(step.depth.min(8) as usize);
            if last.replace((&step.file, step.line)) != Some((&step.file, step.line)) && step.line.is_some() {
                let source = step
                    .source
                    .as_deref()
                    .map_or(String::new(), |text| format!("  {}", printable(text.trim())));
                writeln!(f, "{indent}{}{source}", step.place())?;
            }
            let mark = if self.first_parting == Some(index) {
                ">>"
            } else if step.parts {
                "! "
            } else {
                "  "
            };
            writeln!(f, "{indent} {mark} {step}")?;
        }
        let what = if self.pixel.is_some() { "The colour" } else { "The position" };
        let shown = |result: Option<[f32; 4]>| numbers(&result.unwrap_or([f32::NAN; 4]), "");
        match (self.outcome, &self.explanation) {
            (_, Some(explanation)) => writeln!(f, "{what} is undefined. {}", printable(explanation))?,
            (Outcome::Discarded, _) => writeln!(f, "The pixel is discarded.")?,
            _ => writeln!(
                f,
                "{what} is {}; in f32 the shader gives {}.",
                shown(self.result),
                shown(self.reference)
            )?,
        }
        match self.first_parting.and_then(|index| self.steps.get(index)) {
            Some(step) if step.line.is_none() => {
                writeln!(f, "The code and f32 first part in `{}`.", step.subject())
            }
            Some(step) => writeln!(f, "The code and f32 first part at {}.", step.place()),
            None => writeln!(f, "The code and f32 agree on every line."),
        }
    }
}
