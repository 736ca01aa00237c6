"""How well the model predicts rows that it has not seen, in the terms of the response's field."""

from rankdex.core.validation.results import Errors, HeldOut, Method
from rankdex.core.wording import counted
from rankdex.report.summary import Summary
from rankdex.report.wording.units import Units
from rankdex.report.words import METHODS, fixed, named, percent

WORTH_SAYING = 0.03  # a smaller share of the held-out error is within its noise
RANKING_NOISE = 0.01  # and so is a smaller difference in AUC or concordance
NEXT_TO_NOTHING = 0.002  # of the error without the columns: two exact fits differ by less
NOT_MEASURED = "Not measured: this run skipped the test on rows that the model has not seen."
_BASELINES: tuple[Method, ...] = ("boosting", "lasso", "least_squares")


class Accuracy:
    def __init__(self, summary: Summary, held_out: HeldOut) -> None:
        self.summary, self.held_out, self.units = summary, held_out, Units(summary)
        self.scores = {name: errors for name, errors in held_out.methods.items() if errors}
        self.ours, self.constant = self.scores["sparse_index"], self.scores["constant"]
        self.as_chances = self.constant.accuracy is not None

    def error(self, errors: Errors) -> float:
        """What methods are compared by. For chances it is the Brier score."""
        return errors.rmse**2 if self.as_chances else errors.mae

    def gain(self, errors: Errors) -> float:
        constant = self.error(self.constant)
        return 1 - self.error(errors) / constant if constant else 0.0

    def verdict(self) -> str:
        return " ".join(filter(None, [self._own(), self._naive(), self.loss()]))

    def tested_on(self) -> str:
        if self.held_out.forward:
            return "later rows"
        if self.held_out.by_group and self.summary.data.unit:
            return f"values of {named(self.summary.data.unit)} that it had not seen"
        return "rows that it had not seen"

    def naive_guess(self) -> str:
        lag, unit = self.held_out.naive_lag or 1, self.summary.data.unit
        whose = f" for the same {named(unit)}" if unit else ""
        return f"the last value{whose}" if lag == 1 else f"the value {counted(lag, 'time step')} before{whose}"

    def loss(self) -> str:
        """Admits the baseline that predicts best, if it clearly beats the model."""
        name = min((each for each in _BASELINES if each in self.scores), key=self._rank, default=None)
        if name is None:
            return ""
        rival, title, gain = self.scores[name], METHODS[name], self.gain(self.ours)
        cost = " That is the price of a model that can be read." * (name == "boosting")
        if rival.concordance is not None and self.ours.concordance is not None:
            ahead = rival.concordance > self.ours.concordance + RANKING_NOISE
            return f"{title} did better, with a concordance of {fixed(rival.concordance)}.{cost}" * ahead
        if self.gain(rival) - max(gain, 0) <= max(WORTH_SAYING * (1 - max(gain, 0)), NEXT_TO_NOTHING):
            return ""
        if self.as_chances:
            return f"{title} did better: its chances had {percent(self.gain(rival))} less error.{cost}"
        return f"{title} did better, and missed by {self.units.distance(rival.mae)}.{cost}"

    def _rank(self, name: Method) -> float:
        errors = self.scores[name]
        return self.error(errors) if errors.concordance is None else -errors.concordance

    def _own(self) -> str:
        units, ours, constant, gain = self.units, self.ours, self.constant, self.gain(self.ours)
        on = f"On {self.tested_on()},"
        if units.on.measure == "spread" and ours.coverage and ours.width and constant.width:
            return (
                f"It predicts a range for {units.response}, not a better single guess. {on} its 90% ranges held "
                f"{percent(ours.coverage)} of the true values, and were {units.distance(ours.width)} wide on average, "
                f"against {units.distance(constant.width)} without the columns."
            )
        no_better = f"{on} the model did no better than making the same guess for every row."
        if not self.summary.drivers:
            return no_better
        if ours.auc is not None and self.held_out.base_rate is not None:
            chances = f"had {percent(gain)} less error than" if gain >= WORTH_SAYING else "were hardly better than"
            return (
                f"{on} the AUC was {fixed(ours.auc)}, where 0.5 is a coin toss and 1 is perfect. The base rate is "
                f"{_rate(self.held_out.base_rate)}, and the model's chances {chances} giving that to every row."
            )
        if ours.concordance is not None:
            return (
                f"{on} the concordance was {fixed(ours.concordance)}: of two rows, the model tells which has the lower "
                f"{units.response} {percent(ours.concordance)} of the time, where a coin toss gets 50%."
            )
        if gain < WORTH_SAYING:
            if units.on.measure == "mean" and (share := self.summary.data.commonest_share) > 0.5:
                no_better += (
                    f" With {percent(share)} of the rows at one value, that guess is hard to beat; the columns tell "
                    "which rows are likelier to differ from it."
                )
            return no_better
        return (
            f"{on} the model missed {units.response} by {units.distance(ours.mae)} on average. The same guess for "
            f"every row misses by {units.distance(constant.mae)}, so the columns remove {percent(gain)} of the error."
        )

    def _naive(self) -> str:
        naive = self.scores.get("naive")
        if naive is None or self.as_chances:
            return ""
        better = "did better, and " * (naive.mae < self.ours.mae)
        return f"The naive guess, {self.naive_guess()}, {better}missed by {self.units.distance(naive.mae)}."


def _rate(share: float) -> str:
    """A rare outcome needs its decimal."""
    return f"{share:.1%}" if 0.001 <= min(share, 1 - share) < 0.1 else percent(share)
