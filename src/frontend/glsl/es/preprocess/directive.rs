//! Carries out directives.

use super::macros::Body;
use super::{Conditional, Preprocessor};
use crate::frontend::glsl::es::extension::Extensions;
use crate::frontend::glsl::es::limits::{PRAGMAS, TOKEN_BYTES};
use crate::frontend::glsl::es::source::{Position, Span};
use crate::frontend::glsl::es::token::{Kind, Punct, Token};
use crate::frontend::glsl::es::{Version, lex};

/// The tokens of a directive after its name. The last is the end of the line or of the file.
pub(super) type Line<'a> = &'a [Token];

impl Preprocessor<'_> {
    /// The tokens up to the end of the line, with that.
    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut line = vec![self.lex()];
        while !matches!(line[line.len() - 1].kind, Kind::Newline | Kind::End) {
            line.push(self.lex());
        }
        line
    }

    /// Reads the directive whose `#` is at `at`.
    pub(super) fn directive(&mut self, at: Span) {
        let whole = self.rest_of_line();
        let [name, line @ ..] = &whole[..] else { return };
        if line.is_empty() {
            return;
        }
        match &self.names[name.name] {
            _ if name.kind != Kind::Word => self.unknown_directive(*name),
            "if" => self.open_conditional(at, |it| it.condition(line)),
            "ifdef" => self.open_conditional(at, |it| it.is_defined(line) == Some(true)),
            "ifndef" => self.open_conditional(at, |it| it.is_defined(line) == Some(false)),
            "elif" => self.next_group(*name, false, |it| it.condition(line)),
            "else" => {
                self.expect_end_of_group(line);
                self.next_group(*name, true, |_| true);
            }
            "endif" => {
                self.expect_end_of_group(line);
                if self.has_conditional(*name) {
                    self.conditionals.pop();
                }
            }
            _ if !self.is_active() => {}
            "define" => self.define(line),
            "undef" => self.undefine(line),
            "include" => self.include(line),
            "extension" => self.extension(line),
            "version" => self.version(at, line),
            "line" => self.line(line),
            "pragma" => self.pragma(at, line),
            "error" => {
                let message = format!("#error {}", self.spell(line));
                self.report.error(at, message.trim_end());
            }
            _ => self.unknown_directive(*name),
        }
    }

    fn unknown_directive(&mut self, name: Token) {
        if self.is_active() {
            self.report.error(name.at, format!("{} is no directive", self.names.describe(name)));
        }
    }

    pub(super) fn expected(&mut self, what: &str, found: Token) {
        self.report.error(found.at, format!("expected {what}, found {}", self.names.describe(found)));
    }

    /// `rest` is what is left of a line.
    pub(super) fn expect_end(&mut self, rest: Line) {
        if let [extra, _, ..] = *rest {
            self.expected("the end of the directive", extra);
        }
    }

    /// The text of a line, with one space wherever it has white space.
    pub(super) fn spell(&self, line: Line) -> String {
        let mut text = String::new();
        for &token in line {
            let quote = if token.kind == Kind::Quoted { "\"" } else { "" };
            let space = if token.is_spaced && !text.is_empty() { " " } else { "" };
            text.extend([space, quote, self.names.spelling(token), quote]);
        }
        text.truncate(text.trim_end().len());
        text
    }

    fn open_conditional(&mut self, at: Span, holds: impl FnOnce(&mut Self) -> bool) {
        let is_reached = self.is_active();
        let is_active = is_reached && holds(self);
        self.conditionals.push(Conditional {
            at,
            is_active,
            is_decided: is_active || !is_reached,
            has_else: false,
        });
    }

    /// Whether the file has an open conditional for the directive `name` to belong to.
    fn has_conditional(&mut self, name: Token) -> bool {
        let has_one = self.conditionals.len() > self.open[self.open.len() - 1].outer_conditionals;
        if !has_one {
            self.report.error(name.at, format!("this `#{}` has no `#if`", &self.names[name.name]));
        }
        has_one
    }

    fn next_group(&mut self, name: Token, is_else: bool, holds: impl FnOnce(&mut Self) -> bool) {
        if !self.has_conditional(name) {
            return;
        }
        let innermost = self.conditionals.len() - 1;
        let Conditional { at, is_decided, has_else, .. } = self.conditionals[innermost];
        if has_else {
            let message = format!("this `#{}` comes after the `#else`", &self.names[name.name]);
            self.report.error(name.at, message).see(at, "the conditional starts here");
        }
        let is_active = !is_decided && holds(self);
        self.conditionals[innermost] =
            Conditional { at, is_active, is_decided: is_decided || is_active, has_else: has_else || is_else };
    }

    /// Checks an `#else` or `#endif`, unless its whole conditional is left out.
    fn expect_end_of_group(&mut self, line: Line) {
        if self.conditionals.iter().rev().nth(1).is_none_or(|outer| outer.is_active) {
            self.expect_end(line);
        }
    }

    fn is_defined(&mut self, line: Line) -> Option<bool> {
        if line[0].kind != Kind::Word {
            self.expected("the name of a macro", line[0]);
            return None;
        }
        self.expect_end(&line[1..]);
        Some(self.macros.contains_key(&line[0].name))
    }

    fn version(&mut self, at: Span, line: Line) {
        if self.has_begun {
            self.report.error(at, "`#version` must come before everything but comments");
            return;
        }
        let text = self.spell(line);
        if text != if self.version == Version::Es100 { "100" } else { "300 es" } {
            let message = match lex::integer(&text) {
                Some(110..=130) => format!("desktop GLSL {text} cannot be turned into SPIR-V"),
                _ => format!("`#version {text}` names no version of GLSL"),
            };
            let help = "use `#version 100`, `#version 300 es` or later, or `#version 140` or later";
            self.report.error(line[0].at, message).help(help);
        }
    }

    fn extension(&mut self, line: Line) {
        let (name, behavior) = match *line {
            [name, ..] if name.kind != Kind::Word => return self.expected("the name of an extension", name),
            [_, colon, ..] if !colon.is(Punct::Colon) => return self.expected("`:`", colon),
            [name, _, behavior, ..] => (name, behavior),
            _ => return,
        };
        let (is_required, is_usable, is_warned) = match &self.names[behavior.name] {
            "require" => (true, true, false),
            "enable" => (false, true, false),
            "warn" => (false, true, true),
            "disable" => (false, false, false),
            _ => return self.expected("`require`, `enable`, `warn` or `disable`", behavior),
        };
        self.expect_end(&line[3..]);
        if self.has_code {
            self.report
                .tolerate(name.at, "`#extension` must come before all code")
                .help("move it to the top");
        }
        let text = self.names[name.name].to_owned();
        let named = match (Extensions::named(&text), &*text) {
            (Some(extension), _) => extension,
            (None, "all") if is_warned || !is_usable => Extensions::ALL,
            (None, "all") => return self.expected("`warn` or `disable` for `all`", behavior),
            (None, _) => {
                let (message, help) =
                    (format!("ar20c lacks the extension {text}"), "test for its macro with `#ifdef`");
                if is_required {
                    self.report.error(name.at, message).help(help);
                } else if is_usable {
                    self.report.tolerate(name.at, message).help(help);
                }
                return;
            }
        };
        let set = |set: Extensions, is_in: bool| if is_in { set.with(named) } else { set.without(named) };
        self.extensions.usable = set(self.extensions.usable, is_usable);
        self.extensions.warned = set(self.extensions.warned, is_warned);
        if is_usable && named != Extensions::ALL {
            self.set_macro(&text, Body::Number(1));
        }
    }

    /// `#line LINE`, then perhaps the number of a source string or the name of a file.
    fn line(&mut self, line: Line) {
        let end = line[line.len() - 1].at;
        let expanded = self.expand_line(line, false);
        let mut rest = &expanded[..];
        let Some(number) = self.evaluate(&mut rest) else { return };
        let mut position =
            Position { line: number.max(0).cast_unsigned(), ..self.report.sources.position(end) };
        match rest {
            [_] => {}
            [file, after @ ..] if file.kind == Kind::Quoted => {
                position.file = self.report.sources.file(&self.names[file.name]);
                rest = after;
            }
            _ => {
                let Some(string) = self.evaluate(&mut rest) else { return };
                position.string = string.max(0).cast_unsigned();
            }
        }
        self.expect_end(rest);
        self.report.sources.renumber(end, position);
    }

    /// Macros are not expanded in a pragma, and one that means nothing here is ignored, as the specification says.
    fn pragma(&mut self, at: Span, line: Line) {
        let text = self.spell(line);
        match &self.names[line[0].name] {
            "profilepragma" if self.report.within(at, text.len(), TOKEN_BYTES) => {
                self.directed.pragmas.push((at, text.replace('\0', " ")));
                self.report.within(at, self.directed.pragmas.len(), PRAGMAS);
            }
            "STDGL" => self.directed.is_all_invariant |= text.replace(' ', "") == "STDGLinvariant(all)",
            "once" => {
                let identity = self.innermost_identity();
                self.read_once.extend(identity);
            }
            _ => {}
        }
    }
}
