//! Which names a generated header may define, so that it compiles as C and as C++.

use std::collections::BTreeSet;

use crate::formats::bind::header::TEXTS;
use crate::model::diagnostic::{Code, Diagnostic, Outcome};

/// The keywords of C23 and C++26, and those of GNU C. The ones that start like `_Bool` are reserved anyway.
const KEYWORDS: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    contract_assert decltype default delete do double dynamic_cast else enum explicit export extern false float for \
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual \
    union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// Macros and types of the standard headers that ours include, and macros that compilers predefine.
const STANDARD: &str = "\
    NULL offsetof unreachable size_t ptrdiff_t nullptr_t max_align_t locale_t SIZE_MAX PTRDIFF_MIN PTRDIFF_MAX \
    WCHAR_MIN WCHAR_MAX WINT_MIN WINT_MAX SIG_ATOMIC_MIN SIG_ATOMIC_MAX linux unix i386";

/// Other names that are taken at file scope: those of `<string.h>`, and two of the languages themselves.
const GLOBAL: &str = "\
    main std basename bcmp bcopy bzero ffs ffsl ffsll index rindex memccpy memchr memcmp memcpy memmem memmove \
    mempcpy memrchr memset stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror \
    strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strsignal strspn strstr strtok \
    strxfrm";

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn lists(list: &str, name: &str) -> bool {
    list.split(|c| !is_word(c)).any(|word| word == name)
}

/// Why not even a member of a struct can be called `name`.
fn fault(name: &str) -> Option<&'static str> {
    let is_stdint = |prefix: &str, suffixes: &[&str]| {
        let sized = |rest: &str| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                || ["_least", "_fast", "max_", "ptr_"]
                    .iter()
                    .any(|kind| rest.to_lowercase().starts_with(kind))
        };
        let rest = name.strip_prefix(['u', 'U']).unwrap_or(name).strip_prefix(prefix);
        rest.is_some_and(sized) && suffixes.iter().any(|suffix| name.ends_with(suffix))
    };
    let is_reserved = |rest: &str| rest.starts_with(|c: char| c == '_' || c.is_ascii_uppercase());
    if !name.chars().all(is_word) || !name.starts_with(|c: char| !c.is_ascii_digit()) {
        Some("is not a C identifier")
    } else if lists(KEYWORDS, name) {
        Some("is a keyword of C or C++")
    } else if name.strip_prefix('_').is_some_and(is_reserved) {
        Some("is reserved for the C compiler")
    } else if lists(STANDARD, name)
        || is_stdint("int", &["_t"])
        || is_stdint("INT", &["_MIN", "_MAX", "_C", "_WIDTH"])
    {
        Some("is a name of the C library")
    } else if name.starts_with("AR20_") && TEXTS.iter().any(|header| lists(header, name)) {
        Some("is a name that the header itself defines")
    } else {
        None
    }
}

/// Refuses a name that cannot be that of a variable at file scope.
pub(crate) fn check_symbol(name: &str) -> Outcome<()> {
    // A struct, union or enum may share its name with a variable.
    let is_defined = |header: &&str| {
        let words: Vec<&str> = header.split(|c| !is_word(c)).collect();
        words.windows(2).any(|pair| pair[1] == name && !["struct", "union", "enum"].contains(&pair[0]))
    };
    let is_own = name.starts_with("ar20_") && TEXTS.iter().any(is_defined);
    let cause = fault(name)
        .or(lists(GLOBAL, name).then_some("is a name of the C library"))
        .or(is_own.then_some("is a name that the header itself defines"));
    let Some(cause) = cause else { return Ok(()) };
    let error = Diagnostic::error(Code::BadOption, format!("`{}` {cause}", name.escape_debug()));
    Err(error
        .help("give the program another name, with `--symbol`, or in `build` with `--symbol-prefix`")
        .into())
}

/// A valid name that is as like `name` as can be and not yet among `taken`, to which it is added.
pub(crate) fn identifier(name: &str, taken: &mut BTreeSet<String>) -> String {
    let word = name.replace(|c| !is_word(c), "_");
    let separator = if word.starts_with('_') { "" } else { "_" };
    let mut repairs = [word.clone(), format!("{word}_")].into_iter();
    let valid = repairs.find(|name| fault(name).is_none()).unwrap_or(format!("m{separator}{word}"));
    let mut numbered = (taken.len() + 1..).map(|number| format!("{valid}_{number}"));
    let free = if taken.contains(&valid) { numbered.find(|name| !taken.contains(name)) } else { None };
    let free = free.unwrap_or(valid);
    taken.insert(free.clone());
    free
}

#[cfg(test)]
mod tests {
    use super::check_symbol;

    #[test]
    fn a_symbol_is_free_in_both_languages() {
        for taken in "default class restrict xor _Bool __x NULL uint32_t INT8_MAX memcpy main AR20_NONE \
                      ar20_bind ar20_bytes 2d a-b é"
            .split(' ')
            .chain([""])
        {
            assert!(check_symbol(taken).is_err(), "{taken}");
        }
        for free in "ar20_shader ar20_program sprite Default classic _lit tint_t interior_t INTRO_MAX words"
            .split(' ')
        {
            assert!(check_symbol(free).is_ok(), "{free}");
        }
    }
}
