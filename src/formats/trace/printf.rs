//! The formats of `debugPrintfEXT`: C's, with `%v3f` and the like for vectors.

/// The widest field and the most digits.
const MOST: usize = 64;

/// `format` with each conversion replaced by the next of `arguments`. One that has none stays as it is.
pub(crate) fn printf<'a>(format: &str, mut arguments: impl Iterator<Item = &'a [f32]>) -> String {
    let (mut text, mut rest) = (String::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let Some(end) = after.find(|c: char| !"0123456789.-+ #vl".contains(c)) else {
            return text + "%" + after;
        };
        let (options, mut tail) = (&after[..end], after[end..].chars());
        match tail.next().unwrap_or('%') {
            '%' => text.push('%'),
            letter => match "diuoxXfFeEgGaA".contains(letter).then(|| arguments.next()).flatten() {
                Some(scalars) => {
                    text += &scalars
                        .iter()
                        .map(|&it| converted(it, options, letter))
                        .collect::<Vec<_>>()
                        .join(", ");
                }
                None => text += &format!("%{options}{letter}"),
            },
        }
        rest = tail.as_str();
    }
    text + rest
}

fn converted(number: f32, options: &str, letter: char) -> String {
    let options = options.split(['v', 'l']).next().unwrap_or_default();
    let sizes = options.trim_start_matches(['-', '+', ' ', '#', '0']);
    let flags = &options[..options.len() - sizes.len()];
    let size = |digits: &str| digits.parse().unwrap_or(0).min(MOST);
    let (width, digits) =
        sizes.split_once('.').map_or((size(sizes), 6), |(width, digits)| (size(width), size(digits)));
    let bits = number as i64 as u32;
    let text = match letter.to_ascii_lowercase() {
        _ if !number.is_finite() => number.to_string().to_lowercase(),
        'd' | 'i' => (bits as i32).to_string(),
        'u' => bits.to_string(),
        'o' => format!("{bits:o}"),
        'x' => format!("{bits:x}"),
        'f' => format!("{number:.digits$}"),
        'g' => general(number, digits.max(1)),
        _ => scientific(number, digits),
    };
    let text = if letter.is_ascii_uppercase() { text.to_uppercase() } else { text };
    let (sign, body) =
        text.strip_prefix('-').map_or((if flags.contains('+') { "+" } else { "" }, &*text), |it| ("-", it));
    let padding = width.saturating_sub(sign.len() + body.len());
    match () {
        _ if flags.contains('-') => format!("{sign}{body}{}", " ".repeat(padding)),
        _ if flags.contains('0') => format!("{sign}{}{body}", "0".repeat(padding)),
        _ => format!("{}{sign}{body}", " ".repeat(padding)),
    }
}

/// The digits of `number` with `decimals` after the first, and its power of ten.
fn split(number: f32, decimals: usize) -> (String, i32) {
    let text = format!("{number:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn scientific(number: f32, decimals: usize) -> String {
    let (digits, exponent) = split(number, decimals);
    format!("{digits}e{exponent:+03}")
}

/// As `%g`: so many significant digits, without trailing zeros.
pub(super) fn general(number: f32, digits: usize) -> String {
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match split(number, digits - 1) {
        (_, exponent) if (-4..digits as i32).contains(&exponent) => {
            trimmed(&format!("{number:.*}", (digits as i32 - 1 - exponent) as usize))
        }
        (digits, exponent) => format!("{}e{exponent:+03}", trimmed(&digits)),
    }
}

#[test]
fn conversions_are_those_of_c() {
    for (format, arguments, expected) in [
        ("%d of %u, 100%%", &[&[-3.0][..], &[7.0]][..], "-3 of 7, 100%"),
        ("uv = %1.2v2f!", &[&[0.25, -1.0]], "uv = 0.25, -1.00!"),
        ("%f %e %g %G", &[&[0.5], &[1250.0], &[100.0], &[2.5e-7]], "0.500000 1.250000e+03 100 2.5E-07"),
        (
            "[%5d] [%-4x] [%06.1f] [%+d]",
            &[&[42.0], &[255.0], &[-1.5], &[1.0]],
            "[   42] [ff  ] [-001.5] [+1]",
        ),
        ("%f %é %d and %", &[&[f32::NAN]], "nan %é %d and %"),
    ] {
        assert_eq!(printf(format, arguments.iter().copied()), expected);
    }
}
