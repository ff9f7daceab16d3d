"""LCM, LCMfreq and LCMmax (Uno, Asai, Uchida and Arimura, 2003) over an occurrence table."""

from sqlmine.miners.lcm.miner import open_lcm

__all__ = ["open_lcm"]
