import csv
import json
import math
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from unittest.mock import Mock

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import obbyrl
from obbydsl import load_level, parse_level
from obbydsl.compile import compile_levels
from obbydsl.errors import ObbyError
from obbydsl.routes import RouteLabeller
from obbydsl.scene.training import MomentsParameters
from obbyrl.objectives.priors import prior_moments
from obbyrl.report import (
    Chart,
    Section,
    Table,
    charts,
    estimate_cell,
    load_study,
    measures,
    measures_table,
    style,
    write_report,
)
from obbyrl.report.backdrop import Backdrop
from obbyrl.report.densities import prior_density
from obbyrl.report.estimates import Estimate, band, estimate, estimate_ratio
from obbyrl.report.grouping import group_runs, label_groups
from obbyrl.report.seeds import Seed
from obbyrl.report.writing import FIGURES
from small_runs import ROLLOUT, SMALL, STROLL

NAME = "=1+1 <script>é</script> $x_$"
OPTIONS = {**SMALL, "steps": 4 * ROLLOUT, "device": "cpu", "threads": 1}


def level(goal="ahead: 0"):
    text = STROLL.replace('"Stroll"', json.dumps(NAME)).replace("ahead: 0", goal)
    return parse_level(text.replace("(12, 1, 12)", "(12, 1, 2)"))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for seed in (0, 1):
        obbyrl.train(level(), folder / f"near-{seed}", seed=seed, **OPTIONS)
    obbyrl.train(level("ahead: 40"), folder / "far", objective="moments:order=2", **OPTIONS)
    return folder


@pytest.fixture(scope="module")
def study(runs):
    return load_study([runs], episodes=40, device="cpu")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_an_interval_by_hand():
    margin = 4.302653 * 1 / math.sqrt(3)  # Student's t for two degrees of freedom.
    found = estimate([9, None, 10, 11])
    assert (found.mean, found.seeds) == (10, 3)
    assert found.interval == pytest.approx((10 - margin, 10 + margin))
    assert estimate([0.5, 1.0], bounds=(0, 1)).interval == (0, 1)
    assert estimate([None, 4]) == Estimate(4, None, 1)
    assert estimate([None]) is None


def test_a_ratios_interval_covers_the_truth_95_times_in_100():
    random = np.random.default_rng(0)
    draws = [(random.normal(300, 60, 5), random.normal(100, 5, 5)) for _ in range(2000)]
    intervals = [estimate_ratio(*draw).interval for draw in draws]
    assert np.mean([low < 3 < high for low, high in intervals]) == pytest.approx(0.95, abs=0.015)
    assert estimate_ratio([6, None], [1, 3]) == Estimate(3, None, 1)
    assert estimate_ratio([2, 2], [1, 1]) == Estimate(2, (2, 2), 2)
    assert estimate_ratio([None], [1]) is estimate_ratio([1], [0]) is None


def test_a_mean_curve_ends_with_its_shortest_seed():
    mean = band([np.array([[0, 10], [0, 1.0]]), np.array([[0, 5, 20], [0, 2, 8.0]])])
    assert mean.steps.tolist() == [0, 5, 10]
    assert mean.mean.tolist() == [0, (0.5 + 2) / 2, (1 + 4) / 2]


@pytest.mark.parametrize(
    "prior",
    [
        {"rate": 2},
        {"prior": "truncated_exponential", "rate": 0.5, "high": 3},
        {"prior": "gamma", "shape": 3, "rate": 2},
        {"prior": "uniform", "low": 1, "high": 3},
        {"prior": "beta", "alpha": 2, "beta": 5, "low": 1},
        {"prior": "histogram", "bins": (3, 0, 1), "low": 0.5},
    ],
)
def test_the_prior_that_is_drawn_is_the_one_that_is_trained_towards(prior):
    parameters, grid = MomentsParameters(**prior), np.linspace(0, 30, 100_001)
    density = prior_density(parameters, grid)
    moments = [np.trapezoid(density * grid**power, grid) for power in range(5)]
    assert moments == pytest.approx([1, *prior_moments(parameters)], rel=2e-3)


def test_the_table_holds_what_evaluation_gives(runs, study):
    ((near, far),) = [each.configurations for each in study.levels]
    assert (near.label, far.label) == ("bonus, layout 1", "moments order=2, layout 2")
    direct = [obbyrl.evaluate(runs / f"near-{n}", episodes=40, device="cpu")[0] for n in (0, 1)]
    for measure in measures.RESULTS:
        values = [getattr(each, measure.key) for each in direct]
        assert near.estimate(measure).mean == pytest.approx(sum(values) / 2)
    assert far.estimate(measures.SUCCESS).mean == 0
    for measure in (measures.DTW, measures.ROUTES, measures.EARLY_CELLS):
        assert far.as_json()[measure.key] is None
    assert len(far.portrait.cells) == far.estimate(measures.CELLS).mean > 0


def test_a_level_is_compiled_and_surveyed_once_for_all_its_seeds(runs, monkeypatch):
    compiling, surveying = Mock(wraps=compile_levels), Mock(wraps=RouteLabeller)
    monkeypatch.setattr("obbyrl.evaluation.episodes.compile_levels", compiling)
    monkeypatch.setattr("obbyrl.evaluation.summary.RouteLabeller", surveying)
    load_study([runs / "near-0", runs / "near-1"], episodes=40, device="cpu")
    assert (compiling.call_count, surveying.call_count) == (1, 1)


def test_an_interval_ends_at_what_the_level_allows(study):
    near, _ = study.levels[0].configurations
    assert near.bounded(measures.ROUTES).bounds == near.bounded(measures.DISTINCT).bounds == (1, 1)
    assert near.bounded(measures.LENGTH).bounds == (0, level().time_limit * 15)

    seeds = [Seed(None, {measures.ROUTES.key: routes}, [], None) for routes in (40, 47)]
    varied = replace(near, seeds=seeds, ceilings={measures.ROUTES.key: 48})
    assert varied.estimate(measures.ROUTES).interval == (1, 48)
    assert measures_table([varied], [measures.ROUTES]).cells[0][-1].interval.endswith(" 48.00")


def test_a_large_levels_image_lies_where_its_polygons_would(monkeypatch):
    def drawn():
        backdrop, figure = Backdrop(load_level("lava_field")), Figure((4, 4), 300)
        backdrop.draw(figure.add_axes((0, 0, 1, 1)), backdrop.frame(np.array([[90.0, 30.0]])))
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba()) / 255, len(figure.axes[0].images)

    polygons, images = drawn()
    assert images == 0
    monkeypatch.setattr("obbyrl.report.backdrop.MOST_VECTOR_PARTS", 0)
    painted, images = drawn()
    assert images == 1
    assert np.abs(painted - polygons).mean() < 0.1 * np.abs(1 - polygons).mean()


def test_a_figure_that_is_not_available_is_not_plotted(study):
    dtw = charts.results(study.levels[0].configurations).axes[2]
    assert [text.get_text() for text in dtw.texts] == ["not available"]
    assert max(max(line.get_ydata()) for line in dtw.lines) < 0.5


def test_the_page_stands_alone_and_users_text_stays_text(study, tmp_path):
    write_report(study, tmp_path / "a.html", title="</title><b>")
    page = Page(tmp_path / "a.html")
    assert "script" not in page.tags
    assert (page.texts.count(NAME), page.texts.count("</title><b>")) == (1, 2)
    assert page.texts.count("not available") == 3
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"] * 7

    pictures = sorted((tmp_path / "a-files").glob("*.png"))
    assert len(pictures) == 7
    for picture in pictures:
        assert np.asarray(Image.open(picture).convert("L")).std() > 10
        assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    with (tmp_path / "a-files/runs.csv").open(encoding="utf-8") as file:
        *_, far = csv.DictReader(file)
    assert (far["level"], far["success_rate"], far["dtw"]) == (f"'{NAME}", "0.0", "")


def test_copies_unfinished_and_damaged_runs_never_join_a_mean(runs, tmp_path):
    for name in ("a", "copy", "damaged", "stopped"):
        shutil.copytree(runs / "near-0", tmp_path / name)
    next((tmp_path / "damaged").rglob("latest.*")).write_bytes(b"junk")
    for pattern in ("latest.*", "step-*2048.*"):
        next((tmp_path / "stopped").rglob(pattern)).unlink()
    obbyrl.create_run(level(), tmp_path / "unstarted")
    left_out = []
    (groups,) = group_runs(sorted(tmp_path.iterdir()), left_out).values()
    assert label_groups(groups) == ["bonus", "bonus (unfinished)"]
    assert [len(group.sources) for group in groups] == [1, 1]
    reasons = [re.search("repeats|is damaged|no checkpoint", reason)[0] for reason in left_out]
    assert reasons == ["repeats", "is damaged", "no checkpoint"]
    with pytest.raises(ObbyError, match=r"no run can be reported on: .* is damaged"):
        load_study([tmp_path / "damaged"])


def test_a_damaged_early_checkpoint_costs_only_its_paths(runs, study, tmp_path):
    shutil.copytree(runs / "near-0", tmp_path / "run")
    min(tmp_path.rglob("step-*")).write_bytes(b"junk")
    damaged = load_study([tmp_path], episodes=40, device="cpu")
    (kept,), whole = damaged.levels[0].configurations, study.levels[0].configurations[0]
    assert kept.seeds[0].figures == whole.seeds[0].figures
    assert len(kept.portrait.early_paths) == len(whole.portrait.early_paths) * 3 / 4
    assert ["is damaged" in reason for reason in damaged.left_out] == [True]


def test_a_curriculums_search_counts_in_the_budget(study, tmp_path):
    run = obbyrl.train(level(), tmp_path / "run", curriculum=True, **OPTIONS)
    guided = load_study([run.folder], episodes=40, device="cpu")
    write_report(guided, tmp_path / "a.html", without=FIGURES)
    (direct,) = obbyrl.evaluate(run, episodes=40, device="cpu")
    assert direct.search_steps > 0
    assert {"Steps searched", f"{direct.search_steps:,}"} <= set(Page(tmp_path / "a.html").texts)
    assert study.levels[0].budget == (measures.STEPS,)


def test_a_study_adds_sections_of_its_own(tmp_path):
    def draw():
        figure = Figure((2, 1))
        figure.subplots().plot([0, 1])
        return figure

    table = Table(["Agent", "<i>"], [["<u>", estimate_cell(measures.LENGTH, [9, None, 10, 11])]])
    blocks = ["<p>", table, Chart("line", "Up", "<a>", draw), Chart("none", "No", "", lambda: None)]
    write_report(None, tmp_path / "a.html", sections=[Section("Mine", blocks)])
    page = Page(tmp_path / "a.html")
    shown = [text for text in page.texts if text]
    cells = ["<u>", "10.0", "7.5 \N{EN DASH} 12.5", "3 of 4 seeds"]
    assert shown[shown.index("Mine") + 1 : -2] == ["<p>", "Agent", "<i>", *cells, "Up.", "<a>"]
    assert sorted(path.name for path in (tmp_path / "a-files").iterdir()) == [
        "line.pdf",
        "line.png",
    ]


def test_an_ablation_is_named_by_what_each_run_changed(runs):
    ((base,),) = group_runs([runs / "near-0"], []).values()
    changes = [{}, {"clip": 0.5}, {"epochs": 3}, {"kl_weight": 30}, {"anneal": False}]
    groups = [replace(base, traits=base.traits | change) for change in changes]
    assert label_groups(groups) == [
        "bonus",
        "bonus, clip=0.5",
        "bonus, epochs=3",
        "bonus, kl_weight=30",
        "bonus, anneal=false",
    ]
    assert label_groups([groups[0], groups[2]]) == ["bonus, epochs=1", "bonus, epochs=3"]


def test_a_key_of_long_names_stays_clear_of_the_curves(study):
    near = study.levels[0].configurations[0]
    with matplotlib.style.context(["default", style.STYLE]):
        figure = charts.curves([replace(near, label="a_setting=1, " * 20)] * 8)
        FigureCanvasAgg(figure).draw()
    (key,) = figure.subfigs[0].legends
    assert key.get_window_extent().y1 < figure.axes[0].get_window_extent().y0
