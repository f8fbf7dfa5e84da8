"""The patients who take part in an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mastotherm.methods import Patient
from mastotherm.methods.voting import voting_groups
from mastotherm.quality.findings import Finding
from mastotherm.regions.circle_files import LOCATED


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

    def accounting_for(self, scored: Sequence[Patient], reason: str) -> "Cohort":
        """With a reason for each patient who is not among these, and has none yet."""
        names = {patient.id for patient in scored}
        others = {patient.id: reason for patient in self.patients if patient.id not in names}
        return replace(self, left_out={**others, **self.left_out})
