//! GitLab issues, on gitlab.com or a server of one's own.

mod check;
mod client;
mod issues;

pub use issues::VENDOR;
