"""What a level's `train` block may say. The learner gives these their meaning."""

from pydantic import Field

from obbydsl.scene.base import Frozen

Parameter = bool | int | float | str | tuple[float, ...]


class BonusParameters(Frozen):
    """Rewards the mean entropy of the policy."""

    weight: float = Field(default=0.004, ge=0, description="The weight of the mean entropy.")


class MomentsParameters(Frozen):
    """Matches the moments of the states' entropies to those of a prior."""

    order: int = Field(default=4, ge=1, description="How many moments are matched.")
    weight: float = Field(default=0.1, ge=0, description="The weight of the matching loss.")


class NoParameters(Frozen):
    """No entropy term."""


OBJECTIVE_PARAMETERS: dict[str, type[Frozen]] = {
    "none": NoParameters,
    "bonus": BonusParameters,
    "moments": MomentsParameters,
}
"""The built-in objectives, by name."""


class ObjectiveChoice(Frozen):
    """An objective, with the parameters that were given for it."""

    name: str
    parameters: dict[str, Parameter] = Field(default_factory=dict)


class Training(Frozen):
    """How to train on this level. `model_fields_set` tells which settings the level gave."""

    objective: ObjectiveChoice = Field(
        default=ObjectiveChoice(name="bonus"), description="The entropy objective."
    )
    steps: int = Field(default=20_000_000, ge=1, description="How many steps to train for.")
