"""`ensemble@<name>`: average saved predictions, and write a results folder that stands alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.messages import not_among
from trimodal.pipeline.results.card import Card, SavedRun
from trimodal.pipeline.results.folder import write_folder
from trimodal.pipeline.results.result import Entry, Result
from trimodal.pipeline.study import Study
from trimodal.training.evaluation.ensembles import Chosen, ensemble
from trimodal.training.evaluation.predictions import Predictions


def run(study: Study, name: str) -> None:
    """Nothing is trained, and no feature is read."""
    if name not in study.params.ensembles:
        allowed = not_among(name, study.params.ensembles)
        raise TrimodalError(f"params.yaml has no ensemble {name!r}. {allowed}")
    settings, results = study.params.ensembles[name], study.root / "results"
    test = study.params.evaluate.test
    members = {each: Result.read(results / each, test=test) for each in settings.members}
    cards = {each: Card.read(results / each / "model") for each in settings.members}
    predictions, chosen = ensemble({k: v.predictions for k, v in members.items()}, settings)

    entries = [member.entry for member in members.values()]
    entry = Entry(
        name=name,
        model="ensemble",
        task=predictions.task,
        modalities=tuple(dict.fromkeys(each for it in entries for each in it.modalities)),
        parameters=sum(members[each.member].entry.parameters for each in chosen if each.fold == 0),
        devices=tuple(sorted({each for it in entries for each in it.devices})),
        synthetic=any(it.synthetic for it in entries),
        skipped=max(it.skipped for it in entries),
        has_context=any(it.has_context for it in entries),
        by_speaker=any(it.by_speaker for it in entries),
        paper=settings.paper,
        chosen=tuple(chosen),
    )
    weights = {
        (member, saved.fold, saved.seed): results / member / "model" / file
        for member, card in cards.items()
        for _, saved, file in card.runs()
    }
    card = _card(cards, chosen, predictions)
    write_folder(results / name, Result(entry, predictions), card, weights)


def _card(cards: Mapping[str, Card], chosen: Sequence[Chosen], predictions: Predictions) -> Card:
    folds, firsts = np.unique(predictions.folds, return_index=True)

    def runs_of(member: str) -> tuple[SavedRun, ...]:
        own = (each for each in chosen if each.member == member)
        return tuple(SavedRun(each.fold, each.seed, each.weight / len(folds)) for each in own)

    return Card(
        predictions.task,
        tuple(predictions.thresholds[firsts].mean(0).tolist()),
        {feature: recipe for card in cards.values() for feature, recipe in card.recipes.items()},
        tuple(replace(card.members[0], name=k, runs=runs_of(k)) for k, card in cards.items()),
    )
