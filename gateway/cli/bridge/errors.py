"""How a request to Telegram or to the gateway fails. No message has a token in it."""

from gateway.base.console import ExplainedError


class RequestFailed(ExplainedError):
    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status  # It is None if the server did not answer.
        self.retry_after = retry_after
