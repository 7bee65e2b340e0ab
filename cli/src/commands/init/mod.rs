//! `dlo init`: a few questions, and then what a first deploy needs.

mod bundle;
mod command;
mod deploy_file;
mod queues;
mod services;

pub use command::Init;
