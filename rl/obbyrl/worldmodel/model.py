"""The latent world model: an encoder, a recurrent prior, a decoder and a head for deaths.

A state is a pose, some learned Gaussian variables and a recurrent memory. The posterior over
the Gaussians looks at the present observation alone, and the memory's gates at their input alone,
so a whole batch of sequences goes through each layer at once.
"""

from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from obbyrl.ensemble import ACTION_COLUMNS, one_hot_actions
from obbyrl.weights import Weights, layer_shapes
from obbyrl.worldmodel.layers import Convolutions, Stack
from obbyrl.worldmodel.poses import POSE_SIZE, PoseCode, moved, moves_between
from obbyrl.worldmodel.replay import Entries
from obbyrl.worldmodel.senses import Senses
from obbyrl.worldmodel.settings import Settings

POSE_DEVIATION = 0.05
"""The posterior's, in the units of moves."""
LEAST_DEVIATION = 0.05
FREE_NATS = 1.0
POSTERIOR_SHARE = 0.2
"""Of the divergence's gradient, so that the prior goes to the posterior more than it comes."""


class States(NamedTuple):
    pose: torch.Tensor
    """float32 (..., 4)"""
    features: torch.Tensor
    """The pose's code, the learned variables and the memory."""


class Observed(NamedTuple):
    """What the model makes of (length, sequences) entries."""

    states: States
    embeddings: torch.Tensor
    """The pose's code and the learned variables' means."""
    deviations: torch.Tensor
    actions: torch.Tensor
    """One-hot: those that led to the states."""


class WorldModel(Weights):
    def __init__(
        self,
        senses: Senses,
        places: PoseCode,
        settings: Settings,
        dtype: torch.dtype,
        device: torch.device | str,
    ) -> None:
        self.senses, self.places = senses, places
        self._latent, self._memory = settings.latent, settings.memory
        self._death_weight = settings.death_weight
        self.embedding_size = places.size + settings.latent
        self.feature_size = self.embedding_size + settings.memory
        self._images = Convolutions(senses.image_shape) if senses.image_shape else None
        super().__init__(self._shapes_for(settings), dtype, device)
        self._encoder, self._core, self._prior, self._decoder = (
            Stack(self, name) for name in ("encoder", "core", "prior", "decoder")
        )

    def observe(self, entries: Entries, generator: torch.Generator | None = None) -> Observed:
        """The posterior along sequences: a sample, or with no generator its mean."""
        shape = entries.is_first.shape
        pose = entries.pose.flatten(0, 1)
        means, deviations = _gaussian(self._encode(entries.senses.flatten(0, 1)))
        present = embeddings = self._join(pose, means)
        if generator is not None:
            jitter, noise = self._noise(len(means), generator).tensor_split([POSE_SIZE], 1)
            pose = moved(pose, jitter * POSE_DEVIATION)
            present = self._join(pose, torch.addcmul(means, deviations, noise))
        pose, present, embeddings, deviations = (
            torch.unflatten(each, 0, shape) for each in (pose, present, embeddings, deviations)
        )
        actions = one_hot_actions(entries.action, self.dtype)
        memories = self._remember(present[:-1], actions[1:], entries.is_first[1:])
        states = States(pose, torch.cat([present, memories], 2))
        return Observed(states, embeddings, deviations, actions)

    def no_features(self, worlds: int) -> torch.Tensor:
        return self.weights.new_zeros((worlds, self.feature_size))

    def perceive(
        self,
        before: torch.Tensor,
        senses: torch.Tensor,
        poses: torch.Tensor,
        actions: torch.Tensor,
        is_first: torch.Tensor,
    ) -> torch.Tensor:
        """The features of one more entry in each world, from those before it."""
        means = self._encode(senses)[:, : self._latent]
        memory = self._advance(before.to(self.dtype), one_hot_actions(actions, self.dtype))
        return torch.cat([self._join(poses, means), memory.masked_fill(is_first[:, None], 0)], 1)

    def imagine(
        self,
        states: States,
        actions: torch.Tensor,
        generator: torch.Generator | None = None,
        temperature: float = 1.0,
    ) -> tuple[States, torch.Tensor]:
        """The states after one-hot actions, and the logits of having died on the way.

        `temperature` scales the prior's noise. With no generator there is none.
        """
        memory = self._advance(states.features, actions)
        values, deviations, deaths = self._predict(memory)
        if generator is not None:
            noise = self._noise(len(values), generator)
            values = torch.addcmul(values, deviations, noise, value=temperature)
        pose = moved(states.pose, values[:, :POSE_SIZE])
        return States(pose, torch.cat([self._join(pose, values[:, POSE_SIZE:]), memory], 1)), deaths

    def decode(self, features: torch.Tensor) -> torch.Tensor:
        """The senses that (rows, features) stand for."""
        decoded = self._decoder(features)
        if self._images is None:
            return decoded
        vector, code = decoded.tensor_split([self.senses.vector_size], 1)
        return torch.cat([vector, self._images.decode(self, code)], 1)

    def losses(self, entries: Entries, observed: Observed) -> dict[str, torch.Tensor]:
        """The terms of the negative evidence lower bound, in nats for each entry."""
        features = observed.states.features
        errors = self.decode(features.flatten(0, 1)).float() - entries.senses.flatten(0, 1)
        means, deviations, deaths = self._predict(
            features[1:, :, self.embedding_size :].flatten(0, 1)
        )
        has_past, is_dead = ~entries.is_first[1:].flatten(), entries.is_dead[1:].flatten()
        posterior_means, posterior_deviations = self._posterior(entries, observed)
        divergences = divergence(posterior_means, posterior_deviations, means, deviations)
        # What follows a death is of no use, and would blur the moves of those who live.
        lived = (has_past & ~is_dead).float()
        return {
            "reconstruction": errors.square().mean(0) @ self.senses.weights,
            "divergence": (divergences @ lived / lived.sum().clamp(min=1)).clamp(min=FREE_NATS),
            "death": self._death_weight
            * binary_cross_entropy_with_logits(deaths, is_dead.float(), has_past.float()),
        }

    def _shapes_for(self, settings: Settings) -> dict[str, tuple[int, ...]]:
        wide, width = settings.model_width, settings.width
        sensed = self.senses.vector_size + (self._images.size if self._images else 0)
        inputs = self.embedding_size + ACTION_COLUMNS
        return (
            layer_shapes("encoder", [sensed, width, 2 * self._latent])
            | layer_shapes("core", [inputs, wide, 2 * self._memory])
            | layer_shapes("prior", [self._memory, wide, 2 * (POSE_SIZE + self._latent) + 1])
            | layer_shapes("decoder", [self.feature_size, width, sensed])
            | (self._images.shapes() if self._images else {})
        )

    def _encode(self, senses: torch.Tensor) -> torch.Tensor:
        inputs = senses.to(self.dtype)
        if self._images:
            vector, pixels = inputs.tensor_split([self.senses.vector_size], 1)
            inputs = torch.cat([vector, self._images.encode(self, pixels)], 1)
        return self._encoder(inputs)

    def _join(self, pose: torch.Tensor, latent: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.places(pose).to(self.dtype), latent.to(self.dtype)], 1)

    def _gates(self, present: torch.Tensor, actions: torch.Tensor) -> list[torch.Tensor]:
        """The memory's candidate, and the share of it that is taken."""
        candidates, gates = self._core(torch.cat([present, actions], 1)).chunk(2, 1)
        return [candidates, gates.contiguous().sigmoid()]

    def _advance(self, features: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        present, memory = features.tensor_split([self.embedding_size], 1)
        return memory.lerp(*self._gates(present, actions))

    def _remember(
        self, present: torch.Tensor, actions: torch.Tensor, is_first: torch.Tensor
    ) -> torch.Tensor:
        """The memory at the start of each sequence, which is empty, and after each action."""
        candidates, gates = (
            torch.unflatten(each, 0, is_first.shape)
            for each in self._gates(present.flatten(0, 1), actions.flatten(0, 1))
        )
        goes_on = (~is_first).to(self.dtype)[..., None]
        added, kept = candidates * gates * goes_on, (1 - gates) * goes_on
        memories = [torch.zeros_like(added[0])]
        for new, share in zip(added.unbind(), kept.unbind(), strict=True):
            memories.append(torch.addcmul(new, share, memories[-1]))
        return torch.stack(memories)

    def _predict(self, memory: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The prior's means and deviations, of the move and the learned variables; and deaths."""
        moments, deaths = self._prior(memory).tensor_split([-1], 1)
        return *_gaussian(moments), deaths[:, 0].float()

    def _posterior(self, entries: Entries, observed: Observed) -> list[torch.Tensor]:
        """The means and deviations that the prior is to match, after each action."""
        moves = moves_between(observed.states.pose[:-1], entries.pose[1:])
        learned = observed.embeddings[1:, :, self.places.size :].float(), observed.deviations[1:]
        known = moves, torch.full_like(moves, POSE_DEVIATION)
        joined = (torch.cat(pair, 2).flatten(0, 1) for pair in zip(known, learned, strict=True))
        return [each.detach().lerp(each, POSTERIOR_SHARE) for each in joined]

    def _noise(self, rows: int, generator: torch.Generator) -> torch.Tensor:
        return torch.randn(
            (rows, POSE_SIZE + self._latent), generator=generator, device=generator.device
        )


def _gaussian(moments: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    means, raw = (half.float().contiguous() for half in moments.chunk(2, 1))
    return means, 2 * (raw - 1).sigmoid() + LEAST_DEVIATION


def divergence(
    means: torch.Tensor,
    deviations: torch.Tensor,
    prior_means: torch.Tensor,
    prior_deviations: torch.Tensor,
) -> torch.Tensor:
    """KL(posterior ‖ prior) of diagonal Gaussians, for each row."""
    ratios = deviations / prior_deviations
    errors = (means - prior_means) / prior_deviations
    return (0.5 * (ratios * ratios + errors * errors - 1) - ratios.log()).sum(1)
