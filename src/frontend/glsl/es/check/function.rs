//! Functions: their declarations, their calls and the order in which they reach each other.

use slotmap::SecondaryMap;
use smallvec::SmallVec;

use super::{Checker, Symbol, conversion_help};
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::limits::FUNCTIONS;
use crate::frontend::glsl::es::source::Span;
use crate::frontend::glsl::es::token::{Kind, Name, Token};
use crate::frontend::glsl::es::tree::{
    Arguments, Body, Direction, ExprId, ExprKind, Function, FunctionId, Storage, VariableId,
};
use crate::frontend::glsl::es::types::Type;

/// The most overloads that a message lists.
const FORMS_SHOWN: usize = 6;

impl Checker<'_> {
    pub(super) fn spell_call(&self, name: Name, types: &[Type]) -> String {
        let types: Vec<String> = types.iter().map(|&ty| self.tree.structs.spell(ty, self.names)).collect();
        format!("{}({})", &self.names[name], types.join(", "))
    }

    fn parameter_types(&self, parameters: &[VariableId]) -> SmallVec<[Type; 4]> {
        parameters.iter().map(|&parameter| self.tree.variables[parameter].ty).collect()
    }

    fn find_function(&self, name: Name, types: &[Type]) -> Option<FunctionId> {
        let fits = |&id: &FunctionId| {
            let parameters = self.tree.functions[id].parameters.iter();
            parameters.map(|&parameter| &self.tree.variables[parameter].ty).eq(types)
        };
        self.overloads.get(&name)?.iter().copied().find(fits)
    }

    /// Whether declaring this would redeclare a built-in function. ES 3.00 does not even let one be overloaded.
    fn clashes_with_built_in(&self, name: Token, types: &[Type]) -> bool {
        let family = self.texture_family(name);
        if !self.is_es_100() {
            return family.is_some() || !self.intrinsic_forms(name).is_empty();
        }
        let lookup =
            family.filter(|&family| self.find_lookup(family, types).is_some()).map(|family| family.needed);
        let needed = lookup.or_else(|| self.find_intrinsic(name, types).map(|found| found.2));
        needed.is_some_and(|needed| needed == Extensions::NONE || name.extensions.usable.meets(needed))
    }

    fn check_signature(&mut self, name: Token, result: Type, types: &[Type]) {
        let (text, facts) = (&self.names[name.name], self.tree.structs.facts(result));
        let fault = if text == "main" && (result != Type::VOID || !types.is_empty()) {
            "must be declared as `void main()`".into()
        } else if result.length == Type::OPEN || facts.has_sampler || facts.has_array && self.is_es_100() {
            format!("cannot return {}", self.spell(result))
        } else if self.clashes_with_built_in(name, types) {
            "is built in, and cannot be declared again".into()
        } else {
            return;
        };
        self.report.error(name.at, format!("the function `{text}` {fault}"));
    }

    /// A prototype, or the head of a definition.
    pub fn declare_function(
        &mut self,
        name: Token,
        result: Type,
        parameters: Vec<VariableId>,
        is_definition: bool,
    ) -> FunctionId {
        let types = self.parameter_types(&parameters);
        self.check_signature(name, result, &types);
        self.bind(name, Symbol::Function);
        let Some(id) = self.find_function(name.name, &types) else {
            let function =
                Function { name: name.name, result, parameters, at: name.at, body: None, calls: Vec::new() };
            let id = self.tree.functions.insert(function);
            self.overloads.entry(name.name).or_default().push(id);
            self.report.within(name.at, self.tree.functions.len(), FUNCTIONS);
            return id;
        };
        let (earlier, call) = (&self.tree.functions[id], self.spell_call(name.name, &types));
        let qualifiers = |&parameter: &VariableId| {
            (self.tree.variables[parameter].storage, self.tree.variables[parameter].is_const)
        };
        let fault = if earlier.result != result {
            Some("is declared again with another result")
        } else if !earlier.parameters.iter().map(qualifiers).eq(parameters.iter().map(qualifiers)) {
            Some("is declared again with other qualifiers")
        } else {
            (is_definition && earlier.body.is_some()).then_some("is defined twice")
        };
        if let Some(fault) = fault {
            self.report.error(name.at, format!("`{call}` {fault}")).see(earlier.at, "the first");
        } else if !is_definition && earlier.body.is_none() && self.is_es_100() {
            self.report.tolerate(name.at, format!("`{call}` has two prototypes")).help("remove one");
        }
        if is_definition {
            let function = &mut self.tree.functions[id];
            (function.parameters, function.result, function.at) = (parameters, result, name.at);
        }
        id
    }

    /// Opens the scope of a function's parameters.
    pub fn begin_body(&mut self, id: FunctionId) {
        self.function = Some(id);
        self.scopes.open();
        for parameter in self.tree.functions[id].parameters.clone() {
            let variable = &self.tree.variables[parameter];
            if variable.name != Name::NONE {
                self.bind(Token::new(Kind::Word, variable.name, variable.at), Symbol::Variable(parameter));
            }
        }
    }

    pub fn end_body(&mut self, id: FunctionId, body: Body) {
        self.scopes.close();
        (self.function, self.tree.functions[id].body) = (None, Some(body));
    }

    pub fn check_return(&mut self, value: Option<ExprId>, at: Span) {
        let Some(function) = self.function.map(|id| &self.tree.functions[id]) else { return };
        let (name, result) = (function.name, function.result);
        if result == Type::VOID && value.is_some() {
            self.report.error(at, format!("`{}` is `void`, so it cannot return a value", &self.names[name]));
            return;
        }
        self.check_same(result, value.map_or(Type::VOID, |value| self.ty(value)), at, |it, wanted, found| {
            format!("`{}` returns {wanted}, and this is {found}", &it.names[name])
        });
    }

    pub fn call(&mut self, name: Token, arguments: Arguments) -> ExprId {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.ty(argument)).collect();
        match self.scopes.find(name.name) {
            None | Some(Symbol::Function) => {}
            Some(_) => {
                return self.refuse(name.at, format!("`{}` is not a function here", &self.names[name.name]));
            }
        }
        if types.iter().any(|ty| ty.is_error()) {
            return self.poison(name.at);
        }
        if let Some(function) = self.find_function(name.name, &types) {
            return self.call_function(function, arguments, name.at);
        }
        let family = self.texture_family(name);
        if let Some((family, (lookup, result))) =
            family.and_then(|it| Some((it, self.find_lookup(it, &types)?)))
        {
            self.needs_extension(name, family.needed);
            return self.call_lookup(lookup, result, arguments, name);
        }
        if let Some((intrinsic, result, needed)) = self.find_intrinsic(name, &types) {
            self.needs_extension(name, needed);
            return self.call_intrinsic(intrinsic, result, arguments, name);
        }
        self.no_overload(name, &types)
    }

    fn no_overload(&mut self, name: Token, types: &[Type]) -> ExprId {
        let own = self.overloads.get(&name.name).into_iter().flatten();
        let own: Vec<_> = own.map(|&id| self.parameter_types(&self.tree.functions[id].parameters)).collect();
        if own.iter().flatten().any(|ty| ty.is_error()) {
            return self.poison(name.at);
        }
        let mut forms: Vec<String> =
            own.iter().take(FORMS_SHOWN).map(|types| self.spell_call(name.name, types)).collect();
        forms.extend(self.intrinsic_forms(name));
        forms.extend(
            self.texture_family(name).into_iter().flat_map(|family| self.lookup_forms(name, family, types)),
        );
        if forms.is_empty() {
            let Some(help) = self.misplaced_lookup(name) else { return self.undeclared(name, "function") };
            self.report
                .error(name.at, format!("this shader has no function `{}`", &self.names[name.name]))
                .help(help);
            return self.poison(name.at);
        }
        forms.truncate(FORMS_SHOWN);
        let message = format!("there is no `{}`", self.spell_call(name.name, types));
        let remark = self.report.error(name.at, message).note(format!("there is `{}`", forms.join("`, `")));
        types
            .contains(&Type::INT)
            .then(|| conversion_help(Type::INT, Type::FLOAT))
            .flatten()
            .map(|help| remark.help(help));
        self.poison(name.at)
    }

    fn call_function(&mut self, id: FunctionId, arguments: Arguments, at: Span) -> ExprId {
        for (index, &argument) in arguments.iter().enumerate() {
            let parameter = self.tree.functions[id].parameters[index];
            if self.tree.variables[parameter].storage != Storage::Parameter(Direction::In) {
                self.check_writable(argument);
            }
        }
        match self.function {
            Some(caller) => self.tree.functions[caller].calls.push((id, at)),
            None => self.prologue_calls.push((id, at)),
        }
        self.node(ExprKind::Call(id, arguments), self.tree.functions[id].result, at)
    }

    /// Lists the functions that `main` reaches, and refuses recursion in any function.
    pub(super) fn finish_functions(&mut self, end: Span) {
        let name = self.names.intern("main");
        let Some(main) =
            self.find_function(name, &[]).filter(|&main| self.tree.functions[main].body.is_some())
        else {
            if !self.report.has_errors() {
                self.report.error(end, "the shader does not define `void main()`");
            }
            return;
        };
        self.tree.functions[main].calls.append(&mut self.prologue_calls);
        // Whether each function that has been met is still on the path.
        let mut is_open = SecondaryMap::new();
        self.tree.reached = self.walk_calls(main, &mut is_open, true);
        for id in self.tree.functions.keys().collect::<Vec<_>>() {
            if !is_open.contains_key(id) {
                self.walk_calls(id, &mut is_open, false);
            }
        }
    }

    /// The functions that are first met from `root`, that one first.
    fn walk_calls(
        &mut self,
        root: FunctionId,
        is_open: &mut SecondaryMap<FunctionId, bool>,
        runs: bool,
    ) -> Vec<FunctionId> {
        let (mut met, mut path) = (vec![root], vec![(root, self.tree.functions[root].calls.iter())]);
        is_open.insert(root, true);
        while let Some((caller, calls)) = path.last_mut() {
            let Some(&(id, at)) = calls.next() else {
                is_open[*caller] = false;
                path.pop();
                continue;
            };
            let callee = &self.tree.functions[id];
            let name = &self.names[callee.name];
            match is_open.get(id) {
                Some(false) => {}
                Some(true) => {
                    self.report
                        .error(at, format!("this call of `{name}` is recursive"))
                        .help("write it as a loop");
                }
                None => {
                    if runs && callee.body.is_none() {
                        self.report
                            .error(at, format!("`{name}` is called, but never defined"))
                            .see(callee.at, "its prototype");
                    }
                    is_open.insert(id, true);
                    met.push(id);
                    path.push((id, callee.calls.iter()));
                }
            }
        }
        met
    }
}
