//! One queue. No operation looks at more messages than it touches.

use std::collections::{BTreeSet, HashMap, VecDeque};

use dlo_model::{Attribute, AttributeValue, Depth, Letter, QueueArn};
use dlo_queue::Attributes;

/// The attribute that [`Queue::stamps_arrivals`] adds.
pub const STAMP: &str = "stamp";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Departure {
    Deleted,
    Purged,
    Expired,
    Moved,
}

pub(crate) struct Message {
    pub letter: Letter,
    pub receives: u32,
    hidden_until: Option<i64>,
    expires_at: i64,
}

#[derive(Default)]
struct Group {
    waiting: BTreeSet<u64>,
    in_flight: usize,
}

pub struct Queue {
    pub arn: QueueArn,
    pub attributes: Attributes,
    pub tags: Attributes,
    /// Every letter that has left, if it is set: a benchmark has too many to keep.
    pub departures: Option<Vec<(Letter, Departure)>>,
    /// Gives each arriving message an attribute that holds its id. SQS does no such thing, but it
    /// lets a test tell which of several equal messages a copy was made from.
    pub stamps_arrivals: bool,
    pub(crate) messages: HashMap<u64, Message>,
    /// Messages that are visible, and on a FIFO queue groups that may be. Stale entries are skipped.
    ready: VecDeque<u64>,
    ready_groups: VecDeque<String>,
    groups: HashMap<String, Group>,
    hidden: BTreeSet<(i64, u64)>,
    /// Messages that were sent with a delay, by when it ends.
    delayed: BTreeSet<(i64, u64)>,
    by_expiry: BTreeSet<(i64, u64)>,
    pub(crate) deduplication: HashMap<String, (i64, String)>,
    counted: Option<(i64, Depth)>,
    next_number: u64,
}

impl Queue {
    pub(crate) fn new(arn: QueueArn, attributes: Attributes) -> Self {
        let defaults = [
            ("VisibilityTimeout", "30"),
            ("MessageRetentionPeriod", "345600"),
            ("MaximumMessageSize", "1048576"),
        ];
        Self {
            attributes: defaults
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .chain(attributes)
                .collect(),
            arn,
            tags: Attributes::new(),
            departures: None,
            stamps_arrivals: false,
            messages: HashMap::new(),
            ready: VecDeque::new(),
            ready_groups: VecDeque::new(),
            groups: HashMap::new(),
            hidden: BTreeSet::new(),
            delayed: BTreeSet::new(),
            by_expiry: BTreeSet::new(),
            deduplication: HashMap::new(),
            counted: None,
            next_number: 0,
        }
    }

    pub(crate) fn number(&self, attribute: &str) -> i64 {
        self.attributes.get(attribute).and_then(|it| it.parse().ok()).unwrap_or(0)
    }

    pub fn letters(&self) -> impl Iterator<Item = &Letter> {
        self.by_expiry.iter().map(|(_, number)| &self.messages[number].letter)
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.hidden.len()
    }

    pub(crate) fn depth(&mut self, now: i64, lag: i64) -> Depth {
        let exact = Depth {
            visible: (self.messages.len() - self.hidden.len()).saturating_sub(self.delayed.len())
                as u64,
            in_flight: self.hidden.len() as u64,
            delayed: self.delayed.len() as u64,
        };
        self.counted.take_if(|(at, _)| now >= *at + lag);
        self.counted.get_or_insert((now, exact)).1
    }

    /// Adds a message with the id, times and count of receives that it once had.
    pub fn restore(&mut self, letter: Letter) {
        let count = letter.system_attribute("ApproximateReceiveCount");
        let receives = count.and_then(|count| count.parse().ok()).unwrap_or(0);
        self.push(letter, receives);
    }

    pub(crate) fn push(&mut self, letter: Letter, receives: u32) {
        let number = self.insert(letter, receives);
        self.offer(number);
    }

    pub(crate) fn push_delayed(&mut self, letter: Letter, until: i64) {
        let number = self.insert(letter, 0);
        self.delayed.insert((until, number));
    }

    fn insert(&mut self, mut letter: Letter, receives: u32) -> u64 {
        if self.stamps_arrivals {
            letter.message_attributes.retain(|attribute| attribute.name != STAMP);
            letter.message_attributes.push(Attribute {
                name: STAMP.to_owned(),
                data_type: "String".to_owned(),
                value: AttributeValue::Text(letter.message_id.clone()),
            });
        }
        self.next_number += 1;
        let sent = letter.sent_at().unwrap_or_default().as_millisecond();
        let expires_at = sent + self.number("MessageRetentionPeriod") * 1_000;
        self.by_expiry.insert((expires_at, self.next_number));
        self.messages
            .insert(self.next_number, Message { letter, receives, hidden_until: None, expires_at });
        self.next_number
    }

    /// Lets time pass.
    pub(crate) fn advance(&mut self, now: i64) {
        while let Some(&(until, number)) = self.delayed.first().filter(|(until, _)| *until <= now) {
            self.delayed.remove(&(until, number));
            self.offer(number);
        }
        while let Some(&(_, number)) = self.hidden.first().filter(|(until, _)| *until <= now) {
            self.unhide(number);
            self.offer(number);
        }
        while let Some(&(_, number)) = self.by_expiry.first().filter(|(at, _)| *at <= now) {
            self.remove(number, Departure::Expired);
        }
    }

    /// The next visible messages. A FIFO group gives none while any of its own is in flight.
    pub(crate) fn visible(&mut self, most: usize) -> Vec<u64> {
        let mut found = Vec::new();
        while found.len() < most {
            if let Some(number) = self.ready.pop_front() {
                found.extend(self.messages.contains_key(&number).then_some(number));
            } else if let Some(name) = self.ready_groups.pop_front() {
                let Some(group) = self.groups.get_mut(&name).filter(|it| it.in_flight == 0) else {
                    continue;
                };
                let room = most - found.len();
                found.extend(std::iter::from_fn(|| group.waiting.pop_first()).take(room));
            } else {
                break;
            }
        }
        found
    }

    pub(crate) fn hide(&mut self, number: u64, until: i64) {
        self.unhide(number);
        self.hidden.insert((until, number));
        self.messages.entry(number).and_modify(|it| it.hidden_until = Some(until));
        if let Some((_, group)) = self.group_of(number) {
            group.in_flight += 1;
        }
    }

    pub(crate) fn is_hidden(&self, number: u64) -> bool {
        self.messages.get(&number).is_some_and(|it| it.hidden_until.is_some())
    }

    /// Makes a message next in line on a standard queue, even if it is hidden.
    pub(crate) fn offer(&mut self, number: u64) {
        match self.group_of(number) {
            Some((name, group)) => {
                group.waiting.insert(number);
                if group.in_flight == 0 {
                    self.wake(name);
                }
            }
            None => self.ready.push_back(number),
        }
    }

    pub(crate) fn remove(&mut self, number: u64, how: Departure) -> Option<Message> {
        self.unhide(number);
        if let Some((name, group)) = self.group_of(number) {
            group.waiting.remove(&number);
            self.wake(name);
        }
        let message = self.messages.remove(&number)?;
        self.by_expiry.remove(&(message.expires_at, number));
        self.departures.iter_mut().for_each(|all| all.push((message.letter.clone(), how)));
        Some(message)
    }

    pub fn purge(&mut self) {
        self.delayed.clear();
        while let Some(&(_, number)) = self.by_expiry.first() {
            self.remove(number, Departure::Purged);
        }
    }

    fn wake(&mut self, group: String) {
        if self.ready_groups.back() != Some(&group) {
            self.ready_groups.push_back(group);
        }
    }

    fn unhide(&mut self, number: u64) {
        if let Some(until) = self.messages.get_mut(&number).and_then(|it| it.hidden_until.take()) {
            self.hidden.remove(&(until, number));
            if let Some((_, group)) = self.group_of(number) {
                group.in_flight -= 1;
            }
        }
    }

    fn group_of(&mut self, number: u64) -> Option<(String, &mut Group)> {
        let letter = &self.messages.get(&number).filter(|_| self.arn.name().is_fifo())?.letter;
        let name = letter.system_attribute("MessageGroupId")?.to_owned();
        Some((name.clone(), self.groups.entry(name).or_default()))
    }
}
