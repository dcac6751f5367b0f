//! Makes the variables and statements of a random program.
//!
//! Each program draws its own size and its own few kinds of expression. So most programs are narrow in one way or
//! another, and reach corners that an even mix of everything would not.

use spirv::{BuiltIn, GlslStd450Op as Glsl, Op};

use super::expression::Rules;
use super::flags;
use super::tree::{BOOL, Case, FLOAT, Kind, Node, Role, Type, VEC4, Variable};
use crate::model::dice::Dice;

/// The most levels of statements inside each other.
const MAX_NESTING: u32 = 3;

pub(super) struct Generator {
    pub dice: Dice,
    pub rules: Rules,
    pub is_fragment: bool,
    /// It computes with small whole scalars alone.
    pub is_plain: bool,
    /// The levels that the expression at hand may still have.
    pub depth: u32,
    variables: Vec<Variable>,
    pub readable: Vec<usize>,
    writable: Vec<usize>,
    /// The locals whose last value nothing has read. The outputs take them in, so that little is dead.
    unread: Vec<usize>,
    pub nesting: u32,
    /// One statement in this many is control flow.
    flow_odds: usize,
}

pub(super) fn case(seed: u64) -> Case {
    case_of(seed, [&[0, 0, 0, 1, 2, 3, 6], &[0, 1, 1, 2, 2, 3, 4, 6, 10]])
}

/// A program that has one of `sizes` statements in each stage.
pub(super) fn case_of(seed: u64, sizes: [&[u32]; 2]) -> Case {
    let mut dice = Dice::of(seed);
    let variables = interface(&mut dice);
    let flags = flags::generate(&mut dice, &variables);
    let mut generator = Generator::new(dice, variables);
    if seed.is_multiple_of(3) {
        generator.rules.add_idioms(&mut generator.dice);
    }
    let stages = [0, 1].map(|stage| generator.shader(stage == 1, sizes[stage]));
    Case { variables: generator.variables, stages, flags }
}

/// One stage of much control flow on four small whole numbers, which come from variable 0 and go to variable 1.
pub(super) fn plain_case(seed: u64, is_fragment: bool) -> Case {
    let roles = match is_fragment {
        true => [Role::Varying { flat: false }, Role::Color],
        false => [Role::Attribute, Role::BuiltIn(BuiltIn::Position)],
    };
    let variables = roles.map(|role| Variable { role, ty: VEC4, length: None }).into();
    let mut generator =
        Generator { is_fragment, is_plain: true, flow_odds: 1, ..Generator::new(Dice::of(seed), variables) };
    let mut body = Vec::new();
    let parts = [0, 1, 2, 3].map(|lane| {
        let input = Node::new(Kind::Swizzle([lane; 4]), FLOAT, [Node::load(0, VEC4)]);
        let local = generator.define(Node::core(Op::ConvertFToS, [input]).typed(Type::Int), &mut body);
        Node::core(Op::ConvertSToF, [Node::load(local, Type::Int)]).typed(FLOAT)
    });
    let work = [(); 4].map(|()| generator.statement());
    body.push(Node::statement(Kind::Call, [Node::statement(Kind::Block, work)]));
    body.push(Node::new(Kind::Core(Op::CompositeConstruct), VEC4, parts).stored_in(1));
    let mut stages = [Vec::new(), body].map(|body| Node::statement(Kind::Block, body));
    stages.swap(1, usize::from(is_fragment));
    Case { variables: generator.variables, stages, flags: Vec::new() }
}

fn interface(dice: &mut Dice) -> Vec<Variable> {
    let mut variables = Vec::new();
    let mut add = |role, ty, length| variables.push(Variable { role, ty, length });
    let float = |dice: &mut Dice| Type::Float(dice.pick(&[1, 2, 3, 4, 4]));
    let length = |dice: &mut Dice, odds, most| dice.one_in(odds).then_some(dice.between(2, most));
    for _ in 0..dice.pick(&[1, 1, 2, 3, 5, 8, 20]) {
        add(Role::Uniform, float(dice), length(dice, 6, 6));
    }
    for ty in
        [Type::Int, Type::Int, BOOL, Type::Sampler2D, Type::SamplerCube, Type::SamplerArray, Type::Sampler3D]
    {
        add(Role::Uniform, ty, None);
    }
    add(Role::Uniform, Type::Sampler2D, length(dice, 4, 3));
    (2..=4).for_each(|size| add(Role::Uniform, Type::Matrix(size), length(dice, 6, 3)));
    for _ in 0..dice.between(1, 6) {
        add(Role::Attribute, if dice.one_in(12) { Type::Int } else { float(dice) }, None);
    }
    let varyings = dice.pick(&[0, 1, 1, 2, 2, 3, 4, 7, 13]);
    for index in 0..varyings {
        let flat = dice.one_in(8);
        let ty = if flat && dice.one_in(3) { Type::Int } else { float(dice) };
        add(Role::Varying { flat }, ty, length(dice, 10, 3).filter(|_| index == 0 && varyings < 13));
    }
    (0..if dice.one_in(12) { dice.between(2, 3) } else { 1 }).for_each(|_| add(Role::Color, VEC4, None));
    add(Role::BuiltIn(BuiltIn::Position), VEC4, None);
    for (built_in, ty, odds) in [
        (BuiltIn::PointSize, FLOAT, 10),
        (BuiltIn::VertexIndex, Type::Int, 12),
        (BuiltIn::InstanceIndex, Type::Int, 12),
        (BuiltIn::FragCoord, VEC4, 6),
        (BuiltIn::FrontFacing, BOOL, 6),
    ] {
        if dice.one_in(odds) {
            add(Role::BuiltIn(built_in), ty, None);
        }
    }
    variables
}

/// Whether a stage writes a variable of the interface, or `None` if it does not see it.
pub(super) fn is_output(role: Role, is_fragment: bool) -> Option<bool> {
    match role {
        Role::Uniform => Some(false),
        Role::Varying { .. } => Some(!is_fragment),
        Role::Color => is_fragment.then_some(true),
        Role::BuiltIn(BuiltIn::FragCoord | BuiltIn::FrontFacing) => is_fragment.then_some(false),
        Role::BuiltIn(BuiltIn::Position | BuiltIn::PointSize) => (!is_fragment).then_some(true),
        Role::BuiltIn(_) | Role::Attribute => (!is_fragment).then_some(false),
        Role::Local => None,
    }
}

impl Generator {
    fn new(mut dice: Dice, variables: Vec<Variable>) -> Generator {
        Generator {
            rules: Rules::new(&mut dice),
            flow_odds: dice.pick(&[2, 4, 1000, 1000]),
            dice,
            is_fragment: false,
            is_plain: false,
            depth: 0,
            variables,
            readable: Vec::new(),
            writable: Vec::new(),
            unread: Vec::new(),
            nesting: 0,
        }
    }

    fn shader(&mut self, is_fragment: bool, sizes: &[u32]) -> Node {
        let seen = |output| {
            let is_seen = |&index: &usize| is_output(self.variables[index].role, is_fragment) == Some(output);
            (0..self.variables.len()).filter(is_seen).collect::<Vec<usize>>()
        };
        let outputs = seen(true);
        (self.readable, self.writable, self.is_fragment) = (seen(false), outputs.clone(), is_fragment);
        // An early return must find the outputs written.
        let mut body = self.write(&outputs, Generator::leaf);
        for _ in 0..self.dice.pick(sizes) {
            body.push(self.statement());
        }
        if self.dice.one_in(if is_fragment { 12 } else { 40 }) {
            body.extend(self.pressure());
        }
        if self.dice.one_in(if is_fragment { 12 } else { 40 }) {
            body.extend(self.filter());
        }
        body.extend(self.write(&outputs, if is_fragment { Generator::color } else { Generator::result }));
        Node::statement(Kind::Block, body)
    }

    /// Stores to every element of `variables`.
    fn write(&mut self, variables: &[usize], value: fn(&mut Self, Type) -> Node) -> Vec<Node> {
        let mut stores = Vec::new();
        for &variable in variables {
            let Variable { ty, length, .. } = self.variables[variable];
            for index in 0..length.unwrap_or(1) {
                let mut children = vec![value(self, ty)];
                children.extend(length.map(|_| Node::constant(Type::Int, index as f32)));
                stores.push(Node::statement(Kind::Store(variable), children));
            }
        }
        stores
    }

    /// A value for an output, which depends on the locals that are still unread.
    fn result(&mut self, ty: Type) -> Node {
        if ty == Type::Int {
            return self.whole(ty);
        }
        let mut terms = Vec::new();
        while let Some(&local) = self.unread.last().filter(|_| self.is_fragment || !self.dice.one_in(3)) {
            let term = self.load(local);
            terms.push(self.converted(term, ty));
        }
        if terms.is_empty() || self.dice.one_in(3) {
            terms.push(self.whole(ty));
        }
        let join = |a, b| Node::core(self.dice.pick(&[Op::FAdd, Op::FAdd, Op::FSub, Op::FMul]), [a, b]);
        terms.into_iter().reduce(join).unwrap()
    }

    /// Mostly brought into 0..1, since the clamp of a colour hides errors.
    fn color(&mut self, ty: Type) -> Node {
        let value = self.result(ty);
        match self.dice.below(6) {
            0 => Node::glsl(Glsl::Fract, [value]),
            1 => value.with(Op::FMul, 0.25).with(Op::FAdd, 0.5),
            2 => value.with(Op::FMul, 0.03).with(Op::FAdd, 0.5),
            3 => Node::glsl(Glsl::FAbs, [value]),
            _ => value,
        }
    }

    /// Many locals that are all needed twice, the second time after their sum.
    fn pressure(&mut self) -> Vec<Node> {
        let count = self.dice.between(3, if self.is_fragment { 12 } else { 32 });
        let (mut body, mut locals) = (Vec::new(), Vec::new());
        for _ in 0..count {
            self.depth = 1;
            let ty = Type::Float(self.dice.between(2, 4));
            let value = self.expression(ty);
            let value = Node::glsl(self.dice.pick(&[Glsl::Sin, Glsl::FAbs, Glsl::Tanh]), [value]);
            locals.push(self.define(value, &mut body));
        }
        let mut sum = Node::constant(VEC4, 0.0);
        for &local in &locals {
            let term = self.load(local);
            sum = Node::core(Op::FAdd, [sum, self.swizzled(term, 4)]);
        }
        let mut chain = self.define(sum.with(Op::FMul, 0.125), &mut body);
        for &local in &locals {
            let (before, term) = (self.load(chain), self.load(local));
            let apart = Node::core(Op::FSub, [self.swizzled(before, 4), self.swizzled(term, 4)]);
            chain = self.define(Node::glsl(Glsl::FAbs, [apart]).with(Op::FMul, 0.5), &mut body);
        }
        body
    }

    /// A weighted sum whose weights, which are uniforms and literals, may not all fit in registers at once.
    fn filter(&mut self) -> Vec<Node> {
        let (length, literal_odds) = (self.dice.between(4, 14), self.dice.pick(&[1, 2, 1000]));
        self.variables.push(Variable { role: Role::Uniform, ty: VEC4, length: Some(length) });
        let (weights, mut sum) = (self.variables.len() - 1, Node::constant(VEC4, 0.0));
        for index in 0..length {
            let weight = if self.dice.one_in(literal_odds) {
                let lanes =
                    [(); 4].map(|()| Node::constant(FLOAT, self.dice.below(999) as f32 / 500.0 - 1.0));
                Node::new(Kind::Core(Op::CompositeConstruct), VEC4, lanes)
            } else {
                Node::new(Kind::Load(weights), VEC4, [Node::constant(Type::Int, index as f32)])
            };
            self.depth = 1;
            let tap = self.expression(VEC4).clamped(-1.0, 1.0);
            sum = Node::core(Op::FAdd, [sum, Node::core(Op::FMul, [tap, weight])]);
        }
        let mut body = Vec::new();
        self.define(sum.with(Op::FMul, 0.25), &mut body);
        body
    }

    pub fn local(&mut self, ty: Type, length: Option<u32>) -> usize {
        self.variables.push(Variable { role: Role::Local, ty, length });
        self.variables.len() - 1
    }

    fn define(&mut self, value: Node, body: &mut Vec<Node>) -> usize {
        let local = self.local(value.ty, None);
        body.push(Node::statement(Kind::Store(local), [value]));
        self.publish(local);
        local
    }

    fn publish(&mut self, local: usize) {
        for list in [&mut self.readable, &mut self.writable, &mut self.unread] {
            list.push(local);
        }
    }

    /// An expression that is not part of another.
    pub fn whole(&mut self, ty: Type) -> Node {
        self.depth = self.dice.pick(&[0, 1, 1, 2, 2, 3]);
        self.expression(ty)
    }

    pub fn statement(&mut self) -> Node {
        if self.nesting < MAX_NESTING && self.dice.one_in(self.flow_odds + self.nesting as usize) {
            self.nesting += 1;
            let statement = self.control_flow();
            self.nesting -= 1;
            return statement;
        }
        match self.dice.below(16) {
            0 if self.is_fragment => self.leave_if(Kind::Discard),
            1..4 => self.assignment(),
            _ if self.is_plain || self.nesting > 0 && !self.dice.one_in(4) => self.assignment(),
            _ => {
                let float = Type::Float(self.dice.between(1, 4));
                let ty = self.dice.pick(&[Type::Int, BOOL, float, float, float, float, float, float]);
                let length = self.dice.one_in(12).then_some(self.dice.between(2, 4));
                let local = self.local(ty, length);
                let stores = self.write(&[local], Generator::whole);
                self.publish(local);
                Node::statement(Kind::Block, stores)
            }
        }
    }

    fn assignment(&mut self) -> Node {
        let variable = self.recent(&self.writable.clone());
        let Variable { ty, length, role } = self.variables[variable];
        let mut value = self.whole(ty);
        if role == Role::Local {
            if ty != BOOL && !self.dice.one_in(3) {
                let op = if ty == Type::Int { Op::IAdd } else { self.dice.pick(&[Op::FAdd, Op::FMul]) };
                value = Node::core(op, [self.load(variable), value]);
            }
            if self.is_plain {
                value = value.with(Op::SMod, 8.0);
            }
            self.unread.retain(|&local| local != variable);
            self.unread.push(variable);
        }
        let mut children = vec![value];
        children.extend(length.map(|length| self.index(length)));
        Node::statement(Kind::Store(variable), children)
    }

    /// One of `variables`, the later ones more often.
    fn recent(&mut self, variables: &[usize]) -> usize {
        let from = if self.dice.one_in(2) { variables.len().saturating_sub(3) } else { 0 };
        self.dice.pick(&variables[from..])
    }

    /// Reads a variable that `suits`, if there is one.
    pub fn read(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Node> {
        let suited: Vec<usize> =
            self.readable.iter().copied().filter(|&index| suits(&self.variables[index])).collect();
        let variable = (!suited.is_empty()).then(|| self.recent(&suited))?;
        Some(self.load(variable))
    }

    fn load(&mut self, variable: usize) -> Node {
        self.unread.retain(|&local| local != variable);
        let Variable { ty, length, .. } = self.variables[variable];
        Node::new(Kind::Load(variable), ty, Vec::from_iter(length.map(|length| self.index(length))))
    }

    pub fn index(&mut self, length: u32) -> Node {
        match self.read(|variable| variable.ty == Type::Int && variable.length.is_none()) {
            Some(index) if self.dice.one_in(2) => index.clamped(0.0, (length - 1) as f32),
            _ => Node::constant(Type::Int, self.dice.between(0, length - 1) as f32),
        }
    }
}
