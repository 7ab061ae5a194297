"""R's loss "exponential", which grows differently from "logit" but is judged alike."""

from .logit import Logit


class Exponential(Logit):
    """With over two classes (SAMME), every class has a score."""

    engines = ("r",)

    @property
    def width(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1
