"""The patients who take part in an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mastotherm.core.types import LOCATED
from mastotherm.models.distribution import UNFAMILIAR
from mastotherm.models.patients import Patient
from mastotherm.models.voting import voting_groups
from mastotherm.quality.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Cohort:
    patients: Sequence[Patient]
    #: Why each of the study's other patients does not take part.
    left_out: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[Finding] = ()
    circles: str = LOCATED
    visits: str = "earliest"
    locator_dice: Mapping[str, float] = field(default_factory=dict)
    synthetic: bool = False

    @cached_property
    def groups(self) -> list[str]:
        """The view groups that vote."""
        return voting_groups(self.patients)

    @cached_property
    def voters(self) -> list[Patient]:
        return self.having(self.groups)

    def having(self, groups: Sequence[str]) -> list[Patient]:
        """Everyone with images in these view groups, and only those images."""
        return [patient.only(groups) for patient in self.patients if patient.groups & set(groups)]

    def leaving_out(self, declined: Mapping[str, str]) -> "Cohort":
        """Return it with these further reasons, and one for each patient who has no voting view."""
        silent = (patient.id for patient in self.patients if not patient.groups & set(self.groups))
        no_vote = dict.fromkeys(silent, "none of her images is in a view that votes.")
        return replace(self, left_out={**no_vote, **declined, **self.left_out})

    @property
    def unfamiliar(self) -> int:
        """How many patients were declined as unlike the training images."""
        return sum(UNFAMILIAR in reason for reason in self.left_out.values())
