"""What `refdesk init` does: recognise exports, look into them, and draft the settings."""
