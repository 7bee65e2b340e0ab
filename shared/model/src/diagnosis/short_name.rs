//! What people call a kind of message.

/// Laravel's jobs all have one of these, so it tells nothing.
const DEFAULT_METHODS: [&str; 2] = ["#handle", "#fire"];

/// `com.acme.OrderPlaced` is known by its class, and `order.placed` by all of it.
pub fn short_name(kind: &str) -> String {
    // A source comes after the name, and so does a .NET type's assembly.
    let (name, rest) = kind.split_at(kind.find([' ', ',']).unwrap_or(kind.len()));
    let rest = if rest.starts_with(',') && name.contains('.') { "" } else { rest };
    let name = DEFAULT_METHODS.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name);
    format!("{}{rest}", class_of(name))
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
