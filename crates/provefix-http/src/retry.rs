use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Error, Response};

/// When a call is sent again. The pause doubles each time, unless the server names one.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The first one included.
    pub attempts: u32,
    pub first_pause: Duration,
    /// A server that asks for more gets no further attempt, and its reply is returned.
    pub longest_pause: Duration,
    pub statuses: &'static [u16],
    /// Whether to send again what the server may have acted on already. One that was never reached is always retried.
    pub after_broken_exchange: bool,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            attempts: 4,
            first_pause: Duration::from_millis(250),
            longest_pause: Duration::from_secs(120),
            statuses: &[408, 425, 429, 500, 502, 503, 504, 529],
            after_broken_exchange: true,
        }
    }
}

impl Retry {
    /// For a call that must not take effect twice, such as one that creates something.
    pub fn only_when_refused() -> Self {
        Self { statuses: &[425, 429], after_broken_exchange: false, ..Self::default() }
    }

    /// How long to wait after attempt number `made`. `None` makes its outcome final.
    pub(crate) fn pause(&self, made: u32, outcome: &Result<Response, Error>) -> Option<Duration> {
        let asked = outcome.as_ref().ok().and_then(Response::retry_after);
        let is_passing = match outcome {
            // GitHub throttles with 403, and says so by naming a time.
            Ok(response) => self.statuses.contains(&response.status) || (response.status == 403 && asked.is_some()),
            Err(Error::Unreachable { .. }) => true,
            Err(Error::Broken { .. }) => self.after_broken_exchange,
            Err(_) => false,
        };
        let doubled = self.first_pause.saturating_mul(2u32.saturating_pow(made - 1)).min(self.longest_pause);
        let pause = asked.unwrap_or_else(|| doubled.mul_f64(1.0 - fastrand::f64() / 4.0));
        (is_passing && made < self.attempts && pause <= self.longest_pause).then_some(pause)
    }
}

impl Response {
    /// The pause that the server asks for: `Retry-After` in seconds or as a date, or the end of a spent rate limit.
    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let until = |time: SystemTime| time.duration_since(SystemTime::now()).unwrap_or_default();
        match self.header("retry-after") {
            Some(text) => seconds(text).or_else(|| httpdate::parse_http_date(text).ok().map(until)),
            None if self.header("x-ratelimit-remaining") == Some("0") => {
                UNIX_EPOCH.checked_add(seconds(self.header("x-ratelimit-reset")?)?).map(until)
            }
            None => None,
        }
    }
}
