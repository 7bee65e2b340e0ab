//! Times and durations, as people type them.

use std::{str::FromStr, sync::LazyLock, time::Duration};

use dlo_model::{DAY, Moment, ledger::report::Period};
use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, civil, fmt::temporal::Pieces, tz::Offset,
};
use regex::Regex;

use crate::failure::usage;

const MONTHS_OR_MINUTES: &str =
    "`M` could mean months or minutes; write days as in `30d`, or minutes as in `30m`";

/// `90s`, `2h`, `1h 30m`, `7 days`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "expected a duration of up to ten years, such as `90s`, `2h` or `7d`";
    let text = text.trim().to_ascii_lowercase();
    let span = |text: &str| {
        text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
    };
    let length = text.parse().map(SignedDuration::from_secs).ok().or_else(|| span(&text));
    length.filter(|it| *it <= DAY * 3_653).and_then(|it| it.try_into().ok()).ok_or(EXPECTED)
}

/// For a duration that could be of any size, so that `7` is not taken for seconds nor `1M` for a minute.
pub fn duration_with_unit(text: &str) -> Result<Duration, &'static str> {
    if text.trim().parse::<f64>().is_ok() {
        Err("expected a unit too, such as `2h` or `7d`")
    } else if may_mean_months(text) {
        Err(MONTHS_OR_MINUTES)
    } else {
        duration(text)
    }
}

/// `1M` may, but `1H 30M` and `5MIN` may not.
fn may_mean_months(text: &str) -> bool {
    let mut units = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|unit| !unit.is_empty());
    units.next() == Some("M")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    Ago(Duration),
    At(Timestamp),
    /// The whole UTC day that starts then.
    On(Timestamp),
    /// The whole UTC day.
    Today,
    Yesterday,
    /// A time on the date that it now is at that offset.
    TodayAt(civil::Time, Offset),
}

impl When {
    pub fn start(self, now: Timestamp) -> Timestamp {
        let today_at = |time, offset: Offset| {
            offset.to_timestamp(offset.to_datetime(now).date().to_datetime(time)).unwrap_or(now)
        };
        match self {
            Self::Ago(duration) => now.checked_sub(duration).unwrap_or(Timestamp::MIN),
            Self::At(time) | Self::On(time) => time,
            Self::Today => today_at(civil::Time::midnight(), Offset::UTC),
            Self::Yesterday => Self::Today.start(now).plus(-DAY),
            Self::TodayAt(time, offset) => today_at(time, offset),
        }
    }

    pub fn end(self, now: Timestamp) -> Timestamp {
        match self {
            Self::On(_) | Self::Today | Self::Yesterday => self.start(now).plus(DAY),
            Self::Ago(_) | Self::At(_) | Self::TodayAt(..) => self.start(now),
        }
    }
}

/// That of a report: by default the week before `until`, which by default is now.
pub fn period(since: Option<When>, until: Option<When>, now: Timestamp) -> anyhow::Result<Period> {
    let week = Period::week_before(until.map_or(now, |until| until.end(now)));
    let period = Period { since: since.map_or(week.since, |it| it.start(now)), ..week };
    if period.since >= period.until {
        return Err(usage(
            "--since is not before --until, or is in the future, so the period is empty",
        ));
    }
    Ok(period)
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected `2h`, `today`, `yesterday`, a date with the year first such \
            as `2026-03-01`, or `2026-03-01 09:30` (UTC, unless an offset such as `+01:00` follows)";
        if may_mean_months(text) {
            return Err(MONTHS_OR_MINUTES);
        }
        let text = text.trim().to_ascii_uppercase().replace('/', "-");
        match text.trim_end_matches("UTC").trim_end_matches("AGO").trim() {
            "NOW" => Ok(Self::Ago(Duration::ZERO)),
            "TODAY" => Ok(Self::Today),
            "YESTERDAY" => Ok(Self::Yesterday),
            text => epoch(text)
                .or_else(|| dated(&as_iso_8601(text)))
                .or_else(|| time_of_day(text))
                .or_else(|| duration_with_unit(&text.to_ascii_lowercase()).ok().map(Self::Ago))
                .ok_or(EXPECTED),
        }
    }
}

fn epoch(text: &str) -> Option<When> {
    let time = match text.len() {
        10 => Timestamp::from_second(text.parse().ok()?),
        13 => Timestamp::from_millisecond(text.parse().ok()?),
        _ => return None,
    };
    time.ok().map(When::At)
}

fn dated(text: &str) -> Option<When> {
    if let Ok(time) = text.parse() {
        return Some(When::At(time));
    }
    // A zone's name in brackets would be ignored, and the time taken for UTC.
    if text.contains('[') {
        return None;
    }
    let time = Offset::UTC.to_timestamp(text.parse().ok()?).ok()?;
    let is_date = text.len() <= "2026-03-01".len();
    Some(if is_date { When::On(time) } else { When::At(time) })
}

fn time_of_day(text: &str) -> Option<When> {
    // A bare number is not an hour. The date is there only for the parser.
    let dated = text.contains(':').then(|| as_iso_8601(&format!("2000-01-01 {text}")))?;
    let pieces = Pieces::parse(&dated).ok().filter(|it| it.time_zone_annotation().is_none())?;
    Some(When::TodayAt(pieces.time()?, pieces.to_numeric_offset().unwrap_or(Offset::UTC)))
}

/// Makes `2026-03-01T09:30+01:00` of `2026-3-1 9:30 +01:00`, and leaves other text as it is.
fn as_iso_8601(text: &str) -> String {
    static LOOSE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\d{4})-(\d\d?)-(\d\d?)(?:(?:T|\s+)(\d\d?)(:[\d:.,]+)\s*(\S*))?$")
            .expect("the pattern is tested")
    });
    let Some(parts) = LOOSE.captures(text) else { return text.to_owned() };
    let date = format!("{}-{:0>2}-{:0>2}", &parts[1], &parts[2], &parts[3]);
    match parts.get(4) {
        Some(hour) => format!("{date}T{:0>2}{}{}", hour.as_str(), &parts[5], &parts[6]),
        None => date,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(text: &str) -> (String, String) {
        let (when, now) = (text.parse::<When>().unwrap(), "2026-03-01T11:30:00Z".parse().unwrap());
        (when.start(now).to_string(), when.end(now).to_string())
    }

    #[test]
    fn every_spelling_of_a_time_is_the_same_time() {
        for text in [
            "2h",
            " 2H\r\n",
            "2 hours ago",
            "1h 60m",
            "2026-03-01 09:30",
            "2026-03-01 09:30 UTC",
            "2026-03-01t09:30:00z",
            "2026/03/01 09:30:00",
            "2026-03-01T10:30:00+01:00",
            "2026-03-01 10:30 +01:00",
            "2026-3-1 4:30:00.000 -0500",
            "2026/3/1  9:30",
            "9:30",
            "10:30 +01:00",
            "1H 60M",
            "120MIN",
            "1772357400",
            "1772357400000",
        ] {
            assert_eq!(bounds(text).0, "2026-03-01T09:30:00Z", "{text}");
        }
    }

    #[test]
    fn a_date_is_its_whole_day() {
        for text in ["2026-03-01", "2026/03/01", "20260301", "2026-3-1", "Today"] {
            assert_eq!(
                bounds(text),
                ("2026-03-01T00:00:00Z".into(), "2026-03-02T00:00:00Z".into())
            );
        }
    }

    #[test]
    fn a_day_is_counted_back_from_now() {
        assert_eq!(bounds("yesterday"), bounds("2026-02-28"));
        assert_eq!(bounds("00:30 +01:00").0, "2026-02-28T23:30:00Z");
        assert_eq!(bounds("00:30 +13:00").0, "2026-03-01T11:30:00Z");
    }

    #[test]
    fn a_capital_m_is_refused_where_it_could_be_months() {
        for text in ["1M", " 6 M", "1.5M"] {
            assert_eq!(duration_with_unit(text), Err(MONTHS_OR_MINUTES));
            assert_eq!(format!("{text} ago").parse::<When>(), Err(MONTHS_OR_MINUTES));
        }
        assert_eq!(duration_with_unit("1m"), Ok(Duration::from_mins(1)));
        assert_eq!(duration("5M"), Ok(Duration::from_mins(5)), "no timeout is months long");
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in [
            "01/02/2026",
            "7",
            "1 month",
            "-2h",
            "",
            "99999999h",
            "9:30 PM",
            "2026-03-01 09:30 CET",
            "2026-03-01 09:30[CET]",
        ] {
            assert!(text.parse::<When>().is_err(), "{text}");
        }
    }
}
