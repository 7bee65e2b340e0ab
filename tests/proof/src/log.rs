//! What has been logged on this thread, which plays one seed.

use std::{cell::RefCell, io::Write};

thread_local!(static LOG: RefCell<Vec<u8>> = RefCell::default());

pub struct Log;

impl Log {
    pub fn begin() {
        // One subscriber for all threads: with one for each, tracing drops lines that another ignores.
        let _ = tracing_subscriber::fmt().without_time().with_writer(|| Log).try_init();
        Self::take();
    }

    pub fn take() -> String {
        String::from_utf8_lossy(&LOG.take()).into_owned()
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
