"""Retraining the locator while the marking goes on."""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mastotherm.web.annotation.session import AnnotationSession

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    state: Literal["idle", "running", "done", "failed"]
    #: Held-out Dice by view group.
    before: Mapping[str, float] = field(default_factory=dict)
    after: Mapping[str, float] = field(default_factory=dict)


class Learning:
    def __init__(self, session: AnnotationSession) -> None:
        self.progress = Progress("idle")
        self._desk = session
        self._starting = threading.Lock()

    def start(self) -> Progress:
        """Unless it is under way."""
        with self._starting:
            if self.progress.state != "running":
                self.progress = Progress("running")
                threading.Thread(target=self._run, daemon=True).start()
            return self.progress

    def _run(self) -> None:
        try:
            self.progress = Progress("done", *self._desk.learn())
        except Exception as error:  # whatever it is, the page must not wait forever
            log.warning("The locator was not retrained: %s", error)
            self.progress = Progress("failed")
