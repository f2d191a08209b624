"""A plan for rows that arrive in batches and are not kept."""

from colsieve.incremental.ledger import Ledger

__all__ = ["Ledger"]
