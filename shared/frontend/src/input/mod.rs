//! Values as people type them, for a flag or a field of a form.

pub mod redrive;
pub mod when;
