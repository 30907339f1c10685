"""What every peer's script does: choose its best setting, then time some runs and print a JSON line for each."""

import gc
import json
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

# Does one run's work and returns how many posts or tokens that was. Run 0 is the trial, and may be shorter.
Work = Callable[[int], int]


def runs() -> int:
    return int(sys.argv[1])


def posts_by_run(path: str) -> list[list[str]]:
    """Share a file's posts between the trial and the runs, so that no run sees a post twice."""
    posts = Path(path).read_bytes().decode().split("\n")[:-1]
    size = len(posts) // (runs() + 1)
    return [posts[start : start + size] for start in range(0, size * (runs() + 1), size)]


def measure(work: Work, run: int) -> dict[str, float]:
    cpu, wall = time.process_time(), time.perf_counter()
    count = work(run)
    return {"Count": count, "CPU": time.process_time() - cpu, "Wall": time.perf_counter() - wall}


def report(name: str, settings: Mapping[str, Work]) -> None:
    def speed(setting: str) -> float:
        trial = measure(settings[setting], 0)
        return trial["Count"] / trial["CPU"]

    speed(next(iter(settings)))  # warms the caches, so that the first setting is not at a disadvantage
    gc.freeze()  # so that no run pays for a collection that walks the loaded model
    best = max(settings, key=speed) if len(settings) > 1 else next(iter(settings))
    for run in range(1, runs() + 1):
        print(json.dumps({"Name": name, "Setting": best, **measure(settings[best], run)}))
