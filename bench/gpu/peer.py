"""Times the network in PyTorch with CUDA graphs, for bench/gpu, which runs it.

Usage: peer.py WORKLOAD.json. Prints one JSON line for each variant, batch size
and number of streams. A graph holds the copy in, the network and the copy out.
Inputs wait ready in pinned memory and scores are left there, so PyTorch is
spared the packing and the last copy that tweetner's figures include.
"""

import base64
import json
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier, Lock
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Json = dict[str, Any]
Forward = Callable[[Tensor, Tensor, Tensor], Tensor]
VARIANTS = ["float16", "float16, torch.compile", "int8, torch.compile"]
ACTIVATIONS: list[Callable[[Tensor], Tensor]] = [torch.positive, torch.relu, functional.leaky_relu, torch.tanh]
MIN_AGREEMENT = 0.97


def decode(text: str, dtype: torch.dtype) -> Tensor:
    return torch.frombuffer(bytearray(base64.b64decode(text)), dtype=dtype)


class Layer:
    """A window layer in float16 or int8, its outputs padded to suit tensor cores."""

    def __init__(self, spec: Json, int8: bool, device: str) -> None:
        self.spec, self.int8 = spec, int8
        dtype = torch.int8 if int8 else torch.float16
        spare = -spec["Out"] % 16

        def vector(name: str, dtype: torch.dtype) -> Tensor:
            return torch.tensor(spec.get(name) or [0] * spec["Out"], dtype=dtype, device=device)

        weights = torch.tensor(spec["W"], dtype=dtype, device=device).view(-1, spec["Out"])
        self.weights = functional.pad(weights, (0, spare)).t().contiguous()
        self.border = torch.tensor(spec["Border"] or [0] * spec["In"], dtype=dtype, device=device)
        self.bias = functional.pad(vector("Bias", torch.int32) if int8 else vector("B", dtype), (0, spare))
        self.scale, self.gain, self.keep, self.shift = (vector(name, torch.float32) for name in ("Scale", "Gain", "Keep", "Shift"))

    def window(self, x: Tensor, post: Tensor) -> Tensor:
        half, step = self.spec["Width"] // 2, self.spec["Dilation"]
        parts = [
            torch.where((post.roll(-d) == post)[:, None], x.roll(-d, 0), self.border) if d else x for d in range(-half * step, half * step + 1, step)
        ]
        return torch.cat(parts, 1) if half else x

    def apply(self, x: Tensor, post: Tensor, last: bool) -> Tensor:
        out, activate = self.spec["Out"], ACTIVATIONS[self.spec["Activation"]]
        if not self.int8:
            y = activate(functional.linear(self.window(x, post), self.weights, self.bias))[:, :out]
            return x + y if self.spec["Residual"] else y
        y = activate((torch._int_mm(self.window(x, post), self.weights.t()) + self.bias)[:, :out] * self.scale)
        if last:
            return y
        if self.spec["Gain"]:
            y = y * self.gain
        if self.spec["Residual"]:
            y = y + x * self.keep
        y = y + self.shift
        return y.round().clamp(-128, 127).to(torch.int8)


def network(work: Json, int8: bool, device: str) -> Forward:
    scale = torch.tensor(work["Float"]["InputScale"], dtype=torch.float16, device=device)
    hot = decode(work["Hot"], torch.int8).view(-1, len(scale)).to(device)
    layers = [Layer(spec, int8, device) for spec in work["Int8" if int8 else "Float"]["Layers"]]

    def forward(rows: Tensor, post: Tensor, cold: Tensor) -> Tensor:
        x = torch.where((rows >= 0)[:, None], hot[rows.clamp(min=0)], cold[(~rows).clamp(min=0)])
        if not int8:
            x = x * scale
        for layer in layers:
            x = layer.apply(x, post, layer is layers[-1])
        return x.float().contiguous()

    return forward


def split(packed: Tensor, size: int, dim: int) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the row numbers, post numbers and cold rows that a batch's bytes hold."""
    numbers = packed[: 8 * size].view(torch.int32)
    return numbers[:size], numbers[size:], packed[8 * size :].view(-1, dim)


class Graph:
    """One batch, host to host, captured on its own stream."""

    def __init__(self, forward: Forward, batch: Json, size: int, dim: int) -> None:
        self.tags = decode(batch["Tags"], torch.int32)
        self.packed = decode(batch["Packed"], torch.int8).pin_memory()
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            self.scores = forward(*split(self.packed.cuda(), size, dim)).cpu().zero_().pin_memory()
        with torch.cuda.graph(self.graph, stream=self.stream):
            on_card = self.packed.cuda(non_blocking=True)
            self.scores.copy_(forward(*split(on_card, size, dim)), non_blocking=True)


def rate(graphs: list[Graph], seconds: float) -> float:
    """Tokens a second, with each graph started again as soon as it is done."""
    tokens, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        for g in graphs:
            g.stream.synchronize()
            torch.cuda.set_stream(g.stream)
            g.graph.replay()
            tokens += len(g.tags)
    torch.cuda.synchronize()
    return tokens / (time.perf_counter() - start)


def measure(path: Path, variant: str, size: str, ready: Barrier, card: Lock) -> list[Json]:
    """Compiles beside the other variants, then has the card to itself."""
    try:
        work = json.loads(path.read_bytes())
        forward = network(work, variant.startswith("int8"), "cuda")
        if "compile" in variant:
            forward = torch.compile(forward, mode="max-autotune-no-cudagraphs", dynamic=False)
        graphs = [Graph(forward, b, int(size), len(work["Float"]["InputScale"])) for b in work["Batches"][size]]
    finally:
        ready.wait()
    with card:
        rate(graphs, work["Seconds"])
        rates = {n: [rate(graphs[:n], work["Seconds"]) for _ in range(work["Runs"])] for n in (1, len(graphs))}
    same = torch.cat([g.scores[: len(g.tags)].argmax(1) == g.tags for g in graphs]).float().mean().item()
    if same < MIN_AGREEMENT:
        raise RuntimeError(f"{variant} gives tweetner's tag for only {same:.1%} of tokens")
    return [{"System": f"PyTorch {torch.__version__}, {variant}", "Batch": int(size), "Workers": n, "Rates": r} for n, r in rates.items()]


def main() -> None:
    path = Path(sys.argv[1])
    jobs = [(variant, size) for variant in VARIANTS for size in sorted(json.loads(path.read_bytes())["Batches"], key=int)]
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as shared, ProcessPoolExecutor(len(jobs), spawn) as pool:
        ready, card = shared.Barrier(len(jobs)), shared.Lock()
        for job in [pool.submit(measure, path, variant, size, ready, card) for variant, size in jobs]:
            for row in job.result():
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
