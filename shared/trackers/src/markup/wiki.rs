//! Jira Data Center's wiki markup.

use dlo_model::document::{Markup, WORD_JOINER};

/// Jira draws these as pictures. Those with a mark in them, such as `(!)`, are escaped already.
const ICONS: [&str; 15] = [
    "(x)",
    "(y)",
    "(n)",
    "(i)",
    "(/)",
    "(on)",
    "(off)",
    "(flag)",
    "(flagoff)",
    ":)",
    ":(",
    ":P",
    ":p",
    ":D",
    ";)",
];

pub struct Wiki;

impl Markup for Wiki {
    const BULLET: &str = "* ";

    /// Two backslashes are a line break, so one is written as an entity.
    fn text(text: &str) -> String {
        let escape = |part| {
            let marked = Self::backslashed(part, "*_-+^~?{}[]|!#");
            ICONS.iter().fold(marked, |text, icon| text.replace(icon, &format!("\\{icon}")))
        };
        let parts: Vec<_> = text.split('\\').map(escape).collect();
        // The end of the entity must not become a wink either.
        parts.join("&#92;").replace("&#92;)", "&#92;&#41;")
    }

    fn strong(text: &str) -> String {
        format!("*{}*", Self::text(text))
    }

    fn code(text: &str) -> String {
        format!("{{{{{}}}}}", Self::text(text))
    }

    fn link(text: &str, url: &str) -> String {
        format!("[{}|{url}]", Self::text(text))
    }

    /// Nothing is escaped inside the block, so a macro's name is parted from its brace.
    fn code_block(text: &str) -> String {
        let mut parts = text.split('{');
        let mut defused = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            defused.push('{');
            defused.extend(part.starts_with(char::is_alphabetic).then_some(WORD_JOINER));
            defused.push_str(part);
        }
        format!("{{noformat}}\n{defused}\n{{noformat}}")
    }

    fn heading(text: &str) -> String {
        format!("h3. {}", Self::text(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_does_not_turn_into_icons() {
        assert_eq!(Wiki::text("f(x) in DB:Down;) (!)"), r"f\(x) in DB\:Down\;) (\!)");
        assert_eq!(Wiki::text(r"(C:\) g(z)"), "(C:&#92;&#41; g(z)");
    }
}
