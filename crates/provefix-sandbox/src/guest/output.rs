use std::collections::VecDeque;
use std::io::{self, PipeReader, Read};

/// How much is kept of the start of an output, and again of its end.
const KEPT: usize = 1 << 20;

#[derive(Default)]
pub struct Output {
    start: Vec<u8>,
    end: VecDeque<u8>,
    pub total: u64,
}

impl Output {
    /// Takes what is in the pipe now, and so never waits for a writer.
    pub fn drain(&mut self, mut pipe: &PipeReader) -> io::Result<()> {
        let mut bytes = vec![0; rustix::io::ioctl_fionread(pipe)? as usize];
        match pipe.read(&mut bytes) {
            Ok(length) => self.push(&bytes[..length]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (start, end) = bytes.split_at(bytes.len().min(KEPT - self.start.len()));
        self.start.extend(start);
        self.end.extend(end);
        self.end.drain(..self.end.len().saturating_sub(KEPT));
    }

    pub fn into_text(mut self) -> String {
        let left_out = self.total - (self.start.len() + self.end.len()) as u64;
        if left_out > 0 {
            self.start.extend(format!("\n[{left_out} bytes left out]\n").as_bytes());
        }
        self.start.extend_from_slice(self.end.make_contiguous());
        String::from_utf8_lossy(&self.start).into_owned()
    }
}
