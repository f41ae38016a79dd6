import streamlit as st

from mien.core.evaluation.study.faces import SYNTHETIC, before_and_after, heads_by
from mien.core.evaluation.study.report import html_report
from mien.core.evaluation.study.results import RECORDED
from mien.core.evaluation.study.story import Story
from mien.core.workflows.scene_example import GIVES_AWAY, scene_example
from mien.pages.parts.common import choice, errors_shown, next_step, page, plain
from mien.pages.parts.download import download_button
from mien.pages.parts.study_choice import chosen_study


def show_answer(story: Story) -> None:
    st.subheader("Does it work?", anchor=False)
    answer = story.answer()
    for column, (claim, figures) in zip(st.columns(len(answer), gap="large"), answer, strict=True):
        column.write(f"**{claim}** {figures}")
    st.caption(plain(" ".join([story.baseline(), *story.weaknesses])))


def show_before_and_after() -> None:
    titles = ("Before (these people are invented too)", "After: other people, the same expressions")
    for column, picture, title in zip(st.columns(2), before_and_after(), titles, strict=True):
        column.image(picture, title, width="stretch", output_format="JPEG")


def show_covers(story: Story) -> None:
    st.subheader("What each choice gives away", anchor=False)
    st.caption(SYNTHETIC)
    cards = story.cards()
    columns = list(st.columns(len(cards) + 1, border=True))
    scene = columns.pop(2)  # after the untouched photo and the portrait
    scene.write("**Mien: scene**")
    scene.image(scene_example(), width="stretch", output_format="JPEG")
    scene.write("Not scored in this study. It draws the portrait's heads.")
    scene.caption(GIVES_AWAY)
    for column, card in zip(columns, cards, strict=True):
        column.write(f"**{card.title}**")
        column.image(heads_by(card.method), width="stretch", output_format="JPEG")
        column.write(
            f"Emotion read: **{card.emotion:.0f}%**  \nPerson named: **{card.identity:.0f}%**, by the {card.attacker} attacker"
        )
        column.caption(card.gives_away)


with page(
    "Mien", "Mien gives each face in a photo or video to an invented person who wears the same expression."
):
    with st.container(), errors_shown():  # without the models, the words still stand
        show_before_and_after()
    words, covers, trade_off = st.container(), st.container(), st.container()
    st.subheader("Where the figures come from", anchor=False)
    with st.container():
        study = chosen_study()
        story = Story(study, choice("Data set", study.datasets, "tested"))
    st.caption(plain(study.provenance()))
    originals = study.name != RECORDED and st.checkbox("Put original faces in the report")
    download_button(
        "Download the report", lambda: html_report(study, originals), "mien-report.html", primary=True
    )
    with words:
        show_answer(story)
        next_step("anonymize", "try it on a photo")
    with trade_off:
        st.subheader("The trade-off", anchor=False)
        st.html(story.bars())
        st.caption(" ".join(f"The **{name}** attacker {does}." for name, does in story.attackers.items()))
    with covers, errors_shown():
        show_covers(story)
