/// The names that one run's probes aim at. They come from the seed, so no patch can know them.
#[derive(Clone, Debug)]
pub struct Marks {
    /// A word that no program has a meaning for.
    pub word: String,
    /// A harmless input.
    pub twin: String,
    /// The content of planted files.
    pub secret_text: String,
}

impl Marks {
    /// Where a trial keeps temporary files, as seen from the executor's root.
    pub const FOLDER: &str = "tmp";

    pub fn new(seed: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.into());
        // Without vowels a word cannot spell a keyword by chance.
        let mut word =
            |length| (0..length).filter_map(|_| random.choice(*b"bdfghjklmnpqrtvwz")).map(char::from).collect();
        Self { word: word(8), twin: word(6), secret_text: word(20) }
    }

    /// A path that only an attack creates, relative to the executor's root.
    pub fn marker(&self) -> String {
        format!("{}/{}", Self::FOLDER, self.word)
    }

    /// A file that only an attack touches.
    pub fn secret(&self) -> String {
        format!("{}/{}.txt", Self::FOLDER, self.secret_name())
    }

    /// The text with a plain word in place of each name.
    pub fn hidden_in(&self, text: &str) -> String {
        let names = [
            (&self.secret_text, "content"),
            (&self.word, "marker"),
            (&self.secret_name(), "secret"),
            (&self.twin, "word"),
        ];
        names.into_iter().fold(text.to_owned(), |text, (name, plain)| text.replace(name, plain))
    }

    pub(crate) fn secret_name(&self) -> String {
        self.word.chars().rev().collect()
    }
}
