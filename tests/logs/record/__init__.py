"""Makes the recordings in tests/logs. Run `make record-logs`."""
