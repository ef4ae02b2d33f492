"""Logs to report on, and a reader of pages."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import polars as pl

import modalhpo

DIGITS = Path(__file__).parents[2] / "theories" / "digits.csv"
DIGITS_OPTIONS = {"method": "optimizer", "maximize": "val_accuracy", "params": "lr,momentum"}
DIGITS_FLAGS = [DIGITS, *(f"--{flag}={value}" for flag, value in DIGITS_OPTIONS.items())]

HOSTILE = [
    "<script>document.title='run'</script><img src=x>",
    r"\input{none} $\bad{$ 50% a&b #1 ^~",
    '[red]"q"[/red] *b* _i_ `c` |x| [l](u)',
    "{{7*7}} \x1b[31m\x07\u202e\nnext &amp;",
    "_β--Größe 模型 www.example.org :x:",
]


def log(methods, trials=30, params=("lr", "depth"), step=0.3):
    """Each method is better than the one before."""
    random = np.random.default_rng(0)
    method = np.repeat(np.arange(len(methods)), trials)
    columns = {name: random.uniform(0, 1, len(method)).round(4) for name in params}
    score = (step * method + random.normal(0, 0.2, len(method))).round(4)
    return pl.DataFrame({"method": [methods[at] for at in method], **columns, "score": score})


def audited(frame, **options):
    params = [name for name in frame.columns[1:-1] if name != options.get("cost")]
    options = {"maximize": frame.columns[-1], "params": params or "none", "trials": 1} | options
    return modalhpo.audit(frame, method="method", **options)


def predictions(groups=("old", "young")):
    random = np.random.default_rng(0)
    rows = [
        (model, f"p{person}", int(random.random() < person / 30), groups[person % len(groups)])
        for model in range(8)
        for person in range(30)
    ]
    return pl.DataFrame(rows, ["model", "person", "guess", "group"], orient="row")


def retrained(frame, **options):
    columns = {"model": "model", "individual": "person", "prediction": "guess", "group": "group"}
    return modalhpo.multiplicity(frame, **columns, **options)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.texts, self.headline = [], [], None
        self.feed(html)
        self.tags = {tag for tag, _ in self.elements}
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)
        if self.headline is None and self.elements and self.elements[-1][0] == "h1":
            self.headline = data

    def charts(self, about=""):
        """Parsing fails on an SVG that is not well formed."""
        images = (a for tag, a in self.elements if tag == "img" and about in a["alt"])
        return [ElementTree.fromstring(unquote(a["src"].partition(",")[2])) for a in images]


def labels(chart):
    return [text.text for text in chart.findall(".//{*}text")]
