//! What the readers of GLSL text share.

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

#[cfg(test)]
mod tests {
    #[test]
    fn comments_become_spaces() {
        assert_eq!(
            super::without_comments("a/b // é /*\nc /*/ //\n*/ d /* e"),
            "a/b         \nc       \n   d     "
        );
    }
}
