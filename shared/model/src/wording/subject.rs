//! How a kind, a target and an error read in a title.

use crate::{
    Safe,
    diagnosis::{headline, short_name},
    mask::Masker,
};

const NAME_MAX_CHARS: usize = 60;
const CAUSE_MAX_CHARS: usize = 100;

pub(super) fn short_kind(masker: &Masker, kind: &str) -> Safe {
    // Masked before it is shortened, which could part a secret from the name that marks it.
    masker.line(&short_name(masker.line(kind, usize::MAX).as_str()), NAME_MAX_CHARS)
}

pub(super) fn short_target(masker: &Masker, target: &str) -> Safe {
    masker.line(target, NAME_MAX_CHARS)
}

pub(super) fn short_error(masker: &Masker, error: &str) -> Safe {
    // Masked before it is reworded, which could part a secret from the name that marks it.
    let cause = headline(masker.block(error, usize::MAX).as_str());
    masker.line(&cause, CAUSE_MAX_CHARS)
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
