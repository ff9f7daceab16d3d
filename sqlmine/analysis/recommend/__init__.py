"""Recommendations for baskets, from the rules of a stored result.

rules.py ranks the rules, baskets.py streams the baskets, trees.py matches the two, and
recommender.py makes rows of the matches.
"""

from sqlmine.analysis.recommend.recommender import Recommender

__all__ = ["Recommender"]
