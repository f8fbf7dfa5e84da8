"""What users say about their files where the files themselves do not."""

from dataclasses import dataclass
from enum import StrEnum

from mastotherm.core.text import plain


class StoredUnit(StrEnum):
    """The unit of the numbers in a file."""

    CELSIUS = "celsius"
    KELVIN = "kelvin"
    FAHRENHEIT = "fahrenheit"
    GREY = "grey"


class VisitRule(StrEnum):
    """Which of a patient's usable visits count in an evaluation."""

    EARLIEST = "earliest"
    LATEST = "latest"
    ALL = "all"


class ImagingProtocol(StrEnum):
    """Static: the skin is at rest. Dynamic: it was cooled, and the frames follow its rewarming."""

    STATIC = "static"
    DYNAMIC = "dynamic"


class DateOrder(StrEnum):
    """How to read a date such as 01/02/2020."""

    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Role(StrEnum):
    """What the audit does with a column of the table."""

    CONFOUNDER = "confounder"
    SUBGROUP = "subgroup"
    COMPARATOR = "comparator"
    IGNORE = "ignore"


#: The `ImageOptions` that replace what a FLIR camera was told of the scene.
SCENE = (
    *("emissivity", "reflected", "distance", "humidity", "air_temperature"),
    *("window_transmission", "window_temperature"),
)


def flag(name: str) -> str:
    """Return how an option is typed on the command line."""
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True, kw_only=True)
class ImageOptions:
    """How images are read, where their files do not say it themselves."""

    #: Of numbers in files that declare no unit. None means °C.
    unit: str | None = None
    #: Counts and grey levels are ``count × scale + offset``, in ``unit``.
    scale: float | None = None
    offset: float | None = None
    #: In place of what a FLIR camera was set to; temperatures are in °C.
    emissivity: float | None = None
    reflected: float | None = None
    #: In metres.
    distance: float | None = None
    #: Relative, in per cent.
    humidity: float | None = None
    air_temperature: float | None = None
    #: Of a window or a filter in front of the lens.
    window_transmission: float | None = None
    window_temperature: float | None = None
    #: The seconds between the frames of a sequence. Numbered frames are then dynamic ones.
    interval: float | None = None

    def __post_init__(self) -> None:
        if self.unit is not None:
            StoredUnit(self.unit)
        bounds = {
            "scale": (0, 1000),
            "offset": (-1e6, 1e6),
            "emissivity": (0, 1),
            "reflected": (-273, 1000),
            "humidity": (1, 100),  # so that a fraction is not taken for per cent
            "air_temperature": (-60, 60),
            "window_transmission": (0, 1),
            "window_temperature": (-60, 100),
            "interval": (0, 600),
        }
        for name, (above, most) in bounds.items():
            if (value := getattr(self, name)) is not None and not above < value <= most:
                raise ValueError(
                    f"{name} must be above {above:g} and at most {most:g}, not {value!r}."
                )
        if self.distance is not None and not 0 <= self.distance <= 1000:
            raise ValueError(f"distance must be from 0 to 1000 metres, not {self.distance!r}.")
        if self.offset is not None and self.scale is None:
            raise ValueError("an offset needs a scale.")


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How a table of diagnoses or of scores is read."""

    patient_column: str | None = None
    diagnosis_column: str | None = None
    #: In a table of scores, the column with the probability of being sick.
    probability_column: str | None = None
    #: The column that says which breast is sick: left, right or both.
    affected_column: str | None = None
    #: More words for each diagnosis, in the table or in folders' names.
    sick: tuple[str, ...] = ()
    healthy: tuple[str, ...] = ()
    dates: str | None = None
    #: The columns of each `Role`. A column that is not named is a confounder.
    confounder: tuple[str, ...] = ()
    subgroup: tuple[str, ...] = ()
    comparator: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.dates is not None:
            DateOrder(self.dates)
        if isinstance(self.sick, str) or isinstance(self.healthy, str):
            raise ValueError("sick and healthy must be tuples of words.")
        if both := {word.casefold() for word in self.sick} & {w.casefold() for w in self.healthy}:
            raise ValueError(f"{min(both)!r} cannot mean both sick and healthy.")
        if any(isinstance(getattr(self, role), str) for role in Role):
            raise ValueError(f"{', '.join(Role)} must be tuples of columns' names.")
        seen: dict[str, Role] = {}
        for name, role in self.roles:
            if (first := seen.setdefault(plain(name), role)) is not role:
                raise ValueError(f"{name!r} cannot have both roles, {first} and {role}.")

    @property
    def roles(self) -> list[tuple[str, Role]]:
        """Each column that is given a role, as it was typed, with that role."""
        return [(name, role) for role in Role for name in getattr(self, role)]
