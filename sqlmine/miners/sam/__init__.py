"""SaM (Borgelt and Wang) as SQL. Python drives the rounds; the statements are in sql/sam/."""

from sqlmine.miners.sam.miner import open_sam

__all__ = ["open_sam"]
