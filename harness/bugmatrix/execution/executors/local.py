"""TRANSITIONAL: use execution.session.open_session."""

from bugmatrix.execution.session import Session


class LocalExecutor(Session):
    def __init__(self, workers: int, fresh: bool) -> None:
        super().__init__(workers=workers, fresh=fresh)
        self.get_cached = self.cached
