"""The `refdesk` command: wiring, local services and the demo."""
