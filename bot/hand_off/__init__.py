"""The hand-off in chat: its forms, deliveries and reminders."""
