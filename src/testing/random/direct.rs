//! Runs the tree of a [plain program](super::generate::plain_case) as it stands, with real jumps and no IR.

use spirv::{GlslStd450Op as Glsl, Op};

use super::tree::{BOOL, Case, Kind, Node};

/// The scalars of each variable.
struct Memory(Vec<Vec<f32>>);

/// What a stage leaves in variable 1 when variable 0 is `input`, or `None` if it discards.
pub(super) fn run(case: &Case, is_fragment: bool, input: [f32; 4]) -> Option<Vec<f32>> {
    let zeros = case.variables.iter().map(|it| vec![0.0; (it.ty.lanes() * it.length.unwrap_or(1)) as usize]);
    let mut memory = Memory(zeros.collect());
    memory.0[0] = input.into();
    let end = memory.statement(&case.stages[usize::from(is_fragment)], &[]);
    (end != Err(Kind::Discard)).then(|| memory.0.swap_remove(1))
}

/// `outcome`, unless it is the jump that ends here.
fn caught(outcome: Result<(), Kind>, jump: Kind) -> Result<(), Kind> {
    if outcome == Err(jump) { Ok(()) } else { outcome }
}

impl Memory {
    fn scalar(&self, node: &Node) -> f32 {
        let args: Vec<f32> = node.children.iter().map(|child| self.scalar(child)).collect();
        match (node.kind, &args[..]) {
            (Kind::Constant(number), _) if node.ty == BOOL => f32::from(number != 0.0),
            (Kind::Constant(number), _) => number,
            (Kind::Load(variable), index) => self.0[variable][index.first().map_or(0, |&it| it as usize)],
            (Kind::Swizzle([lane, ..]), _) => self.0[0][lane as usize],
            (Kind::Core(Op::ConvertFToS | Op::ConvertSToF), &[a]) => a.trunc(),
            (Kind::Core(Op::IAdd | Op::FAdd), &[a, b]) => a + b,
            (Kind::Core(Op::ISub), &[a, b]) => a - b,
            (Kind::Core(Op::FMul), &[a, b]) => a * b,
            (Kind::Core(Op::SMod), &[a, b]) => a.rem_euclid(b),
            (Kind::Core(Op::Select), &[condition, a, b]) => [b, a][condition as usize],
            (Kind::Core(Op::IEqual), &[a, b]) => f32::from(a == b),
            (Kind::Core(Op::INotEqual | Op::LogicalNotEqual), &[a, b]) => f32::from(a != b),
            (Kind::Core(Op::SLessThan | Op::FOrdLessThan), &[a, b]) => f32::from(a < b),
            (Kind::Core(Op::SGreaterThanEqual), &[a, b]) => f32::from(a >= b),
            (Kind::Core(Op::LogicalNot), &[a]) => 1.0 - a,
            (Kind::Core(Op::LogicalAnd) | Kind::Glsl(Glsl::SMin), &[a, b]) => a.min(b),
            (Kind::Core(Op::LogicalOr) | Kind::Glsl(Glsl::SMax), &[a, b]) => a.max(b),
            (Kind::Glsl(Glsl::SClamp | Glsl::FClamp), &[a, low, high]) => a.clamp(low, high),
            (Kind::Glsl(Glsl::FMix), &[a, b, t]) => a * (1.0 - t) + b * t,
            (Kind::Glsl(Glsl::Sin), &[a]) => a.sin(),
            (kind, _) => unreachable!("a plain program has no {kind:?}"),
        }
    }

    /// Fails with the jump that leaves `node`. `possible` tells which of `Break` and `Continue` have a target.
    fn statement(&mut self, node: &Node, possible: &[Kind]) -> Result<(), Kind> {
        let children = &node.children[..];
        match node.kind {
            Kind::Block => children.iter().try_for_each(|child| self.statement(child, possible)),
            Kind::Store(variable) => {
                let is_vector = children[0].ty.lanes() > 1;
                let parts = if is_vector { &children[0].children } else { &children[..1] };
                let values: Vec<f32> = parts.iter().map(|part| self.scalar(part)).collect();
                let index = children.get(1).map_or(0, |index| self.scalar(index) as usize);
                self.0[variable][index..][..values.len()].copy_from_slice(&values);
                Ok(())
            }
            Kind::If => self.statement(&children[2 - self.scalar(&children[0]) as usize], possible),
            Kind::Switch => {
                let (selector, cases) = (self.scalar(&children[0]), &children[1..]);
                let first = (0..cases.len()).find(|&case| case as f32 == selector).unwrap_or(cases.len() - 1);
                let possible = [possible, &[Kind::Break]].concat();
                caught(
                    cases[first..].iter().try_for_each(|case| self.statement(case, &possible)),
                    Kind::Break,
                )
            }
            Kind::Loop { tests_last } => {
                let mut skips_test = tests_last;
                while std::mem::take(&mut skips_test) || self.scalar(&children[0]) != 0.0 {
                    match caught(self.statement(&children[1], &[Kind::Break, Kind::Continue]), Kind::Continue)
                    {
                        Ok(()) => self.statement(&children[2], &[])?,
                        jump => return caught(jump, Kind::Break),
                    }
                }
                Ok(())
            }
            Kind::Call => caught(self.statement(&children[0], &[]), Kind::Return),
            Kind::Break | Kind::Continue if !possible.contains(&node.kind) => Ok(()),
            jump => Err(jump),
        }
    }
}
