//! Finds the cells that a loop may write, before its body runs. The others stay what they are, constants included.

use rustc_hash::FxHashSet;
use spirv::{GlslStd450Op as Glsl, Op};

use super::memory::Root;
use super::{Item, Lifter, cfg};
use crate::frontend::read::{Block, Id, InstructionSet};
use crate::model::diagnostic::Outcome;

/// What a search has found so far.
#[derive(Default)]
struct Found {
    /// The variables and parameters that are written through.
    roots: Vec<Id>,
    /// The functions that are called, and those among them that have not been searched.
    callees: FxHashSet<u32>,
    pending: Vec<u32>,
}

impl Lifter<'_> {
    /// The cells, in order, that the blocks of these ranks or their callees may write.
    pub(super) fn written_cells(&mut self, ranks: std::ops::Range<u32>) -> Outcome<Vec<usize>> {
        let (module, mut found) = (self.module, Found::default());
        for rank in ranks {
            self.search_block(&self.frame.cfg.block(module, rank), &(0..0), &mut found)?;
        }
        while let Some(index) = found.pending.pop() {
            let function = &module.functions[index as usize];
            for block in function.blocks.clone() {
                self.search_block(&module.blocks[block as usize], &function.slots, &mut found)?;
            }
        }
        found.roots.sort_unstable();
        found.roots.dedup();
        let mut cells = Vec::new();
        for root in found.roots {
            if let Item::Pointer(pointer @ super::Pointer { root: Root::Cells(_), .. }) = self.item(root) {
                let reach = self.reach(pointer);
                self.budget.copy(reach.len())?;
                cells.extend(reach.filter(|&cell| cell < self.frame.top));
            }
        }
        cells.sort_unstable();
        cells.dedup();
        Ok(cells)
    }

    /// `own` are the slots of a callee's ids. Its variables are new in each call, and its caller answers for what
    /// it passes.
    fn search_block(&mut self, block: &Block, own: &std::ops::Range<u32>, found: &mut Found) -> Outcome<()> {
        let module = self.module;
        self.budget.pass_over((block.terminator - block.label) as usize)?;
        for instruction in cfg::body(module, block) {
            let pointers = match instruction.op() {
                Op::Store | Op::CopyMemory => 1..2,
                Op::ExtInst if module.set_of(instruction) == InstructionSet::Glsl => {
                    let stores = [Glsl::Modf as u32, Glsl::Frexp as u32].contains(&instruction.word(4));
                    if stores { 6..7 } else { continue }
                }
                Op::FunctionCall => {
                    let callee = module.function_index(instruction.word(3));
                    found.pending.extend(callee.filter(|&callee| found.callees.insert(callee)));
                    4..instruction.len()
                }
                _ => continue,
            };
            for index in pointers {
                let root = self.root_of(instruction.word(index))?;
                found
                    .roots
                    .extend(module.slot(root).filter(|&slot| !own.contains(&(slot as u32))).map(|_| root));
            }
        }
        Ok(())
    }

    /// The variable or parameter that a pointer is derived from.
    fn root_of(&mut self, mut pointer: Id) -> Outcome<Id> {
        let module = self.module;
        let derives =
            |op| matches!(op, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::ExpectKHR);
        // A definition precedes its uses, so this ends.
        while let Some(derived) = module.definition(pointer).filter(|it| derives(it.op()))
            && module.slot(derived.word(3)) < module.slot(pointer)
        {
            self.budget.pass_over(1)?;
            pointer = derived.word(3);
        }
        Ok(pointer)
    }
}
