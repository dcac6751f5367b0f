//! Declarations: qualifiers, types, variables, structs, uniform blocks and functions.

use super::{GivenUp, Parsed, Parser};
use crate::frontend::glsl::es::check::{Declared, Layout, Qualifiers, Symbol};
use crate::frontend::glsl::es::keyword::{Builtin, Keyword};
use crate::frontend::glsl::es::lex;
use crate::frontend::glsl::es::limits::{MEMBERS, PARAMETERS};
use crate::frontend::glsl::es::token::{Kind, Name, Punct, Token};
use crate::frontend::glsl::es::tree::{Body, Statement, VariableId};
use crate::frontend::glsl::es::types::{Base, Member, Type};

/// The place of a qualifier in the order that the language prescribes.
fn rank(keyword: Keyword) -> Option<u8> {
    Some(match keyword {
        Keyword::Layout => 1,
        Keyword::Invariant => 2,
        Keyword::Flat | Keyword::Smooth => 3,
        Keyword::Centroid => 4,
        Keyword::Const | Keyword::Attribute | Keyword::Uniform | Keyword::Varying => 5,
        Keyword::In | Keyword::Out | Keyword::Inout => 6,
        Keyword::Precision(_) => 7,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The type that the next token names.
    pub(super) fn type_name(&self) -> Option<Base> {
        match self.peek().kind {
            Kind::Keyword(Keyword::Type(builtin)) => Some(builtin.into()),
            Kind::Word => match self.check.scopes.find(self.peek().name)? {
                Symbol::Struct(base) => Some(base),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether a statement is a declaration, and not an expression, which may start with a constructor.
    pub(super) fn is_at_declaration(&self) -> bool {
        if self.type_name().is_some() {
            let (mut count, mut brackets) = (1, 0);
            while brackets > 0 && self.ahead(count).kind != Kind::End
                || self.ahead(count).is(Punct::LeftBracket)
            {
                brackets += i32::from(self.ahead(count).is(Punct::LeftBracket));
                brackets -= i32::from(self.ahead(count).is(Punct::RightBracket));
                count += 1;
            }
            return !self.ahead(count).is(Punct::LeftParen);
        }
        match self.keyword() {
            Some(keyword) => {
                rank(keyword).is_some() || matches!(keyword, Keyword::Struct | Keyword::DefaultPrecision)
            }
            // Two names in a row can only be a type that is not declared.
            None => self.peek().kind == Kind::Word && self.ahead(1).kind == Kind::Word,
        }
    }

    pub(super) fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        let (mut qualifiers, mut last) = (Qualifiers::default(), None::<(u8, Token)>);
        while let Some((keyword, rank)) = self.keyword().and_then(|keyword| Some((keyword, rank(keyword)?))) {
            let token = self.take();
            if let Some((_, earlier)) = last.replace((rank, token)).filter(|last| last.0 >= rank) {
                let [token_text, earlier] = [token, earlier].map(|token| self.check.names.describe(token));
                let order = "the order is `invariant`, `flat`, storage, `in` or `out`, precision; one of each at most";
                self.check
                    .report
                    .error(token.at, format!("{token_text} cannot follow {earlier}"))
                    .note(order);
            }
            match keyword {
                Keyword::Layout => qualifiers.layout = Some((token, self.layout()?)),
                Keyword::Invariant => qualifiers.invariant = Some(token),
                Keyword::Flat | Keyword::Smooth => qualifiers.interpolation = Some(token),
                Keyword::Centroid => qualifiers.centroid = Some(token),
                Keyword::In | Keyword::Out | Keyword::Inout => qualifiers.direction = Some(token),
                Keyword::Precision(precision) => qualifiers.precision = Some((token, precision)),
                _ => qualifiers.storage = Some(token),
            }
        }
        Ok(qualifiers)
    }

    fn layout(&mut self) -> Parsed<Layout> {
        self.expect(Punct::LeftParen)?;
        let mut layout = Layout::default();
        loop {
            let name = self.name()?;
            match &self.check.names[name.name] {
                "location" => {
                    self.expect(Punct::Assign)?;
                    let number = Some(self.peek()).filter(|token| token.kind == Kind::Number);
                    let number = number
                        .and_then(|it| lex::integer(self.check.names[it.name].trim_end_matches(['u', 'U'])));
                    layout.location = Some(number.ok_or_else(|| self.expected("an integer"))?);
                    self.take();
                }
                "row_major" => layout.is_row_major = Some(true),
                "column_major" => layout.is_row_major = Some(false),
                "std140" | "shared" | "packed" => layout.has_packing = true,
                other => {
                    let message = format!("GLSL ES 3.00 has no layout qualifier `{other}`");
                    self.check.report.error(name.at, message).help("remove it, or use `#version 310 es`");
                    return Err(GivenUp);
                }
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::RightParen).map(|_| layout);
            }
        }
    }

    /// `ty`, or the array that brackets after it make of it.
    pub(super) fn array_of(&mut self, mut ty: Type) -> Parsed<Type> {
        while self.peek().is(Punct::LeftBracket) {
            let at = self.take().at;
            let length = (!self.peek().is(Punct::RightBracket)).then(|| self.assignment()).transpose()?;
            self.expect(Punct::RightBracket)?;
            ty = self.check.array(ty, length, at);
        }
        Ok(ty)
    }

    /// A type without its qualifiers.
    pub(super) fn specifier(&mut self) -> Parsed<Type> {
        let token = *self.peek();
        let ty = if let Some(base) = self.type_name() {
            self.take();
            base.into()
        } else if self.eat_keyword(Keyword::Struct) {
            let name = self.name_if_any();
            let members = self.nested(|it| it.members(None))?;
            self.check.declare_struct(name, members, false)
        } else if token.kind == Kind::Word && self.ahead(1).kind == Kind::Word {
            self.take();
            self.check.undeclared(token, "type");
            Type::ERROR
        } else {
            return Err(self.expected("a type"));
        };
        if self.peek().is(Punct::LeftBracket) {
            self.check.needs_es_300(self.peek().at, "arrays whose length comes before the name");
        }
        self.array_of(ty)
    }

    /// The next token if it is a name, or else an empty name at its place.
    fn name_if_any(&mut self) -> Token {
        if self.peek().kind == Kind::Word { self.take() } else { Token { name: Name::NONE, ..*self.peek() } }
    }

    /// The braces of a struct, or of a block with this default for matrices.
    fn members(&mut self, block: Option<bool>) -> Parsed<Vec<Member>> {
        self.expect(Punct::LeftBrace)?;
        let mut members = Vec::new();
        while members.is_empty() || !self.eat(Punct::RightBrace) {
            let qualifiers = self.qualifiers()?;
            if self.keyword() == Some(Keyword::Struct) {
                self.check
                    .report
                    .error(self.peek().at, "a struct cannot be defined in another")
                    .help("define it before");
            }
            let common = self.specifier()?;
            loop {
                let (name, ty) = (self.name()?, self.array_of(common)?);
                self.check.add_member(Declared { qualifiers: &qualifiers, ty, name }, block, &mut members);
                if !self.check.report.within(name.at, members.len(), MEMBERS) {
                    return Err(GivenUp);
                }
                if !self.eat(Punct::Comma) {
                    break self.semicolon()?;
                }
            }
        }
        Ok(members)
    }

    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.peek().is(Punct::Semicolon) {
            let at = self.take().at;
            self.check.report.tolerate(at, "GLSL ES has no empty declaration").help("remove the `;`");
            return Ok(());
        }
        self.declaration(&mut Vec::new())
    }

    /// Adds a statement for each local variable.
    pub(super) fn declaration(&mut self, list: &mut Vec<Statement>) -> Parsed<()> {
        if self.eat_keyword(Keyword::DefaultPrecision) {
            return self.default_precision();
        }
        let names_one = |count| self.ahead(count).is(Punct::Semicolon) || self.ahead(count).is(Punct::Comma);
        if self.keyword() == Some(Keyword::Invariant) && self.ahead(1).kind == Kind::Word && names_one(2) {
            return self.invariant_names();
        }
        let qualifiers = self.qualifiers()?;
        let is_block = self.peek().is(Punct::Semicolon)
            || self.peek().kind == Kind::Word && self.ahead(1).is(Punct::LeftBrace);
        if is_block && qualifiers.is_uniform() && self.check.scopes.depth() == 0 {
            return self.block(&qualifiers);
        }
        let common = self.specifier()?;
        if common.length != Type::OPEN && self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.peek().kind == Kind::Word && self.ahead(1).is(Punct::LeftParen) {
            return self.function(&qualifiers, common);
        }
        loop {
            let (name, ty) = (self.name()?, self.array_of(common)?);
            let assign = self.peek().at;
            let parsed = self.eat(Punct::Assign).then(|| self.assignment());
            // A name whose initializer has a syntax error is declared all the same, so that its uses have none.
            let has_failed = matches!(parsed, Some(Err(_)));
            let value = parsed.map(|parsed| parsed.unwrap_or_else(|_| self.check.poison(assign)));
            let variable = self
                .check
                .declare(Declared { qualifiers: &qualifiers, ty, name }, value.map(|it| (assign, it)));
            list.extend(variable.map(|variable| Statement::Declare(variable, value)));
            if has_failed {
                return Err(GivenUp);
            }
            if !self.eat(Punct::Comma) {
                return self.semicolon();
            }
        }
    }

    fn default_precision(&mut self) -> Parsed<()> {
        let Some(Keyword::Precision(precision)) = self.keyword() else {
            return Err(self.expected("`lowp`, `mediump` or `highp`"));
        };
        self.take();
        let (token, ty) = match *self.peek() {
            token if token.kind == Kind::Word && self.type_name().is_none() => {
                self.take();
                self.check.undeclared(token, "type");
                (token, Type::ERROR)
            }
            token => (token, self.specifier()?),
        };
        self.check.set_default_precision(precision, ty, token.at);
        self.semicolon()
    }

    fn invariant_names(&mut self) -> Parsed<()> {
        self.take();
        loop {
            let name = self.name()?;
            self.check.make_invariant(name);
            if !self.eat(Punct::Comma) {
                return self.semicolon();
            }
        }
    }

    /// A uniform block, or `layout(...) uniform;`, which sets the default for those after it.
    fn block(&mut self, qualifiers: &Qualifiers) -> Parsed<()> {
        self.check.needs_es_300(self.peek().at, "uniform blocks");
        let is_row_major = self.check.block_layout(qualifiers).unwrap_or(self.is_row_major);
        if self.eat(Punct::Semicolon) {
            self.is_row_major = is_row_major;
            return Ok(());
        }
        let (name, members) = (self.take(), self.members(Some(is_row_major))?);
        let ty = self.check.declare_struct(name, members, true);
        let instance = self.name_if_any();
        if instance.name == Name::NONE {
            self.check.declare_block(ty, Token { at: name.at, ..instance });
        } else {
            let ty = self.array_of(ty)?;
            self.check.declare_block(ty, instance);
        }
        self.semicolon()
    }

    /// Takes the rest of `()` or `(void)`.
    pub(super) fn eat_empty_list(&mut self) -> bool {
        if self.ahead(1).is(Punct::RightParen) {
            self.eat_keyword(Keyword::Type(Builtin::Void));
        }
        self.eat(Punct::RightParen)
    }

    fn parameters(&mut self) -> Parsed<Vec<VariableId>> {
        let (open, mut parameters) = (self.take(), Vec::new());
        if self.eat_empty_list() {
            return Ok(parameters);
        }
        loop {
            let (qualifiers, ty, name) = (self.qualifiers()?, self.specifier()?, self.name_if_any());
            let ty = self.array_of(ty)?;
            parameters.push(self.check.parameter(Declared { qualifiers: &qualifiers, ty, name }));
            if !self.eat(Punct::Comma) {
                self.check.report.within(open.at, parameters.len(), PARAMETERS);
                return self.expect(Punct::RightParen).map(|_| parameters);
            }
        }
    }

    fn function(&mut self, qualifiers: &Qualifiers, result: Type) -> Parsed<()> {
        let name = self.take();
        if self.check.scopes.depth() > 0 {
            self.check
                .report
                .error(name.at, "a function cannot be declared in another")
                .help("is a `}` missing above?");
            return Err(GivenUp);
        }
        self.check.only_precision(qualifiers, result, name.at, "the result of a function");
        let parameters = self.parameters()?;
        let is_definition = self.peek().is(Punct::LeftBrace);
        let id = self.check.declare_function(name, result, parameters, is_definition);
        if !is_definition {
            return self.semicolon();
        }
        self.check.begin_body(id);
        // Only in ES 1.00 can a local variable hide a parameter.
        let body = if self.check.is_es_100() { self.scoped(Self::braced) } else { self.braced() };
        let outcome = if body.is_ok() { Ok(()) } else { Err(GivenUp) };
        self.check.end_body(id, body.unwrap_or(Body { statements: Vec::new(), end: name.at }));
        outcome
    }
}
