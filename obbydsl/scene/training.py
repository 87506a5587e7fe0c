"""What a level's `train` block may say. The learner gives these their meaning."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from obbydsl.scene.base import Frozen

Parameter = bool | int | float | str | tuple[float, ...]

MAX_ENTROPY = math.log(96)
"""In nats: that of a policy which takes each of the 96 actions equally often."""

PRIOR_PARAMETERS = {
    "exponential": {"rate"},
    "truncated_exponential": {"rate", "high"},
    "uniform": {"low", "high"},
    "beta": {"alpha", "beta", "low", "high"},
    "gamma": {"shape", "rate"},
    "histogram": {"bins", "low", "high"},
}

CURRICULUM_STEPS = 100_000_000
"""The default of `steps` with the curriculum, whose levels are long."""

MOST_ROUTES = 256
"""Of a level that `routes` trains on. Their table takes time that grows faster than they do."""

Weight = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(ge=1e-3, le=1e3)]


class NoParameters(Frozen):
    """No entropy term."""


class ScheduledParameters(Frozen):
    """A weight that may change over a run."""

    weight: Weight
    final_weight: Weight | None = Field(
        default=None, description="The weight moves in a straight line to this by the last step."
    )
    ramp: float = Field(
        default=0.0, ge=0, le=1, description="The share of the run over which it rises from 0."
    )


class BonusParameters(ScheduledParameters):
    """Rewards the mean entropy of the policy."""

    weight: Weight = Field(default=0.01, description="The weight of the mean entropy.")


class MomentsParameters(ScheduledParameters):
    """Matches the moments of the states' entropies to those of a prior."""

    weight: Weight = Field(default=0.1, description="The weight of the matching loss.")
    order: int = Field(default=4, ge=1, le=32, description="How many moments are matched.")
    form: Literal["relative", "literal"] = Field(
        default="relative", description="Square each moment's relative error, or its plain error."
    )
    gate: float = Field(
        default=2 / 3,
        ge=0,
        le=1,
        description="It applies only while the mean entropy is under this share of the maximum.",
    )
    prior: Literal[
        "exponential", "truncated_exponential", "uniform", "beta", "gamma", "histogram"
    ] = Field(default="exponential", description="The distribution that entropies should have.")
    rate: Positive = Field(default=1.0, description="Of the exponential and gamma priors.")
    shape: Positive = Field(default=2.0, description="Of the gamma prior.")
    alpha: Positive = Field(default=2.0, description="Of the beta prior.")
    beta: Positive = Field(default=2.0, description="Of the beta prior.")
    low: float = Field(default=0.0, ge=0, description="Where a bounded prior starts, in nats.")
    high: Positive = Field(default=MAX_ENTROPY, description="Where a bounded prior ends, in nats.")
    bins: tuple[Weight, ...] = Field(
        default=(), max_length=1024, description="The heights of the histogram's equal bins."
    )

    @model_validator(mode="after")
    def _describes_one_prior(self) -> Self:
        own = PRIOR_PARAMETERS[self.prior]
        for name in sorted(set().union(*PRIOR_PARAMETERS.values()) - own):
            if getattr(self, name) != type(self).model_fields[name].default:
                takes = ", ".join(sorted(own))
                raise ValueError(f"the {self.prior} prior has no `{name}`; it takes: {takes}")
        if self.low >= self.high:
            raise ValueError("the prior's `low` must be under its `high`")
        if self.prior == "histogram" and not any(self.bins):
            raise ValueError("the histogram prior needs `bins`, with a height above 0")
        return self


class PayingParameters(Frozen):
    """Of an objective that changes the reward, beside a plain entropy bonus."""

    entropy: Weight = Field(default=0.02, description="The weight of the mean entropy.")


class RoutesParameters(PayingParameters):
    """Teaches one policy to reach the goal by every distinct route."""

    search: bool = Field(
        default=True,
        description="Find the routes first, and ask each episode for one. If false, use neither "
        "search nor resets, and pay for rare choices.",
    )
    limit: int = Field(
        default=MOST_ROUTES, ge=1, le=MOST_ROUTES, description="The most routes to search for."
    )
    weight: Weight = Field(
        default=3.0, description="Without search: the pay for each nat of a choice's rarity."
    )
    roaming: Weight = Field(
        default=0.05, description="Without search: a step's pay for each nat of its place's rarity."
    )


class DisagreementParameters(PayingParameters):
    """Pays for steps whose outcome an ensemble of predictors disagrees about."""

    weight: Weight = Field(default=0.02, description="The pay for a step of mean disagreement.")
    members: int = Field(default=5, ge=2, le=32, description="How many predictors there are.")
    width: int = Field(default=64, ge=1, le=1024, description="Units in their two hidden layers.")


OBJECTIVE_PARAMETERS: dict[str, type[Frozen]] = {
    "none": NoParameters,
    "bonus": BonusParameters,
    "moments": MomentsParameters,
    "routes": RoutesParameters,
    "disagreement": DisagreementParameters,
}
"""The built-in objectives, by name."""


class ObjectiveChoice(Frozen):
    """An objective, with the parameters that were given for it."""

    name: str
    parameters: dict[str, Parameter] = Field(default_factory=dict)


class Training(Frozen):
    """How to train on this level. `model_fields_set` tells which settings the level gave."""

    objective: ObjectiveChoice = Field(
        default=ObjectiveChoice(name="bonus"), description="What is sought beside the reward."
    )
    steps: int = Field(
        default=20_000_000,
        ge=1,
        le=10**13,
        description=f"How many steps to train for. With the curriculum, {CURRICULUM_STEPS:,}.",
    )
    stop_at: float | None = Field(
        default=None, gt=0, le=1, description="Stop early once the success rate reaches this."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The random seed.")
    curriculum: bool = Field(
        default=False, description="Start along a found route, and move back to the spawn."
    )
    search_budget: int = Field(
        default=30_000_000, ge=1, le=10**13, description="The most steps to find that route in."
    )
    route_reward: Weight = Field(
        default=0.1,
        description="The curriculum pays this per stud of the route, in place of the level's "
        "shaping. With 0 it only chooses the starts.",
    )
    worlds: int = Field(default=2048, ge=1, le=1 << 20, description="Episodes played at once.")
    warm_up: int = Field(
        default=1_000_000,
        ge=0,
        le=10**13,
        description="A policy for one level takes its first steps, this many, with an eighth of "
        "the worlds (but at least 256), since small rollouts teach more at first.",
    )
    horizon: int = Field(default=16, ge=1, le=4096, description="Steps per world in a rollout.")
    minibatches: int = Field(
        default=4, ge=1, le=4096, description="Updates per epoch; at most `horizon` are made."
    )
    epochs: int = Field(default=1, ge=1, le=100, description="Passes over each rollout.")
    learning_rate: float = Field(default=0.006, gt=0, le=1, description="Adam's step size.")
    anneal: bool = Field(default=True, description="Lower the learning rate to 0 over the run.")
    discount: float = Field(default=0.99, ge=0, lt=1, description="Per step.")
    gae_lambda: float = Field(default=0.95, ge=0, le=1, description="The λ of the advantages.")
    normalise_advantages: bool = Field(
        default=True, description="Scale each level's advantages to mean 0 and deviation 1."
    )
    clip: float = Field(default=0.2, gt=0, le=1e6, description="PPO's clipping range.")
    kl_weight: Weight = Field(default=0.0, description="The weight of the exact KL(old ‖ new).")
    value_weight: Weight = Field(default=6.0, description="The weight of the value loss.")
    max_gradient_norm: float = Field(default=0.5, gt=0, description="Longer gradients are cut.")
    width: int = Field(default=64, ge=1, le=4096, description="Units in each hidden layer.")
    layers: int = Field(default=2, ge=1, le=16, description="Hidden layers in the backbone.")
    precision: Literal["auto", "fp32", "bf16"] = Field(
        default="auto", description="Of the network's arithmetic; `auto` is bf16 where it is fast."
    )

    @model_serializer(mode="wrap")
    def _only_what_was_given(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A default that was written out would read back as the level's own choice."""
        written = serialize(self)
        return {name: value for name, value in written.items() if name in self.model_fields_set}
