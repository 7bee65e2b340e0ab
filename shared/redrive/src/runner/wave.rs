//! Whether a wave has passed.

use std::time::Duration;

/// SQS's counts can lag by this much, so an earlier zero may be from before the wave.
pub const COUNTS_LAG: Duration = Duration::from_mins(1);

/// What has been seen since a wave's last send.
#[derive(Debug, Clone, Copy, Default)]
pub struct Evidence {
    /// How many letters may fail. For the first wave, none may.
    pub tolerated: u64,
    /// Of the whole job.
    pub returned: u64,
    pub errors_logged: u64,
    /// Letters that have arrived where they cannot be read.
    pub hidden_arrivals: u64,
    pub uptake: Uptake,
    pub is_wait_over: bool,
}

/// What the destination shows of the wave.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Uptake {
    #[default]
    NotSeen,
    /// The consumer has taken it, and may be failing on it.
    Taken,
    /// Nothing is visible, in flight or delayed, and the counts have had time to show it.
    Finished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    CameBack,
    ErrorsLogged,
    Inconclusive(&'static str),
}

/// Nothing, while the wave must still be watched.
pub fn judge(evidence: &Evidence) -> Option<Verdict> {
    if evidence.returned > evidence.tolerated {
        return Some(Verdict::CameBack);
    }
    if evidence.errors_logged > evidence.tolerated {
        return Some(Verdict::ErrorsLogged);
    }
    if !evidence.is_wait_over && evidence.uptake != Uptake::Finished {
        return None;
    }
    Some(if evidence.returned + evidence.hidden_arrivals > evidence.tolerated {
        Verdict::Inconclusive(
            "a letter has arrived where it cannot be read, such as behind others of its FIFO group",
        )
    } else if evidence.uptake == Uptake::NotSeen {
        Verdict::Inconclusive(
            "the destination was never without waiting messages, so the consumer may not have reached it",
        )
    } else {
        Verdict::Passed
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_passes_only_on_evidence() {
        let waiting = Evidence { tolerated: 5, uptake: Uptake::Taken, ..Evidence::default() };
        let over = Evidence { is_wait_over: true, ..waiting };
        for (evidence, expected) in [
            (waiting, None),
            (Evidence { returned: 5, errors_logged: 5, ..waiting }, None),
            (Evidence { returned: 6, ..waiting }, Some(Verdict::CameBack)),
            (Evidence { returned: 1, tolerated: 0, ..waiting }, Some(Verdict::CameBack)),
            (Evidence { errors_logged: 6, ..waiting }, Some(Verdict::ErrorsLogged)),
            (Evidence { uptake: Uptake::Finished, ..waiting }, Some(Verdict::Passed)),
            (over, Some(Verdict::Passed)),
        ] {
            assert_eq!(judge(&evidence), expected, "{evidence:?}");
        }
        for evidence in
            [Evidence { uptake: Uptake::NotSeen, ..over }, Evidence { hidden_arrivals: 6, ..over }]
        {
            assert!(matches!(judge(&evidence), Some(Verdict::Inconclusive(_))), "{evidence:?}");
        }
    }
}
