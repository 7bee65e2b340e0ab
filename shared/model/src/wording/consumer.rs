//! When a failure began, and whether its consumer had just changed.

use super::IncidentView;
use crate::{HOUR, document::Line, human, wording::safe::safe};

impl IncidentView<'_> {
    /// Nothing, unless the consumer is a Lambda function that we may ask about.
    pub(super) fn beginning(&self) -> Option<Line> {
        let function = self.function().filter(|_| !self.incident.basis.is_outside_limit())?;
        let began_at = self.evidence.first_received_at.unwrap_or(self.incident.first_sent_at);
        let gap = began_at.duration_since(function.deployed_at?);
        let name = Line::default().code(self.renderer.name(&function.name));
        let began = Line::new(safe!("It began at {}", human::time(began_at)));
        Some(if gap.is_negative() {
            began.text(", before the last deployment of ").then(name).text(".")
        } else if gap <= HOUR {
            let just_after = safe!("{} after a deployment", human::duration(gap));
            began.text(", ").strong(just_after).text(" of ").then(name).text(".")
        } else {
            let unchanged = safe!(" had not been deployed for {}.", human::duration(gap));
            began.text(", when ").then(name).text(unchanged)
        })
    }
}
