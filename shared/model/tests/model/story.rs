//! One incident, its ticket and its chat, with a clock that a test moves.

use dlo_model::{
    IncidentId, Moment,
    examples::{self, NOW},
    ledger::plan::{
        chat::{self, Change, Notice},
        ticket::{self, Decision, Step, TicketStatus, Update},
    },
    ledger::{CloseReason, Incident, Ledger, News, Profile, Ticket, tags::Choices},
};
use jiff::{SignedDuration, Timestamp};

const BODY: &str = r#"{"type":"Paid"}"#;

pub fn profile(tags: &[(&str, &str)]) -> Profile {
    let tags = tags.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect();
    Choices::default().apply(&tags, Profile::default())
}

pub struct Story {
    pub ledger: Ledger,
    pub id: IncidentId,
    pub now: Timestamp,
    pub status: TicketStatus,
}

impl Story {
    /// An incident of five letters, ticketed and announced.
    pub fn begin() -> Self {
        let mut story = Self::tagged(&[], 5);
        assert_eq!(story.chat(), [], "it waits for the link");
        story.open();
        assert_eq!(story.chat(), [Change::New]);
        story
    }

    /// An incident of so many letters, in a queue with these tags, of which nobody has been told.
    pub fn tagged(tags: &[(&str, &str)], letters: usize) -> Self {
        let mut ledger = examples::ledger(&[]);
        ledger.counts.profile = profile(tags);
        let id = examples::sweep(&mut ledger, &vec![examples::letter(BODY); letters], NOW)[0];
        Self { ledger, id, now: NOW, status: TicketStatus::Open }
    }

    pub fn open(&mut self) {
        assert_eq!(ticket::due(&self.ledger, self.now)[0], Step::Open(self.id));
        let snapshot = ticket::new_snapshot(
            &self.ledger.counts,
            &self.ledger.counts.incidents[&self.id],
            self.now,
        );
        let state = self.ledger.tickets.incidents.entry(self.id).or_default();
        let url = "https://github.example/acme/shop/issues/4".into();
        state.claim.ticket =
            Some(Ticket { key: "#4".into(), url, project: "acme/shop".into(), id: "4".into() });
        state.snapshot = Some(snapshot);
        self.status = TicketStatus::Open;
    }

    pub fn incident(&mut self) -> &mut Incident {
        self.ledger.counts.incidents.get_mut(&self.id).unwrap()
    }

    pub fn after(&mut self, wait: SignedDuration, letters: usize) -> &mut Self {
        self.now = self.now.plus(wait);
        let mut letter = examples::letter(BODY);
        letter
            .system_attributes
            .insert("SentTimestamp".into(), self.now.as_millisecond().to_string());
        examples::sweep(&mut self.ledger, &vec![letter; letters], self.now);
        self
    }

    pub fn close(&mut self, reason: CloseReason) {
        self.status = TicketStatus::Closed(reason, Some(self.now));
    }

    pub fn empty(&mut self) {
        let incident = self.incident();
        incident.kept = 0;
        incident.oldest_kept_sent_at = None;
    }

    pub fn decide(&mut self, may_close: bool) -> Option<Decision> {
        if !ticket::due(&self.ledger, self.now).contains(&Step::Check(self.id)) {
            return None;
        }
        let Ledger { counts, tickets, .. } = &mut self.ledger;
        let state = tickets.incidents.get_mut(&self.id).unwrap();
        let incident = &counts.incidents[&self.id];
        let decision = ticket::decide(state, counts, incident, self.status, may_close, self.now);
        ticket::record(state, counts, incident, self.status, &decision, self.now);
        Some(decision)
    }

    pub fn update(&mut self) -> Option<Update> {
        match self.decide(false)? {
            Decision::Update(update) => Some(update),
            other => panic!("expected an update, not {other:?}"),
        }
    }

    pub fn notices(&mut self) -> Vec<Notice> {
        let notices = chat::due(&self.ledger, true, self.now);
        for notice in &notices {
            chat::record(&mut self.ledger, notice, None, self.now);
        }
        assert_eq!(chat::due(&self.ledger, true, self.now), [], "nothing is posted twice");
        notices
    }

    pub fn chat(&mut self) -> Vec<Change> {
        let change =
            |notice| if let Notice::About(_, change) = notice { Some(change) } else { None };
        self.notices().into_iter().filter_map(change).collect()
    }

    #[track_caller]
    pub fn notifies_both(&mut self, news: News) {
        assert_eq!(self.update().unwrap().news, [news]);
        assert_eq!(self.chat(), [Change::News(vec![news])]);
        assert_eq!(self.update(), None);
    }
}
