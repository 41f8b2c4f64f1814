"""The pages about experiments and individuals."""

from typing import Any

from flask import Blueprint, Response, abort, request

from evod.api.predictor import Predictor
from evod.core.errors import InputError
from evod.ui import models
from evod.ui.overview import groups
from evod.ui.site import is_brief, render, site, state, stream
from evod.views.experiment import ExperimentView
from evod.views.individual import IndividualView
from evod.views.study import StudyView, studies

routes = Blueprint("pages", __name__)


@routes.get("/")
def overview() -> Response:
    try:
        lab = site().lab
    except InputError as error:
        return render("waiting.html", 202, message=str(error))
    rows = lab.status()
    return render("overview.html", rows=rows, groups=groups(rows), space=lab.space())


@routes.get("/experiment", defaults={"tab": "progress"})
@routes.get("/experiment/<any(population, evolution, inputs, failures, settings):tab>")
def experiment(tab: str) -> Response:
    name = request.args["name"]
    if site().lab.experiments(name)[0].name != name:  # A series or a study.
        return compare()
    view = _view()
    return stream("experiment.html", view=view, tab=tab, state=state(view.status))


@routes.get("/compare")
def compare() -> Response:
    if not (names := request.args.getlist("name")):
        abort(400, "Tick the experiments to compare, in the list of all of them.")
    statuses = {row["name"]: row for row in site().lab.status()}
    variants = site().lab.variants(names)
    now = state(*(statuses[one.name] for seeds in variants.values() for one in seeds))

    def compared() -> list[StudyView]:
        return studies(
            {
                title: [site().view(one, statuses[one.name]) for one in seeds]
                for title, seeds in variants.items()
            }
        )

    found = [] if is_brief() else site().keep(("compare", *names), now, compared)
    return stream("compare.html", names=names, studies=found, state=now)


@routes.get("/individual")
def individual() -> Response:
    view, one = _individual()
    return render("individual.html", view=view, one=one, state=state(view.status))


@routes.get("/individual/model")
def model() -> Response:
    view, one = _individual()
    context: dict[str, Any] = {
        "view": view,
        "one": one,
        "fields": [],
        "answer": None,
        "fault": None,
    }
    if not is_brief() and one.model:
        context |= {"fields": (fields := models.fields(one.model, request.args))}
        try:
            if "try" in request.args:
                context["answer"] = models.answer(Predictor(one.model), fields)
        except InputError as error:
            context["fault"] = str(error)
    return render("model.html", formats=models.FORMATS, **context)


@routes.get("/individual/download")
def download() -> Response:
    view, one = _individual()
    return models.download(site().lab[view.name], one.id, request.args["format"])


def _view() -> ExperimentView:
    found = site().lab[request.args["name"]]
    return site().view(found, found.status())


def _individual() -> tuple[ExperimentView, IndividualView]:
    """With no `id`, the winner."""
    view, id_ = _view(), request.args.get("id", type=int)
    if id_ is None and request.args.get("id"):
        abort(400, "An individual's id is a whole number.")
    key = view.name, id_
    return view, site().keep(key, view, lambda: IndividualView(view.experiment, id_))
