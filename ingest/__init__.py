"""Reading sources into the index: listing, extraction, chunking, embedding and their Celery tasks."""
