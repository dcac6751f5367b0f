//! Declarations of variables, parameters, structs and uniform blocks.

use spirv::BuiltIn;

use super::predeclared::DRAW_BUFFERS;
use super::{Checker, Symbol};
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::keyword::Keyword;
use crate::frontend::glsl::es::limits::{GLOBALS, STRUCT_DEPTH, TYPE_SCALARS};
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::{Kind, Name, Token};
use crate::frontend::glsl::es::tree::{Direction, ExprId, Storage, Variable, VariableId};
use crate::frontend::glsl::es::types::{Base, Member, Precision, Scalar, Type};
use crate::model::interface::Stage;

/// The qualifiers before a type, each as its token.
#[derive(Clone, Copy, Default)]
pub(in crate::frontend::glsl::es) struct Qualifiers {
    pub layout: Option<(Token, Layout)>,
    pub invariant: Option<Token>,
    /// `flat` or `smooth`.
    pub interpolation: Option<Token>,
    pub centroid: Option<Token>,
    /// `const`, `attribute`, `uniform` or `varying`.
    pub storage: Option<Token>,
    /// `in`, `out` or `inout`.
    pub direction: Option<Token>,
    pub precision: Option<(Token, Precision)>,
}

#[derive(Clone, Copy, Default)]
pub(in crate::frontend::glsl::es) struct Layout {
    pub location: Option<u32>,
    pub is_row_major: Option<bool>,
    /// Whether it names a packing. All of them are laid out as `std140`.
    pub has_packing: bool,
}

fn keyword(token: Option<Token>) -> Option<Keyword> {
    if let Kind::Keyword(keyword) = token?.kind { Some(keyword) } else { None }
}

impl Qualifiers {
    pub fn is_uniform(&self) -> bool {
        keyword(self.storage) == Some(Keyword::Uniform)
    }

    /// All but the layout, the storage, the direction and the precision.
    fn of_varyings(&self) -> [Option<Token>; 3] {
        [self.invariant, self.interpolation, self.centroid]
    }

    fn layout_token(&self) -> Option<Token> {
        self.layout.map(|layout| layout.0)
    }
}

/// One name of a declaration, with all that is said about it.
#[derive(Clone, Copy)]
pub(in crate::frontend::glsl::es) struct Declared<'q> {
    pub qualifiers: &'q Qualifiers,
    pub ty: Type,
    pub name: Token,
}

impl Checker<'_> {
    /// Reports the first of `qualifiers` that is there.
    fn forbid(&mut self, qualifiers: impl IntoIterator<Item = Option<Token>>, place: &str) {
        if let Some(qualifier) = qualifiers.into_iter().flatten().next() {
            self.report
                .error(qualifier.at, format!("{} cannot qualify {place}", self.names.describe(qualifier)));
        }
    }

    /// Reports any qualifier but a precision, and checks that.
    pub fn only_precision(
        &mut self,
        qualifiers: &Qualifiers,
        ty: Type,
        at: Span,
        place: &str,
    ) -> Option<Precision> {
        let others = [qualifiers.layout_token(), qualifiers.storage, qualifiers.direction];
        self.forbid(qualifiers.of_varyings().into_iter().chain(others), place);
        self.precision(qualifiers, ty, at)
    }

    /// The precision that a declaration has, in its own words or by default.
    fn precision(&mut self, qualifiers: &Qualifiers, ty: Type, at: Span) -> Option<Precision> {
        let given = qualifiers.precision.map(|precision| precision.1);
        match ty.base {
            Base::Numeric(numeric) if numeric.scalar == Scalar::Float => {
                let precision = given.or(self.scopes.defaults.float);
                if precision.is_none() {
                    let message = "a fragment shader has no default precision for `float`";
                    self.report.tolerate(at, message).help("add `precision mediump float;` at the top");
                    self.scopes.defaults.float = Some(Precision::Medium);
                }
                precision.or(Some(Precision::Medium))
            }
            Base::Numeric(numeric) if numeric.scalar.is_integer() => given.or(Some(self.scopes.defaults.int)),
            Base::Sampler(_) | Base::Error => given,
            _ if given.is_none() => None,
            _ => {
                self.forbid([qualifiers.precision.map(|precision| precision.0)], &self.spell(ty));
                None
            }
        }
    }

    /// `precision PRECISION TYPE;`
    pub fn set_default_precision(&mut self, precision: Precision, ty: Type, at: Span) {
        match ty {
            Type::FLOAT => self.scopes.defaults.float = Some(precision),
            Type::INT => self.scopes.defaults.int = precision,
            Type { base: Base::Sampler(_) | Base::Error, length: 0 } => {}
            _ => {
                let message = format!(
                    "only `float`, `int` and samplers have a default precision, not {}",
                    self.spell(ty)
                );
                self.report.error(at, message);
            }
        }
    }

    /// `element[length]`. Without a length, the array takes that of its initializer.
    pub fn array(&mut self, element: Type, length: Option<ExprId>, at: Span) -> Type {
        let fault = match length.map(|length| (self.ty(length), self.tree.constant(length))) {
            _ if element.is_error() => return element,
            _ if element == Type::VOID => "there are no arrays of `void`",
            _ if element.is_array() => "GLSL ES has no arrays of arrays",
            None if self.is_es_100() => "an array needs a length",
            None => return Type { length: Type::OPEN, ..element },
            Some((Type::ERROR, _)) => return Type::ERROR,
            Some((Type::INT | Type::UINT, Some(&[length]))) if length.cast_signed() > 0 => {
                let ty = Type { length, ..element };
                let is_small =
                    self.report.within(at, self.tree.structs.facts(ty).scalars as usize, TYPE_SCALARS);
                return if is_small { ty } else { Type::ERROR };
            }
            Some((Type::INT | Type::UINT, Some(_))) => "the length of an array must be above 0",
            Some(_) => "the length of an array must be a constant integer expression",
        };
        self.report.error(at, fault);
        Type::ERROR
    }

    /// The declared type, or the error type if nothing can have it.
    fn storable(&mut self, Declared { ty, name, .. }: Declared) -> Type {
        let fault = match ty {
            Type { base: Base::Void, .. } => "a variable cannot be `void`",
            Type { length: Type::OPEN, .. } => "this array needs a length or an initializer",
            _ => return ty,
        };
        self.report.error(name.at, fault);
        Type::ERROR
    }

    pub fn parameter(&mut self, declared: Declared) -> VariableId {
        let (Declared { qualifiers, name, .. }, ty) = (declared, self.storable(declared));
        let is_const = keyword(qualifiers.storage) == Some(Keyword::Const);
        let others = [qualifiers.layout_token(), qualifiers.storage.filter(|_| !is_const)];
        self.forbid(qualifiers.of_varyings().into_iter().chain(others), "a parameter");
        let direction = match keyword(qualifiers.direction) {
            Some(Keyword::Out) => Direction::Out,
            Some(Keyword::Inout) => Direction::InOut,
            _ => Direction::In,
        };
        if direction != Direction::In && (is_const || self.tree.structs.facts(ty).has_sampler) {
            self.forbid([qualifiers.direction], if is_const { "a constant" } else { "a sampler" });
        }
        let precision = self.precision(qualifiers, ty, name.at);
        let variable = Variable::new(name.name, ty, Storage::Parameter(direction), name.at);
        self.tree.variables.insert(Variable { precision, is_const, ..variable })
    }

    /// Adds a member to those of a struct, or of a block with this default for matrices.
    pub fn add_member(&mut self, declared: Declared, block: Option<bool>, members: &mut Vec<Member>) {
        let (mut qualifiers, name, ty) = (*declared.qualifiers, declared.name, self.storable(declared));
        let mut is_row_major = false;
        if let Some(default) = block {
            let layout =
                qualifiers.layout.take_if(|(_, layout)| layout.location.is_none() && !layout.has_packing);
            is_row_major = layout.and_then(|(_, layout)| layout.is_row_major).unwrap_or(default);
            qualifiers.storage = qualifiers.storage.filter(|_| !qualifiers.is_uniform());
            if self.tree.structs.facts(ty).has_sampler {
                self.report
                    .error(name.at, "a uniform block cannot hold a sampler")
                    .help("declare it outside the block");
            }
        }
        let precision = self.only_precision(&qualifiers, ty, name.at, "a member");
        if let Some(first) = members.iter().find(|member| member.name == name.name) {
            self.report
                .error(name.at, format!("two members are called `{}`", &self.names[name.name]))
                .see(first.at, "the first");
        }
        members.push(Member { name: name.name, ty, precision, is_row_major, at: name.at });
    }

    /// `name` may be empty.
    pub fn declare_struct(&mut self, name: Token, members: Vec<Member>, is_block: bool) -> Type {
        let mut base = self.tree.structs.add(name.name, members, is_block, name.at);
        let facts = self.tree.structs.facts(base.into());
        if !self.report.within(name.at, facts.depth as usize, STRUCT_DEPTH)
            || !self.report.within(name.at, facts.scalars as usize, TYPE_SCALARS)
        {
            base = Base::Error;
        }
        if name.name != Name::NONE {
            self.bind(name, if is_block { Symbol::Block } else { Symbol::Struct(base) });
        }
        base.into()
    }

    /// The qualifiers of a uniform block, or the default for blocks. Gives the order of matrices that they name.
    pub fn block_layout(&mut self, qualifiers: &Qualifiers) -> Option<bool> {
        let located =
            qualifiers.layout.filter(|(_, layout)| layout.location.is_some()).map(|layout| layout.0);
        let others = [located, qualifiers.direction, qualifiers.precision.map(|precision| precision.0)];
        self.forbid(qualifiers.of_varyings().into_iter().chain(others), "a uniform block");
        qualifiers.layout?.1.is_row_major
    }

    /// The variable of a uniform block. If `name` is empty, its members are global names.
    pub fn declare_block(&mut self, ty: Type, name: Token) {
        let ty = self.storable(Declared { qualifiers: &Qualifiers::default(), ty, name });
        let id = self.add_variable(Variable::new(name.name, ty, Storage::Block, name.at));
        if name.name != Name::NONE {
            return self.bind(name, Symbol::Variable(id));
        }
        for (index, member) in (0..).zip(self.tree.structs.members(ty).to_vec()) {
            self.bind(Token::new(Kind::Word, member.name, member.at), Symbol::BlockMember(id, index));
        }
    }

    fn add_variable(&mut self, variable: Variable) -> VariableId {
        self.globals += usize::from(variable.storage != Storage::Local);
        self.report.within(variable.at, self.globals, GLOBALS);
        self.tree.variables.insert(variable)
    }

    fn is_varying(&self, storage: Storage) -> bool {
        storage == if self.stage == Stage::Vertex { Storage::Output } else { Storage::Input }
    }

    /// Where a variable with these qualifiers lives.
    fn storage(&mut self, qualifiers: &Qualifiers) -> Storage {
        let outside = qualifiers.storage.filter(|it| it.kind != Kind::Keyword(Keyword::Const));
        if self.scopes.depth() > 0 {
            self.forbid([outside, qualifiers.direction], "a local variable");
            return Storage::Local;
        }
        let is_vertex = self.stage == Stage::Vertex;
        let can_fetch = |it: Token| !is_vertex && it.extensions.usable.meets(Extensions::EXT_FETCH);
        match (keyword(qualifiers.storage), keyword(qualifiers.direction)) {
            (None | Some(Keyword::Const), None) => return Storage::Global,
            (Some(Keyword::Uniform), None) => return Storage::Uniform,
            (Some(Keyword::Attribute), None) if is_vertex => return Storage::Input,
            (Some(Keyword::Varying), None) => {
                return if is_vertex { Storage::Output } else { Storage::Input };
            }
            (Some(Keyword::Attribute), None) => self.forbid([outside], "a variable of a fragment shader"),
            (None, _) if self.is_es_100() => {
                self.forbid(
                    [qualifiers.direction],
                    "a global variable in GLSL ES 1.00, which has `attribute` and `varying`",
                );
            }
            (None, Some(Keyword::In)) => return Storage::Input,
            (None, Some(Keyword::Out)) => return Storage::Output,
            (None, _) if qualifiers.direction.is_some_and(can_fetch) => return Storage::Output,
            _ => self.forbid([qualifiers.direction], "this variable"),
        }
        Storage::Global
    }

    /// What is wrong with the type of a variable that is stored so.
    fn unfit_type(&self, variable: &Variable) -> Option<&'static str> {
        let (ty, facts) = (variable.ty, self.tree.structs.facts(variable.ty));
        let (is_struct, is_matrix) =
            (facts.depth > 0, ty.element().numeric().is_some_and(|it| it.is_matrix()));
        let is_float = !facts.has_bool && !facts.has_integer && !is_struct;
        Some(match variable.storage {
            Storage::Uniform => return None,
            _ if facts.has_sampler => "only uniforms and parameters can hold samplers",
            Storage::Local | Storage::Global => return None,
            _ if self.is_es_100() && !is_float => "attributes and varyings are floats, vectors or matrices",
            _ if facts.has_bool => "inputs and outputs cannot hold a `bool`",
            storage if self.is_varying(storage) && facts.has_integer && !variable.is_flat => {
                "integers cannot be interpolated, so it must be `flat`"
            }
            storage if self.is_varying(storage) && is_struct && (facts.has_array || facts.depth > 1) => {
                "a struct that is a varying cannot be in an array, or hold an array or a struct"
            }
            storage if self.is_varying(storage) => return None,
            Storage::Input if ty.is_array() || is_struct => "an attribute cannot be an array or a struct",
            Storage::Output if is_struct || is_matrix => "a colour output cannot be a matrix or a struct",
            Storage::Output
                if variable.location.unwrap_or(0).saturating_add(facts.vectors) > DRAW_BUFFERS =>
            {
                "colour outputs have the locations 0 to 7"
            }
            _ => return None,
        })
    }

    fn qualified(&mut self, declared: Declared) -> Variable {
        let (Declared { qualifiers, name, .. }, ty) = (declared, self.storable(declared));
        let storage = self.storage(qualifiers);
        let is_varying = self.is_varying(storage);
        if !is_varying {
            let invariant = qualifiers.invariant.filter(|_| storage != Storage::Output);
            self.forbid([invariant, qualifiers.interpolation, qualifiers.centroid], "what is not a varying");
        }
        if storage == Storage::Input && is_varying && !self.is_es_100() {
            self.forbid([qualifiers.invariant], "an input in GLSL ES 3.00");
        }
        let location = qualifiers.layout.and_then(|(token, layout)| {
            let has_locations = !is_varying && matches!(storage, Storage::Input | Storage::Output);
            if !has_locations || layout.has_packing || layout.is_row_major.is_some() {
                self.report
                    .error(token.at, "GLSL ES 3.00 does not allow this `layout` here")
                    .note("attributes and colour outputs take a location, and uniform blocks take the rest")
                    .help("remove it, or use `#version 310 es`");
            }
            layout.location
        });
        let is_fetched = keyword(qualifiers.direction) == Some(Keyword::Inout);
        let variable = Variable {
            precision: self.precision(qualifiers, ty, name.at),
            is_const: keyword(qualifiers.storage) == Some(Keyword::Const),
            is_flat: keyword(qualifiers.interpolation) == Some(Keyword::Flat),
            is_centroid: qualifiers.centroid.is_some(),
            is_invariant: qualifiers.invariant.is_some(),
            location,
            loaded_target: is_fetched.then_some(location.unwrap_or(0)),
            ..Variable::new(name.name, ty, storage, name.at)
        };
        let is_integer = ty.element().numeric().is_some_and(|it| it.scalar != Scalar::Float);
        let fault =
            self.unfit_type(&variable).or((is_fetched && is_integer).then_some("only floats can be fetched"));
        if let Some(fault) = fault {
            self.report.error(
                name.at,
                format!("`{}` cannot be {}: {fault}", &self.names[name.name], self.spell(ty)),
            );
        }
        variable
    }

    /// Declares a variable, with the place of its `=` and its initializer. Gives it back unless it is a constant.
    pub fn declare(
        &mut self,
        mut declared: Declared,
        initializer: Option<(Span, ExprId)>,
    ) -> Option<VariableId> {
        let name = declared.name;
        // Its extension lets a shader declare this again, to give it a precision.
        if &self.names[name.name] == "gl_LastFragData"
            && initializer.is_none()
            && self.predeclared(name).is_some()
        {
            return None;
        }
        if let Some((_, value)) = initializer.filter(|_| declared.ty.length == Type::OPEN) {
            let given = self.ty(value);
            declared.ty =
                if given.is_error() { given } else { Type { length: given.length.max(1), ..declared.ty } };
        }
        let mut variable = self.qualified(declared);
        let value =
            initializer.and_then(|(at, value)| self.check_initializer(&variable, at, value).then_some(value));
        let constant = value.filter(|&value| self.tree.constant(value).is_some());
        if variable.is_const {
            let text = &self.names[name.name];
            if initializer.is_none() {
                self.report.error(name.at, format!("the constant `{text}` needs an initializer"));
            } else if value.is_some() && constant.is_none() {
                let message =
                    format!("the initializer of the constant `{text}` is not a constant expression");
                self.report.error(name.at, message).help("remove `const`");
            }
            let value = constant.unwrap_or_else(|| self.poison(name.at));
            self.bind(name, Symbol::Constant(value));
            return None;
        }
        let is_global = variable.storage == Storage::Global;
        variable.initial = constant.filter(|_| is_global);
        let id = self.add_variable(variable);
        if let Some(value) = value.filter(|_| is_global && constant.is_none()) {
            let message = format!(
                "the initializer of the global variable `{}` is not a constant expression",
                &self.names[name.name]
            );
            self.report
                .tolerate(name.at, message)
                .help("assign it at the start of `main`, which is what happens here");
            self.tree.prologue.push((id, value));
        }
        self.bind(name, Symbol::Variable(id));
        Some(id)
    }

    fn check_initializer(&mut self, variable: &Variable, at: Span, value: ExprId) -> bool {
        let name = variable.name;
        if !matches!(variable.storage, Storage::Local | Storage::Global) {
            let message = format!(
                "`{}` is an input, output or uniform, so it cannot have an initializer",
                &self.names[name]
            );
            self.report.error(at, message);
            return false;
        }
        self.check_same(variable.ty, self.ty(value), at, |it, wanted, found| {
            format!("`{}` is {wanted}, but its initializer is {found}", &it.names[name])
        }) && self.check_whole(variable.ty, at, "assign")
    }

    /// `invariant NAME;`
    pub fn make_invariant(&mut self, name: Token) {
        let id = match self.scopes.find(name.name).or_else(|| self.predeclared(name)) {
            Some(Symbol::Variable(id)) => Some(id),
            Some(_) => None,
            None => {
                self.undeclared(name, "variable");
                return;
            }
        };
        let may_be = |it: &Variable| {
            let is_input = self.is_varying(it.storage) && it.built_in != Some(BuiltIn::FrontFacing);
            it.storage == Storage::Output || is_input && self.is_es_100()
        };
        let fault = match id.filter(|&id| may_be(&self.tree.variables[id])) {
            _ if self.scopes.depth() > 0 => "inside a function",
            None => "since it is no varying or output",
            Some(id) if self.tree.variables[id].uses > 0 => "after it has been used",
            Some(id) => {
                self.tree.variables[id].is_invariant = true;
                return;
            }
        };
        self.report.error(name.at, format!("`{}` cannot be made invariant {fault}", &self.names[name.name]));
    }
}
