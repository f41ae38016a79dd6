"""A study's result in plain words. The Overview and the report both tell it."""

from dataclasses import dataclass

import jinja2
import pandas as pd

from mien.core.base.models import ASSETS
from mien.core.evaluation.study import tables
from mien.core.evaluation.study.cells import ATTACKERS, CLEAR, PORTRAIT
from mien.core.evaluation.study.results import Study

TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(ASSETS), autoescape=True)
FACE = "default"
_CARDS = {
    CLEAR: ("Untouched", "The face, hair, body and place."),
    PORTRAIT: ("Mien: portrait", "The expression and the head's pose. Choose it to publish."),
    FACE: ("Mien: face replaced", "Hair, body and place, which link photos of one sitting."),
    "blur": ("Blur, for comparison", "Hair, body, place and the face's outline."),
}
_ATTACKERS = ATTACKERS | {
    "informed": "anonymizes known photos of everyone, with another key"
}  # to stand alone
_SHARES = ((0.6, "most"), (0.25, "some"))


@dataclass(frozen=True)
class Card:
    method: str
    title: str
    gives_away: str
    emotion: float
    identity: float
    attacker: str  # the most successful one, whose rate `identity` is


class Story:
    def __init__(self, study: Study, dataset: str) -> None:
        self.dataset, self.weaknesses = dataset, tables.weaknesses(study, dataset)
        self._points = tables.points(study, dataset).drop_duplicates("method").set_index("method")
        self._clear = self._points.loc[CLEAR]
        self.attackers = {name: _ATTACKERS[name] for name in tables.attackers_of(study)}

    def answer(self) -> list[tuple[str, str]]:
        """For each cover, a claim and its figures."""
        return [
            (
                f"{subject} {self._share(point, 'emotion')} of the emotion and {self._share(point, 'identity')} of the identity.",
                f"The emotion is read {point.emotion:.0f}% of the time, and the person is named {point.identity:.0f}% of the time. "
                f"That is by the most successful attacker ({point.worst_attacker}), who {_ATTACKERS[str(point.worst_attacker)]}.",
            )
            for subject, point in (
                ("A portrait keeps", self._points.loc[PORTRAIT]),
                ("A photo with its face replaced keeps", self._points.loc[FACE]),
            )
        ]

    def baseline(self) -> str:
        clear = self._clear
        return (
            f"Measured on {clear.people} people of {self.dataset}, with photos that judges and attackers had not seen. "
            f"Untouched, the emotion is read {clear.emotion:.0f}% of the time, and the {clear.worst_attacker} attacker names "
            f"{clear.identity:.0f}%. Guessing reads {clear.emotion_chance:.0f}% of the emotions and names {clear.identity_chance:.0f}% of the people."
        )

    def cards(self) -> list[Card]:
        return [
            Card(method, title, gives_away, point.emotion, point.identity, point.worst_attacker)
            for method, (title, gives_away) in _CARDS.items()
            for point in [self._points.loc[method]]
        ]

    def bars(self) -> str:
        """The trade-off as HTML, which wraps on a phone and prints."""
        titles = {method: title for method, (title, _) in _CARDS.items()}
        points = self._points.filter([*_CARDS, "pixelate", "grey"], axis="index")
        points = points.assign(title=[titles.get(method, title) for method, title in points.title.items()])
        return TEMPLATES.get_template("bars.html").render(points=points.to_dict("records"))

    def _share(self, point: pd.Series | pd.DataFrame, kind: str) -> str:
        """Of the way from guessing to untouched photos."""
        chance = self._clear[f"{kind}_chance"]
        if self._clear[kind] <= chance:
            return "an unknown share"
        share = (point[kind] - chance) / (self._clear[kind] - chance)
        return next((words for least, words in _SHARES if share >= least), "little")
