"""What the release wrote and offered, recorded in tests/released so that later builds honour it."""
