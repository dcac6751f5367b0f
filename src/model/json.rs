//! Reads the JSON that users write, and finds the line of a key for a message.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;

use crate::model::diagnostic::{Code, Diagnostic, Outcome, Place};

/// Below this, every whole number is exact as an f64.
const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Reads the text of the file called `name`. A refusal has `code` and a line.
///
/// JSON has one type of number, so `16.0` and `1.6e1` are taken wherever the whole number 16 is.
pub(crate) fn parse<T: DeserializeOwned>(name: &str, text: &str, code: Code) -> Outcome<T> {
    let text = without_mark(text);
    serde_json::from_str(&with_whole_numbers(text)).map_err(|error| {
        let suffix = format!(" at line {} column {}", error.line(), error.column());
        let whole = error.to_string();
        let cause = whole.trim_end_matches(&suffix);
        let line_start: usize =
            text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = line_start + error.column().saturating_sub(1);
        let comment = tokens(text)
            .take_while(|&(start, _)| start <= offset + 1)
            .find(|&(start, _)| ["//", "/*", "#"].iter().any(|opener| text[start..].starts_with(opener)));
        let (diagnostic, offset) = match comment {
            _ if error.is_data() => (Diagnostic::error(code, cause), offset),
            Some((start, _)) => {
                let error = Diagnostic::error(code, "this is a comment, and JSON has no comments");
                (error.help("remove the comment"), start)
            }
            None => (Diagnostic::error(code, format!("the file is not valid JSON: {cause}")), offset),
        };
        Box::new(Diagnostic { place: Some(place_at(name, text, offset)), ..diagnostic }.in_module(name))
    })
}

/// The place of the value at a path such as `a.b[2].c`, or of the nearest value around it that the file has.
pub(crate) fn place_of(name: &str, text: &str, path: &str) -> Option<Place> {
    let text = without_mark(text);
    let mut nearest = None;
    walk(text, |here, offset, _| {
        let leads_there =
            path.strip_prefix(here).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        nearest = if leads_there { Some(offset) } else { nearest };
    });
    nearest.map(|offset| place_at(name, text, offset))
}

/// The path of the first key that an object has twice. [`parse`] keeps only its last value.
pub(crate) fn repeated_key(text: &str) -> Option<String> {
    let mut first = None;
    walk(without_mark(text), |path, _, is_repeated| {
        if is_repeated && first.is_none() {
            first = Some(path.to_owned());
        }
    });
    first
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

fn place_at(name: &str, text: &str, offset: usize) -> Place {
    let offset = (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    Place {
        column: Some(text[start..offset].chars().count() as u32 + 1),
        excerpt: text[start..].lines().next().map(str::to_owned),
        ..Place::new(name, text[..start].matches('\n').count() as u32 + 1)
    }
}

/// `text` with each whole number written as digits alone, and padded so that columns stay.
fn with_whole_numbers(text: &str) -> String {
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, token) in
        tokens(text).filter(|(_, token)| !token.starts_with('"') && token.contains(['.', 'e', 'E']))
    {
        let Ok(number) = serde_json::from_str::<f64>(token) else { continue };
        let is_minus_zero = number == 0.0 && number.is_sign_negative();
        if number.fract() == 0.0 && number.abs() < EXACT_BELOW && !is_minus_zero {
            // Writing to a string cannot fail.
            let _ = write!(plain, "{}{number:>width$}", &text[copied..start], width = token.len());
            copied = start + token.len();
        }
    }
    plain + &text[copied..]
}

/// Strings, numbers, words and single other characters, each with its offset.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let (start, first) = (text.len() - rest.len(), rest.chars().next()?);
        let is_word = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        let length = if first == '"' {
            let mut is_escaped = false;
            let closes = |byte| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = byte == b'\\';
                    byte == b'"'
                }
            };
            rest.bytes().skip(1).position(closes).map_or(rest.len(), |inner| inner + 2)
        } else {
            rest.find(|c| !is_word(c)).unwrap_or(rest.len()).max(first.len_utf8())
        };
        end = start + length;
        Some((start, &rest[..length]))
    })
}

/// Visits each key and array element of valid JSON, with its path, its offset and whether it repeats a key.
fn walk(text: &str, mut visit: impl FnMut(&str, usize, bool)) {
    enum Open<'a> {
        Object(FxHashSet<&'a str>),
        Array(usize),
    }
    let (mut path, mut open) = (String::new(), Vec::new());
    let mut starts_entry = false;
    for (offset, token) in tokens(text) {
        if let Some((length, inner)) = open.last_mut().filter(|_| starts_entry && !matches!(token, "}" | "]"))
        {
            path.truncate(*length);
            let is_repeated = match inner {
                Open::Object(keys) => {
                    path.extend([if path.is_empty() { "" } else { "." }, token.trim_matches('"')]);
                    !keys.insert(token)
                }
                Open::Array(count) => {
                    path += &format!("[{count}]");
                    *count += 1;
                    false
                }
            };
            visit(&path, offset, is_repeated);
        }
        starts_entry = matches!(token, "{" | "[" | ",");
        match token {
            "{" => open.push((path.len(), Open::Object(FxHashSet::default()))),
            "[" => open.push((path.len(), Open::Array(0))),
            "}" | "]" => drop(open.pop()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
        parse("a.json", text, Code::BadDraw).map_err(|error| error.to_string())
    }

    #[test]
    fn a_whole_number_may_be_written_as_a_fraction() {
        assert_eq!(read("\u{feff}[16.0, 1.6e1, 1e3, -2.00]"), Ok([16, 16, 1000, -2]));
        assert_eq!(read(r#"["\"16.0", 0.5, 2.0]"#), Ok(("\"16.0".to_owned(), 0.5, 2.0)));
        assert!(read::<f32>("-0.0").unwrap().is_sign_negative());
        assert!(read::<[u32; 2]>("[2.0,\n 16.5]").unwrap_err().starts_with("a.json:2:5: error"));
    }

    #[test]
    fn a_comment_is_called_one() {
        for text in ["[1,\n// two\n2]", "[1\n/* two */]", "[1]\n# end", "\n// head\n[1]"] {
            let error = read::<Vec<u32>>(text).unwrap_err();
            assert!(error.starts_with("a.json:2:1: ") && error.contains("JSON has no comments"), "{error}");
        }
        assert!(!read::<Vec<String>>(r#"["a//b" 1] // end"#).unwrap_err().contains("comments"));
    }

    #[test]
    fn keys_have_places() {
        let text = "{\"a\": {\"x\": [],\n \"b\": [1,\n  {\"c\": 2}]},\n \"ab\": 3, \"ab\": 4}";
        let place = |path| place_of("a.json", text, path).map(|place| (place.line, place.column.unwrap()));
        assert_eq!(place("a.b[1].c"), Some((3, 4)));
        assert_eq!(place("a.b[7].c"), Some((2, 2)));
        assert_eq!(place("ab"), Some((4, 11)));
        assert_eq!(place("z"), None);
        assert_eq!(repeated_key(text).as_deref(), Some("ab"));
        assert_eq!(repeated_key(r#"[{"a": "a"}, {"a": 1}]"#), None);
    }
}
