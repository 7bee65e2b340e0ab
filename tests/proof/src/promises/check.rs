use super::{
    archive,
    belief::Belief,
    counts, erasures,
    findings::{Coverage, Findings},
    notices, sends, statuses,
    truth::Truth,
};
use crate::{stack::Role, story::Story};

/// Returns each promise that was broken, and the cases that came up.
pub async fn check(story: &Story, log: &str) -> (Vec<String>, Coverage) {
    let (truth, mut findings) = (Truth::of(story), Findings::default());
    archive::check_deletes(&truth, &mut findings);
    sends::check(&truth, &mut findings);
    notices::check_privacy(&story.stack, log, &mut findings);
    findings.ensure(!story.was_locked_too_long, || {
        "locked: the queue was still held two minutes after the last run ended".to_owned()
    });
    match Belief::read(&story.stack).await {
        Ok(belief) => {
            findings.count("pages of the index", belief.pages);
            archive::check_reach(&truth, &belief, &mut findings);
            statuses::check(&truth, &belief, &mut findings);
            counts::check(&truth, &belief, &mut findings);
            erasures::check(&story.stack, &truth, &belief, &mut findings);
            notices::check_told(&story.stack, &belief, &mut findings);
            notices::check_paged(&story.stack, &belief, &mut findings);
        }
        Err(error) => findings.broken.push(format!("unreadable: {error}")),
    }

    let traces = truth.traces.iter();
    findings.count("runs", traces.len());
    findings.count("rebuilds", traces.clone().filter(|it| it.role == Role::Rebuild).count());
    let erasers = traces.clone().filter(|it| matches!(it.role, Role::Eraser(_)));
    findings.count("erasures", erasers.clone().count());
    findings.count("erasures that died", erasers.filter(|it| it.has_died).count());
    findings.count("runs that died", traces.clone().filter(|it| it.has_died).count());
    findings.count("stalls longer than a lease", traces.map(|it| it.stalls.len()).sum());
    findings.count("segments removed", story.removals.len());
    findings.count("migrations", usize::from(!story.released.statuses.is_empty()));
    (findings.broken, findings.coverage)
}
