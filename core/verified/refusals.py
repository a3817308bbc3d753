"""Why the service will not do what someone asks. The words may be shown to them."""

from core.errors import RefdeskError


class NotAllowed(RefdeskError):
    """The person is no admin, and no expert for this answer."""


class NoSuchAnswer(RefdeskError):
    """The answer is missing or forbidden. The words are the same for both."""

    def __init__(self, id: int) -> None:
        super().__init__(f"There is no verified answer {id}.")


class Outdated(RefdeskError):
    """The answer was verified again after the person saw it."""
