"""A world model with what learns beside it. It touches no simulator and no files."""

from typing import Any

import torch

from obbydsl.scene import Scene
from obbyrl.ensemble import one_hot_actions
from obbyrl.graphs import Figures
from obbyrl.hardware import DTYPES, choose_precision, torch_device
from obbyrl.weights import Optimiser
from obbyrl.worldmodel.actor_critic import ActorCritic, Dream, Sampler
from obbyrl.worldmodel.curiosity import Curiosity
from obbyrl.worldmodel.model import Observed, States, WorldModel
from obbyrl.worldmodel.poses import PoseCode
from obbyrl.worldmodel.replay import Entries
from obbyrl.worldmodel.reward_head import RewardHead
from obbyrl.worldmodel.senses import Senses
from obbyrl.worldmodel.settings import Settings
from obbyrl.worldmodel.tasks import Labels

MAX_GRADIENT_NORM = 100.0
TASK_TEMPERATURE = 0.5
"""Most of the prior's noise is the model's own doubt. In full, it makes every jump look risky."""
LEAST_ENTROPY_SHARE = 0.25


class Agent:
    """It is paid by `curiosity` or by a task's `head`. With neither, it acts at random."""

    def __init__(
        self, scene: Scene, settings: Settings, device: Any, *, curious: bool, has_task: bool
    ) -> None:
        self.settings = settings
        self.precision = choose_precision(settings.precision, device)
        place, dtype = torch_device(device), DTYPES[self.precision]
        senses, places = Senses(scene.sensors, place), PoseCode(scene, place)
        self.model = WorldModel(senses, places, settings, dtype, place)
        self.optimiser = Optimiser(self.model, MAX_GRADIENT_NORM, settings.model_learning_rate)
        self.actor = ActorCritic(self.model.feature_size, settings, dtype, place)
        self.curiosity = Curiosity(self.model, settings) if curious else None
        self.head = RewardHead(self.model, settings) if has_task else None
        self.generator = torch.Generator(place)
        self._sample = Sampler(settings.starts, device)
        first_draws = torch.Generator().manual_seed(settings.seed + 1)
        for network in filter(None, (self.model, self.actor, self.head)):
            network.draw(first_draws)

    def model_state(self) -> dict[str, torch.Tensor]:
        """The part of `state` that an adaptation inherits."""
        return self.model.named_weights() | self.optimiser.named_state("model")

    def state(self) -> dict[str, torch.Tensor]:
        """All that a checkpoint needs. Call `refresh` after filling it."""
        state = self.model_state() | (self.curiosity.ensemble.state() if self.curiosity else {})
        for name, network in {"actor": self.actor, "reward": self.head}.items():
            if isinstance(network, ActorCritic | RewardHead):
                state |= network.named_weights() | network.optimiser.named_state(name)
        return state

    def refresh(self) -> None:
        ensemble = self.curiosity.ensemble if self.curiosity else None
        for network in filter(None, (self.model, self.actor, self.head, ensemble)):
            network.refresh()

    def learn(self, entries: Entries, labels: Labels | None) -> Figures:
        """Update the model on (length, sequences) entries, and the actor in dreams from them."""
        observed = self.model.observe(entries, self.generator)
        figures = self.model.losses(entries, observed)
        if self.head and labels:
            figures["reward_loss"] = self.head.loss(observed.states.features, labels)
        self._descend(torch.stack(list(figures.values())).sum())
        if payer := self.head or self.curiosity:
            is_over = entries.is_dead | labels.reached if labels else entries.is_dead
            with torch.no_grad():
                starts, counts = self._starts(observed, is_over)
                dream = self.dream(starts, self.settings.horizon)
                rewards, goes_on = payer.pay(dream)
            figures |= self.actor.update(dream, rewards, goes_on, counts)
        return {name: figure.detach() for name, figure in figures.items()}

    def dream(self, start: States, steps: int) -> Dream:
        """Follow the actor through the prior."""
        states, actions, deaths = [start], [], []
        temperature = TASK_TEMPERATURE if self.head else 1.0
        for _ in range(steps):
            chosen = self._sample(self.actor(states[-1].features), self.generator)
            actions.append(one_hot_actions(chosen, self.model.dtype))
            after, logits = self.model.imagine(states[-1], actions[-1], self.generator, temperature)
            states.append(after)
            deaths.append(logits)
        poses, features = (torch.stack(column) for column in zip(*states, strict=True))
        return Dream(poses, features, torch.stack(actions), (-torch.stack(deaths)).sigmoid())

    def slow_down(self, share: float) -> None:
        """Set the learning rates to a share of the settings', and a task's entropy bonus too."""
        self.actor.optimiser.learning_rate.fill_(share * self.settings.learning_rate)
        self.optimiser.learning_rate.fill_(share * self.settings.model_learning_rate)
        if self.head:
            self.head.optimiser.learning_rate.copy_(self.optimiser.learning_rate)
            self.actor.entropy_weight.fill_(self.settings.entropy * max(share, LEAST_ENTROPY_SHARE))

    def _descend(self, loss: torch.Tensor) -> None:
        """As in Dreamer, a task's reward shapes the model too."""
        head_gradient = self.head.gradient(loss, keep_graph=True) if self.head else None
        self.optimiser.step(self.model.gradient(loss))
        if self.head and head_gradient is not None:
            self.head.optimiser.step(head_gradient)

    def _starts(self, observed: Observed, is_over: torch.Tensor) -> tuple[States, torch.Tensor]:
        """Some of the observed states, and 1 for each whose episode is under way."""
        shape, device = (self.settings.starts,), is_over.device
        rows = torch.randint(is_over.numel(), shape, generator=self.generator, device=device)
        starts = States(*(each.flatten(0, 1).index_select(0, rows) for each in observed.states))
        return starts, (~is_over).flatten()[rows].float()
