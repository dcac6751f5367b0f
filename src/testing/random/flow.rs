//! Makes the branches, loops and calls of a random program.

use spirv::Op;

use super::generate::Generator;
use super::tree::{BOOL, Kind, Node, Type};

impl Generator {
    fn block(&mut self, least: u32) -> Node {
        let body: Vec<Node> = (0..self.dice.between(least, 2)).map(|_| self.statement()).collect();
        Node::statement(Kind::Block, body)
    }

    pub fn leave_if(&mut self, jump: Kind) -> Node {
        let [jump, nothing] = [jump, Kind::Block].map(|kind| Node::statement(kind, []));
        Node::statement(Kind::If, [self.whole(BOOL), jump, nothing])
    }

    /// A block that may be left half way by one of `jumps`.
    fn block_with(&mut self, jumps: &[Kind]) -> Node {
        let mut block = self.block(1);
        if self.dice.one_in(2) {
            let jump = self.dice.pick(jumps);
            block.children.extend([self.leave_if(jump), self.statement()]);
        }
        block
    }

    pub fn control_flow(&mut self) -> Node {
        match self.dice.below(8) {
            0 => Node::statement(Kind::Call, [self.block_with(&[Kind::Return])]),
            1 => {
                let mut children = vec![self.whole(Type::Int)];
                for _ in 0..self.dice.between(1, 4) {
                    let mut case = self.block(0);
                    case.children.extend((!self.dice.one_in(3)).then(|| Node::statement(Kind::Break, [])));
                    children.push(case);
                }
                Node::statement(Kind::Switch, children)
            }
            2 => {
                let jump = self.dice.pick(&[Kind::Return, Kind::Break, Kind::Continue]);
                self.leave_if(jump)
            }
            3 | 4 => self.counted_loop(),
            _ => Node::statement(Kind::If, [self.whole(BOOL), self.block(1), self.block(0)]),
        }
    }

    fn counted_loop(&mut self) -> Node {
        let most = self.dice.between(1, 4) as f32;
        let bound = match self.dice.below(8) {
            // Too long to unroll.
            0 if !self.is_fragment && self.nesting == 1 => Node::constant(Type::Int, 70.0),
            // Not known to end early, so it stays a loop.
            1 | 2 if !self.is_fragment => self.whole(Type::Int),
            0..4 => self.whole(Type::Int).clamped(0.0, most),
            _ => Node::constant(Type::Int, most),
        };
        let [counter, limit] = [(); 2].map(|()| self.local(Type::Int, None));
        let count = Node::load(counter, Type::Int);
        let test = Node::core(Op::SLessThan, [count.clone(), Node::load(limit, Type::Int)]).typed(BOOL);
        self.readable.push(counter);
        let body = self.block_with(&[Kind::Break, Kind::Break, Kind::Continue, Kind::Return]);
        let kind = Kind::Loop { tests_last: self.dice.one_in(4) };
        let repeat = Node::statement(kind, [test, body, count.with(Op::IAdd, 1.0).stored_in(counter)]);
        let start = Node::constant(Type::Int, 0.0).stored_in(counter);
        Node::statement(Kind::Block, [bound.stored_in(limit), start, repeat])
    }
}
