import pytest
import torch

from obbyrl.policy import Policy
from obbyrl.weights import Optimiser


@pytest.mark.parametrize(("length", "kept"), [(0, 0), (0.25, 0.25), (5, 0.5), (5e30, 0.5)])
def test_a_long_gradient_is_cut_to_the_limit_and_keeps_its_direction(length, kept):
    policy = Policy(senses=2, width=2, layers=1)
    optimiser = Optimiser(policy, max_gradient_norm=0.5)
    direction = torch.zeros_like(policy.weights)
    direction[:2] = torch.tensor([0.6, -0.8])
    optimiser.step(direction * length)
    torch.testing.assert_close(optimiser.state["mean"], 0.1 * kept * direction)
