"""A shop in the middle of an outage, to try `dlo ui` and `dlo` on."""
