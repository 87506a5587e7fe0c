import pytest
import torch

from obbyrl.ensemble import Ensemble, one_hot_actions


def noisy_data(rows, generator, centre=0.0):
    """The next state is a smooth function of this one, under noise as large as the signal."""
    inputs = torch.rand((rows, 2), generator=generator) * 2 - 1 + centre
    return inputs, torch.sin(2 * inputs) + torch.randn((rows, 2), generator=generator)


def trained_on(rows):
    generator = torch.Generator().manual_seed(0)
    ensemble = Ensemble(2, 2, seed=0, width=32, learning_rate=0.003)
    data = noisy_data(rows, generator)
    errors = [ensemble.update(*data, generator, rows=256) for _ in range(300)]
    return ensemble, float(torch.stack(errors[-50:]).mean())


def test_actions_are_one_hot_head_by_head():
    columns = one_hot_actions(torch.tensor([[[0, 0, 0, 0], [1, 7, 2, 1]]], dtype=torch.int8))
    assert columns.shape == (1, 2, 15)
    assert [row.nonzero().flatten().tolist() for row in columns[0]] == [
        [0, 2, 10, 13],
        [1, 9, 12, 14],
    ]


def test_disagreement_is_the_variance_over_the_members():
    ensemble = Ensemble(3, 4, seed=1)
    inputs = torch.randn((7, 3), generator=torch.Generator().manual_seed(0))
    expected = ensemble.predict(inputs).var(0).mean(-1)
    torch.testing.assert_close(ensemble.disagreement(inputs), expected.detach())


def test_disagreement_falls_with_data_though_the_noise_stays():
    generator = torch.Generator().manual_seed(1)
    near, far = noisy_data(500, generator)[0], noisy_data(500, generator, centre=4.0)[0]
    untrained = Ensemble(2, 2, seed=0, width=32).disagreement(near).mean()
    few, _ = trained_on(16)
    many, error = trained_on(20_000)

    assert error > 0.9  # The noise's variance is 1, and cannot be learned.
    assert many.disagreement(near).mean() < 0.01
    assert many.disagreement(near).mean() < min(untrained, few.disagreement(near).mean()) / 3
    assert many.disagreement(far).mean() > 10 * many.disagreement(near).mean()


def test_it_depends_on_its_seed_alone_and_goes_on_from_its_state():
    data = noisy_data(64, torch.Generator().manual_seed(0))
    before = torch.get_rng_state()
    first, second = Ensemble(2, 2, seed=3), Ensemble(2, 2, seed=4)
    assert not torch.equal(first.weights, second.weights)
    first.update(*data, torch.Generator().manual_seed(1))
    for name, tensor in second.state().items():
        tensor.copy_(first.state()[name])
    second.refresh()
    for ensemble in (first, second):
        ensemble.update(*data, torch.Generator().manual_seed(2))
    assert torch.equal(first.weights, second.weights)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_no_gradient_reaches_its_inputs(dtype):
    inputs = torch.ones((4, 2), requires_grad=True)
    ensemble = Ensemble(2, 2, seed=0, dtype=dtype)
    assert not ensemble.update(inputs, inputs * 2, torch.Generator()).requires_grad
    assert not ensemble.disagreement(inputs).requires_grad
    assert inputs.grad is None
