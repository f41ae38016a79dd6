import re

from mien.core.base.models import ASSETS
from mien.core.evaluation.study import tables
from mien.core.evaluation.study.results import RECORDED, load_study

README = (ASSETS.parent / "README.md").read_text(encoding="utf-8")


def test_the_readmes_figures_are_the_recorded_ones():
    rows = re.findall(r"^\| ([^|]+) \|((?: \d+ \|){6})$", README, re.MULTILINE)
    printed = {title: re.findall(r"\d+", figures) for title, figures in rows}
    sets = [tables.points(load_study(RECORDED), name).set_index("title") for name in ("Yale", "London")]

    def recorded(title, *columns):
        return [f"{points.loc[title, column]:.0f}" for points in sets for column in columns]

    assert printed.pop("Guessing") == recorded("Clear photos", "emotion_chance", *["identity_chance"] * 2)
    assert len(printed) >= 4
    assert printed == {title: recorded(title, "emotion", "identity_face", "identity") for title in printed}
