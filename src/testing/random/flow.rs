//! Makes the branches, loops and calls of a random program.

use spirv::{GlslStd450Op as Glsl, Op};

use super::generate::Generator;
use super::tree::{BOOL, FLOAT, Kind, Node, Type};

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
            0 if self.nesting == 1 && self.dice.one_in(3) => self.exits(),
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

    /// A run of exits, each of which builds on the work before it.
    fn exits(&mut self) -> Node {
        let outer = std::mem::replace(&mut self.nesting, u32::MAX);
        let steps =
            (0..self.dice.between(3, 8)).flat_map(|_| [self.statement(), self.leave_if(Kind::Return)]);
        let body = Node::statement(Kind::Block, steps.collect::<Vec<_>>());
        self.nesting = outer;
        Node::statement(Kind::Call, [body])
    }

    /// A loop in one of the shapes whose count a compiler can bound, or in a vertex shader any.
    fn counted_loop(&mut self) -> Node {
        let (most, n) = (self.dice.between(1, 4) as f32, self.whole(Type::Int));
        let x = if self.is_plain {
            Node::core(Op::ConvertSToF, [n.clone()]).typed(FLOAT)
        } else {
            self.whole(FLOAT)
        };
        let shape = self.dice.below(18);
        let ty = if shape < 4 { FLOAT } else { Type::Int };
        let [counter, limit] = [(); 2].map(|()| self.local(ty, None));
        let (count, end, number) =
            (Node::load(counter, ty), Node::load(limit, ty), |it| Node::constant(ty, it));
        let is_few = end.clone().with(Op::SLessThan, most).typed(BOOL);
        let nothing = || Node::statement(Kind::Block, []);
        let (mut start, mut step, mut test) =
            (number(0.0), 1.0, if shape < 4 { Op::FOrdLessThan } else { Op::SLessThan });
        let (mut cap, mut first) = (nothing(), nothing());
        let bound = match shape {
            0 => Node::glsl(Glsl::FMix, [number(1.0), number(most), x.clamped(0.0, 1.0)]),
            1 => Node::glsl(Glsl::Sin, [x]).with(Op::FAdd, 1.5),
            2 if !self.is_plain => {
                let fractions = Node::glsl(Glsl::Fract, [self.whole(Type::Float(2))]);
                Node::core(Op::Dot, [fractions, Node::constant(Type::Float(2), 1.5)]).typed(FLOAT)
            }
            2 | 3 => {
                (start, step) = (end.clone().with(Op::FMul, -1.0), 0.5);
                x.clamped(0.0, 1.0)
            }
            4 => {
                cap = Node::statement(Kind::If, [is_few.clone(), nothing(), number(most).stored_in(limit)]);
                n
            }
            5 => {
                cap = Node::new(Kind::Core(Op::Select), ty, [is_few.clone(), end.clone(), number(most)])
                    .stored_in(limit);
                n
            }
            6 => {
                test = Op::INotEqual;
                n.clamped(0.0, most)
            }
            7 => {
                start = end.clone().with(Op::ISub, most);
                n
            }
            8 => n,
            9 if self.nesting == 1 => {
                let is_done = Node::core(Op::IEqual, [count.clone(), n]).typed(BOOL);
                first = Node::statement(Kind::If, [is_done, Node::statement(Kind::Break, []), nothing()]);
                number(if self.is_fragment { 12.0 } else { 300.0 })
            }
            // Too long to unroll, and not known to end early.
            10 if !self.is_fragment && self.nesting == 1 => number(70.0),
            11 | 12 if !self.is_fragment => n,
            11..14 => n.clamped(0.0, most),
            _ => number(most),
        };
        self.readable.push(counter);
        let body = self.block_with(&[Kind::Break, Kind::Break, Kind::Continue, Kind::Return]);
        let next = count.clone().with(if ty == FLOAT { Op::FAdd } else { Op::IAdd }, step).stored_in(counter);
        let parts =
            [Node::core(test, [count, end]).typed(BOOL), Node::statement(Kind::Block, [first, body]), next];
        let mut repeat = Node::statement(Kind::Loop { tests_last: shape != 6 && self.dice.one_in(4) }, parts);
        if shape == 8 {
            repeat = Node::statement(Kind::If, [is_few, repeat, nothing()]);
        }
        Node::statement(Kind::Block, [bound.stored_in(limit), cap, start.stored_in(counter), repeat])
    }
}
