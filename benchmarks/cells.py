"""Times one job on one table, in each container, against its peers."""

from collections import defaultdict
from functools import partial

import numpy as np

from benchmarks.forms import HEADINGS
from benchmarks.measure import answer_and_seconds, peak_extra_bytes
from benchmarks.results import figure, marked, milliseconds

LEAST_BYTES = 10e6  # smaller tables have no targets


def compare(job, case, forms, containers, faults, with_peers):
    """One row of a grid: the peers, then in each container our time and lead on the fastest."""
    has_targets = case.any_size or forms.bytes >= LEAST_BYTES
    peers = [
        p for p in job.peers if with_peers and p.suits(forms) and (case.headline or not p.slow)
    ]
    where = f"{job.name}, {case.name}"
    known, shortfalls, cells = {}, defaultdict(list), []
    for container in containers:
        table = getattr(forms, container)
        prepared = [job.prepare(table)] if job.prepare else []
        ours = partial(job.ours, table, *prepared)
        ours()  # compiles
        answer, seconds = answer_and_seconds(ours)
        leads, missed = [], False
        for peer in peers:
            key = peer.name, peer.form or container
            if key not in known:
                known[key] = answer_and_seconds(
                    partial(peer.run, getattr(forms, key[1]), *prepared)
                )
            their_answer, their_seconds = known[key]
            if their_answer is not None and not np.array_equal(their_answer, answer):
                faults.disagreements.append(f"{where}, {HEADINGS[container]}, with {peer.name}")
            is_headline = case.headline and container == "column_major"
            target = (is_headline and peer.headline) or peer.target
            lead = their_seconds / seconds
            if has_targets and target and lead < target:
                shortfalls[f"{target:.3g}x {peer.name}"].append(
                    f"{HEADINGS[container]} {lead:.2g}x"
                )
                missed = True
            if not peer.is_floor:
                leads.append(lead)
        if job.memory and forms.is_array and container in ("column_major", "row_major"):
            extra, budget = peak_extra_bytes(ours) or 0, job.memory(forms.bytes)
            if extra > budget:
                over = f"{HEADINGS[container]} {extra / 1e6:,.0f} MB"
                shortfalls[f"{budget / 1e6:,.0f} MB of memory"].append(over)
        cell = milliseconds(seconds)
        if leads:
            cell += f", {figure(min(leads))}x"
        cells.append(marked(cell, missed))
    for target, found in shortfalls.items():
        faults.missed.append(f"{where}, target {target}: {'; '.join(found)}")
    others = [f"{name} {milliseconds(seconds)}" for name, seconds in _best_of_each(known).items()]
    return ["; ".join(others), *cells]


def _best_of_each(known):
    """Each peer's best time in any container, fastest first."""
    best = {}
    for (name, _), (_, seconds) in sorted(known.items(), key=lambda item: item[1][1]):
        best.setdefault(name, seconds)
    return best
