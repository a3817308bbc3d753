"""What each command does. `refdesk.cli` imports these late, so that `--help` is quick."""
