"""One module for each text format. All of them yield the blocks of `ingest.blocks`."""
