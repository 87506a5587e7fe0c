"""The simulator under torch and under Stable-Baselines3."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from driving import FORWARD, STAND
from obbydsl import parse_level
from obbyrl.adapters.sb3 import ObbyVecEnv
from obbyrl.adapters.tensors import TensorEnv

CORRIDOR = parse_level("level { time_limit: 1s }\nspawn { size: (8, 1, 8) }\ngoal { ahead: 0 }")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_tensors_share_the_simulators_memory(device):
    env = TensorEnv(CORRIDOR, 2, device=device)
    first = env.reset().clone()
    env.actions[:] = torch.tensor([FORWARD, STAND])
    for _ in range(3):
        step = env.step()
    assert step.observation.data_ptr() == env.simulator.outputs.observation.ptr
    assert step.is_success.tolist() == step.terminated.tolist() == [True, False]
    assert torch.equal(step.observation, first)
    assert not torch.equal(step.final_observation[0], first[0])


@pytest.mark.parametrize("kind", [torch.int32, torch.int64, torch.uint8, torch.bfloat16])
def test_actions_of_any_type_and_layout_are_taken(kind):
    env = TensorEnv(CORRIDOR, 2, device="cpu")
    env.step(torch.tensor([FORWARD, (1, 7, 2, 1)], dtype=kind).T.contiguous().T)
    assert env.simulator.actions.numpy().tolist() == [list(FORWARD), [1, 7, 2, 1]]


def test_a_step_on_the_cpu_leaves_torchs_threads_asleep(monkeypatch):
    env = TensorEnv(CORRIDOR, 2, device="cpu")
    monkeypatch.setattr(torch.Tensor, "copy_", None)
    assert env.step(torch.tensor([FORWARD, STAND])).position[0, 2] < 0


def test_sb3_is_told_a_time_out_from_a_true_end():
    env = ObbyVecEnv(CORRIDOR, 2)
    env.reset()
    for _ in range(15):
        _, _, done, (walker, idler) = env.step(np.array([FORWARD, STAND]))
    assert done.all()
    assert (walker["TimeLimit.truncated"], walker["is_success"]) == (False, True)
    assert (idler["TimeLimit.truncated"], idler["is_success"]) == (True, False)
    assert walker["episode"] == {"r": pytest.approx(10.3), "l": 3}
    assert idler["terminal_observation"] in env.observation_space


@pytest.fixture
def one_torch_thread():
    """Torch's threads spin while they wait, which is very slow on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def test_sb3_learns_to_cross_two_gaps(one_torch_thread, monkeypatch, tmp_path):
    monkeypatch.setenv("SB3_LOGDIR", str(tmp_path))  # Or it leaves a folder in the system's temp.
    course = "spawn { size: (9, 1, 9) }\nblock { ahead: 4, size: (9, 1, 9) }\ngoal { ahead: 4 }"
    env = ObbyVecEnv(parse_level("level { time_limit: 6s }\n" + course), 256)
    model = PPO(
        "MlpPolicy", env, 3e-3, n_steps=32, batch_size=2048, n_epochs=2, seed=0, device="cpu"
    )

    def success_rate():
        returns, _ = evaluate_policy(
            model, env, 256, False, return_episode_rewards=True, warn=False
        )
        return np.mean(np.array(returns) > 10)

    assert success_rate() < 0.1
    model.learn(500_000)
    assert success_rate() > 0.8
