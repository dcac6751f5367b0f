//! Reads values as Khronos's tools spell them, and names the key of one that is wrong.

use serde_json::Value;

use crate::model::diagnostic::{Code, Diagnostic, Outcome};
use crate::model::json;

/// A pipeline file.
#[derive(Debug)]
pub(super) struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub value: Value,
}

impl File<'_> {
    /// Gives a diagnostic the place of the key at `path`.
    pub fn locate(&self, path: &str, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.place = json::place_of(self.name, self.text, path);
        diagnostic.in_module(self.name)
    }
}

/// A place in a pipeline file, which may hold nothing.
#[derive(Clone, Debug)]
pub(super) struct Node<'a> {
    file: &'a File<'a>,
    value: Option<&'a Value>,
    path: String,
}

impl<'a> Node<'a> {
    pub fn root(file: &'a File<'a>) -> Self {
        Node { file, value: Some(&file.value), path: String::new() }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn get(&self, key: &str) -> Node<'a> {
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        Node { file: self.file, value: self.value.and_then(|value| value.get(key)), path }
    }

    /// Whether the file has the key at all, be it as a null pointer.
    pub fn is_given(&self) -> bool {
        self.value.is_some()
    }

    /// Whether it is missing or a null pointer.
    pub fn is_null(&self) -> bool {
        self.present().is_none()
    }

    fn present(&self) -> Option<&'a Value> {
        self.value.filter(|value| !value.is_null() && value.as_str() != Some("NULL"))
    }

    /// The structure under `key`, which may be missing or a null pointer.
    pub fn object(&self, key: &str) -> Outcome<Node<'a>> {
        let node = self.get(key);
        if node.present().is_some_and(|value| !value.is_object()) {
            node.wrong("an object")
        } else {
            Ok(node)
        }
    }

    /// The elements of an array; a null pointer has none.
    pub fn items(&self) -> Outcome<Vec<Node<'a>>> {
        let item = |(index, value)| Node {
            file: self.file,
            value: Some(value),
            path: format!("{}[{index}]", self.path),
        };
        match self.present() {
            None => Ok(Vec::new()),
            Some(Value::Array(items)) => Ok(items.iter().enumerate().map(item).collect()),
            Some(_) => self.wrong("an array"),
        }
    }

    /// The length of an array.
    pub fn length(&self) -> Option<usize> {
        self.value?.as_array().map(Vec::len)
    }

    /// The elements of the array under `key`, as far as the count under `count` goes if there is one.
    pub fn counted(&self, key: &str, count: &str) -> Outcome<Vec<Node<'a>>> {
        let (mut items, count) = (self.get(key).items()?, self.get(count));
        if !items.is_empty() && !count.is_null() {
            items.truncate(count.integer()?.try_into().unwrap_or(usize::MAX));
        }
        Ok(items)
    }

    /// What a pointer leads to, be it written as one value or as an array.
    pub fn one_or_many(&self) -> Vec<Node<'a>> {
        match self.present() {
            Some(Value::Array(_)) => self.items().unwrap_or_default(),
            other => other.map(|_| self.clone()).into_iter().collect(),
        }
    }

    /// The keys and values of an object; none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let keys = self.value.and_then(Value::as_object).into_iter().flat_map(|object| object.keys());
        keys.map(|key| (key.as_str(), self.get(key)))
    }

    /// The structures in an array of `{"NAME": STRUCTURE}`, with their names.
    pub fn named(&self) -> Vec<(&'a str, Node<'a>)> {
        self.one_or_many().iter().flat_map(Node::entries).collect()
    }

    /// This structure and those that follow it by `pNext`.
    pub fn chain(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        std::iter::successors(Some(self.clone()), |node| Some(node.get("pNext")).filter(Node::is_given))
    }

    pub fn text(&self) -> Option<&'a str> {
        self.present()?.as_str()
    }

    pub fn string(&self) -> Outcome<&'a str> {
        self.text().map_or_else(|| self.wrong("a string"), Ok)
    }

    pub fn number(&self) -> Outcome<f32> {
        self.value.and_then(Value::as_f64).map_or_else(|| self.wrong("a number"), |number| Ok(number as f32))
    }

    pub fn color(&self) -> Outcome<[f32; 4]> {
        let numbers = self.items()?.iter().map(Node::number).collect::<Outcome<Vec<f32>>>()?;
        numbers.try_into().or_else(|_| self.wrong("four numbers"))
    }

    pub fn as_integer(&self) -> Option<u64> {
        self.value?.as_u64().or_else(|| parse_integer(self.text()?))
    }

    pub fn integer(&self) -> Outcome<u64> {
        self.as_integer().map_or_else(|| self.wrong("a whole number"), Ok)
    }

    /// A `VkBool32`; false if it is missing.
    pub fn boolean(&self) -> Outcome<bool> {
        match (self.value, self.text(), self.as_integer()) {
            (None, ..) | (_, Some("VK_FALSE"), _) => Ok(false),
            (_, Some("VK_TRUE"), _) => Ok(true),
            (Some(&Value::Bool(holds)), ..) => Ok(holds),
            (.., Some(number)) => Ok(number != 0),
            _ => self.wrong("`VK_TRUE` or `VK_FALSE`"),
        }
    }

    /// The row of `table` that an enumeration names, by its number or by `prefix` and its name.
    pub fn find<T: Copy>(&self, prefix: &str, table: &[(&str, u64, T)]) -> Option<T> {
        let name = self.text().and_then(|text| text.strip_prefix(prefix));
        let name = name.map(|name| name.strip_suffix("_EXT").or(name.strip_suffix("_KHR")).unwrap_or(name));
        table.iter().find(|row| Some(row.0) == name || Some(row.1) == self.as_integer()).map(|row| row.2)
    }

    /// Flags, whose bits from the lowest are called `prefix` and one of `names`.
    pub fn flags(&self, prefix: &str, names: &[&str]) -> Outcome<u64> {
        let bit = |text: &str| {
            let named = || names.iter().position(|&name| Some(name) == text.strip_prefix(prefix));
            parse_integer(text).or_else(|| Some(1 << named()?))
        };
        let bits = match (self.present(), self.text()) {
            (None, _) => Some(0),
            (_, Some(text)) => text.split('|').try_fold(0, |bits, part| Some(bits | bit(part.trim())?)),
            _ => self.as_integer(),
        };
        bits.map_or_else(|| self.wrong(&format!("`{prefix}*` flags joined by `|`")), Ok)
    }

    /// The refusal of a value that is not `expected`.
    pub fn wrong<T>(&self, expected: &str) -> Outcome<T> {
        let message = format!("`{}` is {}, but must be {expected}", self.path, self.shown());
        Err(Box::new(self.locate(Diagnostic::error(Code::BadPipeline, message))))
    }

    /// The refusal of a value that is valid Vulkan.
    pub fn unsupported<T>(&self, cause: &str, help: &str) -> Outcome<T> {
        let message = format!("{cause}, but `{}` is {}", self.path, self.shown());
        Err(Box::new(self.locate(Diagnostic::error(Code::Unsupported, message).help(help))))
    }

    /// Gives a diagnostic this place in the file.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        self.file.locate(&self.path, diagnostic)
    }

    fn shown(&self) -> String {
        match self.value {
            None => "missing".into(),
            Some(Value::Object(_)) => "an object".into(),
            Some(Value::Array(items)) => format!("an array of {}", items.len()),
            Some(value) => value.to_string().chars().take(80).collect(),
        }
    }
}

fn parse_integer(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
}
