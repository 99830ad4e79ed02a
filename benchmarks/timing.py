"""Timing side by side: each contender in turn, round after round, so that noise hits all alike."""

from __future__ import annotations

import gc
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

RESULTS: list[dict[str, Any]] = []


def once(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contenders: dict[str, Callable[[], Any]], *, rounds: int = 7) -> dict[str, float]:
    """The median seconds for one call of each. A turn lasts about 0.1 s, or three calls."""
    repeats = {name: _calls_per_turn(work) for name, work in contenders.items()}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            gc.collect()  # so that nobody pays for another's garbage
            time.sleep(0.12)  # or competes with another's idle threads, which spin for a while
            start = time.perf_counter()
            for _ in range(repeats[name]):
                work()
            times[name].append((time.perf_counter() - start) / repeats[name])
    return {name: statistics.median(each) for name, each in times.items()}


def _calls_per_turn(work: Callable[[], Any]) -> int:
    work()
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < 0.1:
        work()
        calls += 1
    return max(calls, 3)  # a single call would leave its garbage for someone else to free


def agree(results: dict[str, Any], *, tolerance: float = 1e-9) -> None:
    """Stop unless every contender gave the same numbers as the first."""
    expected, *_ = map(_flat, results.values())
    for name, result in results.items():
        np.testing.assert_allclose(
            _flat(result),
            expected,
            rtol=tolerance,
            atol=tolerance * np.abs(expected).max(),
            err_msg=f"{name} disagrees",
        )


def _flat(result: Any) -> Any:
    parts = result if isinstance(result, tuple) else [result]
    return np.hstack([np.asarray(part, float).ravel() for part in parts])


def compare(
    work: str,
    contenders: dict[str, Callable[[], Any]],
    target: float | None = None,
    *,
    per: int = 1,
    rounds: int = 7,
    builds: bool = False,
) -> float:
    """Check, race and report "stepgrad" against the rest. Each call holds `per` units of work."""
    results, first = {}, {}
    for name, run in contenders.items():
        start = time.perf_counter()
        results[name] = run()
        first[name] = time.perf_counter() - start
    agree(results, tolerance=1e-9 if per == 1 else 1e-5)  # rounding grows over many steps
    times = race(contenders, rounds=rounds)
    if builds:
        extra = [f"{name} {duration(max(first[name] - times[name], 0))}" for name in times]
        print(f"  to build: {', '.join(extra)}", flush=True)
    ours = times.pop("stepgrad") / per
    report(work, ours, {name: seconds / per for name, seconds in times.items()}, target)
    return ours


def peak_memory() -> float:
    """The most bytes that this process has held."""
    if sys.platform == "win32":
        return float("nan")
    if sys.platform == "linux":  # where getrusage would count the process that started this one
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def report(work: str, ours: float, peers: dict[str, float], target: float | None = None) -> None:
    """Print our time, each peer's, and the ratio to the fastest of them."""
    best = min(peers, key=peers.__getitem__)
    ratio = peers[best] / ours
    others = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
    verdict = "" if target is None else f"  (target {target:g}×: {_met(ratio >= target)})"
    print(f"{work}: {duration(ours)}; {others} → {ratio:,.2f}×{verdict}", flush=True)
    if target is not None:
        RESULTS.append({"work": work, "peer": best, "ratio": ratio, "target": target})


def report_limit(work: str, figure: float, limit: float, unit: str) -> None:
    print(f"{work}: {figure:.3g} {unit}  (limit {limit:g}: {_met(figure <= limit)})", flush=True)


def _met(met: bool) -> str:
    return "met" if met else "MISSED"
