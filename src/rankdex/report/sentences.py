"""A summary in plain sentences, for the page and the terminal. The standard library is enough for it."""

from typing import Any

from rankdex.core.wording import counted
from rankdex.report.words import METHODS, date, duration, fixed, joined, named, number, percent

FIRM, LIKELY = 0.9, 0.6  # selection frequencies
FIRM_REPEATS = 20  # fewer could all agree by luck
WORTH_SAYING = 0.03  # a smaller share of the held-out error is within its noise
_LEVEL_WORDS = {"(other)": "one of its rarer values", "(missing)": "missing"}

Entry = dict[str, Any]


class Wording:
    def __init__(self, summary: Entry) -> None:
        self.summary, self.data = summary, summary["data"]
        self.response, self.kind = named(self.data["response"]), self.data["response_kind"]
        self.shape, self.measure = summary["index"]["shape"], summary["effect_on"]["measure"]
        self.held_out = summary["validation"]["held_out"]
        self.scored_as_chances = bool(self.held_out) and self.held_out["methods"]["constant"]["accuracy"] is not None

    def headline(self) -> str:
        drivers, total = self.summary["drivers"], self.data["columns_used"]
        found = [named(each["column"]) for each in drivers if not each["forced"]]
        forced = [named(each["column"]) for each in drivers if each["forced"]]
        subject = f"The scatter of {self.response}" if self.measure == "spread" else self.response
        if not found and forced:
            return f"The model holds only {joined(forced)}, included on request."
        if not found:
            none = f"None of the {total:,} columns examined shows a" if total > 1 else "The column examined shows no"
            return f"{none} clear link with {self.response}."
        firm = [named(each["column"]) for each in drivers if self.confidence(each) == "Firm"]
        others = [name for name in found if name not in firm]
        if firm and others:
            more = "one more seems" if len(others) == 1 else f"{len(others):,} more seem"
            text = (
                f"{subject} is firmly linked to {joined(firm, most=8)}. Of the {total:,} columns examined, {more} to "
                f"play a part: {joined(others)}."
            )
        else:
            every = {1: "the one column", 2: "both columns"}.get(total, f"all {total:,} columns")
            share = every if len(found) == total else f"{len(found):,} of the {total:,} columns"
            linked = "is firmly linked" if firm else "appears to be linked"
            text = f"{subject} {linked} to {share} examined: {joined(found, most=8)}."
        return text + f" {joined(forced)} {'is' if len(forced) == 1 else 'are'} included on request." * bool(forced)

    def shape_note(self) -> str:
        if not self.summary["drivers"]:
            return (
                "That is a result, not a fault: no column stands out by more than luck alone could produce. "
                f"What moves {self.response} may be missing from the table, or too weak to show in "
                f"{self.data['rows_used']:,} rows."
            )
        if self.measure == "spread":
            return f"What changes is how widely {self.response} varies, and not how high it typically is."
        if self.shape == "curved" and not any(self.direction(each) == "both" for each in self.summary["drivers"]):
            return "The link is curved, so the same step matters more in some rows than in others. The plot shows how."
        if self.shape == "curved":
            return (
                f"The link is curved: {self.response} rises over part of the range and falls over another, so more of "
                "a column is not simply better or worse. The plot shows how."
            )
        return ""

    def moved(self) -> str:
        """What an effect is an effect on."""
        above, labels = self.summary["effect_on"]["above"], self.data["response_labels"]
        if self.measure == "spread":
            return f"the range that holds 9 in 10 values of {self.response}"
        if self.measure != "chance":
            return f"{'the average of ' * (self.measure == 'mean')}{self.response}"
        if self.kind == "binary":
            outcome = f"is {named(labels[1])}"
        elif self.kind == "ordered":
            outcome = f"is {named(labels[round(above) + 1])}{' or above' * (round(above) + 2 < len(labels))}"
        else:
            outcome = f"{'is after' if self.kind == 'date' else 'exceeds'} {self.value(above)}"
        return f"the chance that {self.response} {outcome}"

    def driver(self, driver: Entry) -> str:
        effect, kind = _main_effect(driver), driver["kind"]
        cause = f"When {named(driver['column'])} is {self.contrast(effect, kind)}"
        amount = self.amount(abs(effect["change"]))
        if effect["change"] == 0:
            return f"{cause}, {self.moved()} hardly changes."
        if effect["both_ways"]:
            return f"{cause}, {self.moved()} changes by about {amount}: up in some rows, down in others."
        return f"{cause}, {self.moved()} is about {amount} {self._way(effect['change'])}."

    def contrast(self, effect: Entry, kind: str) -> str:
        if "step" in effect:
            return f"{duration(effect['step'])} later" if kind == "date" else f"{number(effect['step'])} higher"
        ends = effect["to"], effect["from"]
        if kind != "text":
            return " rather than ".join(number(end, 12) for end in ends)
        return " rather than ".join(_LEVEL_WORDS.get(end) or named(end) for end in ends)

    def weight(self, standardized: float) -> str:
        """With as many decimals as give the strongest column two digits."""
        return fixed(standardized, 2 if self.summary["drivers"][0]["importance"] >= 0.1 else 3)

    def change(self, effect: Entry) -> str:
        """An effect, short enough for a table."""
        sign = "" if effect["change"] == 0 else "±" if effect["both_ways"] else "+" if effect["change"] > 0 else "−"
        return sign + self.amount(abs(effect["change"])).replace("percentage ", "")

    def amount(self, size: float) -> str:
        if self.measure != "chance":
            return self.distance(size, 2)
        points = number(100 * size, 2)
        return f"{points} percentage point{'s' * (points != '1')}"

    def distance(self, size: float, digits: int = 3) -> str:
        """A difference between two responses."""
        if self.kind == "date":
            return duration(size, digits)
        return number(size, 2, zeros=True) + " levels" if self.kind == "ordered" else number(size, digits, zeros=True)

    def value(self, response: float) -> str:
        return date(response) if self.kind == "date" else number(response, 4)

    def direction(self, driver: Entry) -> str:
        effect = _main_effect(driver)
        return "both" if effect["both_ways"] or effect["change"] == 0 else "up" if effect["change"] > 0 else "down"

    def confidence(self, driver: Entry) -> str:
        if driver["forced"]:
            return "On request"
        if driver["frequency"] is None:
            return ""
        enough = self.summary["validation"]["resamples"] >= FIRM_REPEATS
        if driver["frequency"] >= FIRM and enough and _is_clearly_not_zero(driver):
            return "Firm"
        return "Likely" if driver["frequency"] >= LIKELY else "Tentative"

    def evidence(self, driver: Entry) -> str:
        """What lies behind a column's `confidence`."""
        if driver["frequency"] is None:
            return ""
        clear = _is_clearly_not_zero(driver)
        if driver["forced"]:
            return "has a clear effect" if clear else "may have no effect"
        return f"chosen in {percent(driver['frequency'])} of repeats" + "; size unsure" * (
            driver["frequency"] >= FIRM and not clear
        )

    def sureness(self) -> str:
        count, nearly = self.summary["validation"]["resamples"], self.summary["nearly_selected"]
        if not count:
            return "Not measured: this run skipped the refits that test the choice of columns."
        text = f"The analysis was repeated {counted(count, 'time')}, each time on a different part of the rows."
        if any(not driver["forced"] for driver in self.summary["drivers"]):
            text += (
                f" A firm column was chosen again in at least {FIRM:.0%} of these repeats, with a weight clearly not "
                f"zero; a tentative one in under {LIKELY:.0%}."
            )
        if nearly:
            names = joined([f"{named(name)} ({percent(share)})" for name, share in nearly.items()], most=4)
            return f"{text} Left out here, but chosen in some repeats: {names}."
        return text if self.summary["drivers"] else f"{text} No column was chosen with any regularity."

    def prediction(self) -> str:
        if self.held_out is None:
            return "Not measured: this run skipped the test on rows that the model has not seen."
        ours, constant = (self.held_out["methods"][name] for name in ("sparse_index", "constant"))
        if self.measure == "spread":
            return (
                f"It predicts a range for {self.response}, not a better single guess. On rows that it had not seen, "
                f"its 90% ranges held {percent(ours['coverage'])} of the true values, and were "
                f"{self.distance(ours['width'])} wide on average, against {self.distance(constant['width'])} without "
                "the columns."
            )
        gain = self.gain("sparse_index")
        if gain < WORTH_SAYING:
            text = "On rows that it had not seen, the model did no better than making the same guess for every row."
            if self.summary["drivers"] and self.measure == "mean" and self.data["commonest_share"] > 0.5:
                text += (
                    f" With {percent(self.data['commonest_share'])} of the rows at one value, that guess is hard to "
                    "beat; the columns tell which rows are likelier to differ from it."
                )
        elif self.scored_as_chances:
            text = (
                f"On rows that it had not seen, the model called {self.response} right {percent(ours['accuracy'])} of "
                f"the time, against {percent(constant['accuracy'])} for always giving the commoner answer. Its chances "
                f"had {percent(gain)} less error than the same chance for every row."
            )
        else:
            text = (
                f"On rows that it had not seen, the model missed {self.response} by {self.distance(ours['mae'])} on "
                f"average. The same guess for every row misses by {self.distance(constant['mae'])}, so the columns "
                f"remove {percent(gain)} of the error."
            )
        if self.held_out["horizon"] is not None:
            text += f" Values beyond {self.value(self.held_out['horizon'])} count as that, since many are unknown."
        rival = max(("least_squares", "lasso"), key=self.gain)
        if self.gain(rival) > max(gain, 0) + max(WORTH_SAYING, 0.05 * (1 - gain)):
            name, removed = METHODS[rival].lower(), percent(self.gain(rival))
            text += f" A standard method ({name}) did better here, and removes {removed} of the error."
        return text

    def error(self, method: str) -> float | None:
        """The held-out error that methods are compared by. For chances it is the Brier score."""
        scores = self.held_out["methods"][method]
        return scores and (scores["rmse"] ** 2 if self.scored_as_chances else scores["mae"])

    def gain(self, method: str) -> float:
        error, constant = self.error(method), self.error("constant")
        return 1 - error / constant if error is not None and constant else 0.0

    def rows(self) -> str:
        used, read = self.data["rows_used"], self.data["rows_read"]
        text = f"All {read:,} rows were used." if used == read else f"{used:,} of the {read:,} rows were used."
        if self.data["total_weight"] is not None:
            text += f" With their weights they count as {number(self.data['total_weight'], 9)}."
        if self.data["censored_rows"]:
            text += (
                f" In {self.data['censored_rows']:,} of them, the true {self.response} lies beyond the recorded one."
            )
        return text

    def set_aside(self) -> list[tuple[list[str], str]]:
        """The columns that were not examined, gathered by reason."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.data["dropped_columns"].items():
            by_reason.setdefault(reason, []).append(name)
        return [(names, reason) for reason, names in by_reason.items()]

    def _way(self, change: float) -> str:
        if self.measure == "spread":
            return "wider" if change > 0 else "narrower"
        if self.kind == "date" and self.measure != "chance":
            return "later" if change > 0 else "earlier"
        return "higher" if change > 0 else "lower"


def _is_clearly_not_zero(driver: Entry) -> bool:
    return any(term["lower"] > 0 or term["upper"] < 0 for term in driver["terms"])


def _main_effect(driver: Entry) -> Entry:
    """A column's effect. For a factor, that of the level with the most weight, which a rare level seldom has."""
    return max(driver["terms"], key=lambda term: abs(term["standardized"]))["effect"]
