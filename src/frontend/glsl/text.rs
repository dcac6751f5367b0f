//! Just enough scanning of GLSL text to find its comments, directives and words.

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

/// Splits text into identifiers, numbers and single other characters. Joined, the pieces are the text again.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let continues = |c: char| is_word(c) || c == '.' && first.is_ascii_digit();
        let length = if is_word(first) {
            text.find(|c| !continues(c)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

pub(super) fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exponent_is_no_identifier() {
        assert_eq!(super::tokens("v.x1*1.e3").collect::<Vec<_>>(), ["v", ".", "x1", "*", "1.e3"]);
    }

    #[test]
    fn comments_become_spaces() {
        assert_eq!(
            super::without_comments("a/b // é /*\nc /*/ //\n*/ d /* e"),
            "a/b         \nc       \n   d     "
        );
    }
}
