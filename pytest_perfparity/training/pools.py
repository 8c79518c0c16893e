"""Counting the GPUs of a job, and naming the slip behind a wrong count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pytest_perfparity.training.workload import Layout


@dataclass(frozen=True)
class Pool:
    """Identical workers. A training job is one worker; a split serving job has two pools."""

    layout: Layout
    workers: int = 1

    @classmethod
    def of(cls, layout: Layout, workers: int, dp_attention: bool) -> "Pool":
        """With DP attention the data-parallel ranks are the tensor-parallel GPUs again, and add none."""
        return cls(replace(layout, dp=1) if dp_attention else layout, workers)

    @property
    def gpus(self) -> int:
        return self.workers * self.layout.gpus


def miscounted_gpus(
    pools: Sequence[Pool], gpus: float, tolerance: float, whole_job: Sequence[Pool] = ()
) -> str | None:
    """Which slip in counting the GPUs of these pools gives that number: "as if dp were 1"."""

    def total(count: Callable[[Pool], int]) -> int:
        return sum(map(count, pools))

    def without(name: str) -> int:
        return total(lambda pool: pool.gpus // getattr(pool.layout, name))

    def times(name: str) -> int:
        return total(lambda pool: pool.gpus * getattr(pool.layout, name))

    likely = {f"{name} were 1": without(name) for name in ("dp", "tp", "pp", "cp")}
    likely |= {f"{name} added GPUs": times(name) for name in ("ep", "vpp")}
    likely["workers were 1"] = total(lambda pool: pool.layout.gpus)
    if len(whole_job) == 2:
        prefill, decode = (pool.gpus for pool in whole_job)
        likely |= {
            "all GPUs shared it": prefill + decode,
            "only prefill GPUs counted": prefill,
            "only decode GPUs counted": decode,
        }
    replica = max(pool.layout.gpus // pool.layout.dp for pool in pools)
    replicas = {
        f"each replica of {replica} GPUs were one GPU": total(
            lambda pool: pool.workers * pool.layout.dp
        )
    }

    right = total(lambda pool: pool.gpus)
    for slips in (likely, replicas, {"there were one GPU": 1}):
        if fitting := [
            words
            for words, count in slips.items()
            if count != right and abs(gpus - count) <= tolerance * count
        ]:
            return "as if " + ", or as if ".join(fitting)
    return None
