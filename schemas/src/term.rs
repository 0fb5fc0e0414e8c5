//! The rules that make many spellings one term, and keep personal data out.

use std::borrow::Cow;
use std::sync::OnceLock;

use compact_str::CompactString;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup};
use icu_properties::{CodePointMapData, CodePointSetData};

/// The term that `text` counts as: NFKC-normalised and lower-cased, without invisible characters,
/// and with single spaces between words. Accents stay.
pub fn normalise(text: &str) -> CompactString {
    if !is_tidy(text) {
        return rewrite(text);
    }
    let mut term = CompactString::new(text);
    term.make_ascii_lowercase();
    term
}

/// The term that `text` counts as on a board that normalises its terms, or keeps them verbatim.
pub fn spell(text: &str, is_verbatim: bool) -> CompactString {
    if is_verbatim { text.trim().into() } else { normalise(text) }
}

fn rewrite(text: &str) -> CompactString {
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    // Invisible characters go first, or one between a letter and its accent would keep them apart.
    let mut lower = nfkc.normalize(&visible(text)).to_lowercase();
    // Lower-casing `İ` leaves its dot behind as a mark on a letter that already has one.
    while lower.contains("i\u{307}") {
        lower = lower.replace("i\u{307}", "i");
    }
    let mut term = CompactString::default();
    // A lower-case letter may compose with a mark where its capital could not.
    for word in nfkc.normalize(&lower).split_whitespace() {
        if !term.is_empty() {
            term.push(' ');
        }
        term.push_str(word);
    }
    term
}

/// Whether only the case of its ASCII letters can need changing, as with most terms.
fn is_tidy(text: &str) -> bool {
    let (mut tidy, mut after_space) = (true, true);
    for byte in text.bytes() {
        let space = byte == b' ';
        tidy &= !(byte.is_ascii_control() | (space & after_space));
        after_space = space;
    }
    tidy && !after_space && (text.is_ascii() || text.chars().all(|c| c.is_ascii() || is_settled(c)))
}

/// Whether [`rewrite`] leaves `c` alone, whatever stands before it. The answers are worked out for
/// 64 characters at a time, as a script is first met.
fn is_settled(c: char) -> bool {
    static KNOWN: [OnceLock<u64>; 1024] = [const { OnceLock::new() }; 1024];
    let work_out = |c: char| {
        let is_hangul_part = ('\u{1100}'..='\u{11ff}').contains(&c);
        !is_mark(c) && !is_hangul_part && rewrite(c.encode_utf8(&mut [0; 4])).chars().eq([c])
    };
    let (page, bit) = (u32::from(c) / 64, u32::from(c) % 64);
    let settled = |bit| u64::from(char::from_u32(page * 64 + bit).is_some_and(work_out)) << bit;
    let known = KNOWN.get(page as usize);
    known.is_some_and(|known| known.get_or_init(|| (0..64).map(settled).sum()) >> bit & 1 == 1)
}

pub(crate) fn is_mark(c: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(c))
}

fn visible(text: &str) -> Cow<'_, str> {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let is_invisible = |c: char| {
        (c.is_control() && !c.is_whitespace()) || (!c.is_ascii() && ignorable.contains(c))
    };
    if text.contains(is_invisible) { text.replace(is_invisible, "").into() } else { text.into() }
}

/// Whether a normalised term holds an e-mail address or a payment card number.
pub fn is_personal(term: &str) -> bool {
    let digits = term.bytes().filter(u8::is_ascii_digit).count();
    holds_address(term) || (digits >= 14 && holds_card_number(term))
}

pub(crate) fn holds_address(term: &str) -> bool {
    term.match_indices('@').any(|(at, _)| {
        let has_name = term[..at].ends_with(|c: char| c.is_alphanumeric() || "_-+.".contains(c));
        let mut after = term[at + 1..].split(|c: char| !c.is_alphanumeric() && !"-.".contains(c));
        let domain = after.next().unwrap_or_default();
        let is_top_level =
            |label: &str| label.chars().take_while(|c| c.is_alphabetic()).count() > 1;
        has_name && domain.split('.').skip(1).any(is_top_level)
    })
}

/// Looks at every run of digit groups, so that an expiry date beside the number does not hide it.
fn holds_card_number(term: &str) -> bool {
    term.split(|c: char| !c.is_ascii_digit() && !" -.".contains(c)).any(|run| {
        let groups: Vec<&str> = run.split([' ', '-', '.']).filter(|g| !g.is_empty()).collect();
        (0..groups.len()).any(|first| {
            let mut digits = Vec::new();
            groups[first..].iter().take(6).take_while(|group| group.len() >= 3).any(|group| {
                digits.extend(group.bytes().map(|digit| u32::from(digit - b'0')));
                is_card_number(&digits)
            })
        })
    })
}

/// An issuer's prefix and length, and the Luhn check. Thirteen digits are always a product code.
fn is_card_number(digits: &[u32]) -> bool {
    let issued = matches!((digits[0], digits.len()), (3, 14 | 15) | (2..=6, 16..=19));
    let luhn = |(place, &digit): (usize, &u32)| match place % 2 {
        0 => digit,
        _ => digit * 2 / 10 + digit * 2 % 10,
    };
    issued && digits.iter().rev().enumerate().map(luhn).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_gives_what_the_full_rules_give() {
        // Letters that compose with what follows, in several scripts.
        for before in ["I", "é", "\u{9c7}", "\u{b92}", "\u{1025}", "\u{1b05}", "か", "가"] {
            for c in (0..=0xffff).filter_map(char::from_u32) {
                let text = format!("{before}{c}");
                assert_eq!(normalise(&text), rewrite(&text), "{text:?}");
            }
        }
    }
}
