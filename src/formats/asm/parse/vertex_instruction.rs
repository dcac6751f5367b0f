//! One instruction of the vertex language.
//!
//! grate's assembler keeps state from one source to the next, in the order of the text. A source with `-` or
//! `abs` also gets the modifiers of the modified sources just before it, and its `A0` offset counts only
//! once a plain source follows. This parser follows that state in order to refuse what it would spoil.

use super::{Parsed, Scanner};
use crate::isa::vertex::{
    ATTRIBUTES, Dest, EXPORTS, IDENTITY, Instruction, MAX_INSTRUCTIONS, Operand, Predicate, ScalarOp, Source,
    TEMPORARIES, VectorOp,
};

const NO_TEMPORARY: u8 = 63;
const NO_EXPORT: u32 = 31;
const CONSTANT_INDICES: u32 = 1024;
const UNREAD: Operand = Operand::new(Source::Undefined, IDENTITY);
/// What a destination is if the text gives none.
const LEFT_OUT: Dest = Dest { temporary: Some(0), mask: 0 };

pub(in crate::formats::asm) fn vector_mnemonic(op: VectorOp) -> String {
    let stack = matches!(op, VectorOp::Push | VectorOp::Pop);
    format!("{}{}v", op.name().to_uppercase(), if stack { "A" } else { "" })
}

pub(in crate::formats::asm) fn scalar_mnemonic(op: ScalarOp) -> String {
    match op {
        ScalarOp::Call => "CALs".to_owned(),
        ScalarOp::Push | ScalarOp::Pop => format!("{}As", op.name().to_uppercase()),
        _ => format!("{}s", op.name().to_uppercase()),
    }
}

/// The one attribute or constant index of an instruction.
#[derive(Clone, Copy, Default)]
struct Index {
    /// The base, and whether it is relative.
    written: Option<(u32, bool)>,
    /// Whether a plain source has come with or after it.
    is_settled: bool,
}

struct Builder<'s, 'a> {
    s: &'s mut Scanner<'a>,
    instruction: Instruction,
    attribute: Index,
    constant: Index,
    address_component: Option<u8>,
    /// `-` and `abs` of the modified sources since the last plain one.
    running: (bool, bool),
    /// Whether C or a jump's target is set, and if so whether anything depends on it.
    c_matters: Option<bool>,
}

/// From `EXEC` to `;`.
pub(in crate::formats::asm) fn instruction(s: &mut Scanner) -> Parsed<Instruction> {
    let Some(end) = s.choose([("EXEC_END", true), ("EXEC", false)]) else { return s.expected("`EXEC`") };
    let instruction = Instruction {
        vector_dest: LEFT_OUT,
        scalar_dest: LEFT_OUT,
        a: UNREAD,
        b: UNREAD,
        c: UNREAD,
        predicate: Predicate { less: false, equal: false, greater: false, ..Predicate::ALWAYS },
        end,
        ..Instruction::IDLE
    };
    let (attribute, constant) = Default::default();
    let running = (false, false);
    let mut builder =
        Builder { s, instruction, attribute, constant, address_component: None, running, c_matters: None };
    while builder.s.eat("(") {
        builder.option()?;
        builder.s.expect(")")?;
    }
    let vector_first = builder.vector()?;
    let scalar = builder.scalar()?;
    if !vector_first && !builder.vector()? && !scalar {
        return builder.s.expected("an operation");
    }
    builder.s.expect(";")?;
    builder.finish()
}

impl Builder<'_, '_> {
    fn option(&mut self) -> Parsed {
        let (s, instruction) = (&mut *self.s, &mut self.instruction);
        let Predicate { applied, less, equal, greater, .. } = &mut instruction.predicate;
        let flags = [
            ("cc", applied),
            ("lt", less),
            ("eq", equal),
            ("gt", greater),
            ("saturate", &mut instruction.saturate),
            ("bit120", &mut instruction.zero_address),
        ];
        if let Some(flag) = s.choose(flags) {
            *flag = true;
        } else if let Some(bit) = s.choose(["cs", "cwr"].into_iter().zip(Instruction::UPDATE_BITS)) {
            instruction.unknown |= bit;
        } else if s.eat("cr") {
            s.expect("=")?;
            instruction.condition_register = s.integer(1)? as u8;
        } else if s.eat("export") {
            self.export()?;
        } else if s.eat("p") {
            instruction.predicate.swizzle = s.swizzle(false)?;
        } else {
            return s.expected("an option");
        }
        Ok(())
    }

    fn export(&mut self) -> Parsed {
        let (export, relative) = self.index(NO_EXPORT + 1)?;
        self.s.require(export < EXPORTS as u32 || export == NO_EXPORT, "there are 16 exports")?;
        self.s.expect("=")?;
        let Some(is_vector) = self.s.choose([("vector", true), ("scalar", false)]) else {
            return self.s.expected("`vector` or `scalar`");
        };
        self.instruction.export = (export != NO_EXPORT).then_some(export as u8);
        (self.instruction.export_vector, self.instruction.relative_export) = (is_vector, relative);
        Ok(())
    }

    /// `[N]`, `[A0.c]` or `[A0.c + N]`: the base, and whether it is relative.
    fn index(&mut self, count: u32) -> Parsed<(u32, bool)> {
        let s = &mut *self.s;
        s.expect("[")?;
        let relative = s.eat("A0");
        if relative {
            s.expect(".")?;
            let component = s.lane(false)?;
            let agrees = *self.address_component.get_or_insert(component) == component;
            s.require(agrees, "an instruction reads one component of A0")?;
        }
        let base = if !relative || s.eat("+") { s.integer(count - 1)? } else { 0 };
        s.expect("]").map(|()| (base, relative))
    }

    /// Whether there was a vector operation.
    fn vector(&mut self) -> Parsed<bool> {
        let Some(op) = self.s.choose(VectorOp::ALL.iter().map(|&op| (vector_mnemonic(op), op))) else {
            return Ok(false);
        };
        self.instruction.vector = op;
        self.instruction.vector_dest = match op {
            VectorOp::Nop => Dest::default(),
            VectorOp::Push | VectorOp::Pop => LEFT_OUT,
            _ if op.writes_address() && self.s.eat("A0") => Dest { mask: self.mask()?, ..LEFT_OUT },
            _ => self.dest()?,
        };
        // The language gives `ssg` no source.
        for (position, _) in
            op.reads().into_iter().enumerate().filter(|&(_, read)| read && op != VectorOp::Ssg)
        {
            self.s.expect(",")?;
            let operand = self.source()?;
            match position {
                0 => self.instruction.a = operand,
                1 => self.instruction.b = operand,
                _ => self.set_c(operand, true)?,
            }
        }
        Ok(true)
    }

    /// Whether there was a scalar operation.
    fn scalar(&mut self) -> Parsed<bool> {
        let Some(op) = self.s.choose(ScalarOp::ALL.iter().map(|&op| (scalar_mnemonic(op), op))) else {
            return Ok(false);
        };
        self.instruction.scalar = op;
        self.instruction.scalar_dest = match op {
            ScalarOp::Nop | ScalarOp::Bra | ScalarOp::Call => Dest::default(),
            ScalarOp::Push | ScalarOp::Pop => LEFT_OUT,
            ScalarOp::Ret => Dest { mask: 0, ..self.instruction.vector_dest },
            _ => self.dest()?,
        };
        if matches!(op, ScalarOp::Bra | ScalarOp::Call) {
            let mut jump = Instruction { c: UNREAD, ..Instruction::IDLE };
            jump.set_target(self.s.integer(MAX_INSTRUCTIONS as u32 - 1)? as u8);
            self.set_c(jump.c, true)?;
        } else if op.computes() {
            self.s.expect(",")?;
            let operand = self.source()?;
            self.set_c(operand, self.instruction.scalar_dest.mask != 0)?;
        }
        Ok(true)
    }

    /// The later spelling of C wins, which is harmless only if the earlier operation writes nothing.
    fn set_c(&mut self, operand: Operand, matters: bool) -> Parsed {
        let agrees = match self.c_matters.replace(matters) {
            None => true,
            Some(false) => self.instruction.c.source == operand.source,
            Some(true) => self.instruction.c == operand,
        };
        self.instruction.c = operand;
        self.s.require(agrees, "the two operations share operand C, whose swizzle also holds a jump's target")
    }

    fn dest(&mut self) -> Parsed<Dest> {
        let number = self.s.expect_numbered("r", NO_TEMPORARY + 1)?;
        self.s.require(
            usize::from(number) < TEMPORARIES || number == NO_TEMPORARY,
            "expected `r0` to `r31`, or `r63`",
        )?;
        Ok(Dest { temporary: (number != NO_TEMPORARY).then_some(number), mask: self.mask()? })
    }

    fn mask(&mut self) -> Parsed<u8> {
        self.s.expect(".")?;
        let mut mask = 0;
        for (lane, letter) in ["x", "y", "z", "w"].into_iter().enumerate() {
            let Some(bit) = self.s.choose([(letter, 1), ("*", 0)]) else {
                return self.s.expected(&format!("`{letter}` or `*`"));
            };
            mask |= bit << lane;
        }
        Ok(mask)
    }

    fn source(&mut self) -> Parsed<Operand> {
        let (negate, abs) = (self.s.eat("-"), self.s.eat("abs"));
        if abs {
            self.s.expect("(")?;
        }
        let operand = Operand { source: self.register()?, swizzle: self.s.swizzle(false)?, abs, negate };
        if abs {
            self.s.expect(")")?;
        }
        if negate || abs {
            let leaks = self.running.0 && !negate || self.running.1 && !abs;
            self.s.require(
                !leaks,
                "grate's assembler would give this source the `-` or `abs` of the one before it",
            )?;
        } else {
            for index in [&mut self.attribute, &mut self.constant] {
                index.is_settled = index.written.is_some();
            }
        }
        self.running = (negate, abs);
        Ok(operand)
    }

    fn register(&mut self) -> Parsed<Source> {
        if let Some(number) = self.s.numbered("r", TEMPORARIES as u8)? {
            return Ok(Source::Temporary(number));
        }
        let files = [("u", Source::Undefined), ("a", Source::Attribute), ("c", Source::Constant)];
        let (source, written, index) = match self.s.choose(files) {
            None => return self.s.expected("a source register"),
            Some(source @ Source::Attribute) => (source, self.index(ATTRIBUTES as u32)?, &mut self.attribute),
            Some(source @ Source::Constant) => (source, self.index(CONSTANT_INDICES)?, &mut self.constant),
            Some(source) => return Ok(source),
        };
        let agrees = *index.written.get_or_insert(written) == written;
        self.s.require(agrees, "an instruction reads one attribute and one constant").map(|()| source)
    }

    fn finish(self) -> Parsed<Instruction> {
        let settle = |index: Index| {
            let (base, relative) = index.written.unwrap_or_default();
            let rule = "grate's assembler drops the A0 offset of a source with `-` or `abs` unless a plain one follows";
            self.s.require(!relative || index.is_settled, rule).map(|()| (base, relative))
        };
        let ((attribute, relative_attribute), (constant, relative_constant)) =
            (settle(self.attribute)?, settle(self.constant)?);
        Ok(Instruction {
            attribute: attribute as u8,
            constant: constant as u16,
            relative_attribute,
            relative_constant,
            address_component: self.address_component.unwrap_or(0),
            ..self.instruction
        })
    }
}
