//! Just enough scanning of shader text to find its comments and directives, and to number its lines.

/// Whether the bytes are no text but a module: they start with SPIR-V's magic number, in either byte order.
pub(crate) fn is_spirv(bytes: &[u8]) -> bool {
    let magic = spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// `source` with each byte of a comment, bar its line ends, turned into a space. Offsets and lines stay as they were.
pub(crate) fn without_comments(source: &str) -> String {
    let mut clean = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(start) = rest.find('/') {
        let after = &rest[start + 1..];
        let length = match after.as_bytes().first() {
            Some(b'/') => after.find('\n').unwrap_or(after.len()) + 1,
            Some(b'*') => after[1..].find("*/").map_or(after.len() + 1, |end| end + 4),
            _ => 0,
        };
        let kept = if length == 0 { start + 1 } else { start };
        clean.push_str(&rest[..kept]);
        clean.extend(rest[kept..kept + length].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        rest = &rest[kept + length..];
    }
    clean + rest
}

/// The name of the directive on a line, and what follows it.
pub(crate) fn directive(line: &str) -> Option<(&str, &str)> {
    let text = line.trim_start().strip_prefix('#')?.trim_start();
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
    Some((name, rest.trim()))
}

/// A line, with the place that a compiler gives it. After `#line` that is not where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Line<'a> {
    /// The file that the last `#line N "FILE"` named.
    pub file: Option<&'a str>,
    pub number: u32,
    pub text: &'a str,
}

/// Each line of `text` but its `#line` directives.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    let clean = without_comments(text);
    let (mut file, mut next, mut offset) = (None, 1u32, 0);
    text.split_inclusive('\n').filter_map(move |whole| {
        let code = &clean[offset..offset + whole.len()];
        offset += whole.len();
        let Some(number) = line_directive(code) else {
            let line = Line { file, number: next, text: whole.trim_end_matches(['\r', '\n']) };
            next = next.saturating_add(1);
            return Some(line);
        };
        next = number;
        file = code.find('"').and_then(|quote| whole[quote + 1..].split('"').next()).or(file);
        None
    })
}

/// The number that `#line N` gives the line after it.
fn line_directive(line: &str) -> Option<u32> {
    let (_, arguments) = directive(line).filter(|&(name, _)| name == "line")?;
    arguments.split(|c: char| c.is_whitespace() || c == '"').next()?.parse().ok()
}

/// The lines of the file at `path` in its own text. Of two with one number, the later is the one meant.
pub(crate) fn numbered_lines<'a>(text: &'a str, path: &str) -> impl Iterator<Item = (u32, &'a str)> {
    lines(text).filter(move |line| line.file.is_none_or(|file| file == path)).map(|it| (it.number, it.text))
}

/// The lines that `#line` directives in another file's text give to `path`, as a text of that file.
pub(crate) fn lines_given_to(text: &str, path: &str) -> Option<String> {
    let (mut part, mut next) = (String::new(), 1);
    for line in lines(text).filter(|line| line.file == Some(path)) {
        if line.number != next {
            part += &format!("#line {}\n", line.number);
        }
        part.extend([line.text, "\n"]);
        next = line.number.saturating_add(1);
    }
    (!part.is_empty()).then_some(part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_become_spaces() {
        assert_eq!(without_comments("a/b // é /*\nc /*/ //\n*/ d /* e"), "a/b         \nc       \n   d     ");
    }

    #[test]
    fn lines_are_numbered_as_a_compiler_does() {
        let numbered = |text| numbered_lines(text, "a.frag").collect::<Vec<_>>();
        assert_eq!(numbered("\u{feff}one\r\ntwo\r\n"), [(1, "one"), (2, "two")]);
        assert_eq!(numbered("one\n# line 70000 2\nfar"), [(1, "one"), (70000, "far")]);
        assert_eq!(numbered("/*\n#line 9\n*/"), [(1, "/*"), (2, "#line 9"), (3, "*/")]);
    }

    #[test]
    fn a_directive_with_a_file_gives_it_the_lines_that_follow() {
        let text = "own\n#line 1 \"b.glsl\" // é\nb1\n#line 7\nb7\n#line 2 \"a.frag\"\nback\n";
        assert_eq!(numbered_lines(text, "a.frag").collect::<Vec<_>>(), [(1, "own"), (2, "back")]);
        let other = lines_given_to(text, "b.glsl").unwrap();
        assert_eq!(numbered_lines(&other, "b.glsl").collect::<Vec<_>>(), [(1, "b1"), (7, "b7")]);
        assert_eq!(lines_given_to(text, "c.glsl"), None);
    }
}
