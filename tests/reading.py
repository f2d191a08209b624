"""Fits that read a table in a chosen way, and plans put in terms of positions."""

from colsieve.engine.judge import judge
from colsieve.engine.scanner import Scanner
from colsieve.plan.plan import plan_of
from colsieve.rules import in_running_order
from colsieve.tables import as_table
from colsieve.threads import Threads


def fit_at(pace, threads, table, rules, keep=(), **options):
    table = as_table(table)
    with Threads(threads, cells_per_thread=1) as pool:
        keep = [table.names[position] for position in keep]
        rules = in_running_order(rules)
        return plan_of(rules, judge(Scanner(table, pool, pace), rules, keep=keep, **options))


def partners(plan):
    position_of = {name: position for position, name in enumerate(plan.names)}
    return {
        position: position_of.get(verdict.partner)
        for position, verdict in enumerate(plan)
        if verdict.dropped
    }


def outcomes(plan):
    """Each dropped position's rule and partner."""
    return {place: (plan.verdicts[place].rule, other) for place, other in partners(plan).items()}
