"""Learn to balance a pole with an advantage actor-critic, and plot the length of every episode.

It needs `pip install gymnasium`. For a tiny run, pass `--episodes 5`.
"""

from __future__ import annotations

import argparse
import statistics

import gymnasium
from matplotlib.figure import Figure
from tqdm import trange

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import Tensor, nn
from rushlight.distributions import Categorical

DISCOUNT = 0.99
TRACE_DECAY = 0.95  # At 0 an action is judged by the critic's next guess, and at 1 by the rewards alone.
RECENT = 20


def network(outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, outputs))


@torch.no_grad()
def play(world: gymnasium.Env, actor: nn.Module) -> tuple[Tensor, Tensor, Tensor, bool]:
    """Return an episode's states, the last included, its actions and rewards, and whether it ended in failure."""
    states, actions, rewards = [torch.tensor(world.reset()[0])], [], []
    failed = timed_out = False
    while not (failed or timed_out):
        actions.append(Categorical(logits=actor(states[-1])).sample().item())
        state, reward, failed, timed_out, _ = world.step(actions[-1])
        states.append(torch.tensor(state))
        rewards.append(reward)
    return torch.stack(states), torch.tensor(actions), torch.tensor(rewards), failed


def advantages_of(rewards: Tensor, values: Tensor, failed: bool) -> Tensor:
    """Estimate how much better each step turned out than the critic expected."""
    later = values[1:].clone()
    if failed:  # An episode that only ran out of time would have gone on earning.
        later[-1] = 0
    surprises = rewards + DISCOUNT * later - values[:-1]
    times = torch.arange(len(rewards))
    delays = times - times[:, None]
    return ((DISCOUNT * TRACE_DECAY) ** delays.abs()).triu() @ surprises


def train(world: gymnasium.Env, episodes: int) -> list[int]:
    """Take one step of learning after each episode, and return the episodes' lengths."""
    actor, critic = network(2), network(1)
    optimizer = torch.optim.Adam([{"params": actor.parameters(), "lr": 0.005}, {"params": critic.parameters()}], 0.02)
    lengths = []
    for _ in (progress := trange(episodes, unit="episode")):
        states, actions, rewards, failed = play(world, actor)
        values = critic(states).squeeze(1)
        advantages = advantages_of(rewards, values.detach(), failed)
        actor_loss = -(Categorical(logits=actor(states[:-1])).log_prob(actions) * advantages).mean()
        critic_loss = F.mse_loss(values[:-1], values[:-1].detach() + advantages)
        optimizer.zero_grad()
        (actor_loss + critic_loss).backward()
        optimizer.step()
        lengths.append(len(actions))
        progress.set_postfix_str(f"length {statistics.mean(lengths[-RECENT:]):.0f}", refresh=False)
    return lengths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.episodes < 1:
        parser.error("--episodes must be at least 1")

    torch.manual_seed(options.seed)
    with gymnasium.make("CartPole-v1") as world:
        world.reset(seed=options.seed)
        lengths = train(world, options.episodes)

    recent = lengths[-RECENT:]
    result = f"The last {len(recent)} episodes lasted {statistics.mean(recent):.0f} steps on average, of at most 500"
    figure = Figure(layout="constrained")
    figure.add_subplot(title=result, xlabel="episode", ylabel="steps").plot(lengths, ".")
    figure.savefig("cartpole.png")
    print(f"{result}\nSaved cartpole.png")


if __name__ == "__main__":
    main()
