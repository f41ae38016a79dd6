"""Charts of training runs and studies."""

import html
from functools import cache

import altair as alt
import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mien.core.evaluation.study.cells import COMPARED, OTHER_SYSTEMS, RUN, THESIS_GAN
from mien.pages.parts.common import EMOTION, IDENTITY, MUTED
from mien.pages.parts.specs import Spec, as_spec, blank

_FAMILIES = {
    "Mien": ("#009E73", "star", 17),
    "Your runs": ("#56B4E9", "triangle-up", 15),
    "From landmarks": ("#CC79A7", "circle", 11),
    "Thesis's GAN": ("#7B3294", "cross", 12),
    "Other systems": ("#E69F00", "diamond", 11),
    "Clear and controls": (MUTED, "square", 10),
}

_WAYS = {"top": _FAMILIES["From landmarks"][0], "random": MUTED, "bottom": "#0072B2"}
_LABEL_ROOM = 13, 3.5  # points of the axes


@cache
def epoch_curve(measure: str) -> Spec:
    lines = (
        blank()
        .mark_line(point=True)
        .encode(
            alt.X("images:Q", title="Images").axis(format="~s", tickCount=4),
            alt.Y("value:Q", title=measure).scale(zero=False).axis(format=".3~r", tickCount=4),
            alt.Color("run:N", title=None).legend(orient="top", direction="vertical", labelLimit=0),
            tooltip=["run:N", "images:Q", alt.Tooltip("value:Q", format=".4g")],
        )
    )
    return as_spec(lines.properties(height=240))


@cache
def heat_map(kind: str, row_title: str, column_title: str, labelled: bool = True) -> Spec:
    """For a table of `row`, `column`, and `value` and `shade` in percent."""
    base = blank().encode(
        alt.X("column:N", title=column_title, sort=None).axis(
            labelAngle=0 if labelled else -90, labelOverlap=not labelled, labelExpr="split(datum.label, ' ')"
        ),
        alt.Y("row:N", title=row_title, sort=None).axis(
            labelLimit=260, labelOverlap=True, labelExpr="split(datum.label, ', ')"
        ),
        tooltip=["row:N", "column:N", alt.Tooltip("value:Q", format=".1f")],
    )
    scale = alt.Scale(
        domain=[0, 100],
        clamp=True,
        range=["#F4F4F4", EMOTION if kind == "emotion" else IDENTITY],
        interpolate="rgb",
    )
    chart = base.mark_rect().encode(color=alt.Color("shade:Q", scale=scale, legend=None))
    if labelled:
        chart += base.mark_text(fontSize=15).encode(
            text=alt.Text("value:Q", format=".0f"),
            color=alt.condition("datum.shade > 55", alt.value("white"), alt.value("black")),
        )
    return as_spec(chart.properties(height=300))


@cache
def against_k(title: str) -> Spec:
    colours = alt.Scale(domain=list(_WAYS), range=list(_WAYS.values()))
    lines = (
        blank()
        .mark_line(point=True)
        .encode(
            alt.X("k:Q", title="Landmarks, k")
            .scale(type="log", domain=[4, 68], nice=False)
            .axis(values=[4, 8, 12, 24, 40, 68]),
            alt.Y("value:Q", title=title).scale(zero=False).axis(tickCount=4),
            alt.Color("way:N", title=None, scale=colours).legend(orient="top"),
            tooltip=["way:N", "k:Q", alt.Tooltip("value:Q", format=".3~r")],
        )
    )
    return as_spec(lines.properties(height=260))


def _family(method: str) -> str:
    if "default" in method:
        return "Mien"
    named = {
        "landmarks": "From landmarks",
        RUN: "Your runs",
        THESIS_GAN: "Thesis's GAN",
        COMPARED: "Other systems",
    }
    return named.get(method, "Other systems" if method in OTHER_SYSTEMS else "Clear and controls")


def _labels(points: pd.DataFrame, curves: pd.DataFrame) -> pd.Series:
    """For the points that matter most first, and none that would touch another."""
    best = curves[curves.way == "top"]
    named = points[(points.privacy == 0) & ~points.method.isin(["landmarks", THESIS_GAN])]
    wanted = pd.concat(
        [
            named.title[named.method == RUN],
            named.title[named.title.str.startswith("Mien")],
            best.k.map("k = {:.0f}".format),
            named.title,
        ]
    )
    labels, taken = pd.Series("", points.index), list[np.ndarray]()
    for index, label in wanted[~wanted.index.duplicated()].items():
        place = points[["identity", "emotion"]].loc[[index]].to_numpy(float)[0]
        if all((np.abs(place - other) > _LABEL_ROOM).any() for other in taken):
            labels.loc[[index]] = label
            taken.append(place)
    return labels.map(html.escape)


def trade_off(points: pd.DataFrame, curves: pd.DataFrame, face_alone: bool) -> go.Figure:
    front, first = points[points.front].sort_values("identity"), points.iloc[0]
    figure = go.Figure(
        go.Scatter(
            x=front.identity,
            y=front.emotion,
            name="Pareto front",
            mode="lines",
            hoverinfo="skip",
            line={"color": MUTED, "shape": "hv", "width": 1.5},
        )
    )
    families, labels = points.method.map(_family), _labels(points, curves)
    for family, (colour, symbol, size) in _FAMILIES.items():
        shown = points[families == family]
        whiskers = {
            f"error_{axis}": {
                "array": shown[f"{kind}_high"] - shown[kind],
                "arrayminus": shown[kind] - shown[f"{kind}_low"],
                "color": "rgba(150,150,150,0.3)",
                "width": 0,
            }
            for axis, kind in (("x", "identity"), ("y", "emotion"))
        }
        figure.add_scatter(
            x=shown.identity,
            y=shown.emotion,
            name=family,
            mode="markers+text",
            text=labels[shown.index],
            hovertext=shown.title.map(html.escape),
            textposition=["top left" if named > 50 else "top right" for named in shown.identity],
            textfont={"size": 15},
            customdata=shown.index.tolist(),
            marker={
                "color": colour,
                "symbol": symbol,
                "size": [size / 2 if privacy else size for privacy in shown.privacy],
            },
            unselected={"marker": {"opacity": 0.8}, "textfont": {"color": MUTED}},
            hovertemplate="%{hovertext}<br>emotion %{y:.0f}%, identity %{x:.0f}%<extra></extra>",
            cliponaxis=False,
            **whiskers,
        )
    for portrait in (False, True):
        curve = points[
            (families == "Mien") & (points.method.str.contains("portrait") == portrait)
        ].sort_values("privacy")
        line = {"color": _FAMILIES["Mien"][0], "width": 1.5, "dash": "dash"}
        figure.add_scatter(
            x=curve.identity,
            y=curve.emotion,
            name="Privacy from 0 to 1",
            mode="lines",
            line=line,
            hoverinfo="skip",
            showlegend=portrait,
        )
    for way, curve in curves.groupby("way", sort=False):
        line = {"color": _WAYS[str(way)], "width": 2.5 if way == "top" else 1}
        figure.add_scatter(
            x=curve.identity,
            y=curve.emotion,
            name=f"{str(way).capitalize()} k",
            mode="lines",
            line=line,
            hoverinfo="skip",
        )
    if face_alone:
        figure.add_vline(
            points.identity_context[points.method == "default"].item(),
            line={"dash": "dash", "color": IDENTITY, "width": 1.5},
            annotation_text="hair and surround alone name this many",
            annotation_position="bottom left",
        )
    chance = {"line": {"dash": "dot", "color": MUTED, "width": 1}, "annotation_text": "chance"}
    figure.add_vline(first.identity_chance, annotation_position="bottom right", **chance)
    figure.add_hline(first.emotion_chance, annotation_position="bottom left", **chance)
    figure.add_annotation(x=first.identity_chance, y=100, text="ideal", ax=34, ay=16)
    figure.update_xaxes(
        title={"text": "Person named, % (lower is better)", "font": {"color": IDENTITY, "size": 17}},
        range=[-3, 104],
        tickfont={"size": 15},
        tickvals=list(range(0, 101, 20)),
    )
    figure.update_yaxes(
        title={"text": "Emotion read, % (higher is better)", "font": {"color": EMOTION, "size": 17}},
        range=[0, 106],
        tickfont={"size": 15},
    )
    return figure.update_layout(
        height=660,
        margin=dict(l=0, r=10, t=30, b=0),
        legend={"orientation": "h", "y": 1.01, "yanchor": "bottom", "font": {"size": 14}},
        dragmode=False,
    )
