//! What goes wrong in a program, and where.

use std::fmt;

use crate::isa::fragment::Register;
use crate::isa::number::Part;

/// An instruction, numbered as listings number it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Program,
    Vertex(u8),
    Link(u8),
    Exec { pass: u16, exec: u8 },
    Mfu { pass: u16, index: u8 },
    Slot { pass: u16, packet: u8, slot: u8 },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Program => f.write_str("the program"),
            Place::Vertex(index) => write!(f, "vertex instruction {index}"),
            Place::Link(index) => write!(f, "link instruction {index}"),
            Place::Exec { pass, exec } => write!(f, "pass {pass}, EXEC {exec}"),
            Place::Mfu { pass, index } => write!(f, "pass {pass}, MFU instruction {index}"),
            Place::Slot { pass, packet, slot } => write!(f, "pass {pass}, packet {packet}, slot {slot}"),
        }
    }
}

/// A broken rule, or an undefined value at an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub place: Place,
    pub message: String,
}

impl Fault {
    pub(super) fn new(place: Place, message: impl Into<String>) -> Fault {
        Fault { place, message: message.into() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.place {
            Place::Program => f.write_str(&self.message),
            place => write!(f, "{place}: {}", self.message),
        }
    }
}

/// Fails at `place` unless `rule` holds.
pub(super) fn require(holds: bool, place: Place, rule: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new(place, rule)) }
}

/// Why a value is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Unwritten(Register, Part),
    UnwrittenTemporary(u8),
    UnwrittenAddress,
    UnloadedConstant,
    UnfedAttribute,
    UnwrittenExport,
    EmptyCell,
    NoPoint,
    /// The result of a `pre` operation or of the cube set-up, read as a number.
    Opaque,
    Unprepared,
    NoCubeSetUp,
    Negative,
    NotANumber,
    NotTheLoadedValue,
}

/// An undefined value, with the instruction that first met it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Undefined {
    pub(super) cause: Cause,
    pub(super) place: Place,
}

/// A number, or why there is none.
pub(super) type Value = Result<f32, Undefined>;

impl Undefined {
    /// The error for this value's arrival at `output`.
    pub(super) fn reaches(self, output: impl fmt::Display) -> Fault {
        let cause = match self.cause {
            Cause::Unwritten(register, part) => &format!("nothing wrote {register}{}", part.suffix()),
            Cause::UnwrittenTemporary(n) => &format!("nothing wrote that component of r{n}"),
            Cause::UnwrittenAddress => "nothing wrote that component of A0",
            Cause::UnloadedConstant => "nothing was loaded into that constant",
            Cause::UnfedAttribute => "nothing feeds that attribute",
            Cause::UnwrittenExport => "the vertex program did not write that export",
            Cause::EmptyCell => "the link program puts nothing of that format in the TRAM cell",
            Cause::NoPoint => "gl_PointCoord is read, but the primitive is no point",
            Cause::Opaque => "the result of a `pre` operation or a cube set-up is read as a number",
            Cause::Unprepared => "the operand does not come from the matching `pre` operation",
            Cause::NoCubeSetUp => "m0, m1 and m2 are not the results of one cube set-up",
            Cause::Negative => "the root or logarithm of a negative number is taken",
            Cause::NotANumber => "the value is not a number",
            Cause::NotTheLoadedValue => "the register no longer holds the loaded depth, stencil or raw pixel",
        };
        Fault::new(self.place, format!("{cause}, which leaves {output} undefined"))
    }
}
