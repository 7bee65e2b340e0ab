//! How a kind, a target and an error read in a title.

use crate::{Safe, diagnosis::headline, mask::Masker};

const NAME_MAX_CHARS: usize = 60;
const CAUSE_MAX_CHARS: usize = 100;
/// Laravel's jobs all have one of these, so it tells nothing.
const DEFAULT_METHODS: [&str; 2] = ["#handle", "#fire"];

/// `com.acme.OrderPlaced` is known by its class, and `order.placed` by all of it.
pub(super) fn short_kind(masker: &Masker, kind: &str) -> Safe {
    // Masked before it is shortened, which could part a secret from the name that marks it.
    let kind = masker.line(kind, usize::MAX);
    let kind = kind.as_str();
    // A source comes after the name, and so does a .NET type's assembly.
    let (name, rest) = kind.split_at(kind.find([' ', ',']).unwrap_or(kind.len()));
    let rest = if rest.starts_with(',') && name.contains('.') { "" } else { rest };
    let name = DEFAULT_METHODS.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    masker.line(&format!("{}{rest}", class_of(name)), NAME_MAX_CHARS)
}

pub(super) fn short_target(masker: &Masker, target: &str) -> Safe {
    masker.line(target, NAME_MAX_CHARS)
}

pub(super) fn short_error(masker: &Masker, error: &str) -> Safe {
    // Masked before it is reworded, which could part a secret from the name that marks it.
    let cause = headline(masker.block(error, usize::MAX).as_str());
    masker.line(&cause, CAUSE_MAX_CHARS)
}

fn class_of(name: &str) -> &str {
    let Some(separator) = name.rfind(['.', '\\']) else { return name };
    let (namespace, class) = (&name[..separator], &name[separator + 1..]);
    if class.len() <= 3 || !class.starts_with(char::is_uppercase) {
        return name;
    }
    // One word is too little where it is the second half of `Order.Created`.
    let is_one_word = class.chars().filter(|c| c.is_uppercase()).count() == 1;
    let parent_start = namespace.rfind('.').map_or(0, |dot| dot + 1);
    let has_noun = name[parent_start..].starts_with(char::is_uppercase) && !name.contains('\\');
    if is_one_word && has_noun { &name[parent_start..] } else { class }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_keeps_what_tells_it_from_others() {
        for (kind, expected) in [
            ("com.acme.ParcelSent", "ParcelSent"),
            ("com.acme.Sent", "Sent"),
            ("parcel.sent", "parcel.sent"),
            ("Depot.Parcel.Sent", "Parcel.Sent"),
            ("Depot.ParcelSent, Depot.Contracts, Version=2.0.0.0", "ParcelSent"),
            ("ParcelSent from Depot.Routing", "ParcelSent from Depot.Routing"),
            ("a batch from Depot.Scans", "a batch from Depot.Scans"),
            ("App\\Jobs\\PrintLabel#handle", "PrintLabel"),
            ("App\\Jobs\\Labels#reprint", "Labels#reprint"),
            ("DepotMailer#delayed", "DepotMailer#delayed"),
            ("ines.Varga@example.org", "[email]"),
        ] {
            assert_eq!(short_kind(&Masker::default(), kind).as_str(), expected);
        }
    }
}
