//! A file's text, which is written back in the encoding that it came in.

use provefix_evidence::File;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    /// What PowerShell makes of `pip freeze > requirements.txt`.
    Utf16 {
        big_endian: bool,
    },
    /// Any other, a character for each byte.
    Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: String,
    encoding: Encoding,
    executable: bool,
}

impl Text {
    pub fn decode(file: Option<&File>) -> Self {
        let Some(File { bytes, executable }) = file else { return Self::default() };
        let (text, found, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let encoding = match found.name() {
            _ if is_malformed => Encoding::Bytes,
            "UTF-8" if text.len() == bytes.len() => Encoding::Utf8,
            "UTF-8" => Encoding::Utf8WithMark,
            name => Encoding::Utf16 { big_endian: name == "UTF-16BE" },
        };
        let text = if is_malformed { encoding_rs::mem::decode_latin1(bytes) } else { text };
        Self { text: text.into_owned(), encoding, executable: *executable }
    }

    /// This file with another text.
    pub fn encode(&self, text: &str) -> File {
        let marked = format!("\u{feff}{text}");
        let bytes = match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8WithMark => marked.into(),
            Encoding::Utf16 { big_endian } => {
                marked.encode_utf16().flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
            }
            Encoding::Bytes => text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect(),
        };
        File { bytes, executable: self.executable }
    }

    pub fn line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}
