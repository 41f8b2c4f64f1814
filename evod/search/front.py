"""Ranking by the front of error against connections."""

from evod.search.ranking import Ranking


class FrontRanking(Ranking):
    """Members by their front, and within a front the least crowded first."""
