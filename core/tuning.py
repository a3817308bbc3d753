"""Settings of the interpreter and of NumPy that suit Refdesk's work better than their defaults."""

import gc
import os

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def tune_process() -> None:
    """Apply the settings to this process. Call it before NumPy is imported."""
    # After each product of matrices, OpenBLAS's threads spin for a while on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and parsers make many objects that live on. By default the collector goes through them again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
