//! Made-up search phrases, and how popular each is.

use std::collections::HashSet;
use std::{iter, mem};

use fastrand::Rng;

const WORDS: usize = 50_000;

/// Consonants and vowels, which take turns in a word.
type Alphabet = [&'static str; 2];

const LATIN: Alphabet = ["bcdfghklmnprstvwz", "aeiou"];
const ACCENTED: Alphabet = ["bcçdfghklmnñprsštvwz", "aáäeéèiíoóöuü"];
const CYRILLIC: Alphabet = ["бвгджзклмнпрстфхчш", "аеиоуыя"];

/// The shares of words that are not plain ASCII.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scripts {
    /// In Chinese characters.
    pub chinese: f64,
    /// In Cyrillic letters.
    pub cyrillic: f64,
    /// In Latin letters, many of them with accents.
    pub accented: f64,
}

impl Scripts {
    fn word(self, rng: &mut Rng) -> String {
        match rng.f64() {
            roll if roll < self.chinese => chinese_word(rng),
            roll if roll < self.chinese + self.cyrillic => spelled_word(CYRILLIC, rng),
            roll if roll < self.chinese + self.cyrillic + self.accented => {
                spelled_word(ACCENTED, rng)
            }
            _ => spelled_word(LATIN, rng),
        }
    }
}

/// Distinct phrases of two or three words, drawn by Zipf's law.
pub(super) struct Vocabulary {
    /// The most popular first.
    phrases: Vec<String>,
    /// For each phrase, its weight plus that of all before it.
    cumulative_weights: Vec<f64>,
}

impl Vocabulary {
    pub(super) fn new(size: usize, zipf_exponent: f64, scripts: Scripts, rng: &mut Rng) -> Self {
        let words: Vec<_> = (0..WORDS).map(|_| scripts.word(rng)).collect();
        let mut seen = HashSet::new();
        let phrases = iter::repeat_with(|| phrase(&words, rng))
            .filter(|phrase| seen.insert(phrase.clone()))
            .take(size)
            .collect();
        let cumulative_weights = (1..=size)
            .scan(0.0, |sum, rank| {
                *sum += (rank as f64).powf(-zipf_exponent);
                Some(*sum)
            })
            .collect();
        Self { phrases, cumulative_weights }
    }

    pub(super) fn draw(&self, rng: &mut Rng) -> &str {
        let point = rng.f64() * self.total_weight();
        &self.phrases[self.cumulative_weights.partition_point(|&weight| weight < point)]
    }

    /// Each phrase, and the share of draws that give it.
    pub(super) fn into_shares(self) -> impl Iterator<Item = (String, f64)> {
        let total = self.total_weight();
        let shares = self
            .cumulative_weights
            .into_iter()
            .scan(0.0, move |before, sum| Some((sum - mem::replace(before, sum)) / total));
        self.phrases.into_iter().zip(shares)
    }

    fn total_weight(&self) -> f64 {
        *self.cumulative_weights.last().expect("at least one phrase")
    }
}

/// Gives each word a capital, where its script has them.
pub(super) fn title_case(phrase: &str) -> String {
    let before = iter::once(' ').chain(phrase.chars());
    iter::zip(before, phrase.chars())
        .map(|(before, letter)| if before == ' ' { capital(letter) } else { letter })
        .collect()
}

fn capital(letter: char) -> char {
    letter.to_uppercase().next().unwrap_or(letter)
}

fn phrase(words: &[String], rng: &mut Rng) -> String {
    let chosen: Vec<_> =
        (0..rng.u8(2..=3)).map(|_| words[rng.usize(..words.len())].as_str()).collect();
    chosen.join(" ")
}

fn spelled_word(alphabet: Alphabet, rng: &mut Rng) -> String {
    let kinds = alphabet.map(|letters| Vec::from_iter(letters.chars()));
    let turns = kinds.iter().cycle().take(rng.usize(4..=9));
    turns.map(|letters| letters[rng.usize(..letters.len())]).collect()
}

fn chinese_word(rng: &mut Rng) -> String {
    (0..rng.u8(2..=3)).map(|_| rng.char('\u{4e00}'..='\u{9fa5}')).collect()
}
