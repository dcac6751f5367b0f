//! The order in which a function's blocks run, and the values that outlive its loops.
//!
//! The order is a reverse postorder that puts each construct's merge block after the whole construct, and a
//! loop's continue target after its body. So a loop is one run of ranks, from its header up to its merge block.

use smallvec::SmallVec;
use spirv::Op;

use crate::frontend::read::{Block, Function, Id, Instruction, InstructionSet, Module, invalid, signature};
use crate::model::diagnostic::Outcome;

const UNREACHED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Cfg {
    /// The module's block for each rank.
    order: Vec<u32>,
    /// The rank of each of the function's blocks.
    ranks: Vec<u32>,
    first_block: u32,
    /// The instructions in a loop whose results are used after it, by the rank of its merge block and in order.
    escaping: Vec<(u32, u32)>,
    /// The instructions that were looked at.
    pub work: usize,
}

impl Cfg {
    pub fn new(module: &Module<'_>, function: &Function) -> Outcome<Self> {
        let count = function.blocks.len();
        let mut cfg =
            Cfg { first_block: function.blocks.start, ranks: vec![UNREACHED; count], ..Cfg::default() };
        // Each entry is a block to visit, or one whose successors have all been visited.
        let mut stack: SmallVec<[(u32, bool); 16]> = SmallVec::from_slice(&[(cfg.first_block, false)]);
        while let Some((block, is_done)) = stack.pop() {
            if is_done {
                cfg.order.push(block);
                continue;
            }
            let rank = cfg.ranks.get_mut(block.wrapping_sub(cfg.first_block) as usize);
            if std::mem::replace(rank.ok_or_else(|| invalid("a branch leaves its function"))?, 0) == UNREACHED
            {
                stack.push((block, true));
                for label in successors(module, &module.blocks[block as usize]) {
                    let successor = module.block_index(label);
                    stack.push((
                        successor.ok_or_else(|| invalid(format!("the target %{label} is no label")))?,
                        false,
                    ));
                }
            }
        }
        cfg.order.reverse();
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.ranks[(block - cfg.first_block) as usize] = rank as u32;
        }
        cfg.work = count;
        cfg.find_escaping(module, function);
        Ok(cfg)
    }

    /// The number of blocks that can be reached.
    pub fn len(&self) -> u32 {
        self.order.len() as u32
    }

    pub fn block(&self, module: &Module<'_>, rank: u32) -> Block {
        module.blocks[self.order[rank as usize] as usize]
    }

    /// The rank of a label; it is past every block's if nothing reaches the label.
    pub fn rank(&self, module: &Module<'_>, label: Id) -> u32 {
        let index = module.block_index(label).map(|block| block.wrapping_sub(self.first_block) as usize);
        index.and_then(|index| self.ranks.get(index)).copied().unwrap_or(UNREACHED)
    }

    /// The rank of the merge block, if the block is a loop's header.
    pub fn loop_end(&self, module: &Module<'_>, block: &Block) -> Option<u32> {
        let merge =
            (block.merge != 0).then(|| module.at(block.merge)).filter(|merge| merge.is(Op::LoopMerge))?;
        Some(self.rank(module, merge.word(1)))
    }

    /// The offsets of the instructions whose results leave the loop that ends at this rank.
    pub fn escaping(&self, rank: u32) -> impl Iterator<Item = u32> {
        let start = self.escaping.partition_point(|entry| entry.0 < rank);
        self.escaping[start..].iter().take_while(move |entry| entry.0 == rank).map(|entry| entry.1)
    }

    fn find_escaping(&mut self, module: &Module<'_>, function: &Function) {
        let ranks = 0..self.order.len() as u32;
        if ranks.clone().all(|rank| self.loop_end(module, &self.block(module, rank)).is_none()) {
            return;
        }
        let last_uses = self.last_uses(module, function);
        let mut open: Vec<u32> = Vec::new();
        for rank in ranks {
            let block = self.block(module, rank);
            while open.pop_if(|end| *end <= rank).is_some() {}
            open.extend(self.loop_end(module, &block).filter(|_| open.len() < super::limits::LOOP_DEPTH));
            for instruction in body(module, &block).filter(|_| !open.is_empty()) {
                let has_result = signature(instruction.opcode()).result_word == 2;
                let Some(slot) = local(module, function, instruction.word(2)).filter(|_| has_result) else {
                    continue;
                };
                let left = open.iter().rev().take_while(|&&end| end <= last_uses[slot]);
                self.escaping.extend(left.map(|&end| (end, instruction.offset)));
            }
        }
        self.escaping.sort_by_key(|entry| entry.0);
    }

    /// For each id of the function, the highest rank that uses it.
    fn last_uses(&mut self, module: &Module<'_>, function: &Function) -> Vec<u32> {
        let mut last_uses = vec![0; function.slots.len()];
        let mut instructions = Vec::new();
        for rank in (0..self.order.len() as u32).rev() {
            instructions.extend(body(module, &self.block(module, rank)));
            self.work += instructions.len();
            for instruction in instructions.drain(..).rev() {
                // A pointer is worked out again after the loop, so it needs its operands wherever it is used.
                let result =
                    local(module, function, instruction.word(2)).filter(|_| is_pointer(module, instruction));
                let rank = result.map_or(rank, |slot| rank.max(last_uses[slot]));
                let mut used = |id: Id, rank: u32| {
                    if let Some(slot) = local(module, function, id) {
                        last_uses[slot] = last_uses[slot].max(rank);
                    }
                };
                if instruction.is(Op::Phi) {
                    let edges =
                        instruction.pairs_from(3).map(|(value, parent)| (value, self.rank(module, parent)));
                    edges.filter(|edge| edge.1 != UNREACHED).for_each(|(value, parent)| used(value, parent));
                } else {
                    value_operands(module, instruction).for_each(|index| used(instruction.word(index), rank));
                }
            }
        }
        last_uses
    }
}

/// Whether an instruction derives a pointer from another.
pub(super) fn is_pointer(module: &Module<'_>, instruction: Instruction<'_>) -> bool {
    match instruction.op() {
        Op::AccessChain | Op::InBoundsAccessChain => true,
        Op::CopyObject => module.definition(instruction.word(1)).is_some_and(|ty| ty.is(Op::TypePointer)),
        _ => false,
    }
}

/// The number of an id among those that the function defines.
fn local(module: &Module<'_>, function: &Function, id: Id) -> Option<usize> {
    let slot = module.slot(id)? as u32;
    function.slots.contains(&slot).then(|| (slot - function.slots.start) as usize)
}

/// The instructions after a block's label, the terminator included.
pub(super) fn body<'m>(
    module: &'m Module<'_>,
    block: &Block,
) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
    let terminator = block.terminator;
    module
        .instructions_from(block.label)
        .skip(1)
        .take_while(move |instruction| instruction.offset <= terminator)
}

/// The words of an instruction that the lifter reads as values.
fn value_operands(module: &Module<'_>, instruction: Instruction<'_>) -> impl Iterator<Item = usize> {
    let (all, skipped) = match instruction.op() {
        Op::Line | Op::SelectionMerge | Op::LoopMerge | Op::Branch | Op::Variable => (0..0, 0),
        Op::ExtInst if module.set_of(instruction) == InstructionSet::Glsl => (5..instruction.len(), 0),
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => (0..0, 0),
        Op::BranchConditional | Op::Switch => (1..2, 0),
        Op::Store | Op::CopyMemory => (1..3, 0),
        Op::Load | Op::CompositeExtract => (3..4, 0),
        Op::CompositeInsert | Op::VectorShuffle => (3..5, 0),
        Op::ImageSampleImplicitLod | Op::ImageSampleProjImplicitLod => (3..instruction.len(), 5),
        _ => (usize::from(signature(instruction.opcode()).result_word) + 1..instruction.len(), 0),
    };
    all.filter(move |&index| index != skipped)
}

/// The labels to visit from a block, in the order in which their blocks should run.
fn successors(module: &Module<'_>, block: &Block) -> SmallVec<[Id; 4]> {
    let terminator = module.at(block.terminator);
    let mut labels: SmallVec<[Id; 4]> = match terminator.op() {
        Op::Branch => SmallVec::from_slice(&[terminator.word(1)]),
        Op::BranchConditional => SmallVec::from_slice(&[terminator.word(2), terminator.word(3)]),
        Op::Switch => cases(module, terminator).map(|case| case.1).chain([terminator.word(2)]).collect(),
        _ => SmallVec::new(),
    };
    if block.merge != 0 {
        let merge = module.at(block.merge);
        labels.extend(merge.is(Op::LoopMerge).then(|| merge.word(2)));
        labels.push(merge.word(1));
    }
    labels
}

/// The low word of each literal of an `OpSwitch`, and its target.
pub(super) fn cases<'m>(
    module: &Module<'_>,
    switch: Instruction<'m>,
) -> impl Iterator<Item = (u32, Id)> + use<'m> {
    let ty = module.definition(switch.word(1)).and_then(|selector| module.definition(selector.word(1)));
    let words = if ty.is_some_and(|ty| ty.word(2) == 64) { 2 } else { 1 };
    (3..switch.len()).step_by(words + 1).map(move |index| (switch.word(index), switch.word(index + words)))
}
