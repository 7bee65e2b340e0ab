//! A request and its plan as the journal stores them, and back.

use dlo_model::{
    LetterKey, QueueName,
    ledger::{Approval, ApprovedLetters, Choice, ChoiceSource, JobId},
};
use regex::Regex;

use crate::{
    Filter, LetterSource, Operation, Plan, QueueLocker, RedriveError, RedriveOptions, Request,
    plan::ChosenLetter,
};

impl Request {
    pub(crate) fn choice(&self) -> Choice {
        let Filter { incidents, message_ids, since, until, text, conditions, .. } = &self.filter;
        Choice {
            to: self.redrive().and_then(|options| Some(options.to.as_ref()?.arn().to_owned())),
            source: match &self.source {
                LetterSource::Open => ChoiceSource::Open,
                LetterSource::Archive => ChoiceSource::Archive,
                LetterSource::Edited(records) => {
                    let digest = |all: LetterKey, record| {
                        LetterKey::of(&format!("{all}{}", serde_json::json!(record)))
                    };
                    ChoiceSource::Edited(records.iter().fold(LetterKey::of(""), digest))
                }
            },
            incidents: incidents.clone(),
            message_ids: message_ids.clone(),
            since: *since,
            until: *until,
            grep: text.as_ref().map(|regex| regex.as_str().to_owned()),
            paths: conditions.iter().map(|condition| condition.text.clone()).collect(),
            limit: self.limit,
        }
    }

    /// Whether this is the command that was approved. Its pace may differ.
    pub(crate) fn is_same_as(&self, approval: &Approval) -> bool {
        self.redrive().is_some() == approval.pace.is_some() && self.choice() == approval.choice
    }

    pub(crate) async fn of_approval(
        approval: &Approval,
        job: JobId,
        queue: &QueueName,
        locker: &QueueLocker,
    ) -> Result<Self, RedriveError> {
        let (choice, lost) = (&approval.choice, || RedriveError::ApprovalIsLost(job));
        let to = match &choice.to {
            Some(arn) => Some(locker.directory.open(arn).await?),
            None => None,
        };
        let conditions = choice.paths.iter().map(|path| path.parse().map_err(|_| lost()));
        Ok(Self {
            operation: match approval.pace {
                Some(pace) => Operation::Redrive(Box::new(RedriveOptions { to, pace })),
                None => Operation::Discard,
            },
            source: match choice.source {
                ChoiceSource::Open => LetterSource::Open,
                ChoiceSource::Archive => LetterSource::Archive,
                ChoiceSource::Edited(_) => LetterSource::Edited(
                    locker.store.edits(queue, job).await?.ok_or_else(lost)?.into(),
                ),
            },
            filter: Filter {
                incidents: choice.incidents.clone(),
                message_ids: choice.message_ids.clone(),
                statuses: Vec::new(),
                since: choice.since,
                until: choice.until,
                text: choice.grep.as_deref().map(Regex::new).transpose().map_err(|_| lost())?,
                conditions: conditions.collect::<Result<_, _>>()?,
            },
            limit: choice.limit,
        })
    }
}

impl Plan {
    /// For those of its letters that `is_free` holds for.
    pub(crate) fn approval(
        &self,
        request: &Request,
        is_free: impl Fn(&ChosenLetter) -> bool,
    ) -> Approval {
        let mut letters = Vec::<ApprovedLetters>::new();
        for letter in self.chosen.iter().filter(|letter| is_free(letter)) {
            let ChosenLetter { key, segment, chosen_as, .. } = letter;
            match letters.last_mut() {
                Some(last) if last.segment == *segment && last.chosen_as == *chosen_as => {
                    last.keys.push(*key)
                }
                _ => letters.push(ApprovedLetters {
                    segment: segment.clone(),
                    chosen_as: *chosen_as,
                    keys: vec![*key],
                }),
            }
        }
        let has_outcome =
            request.redrive().is_some() && self.has_queue && self.routes.all_lead_back();
        let retry_cycle = has_outcome.then(|| self.routes.retry_cycle());
        Approval {
            choice: request.choice(),
            pace: request.redrive().map(|options| options.pace),
            planned_at: self.made_at,
            destinations: self.destinations.keys().cloned().collect(),
            retry_cycle: retry_cycle.and_then(|cycle| cycle.try_into().ok()),
            letters,
            reach: self.reach,
        }
    }
}
