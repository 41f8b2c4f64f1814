"""An encoding whose genotypes develop into networks."""

from abc import abstractmethod
from functools import lru_cache

from evod.core.encoding import Encoding
from evod.networks.network import Network
from evod.networks.settings import LearningSettings
from evod.networks.task import Task


class NetworkEncoding(Encoding):
    def __init__(self, settings: LearningSettings, task: Task) -> None:
        super().__init__(settings.search)
        self.settings, self.task = settings, task
        self.develop = lru_cache(maxsize=256)(self._develop)

    @abstractmethod
    def _develop(self, genotype: str) -> Network:
        """The genotype's network, less the units that cannot reach an output.

        Raises `InputError` if the text is not a genotype.
        """

    def identity(self, genotype: str) -> Network:
        return self.develop(genotype)

    def size(self, genotype: str) -> int:
        return self.develop(genotype).connections
