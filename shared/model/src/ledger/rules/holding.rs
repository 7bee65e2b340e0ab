//! Whether the rules keep an incident quiet.

use jiff::Timestamp;

use crate::{
    IncidentId,
    diagnosis::short_name,
    ledger::{Counts, Description, Hold, Ignore, Incident, NotifiedState, Rules},
    text::letters_and_digits,
};

impl Rules {
    /// What the rules make of the incident as it stands. Each commit records it.
    pub(crate) fn hold_for(
        &self,
        id: IncidentId,
        incident: &Incident,
        description: Option<&Description>,
    ) -> Option<Hold> {
        // A cause that is known may be a new one, whatever the kind of its letters.
        let kind_with_no_cause = description
            .filter(|it| incident.basis.family().is_some() && it.error.is_none())
            .and_then(|it| it.kind.as_deref());
        if incident.is_drill() {
            None
        } else if self.ignores_id(id) {
            Some(Hold::IgnoredId)
        } else if self.ignore().zip(kind_with_no_cause).is_some_and(|(it, kind)| it.covers(kind)) {
            Some(Hold::IgnoredKind)
        } else if incident.open() == 0 {
            // Lifting a rule must not announce everything that it held back and that is now over.
            let was_always_small = self.min_letters() > incident.letters.max(1);
            incident.hold.or(was_always_small.then_some(Hold::TooFewLetters))
        } else {
            (incident.open() < self.min_letters()).then_some(Hold::TooFewLetters)
        }
    }
}

impl Ignore {
    /// A tag cannot hold every character of a kind, so only letters and digits are compared. The
    /// kind may be written in full, or as a title shows it.
    fn covers(&self, kind: &str) -> bool {
        let short = short_name(kind);
        let without_source = short.split_once(" from ").map_or(short.as_str(), |(name, _)| name);
        let spellings = [kind, &short, without_source].map(letters_and_digits);
        self.kinds.iter().any(|ignored| spellings.contains(&letters_and_digits(ignored)))
    }
}

impl Counts {
    /// Whether the stack's own alarms may count this incident. They must not tell what the rules
    /// hold back, or may hold back once its letters' cause has been looked up.
    pub fn is_actionable(&self, incident: &Incident, now: Timestamp) -> bool {
        let is_undecided = self.profile.rules.may_hold_back() && self.awaits_cause(incident, now);
        !is_undecided && self.withheld_by(incident, None, now).is_none()
    }

    /// The rule that keeps this incident from a ticket or a channel that was last `notified` so.
    ///
    /// The minimum only decides when a story begins. Once begun, it is told to its end.
    pub fn withheld_by(
        &self,
        incident: &Incident,
        notified: Option<&NotifiedState>,
        now: Timestamp,
    ) -> Option<Hold> {
        let is_being_told = notified.filter(|it| it.is_of(incident)).is_some_and(|notified| {
            notified.cleared_with.is_none()
                || incident.merged_into.is_some()
                || self.awaits_outcome(incident)
                || incident.concluded_after(notified.concluded_at).next().is_some()
        });
        match incident.hold? {
            Hold::TooFewLetters if is_being_told => None,
            Hold::TooFewLetters if incident.is_expiring(self.retention, now) => None,
            Hold::TooFewLetters if incident.is_aging(now) => None,
            hold => Some(hold),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_can_be_written_in_a_tag() {
        for (tag, kind) in [
            ("orderplaced", "OrderPlaced"),
            ("Order-Placed", "Order Placed"),
            ("PrintLabel", "App\\Jobs\\PrintLabel#handle"),
            ("App/Jobs/Labels@reprint", "App\\Jobs\\Labels#reprint"),
            ("ParcelSent", "Depot.ParcelSent, Depot.Contracts, Version=2.0.0.0"),
            ("ParcelSent", "ParcelSent from Depot.Routing"),
        ] {
            assert!(tag.parse::<Ignore>().unwrap().covers(kind), "{tag} and {kind}");
        }
        for (tag, kind) in [("Order", "Order Placed"), ("placed", "order.placed"), ("注文", "返金")]
        {
            assert!(!tag.parse::<Ignore>().unwrap().covers(kind), "{tag} and {kind}");
        }
    }
}
