"""What can be set for an agent that learns in a world model."""

import math
from typing import Literal, Self

from pydantic import Field

from obbydsl.errors import UsageError
from obbydsl.scene import ObjectiveChoice
from obbydsl.scene.base import Frozen

Method = Literal["plan2explore", "random", "dreamer"]
"""How experience is gathered: by disagreement, by chance, or for a task's reward."""

UPDATES_PER_ITERATION = 20
ADAPTATION_DEFAULTS = {"updates": 2000, "entropy": 0.04, "discount": 0.99}
MAX_SHOTS = 1_000_000
INHERITED = ("steps", "repeat", "latent", "memory", "model_width", "width", "members")
"""The settings that an adaptation cannot change."""


class Settings(Frozen):
    """A held action is one of the simulator's, taken `repeat` times. It is the model's step."""

    steps: int = Field(default=1_000_000, ge=1, le=10**9, description="Simulator steps to gather.")
    updates: int = Field(default=3000, ge=1, le=10**9, description="Steps of each optimiser.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="The random seed.")
    worlds: int = Field(default=64, ge=1, le=1 << 16, description="Episodes played at once.")
    repeat: int = Field(default=4, ge=1, le=64, description="Steps that each action is held for.")
    sequences: int = Field(default=128, ge=1, le=1 << 14, description="In a batch of the replay.")
    sequence_length: int = Field(default=5, ge=2, le=256, description="Their held actions.")
    starts: int = Field(default=256, ge=1, le=1 << 16, description="Imagined rollouts an update.")
    horizon: int = Field(default=8, ge=1, le=256, description="Their held actions.")
    latent: int = Field(default=16, ge=1, le=256, description="Learned Gaussian variables.")
    memory: int = Field(default=64, ge=1, le=1024, description="Recurrent units.")
    model_width: int = Field(default=128, ge=1, le=1024, description="Of the model's layers.")
    width: int = Field(default=64, ge=1, le=1024, description="Of the other networks' layers.")
    members: int = Field(default=5, ge=2, le=64, description="Predictors in the ensemble.")
    model_learning_rate: float = Field(default=0.003, gt=0, le=1, description="Adam's step size.")
    learning_rate: float = Field(default=0.002, gt=0, le=1, description="The actor-critic's.")
    death_weight: float = Field(default=60.0, ge=0, le=1e6, description="In the model's loss.")
    discount: float = Field(default=0.98, ge=0, lt=1, description="Per held action.")
    gae_lambda: float = Field(default=0.95, ge=0, le=1, description="The λ of imagined returns.")
    entropy: float = Field(default=0.03, ge=0, le=1000, description="The actor's entropy bonus.")
    evenness: float = Field(
        default=0.7, ge=0, le=1, description="Replay by 1 / visits to the place, to this power."
    )
    precision: Literal["auto", "fp32", "bf16"] = Field(
        default="auto", description="Of the networks' arithmetic; `auto` is bf16 where it is fast."
    )

    @property
    def iterations(self) -> int:
        return math.ceil(self.updates / UPDATES_PER_ITERATION)


class Adaptation(Frozen):
    """Learning a task from another run's model and replay."""

    task: str
    shots: int = Field(default=0, ge=0, le=MAX_SHOTS)
    """How many real episodes are added, after the zero-shot updates."""
    settings: Settings

    @property
    def rounds(self) -> int:
        """The iterations that play those episodes."""
        return math.ceil(self.settings.iterations / 3) if self.shots else 0


class Recipe(Frozen):
    """How experience was gathered and, in an adaptation, what was then learned from it."""

    method: Method
    task: str | None = None
    """Dreamer's."""
    settings: Settings
    adaptation: Adaptation | None = None

    @property
    def final_task(self) -> str | None:
        return self.adaptation.task if self.adaptation else self.task

    @property
    def final_settings(self) -> Settings:
        return (self.adaptation or self).settings

    @property
    def total_updates(self) -> int:
        rounds = self.adaptation.rounds if self.adaptation else 0
        return (self.final_settings.iterations + rounds) * UPDATES_PER_ITERATION

    def is_finished(self, updates: int | None) -> bool:
        return (updates or 0) >= self.total_updates

    def objective(self) -> ObjectiveChoice:
        """What the policy is trained for, as sweeps and reports name it."""
        if self.adaptation is None:
            return ObjectiveChoice(
                name=self.method, parameters={"task": self.task} if self.task else {}
            )
        task, shots = self.adaptation.task, self.adaptation.shots
        origin = f"{self.method} ({self.task})" if self.task else self.method
        if shots:
            return ObjectiveChoice(
                name=f"{origin} few-shot", parameters={"task": task, "shots": shots}
            )
        return ObjectiveChoice(name=f"{origin} zero-shot", parameters={"task": task})

    def traits(self) -> dict[str, object]:
        """All settings but the run's own seed. An adaptation's start with `adapt_`."""
        traits = self.settings.model_dump(exclude={"seed"})
        if self.settings.seed != self.final_settings.seed:
            traits["explorer_seed"] = self.settings.seed
        own = self.final_settings.model_dump(exclude={"seed", *INHERITED})
        return traits | {f"adapt_{name}": value for name, value in own.items() if self.adaptation}

    def lengthened(self, steps: int) -> Self:
        """With as many updates for each step as before."""
        if self.adaptation:
            raise UsageError("an adaptation takes no steps to add to: adapt its run again instead")
        updates = math.ceil(self.total_updates * steps / self.settings.steps)
        settings = self.settings.model_copy(update={"steps": steps, "updates": updates})
        return self.model_copy(update={"settings": settings})
