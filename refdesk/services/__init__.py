"""The PostgreSQL and Redis that Refdesk runs for itself when the environment names none."""
