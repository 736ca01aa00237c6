"""A summary in plain sentences, for the page and the terminal. The standard library is enough for it."""

from typing import Any

from rankdex.report.words import METHODS, date, duration, joined, named, number, percent

FIRM, LIKELY = 0.9, 0.6  # selection frequencies
WORTH_SAYING = 0.03  # a smaller share of the held-out error is within its noise

Entry = dict[str, Any]


class Wording:
    def __init__(self, summary: Entry) -> None:
        self.summary, self.data = summary, summary["data"]
        self.response, self.kind = named(self.data["response"]), self.data["response_kind"]
        self.shape, self.measure = summary["index"]["shape"], summary["effect_on"]["measure"]
        self.held_out = summary["validation"]["held_out"]

    def headline(self) -> str:
        drivers, total = self.summary["drivers"], self.data["columns_used"]
        found = [named(each["column"]) for each in drivers if not each["forced"]]
        forced = [named(each["column"]) for each in drivers if each["forced"]]
        subject = f"the scatter of {self.response}" if self.measure == "spread" else self.response
        if found and total == 1:
            text = f"The one column examined, {found[0]}, goes with {subject}."
        elif len(found) == total:
            text = f"{'Both' if total == 2 else f'All {total:,}'} columns examined go with {subject}: {joined(found)}."
        elif found:
            stand = "one stands out as going" if len(found) == 1 else f"{len(found):,} stand out as going"
            text = f"Of the {total:,} columns examined, {stand} with {subject}: {joined(found)}."
        elif forced:
            return f"The model holds only {joined(forced)}, included on request."
        else:
            none = f"None of the {total:,} columns examined shows a" if total > 1 else "The column examined shows no"
            text = f"{none} clear link with {self.response}."
        return text + (f" {joined(forced)} {'is' if len(forced) == 1 else 'are'} included on request." * bool(forced))

    def shape_note(self) -> str:
        if not self.summary["drivers"]:
            return (
                "That is a result, not a fault: no pattern in this table is stronger than luck alone could produce. "
                f"What moves {self.response} may be missing from the table, or too weak to show in so many rows."
            )
        if self.measure == "spread":
            return f"They tell how widely {self.response} varies, and not how high it typically is."
        if self.shape == "curved":
            return (
                f"The link is curved: {self.response} rises over part of the range and falls over another, so more of "
                "a column is not simply better or worse. The plot below shows the curve."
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
        """A column's effect. For a factor, between the two levels that lie furthest apart."""
        effects = [term["effect"] for term in driver["terms"]]
        effect = max(effects, key=lambda each: abs(each["change"]))
        low, high = (pick(effects, key=lambda each: each["change"]) for pick in (min, max))
        if low["change"] < 0 < high["change"] and not any(each["both_ways"] for each in effects):
            effect = high | {"from": low["to"], "change": high["change"] - low["change"]}
        cause = f"When {named(driver['column'])} is {self.contrast(effect, driver['kind'])}"
        amount = self.amount(abs(effect["change"]))
        if effect["change"] == 0:
            return f"{cause}, {self.moved()} hardly changes."
        if effect["both_ways"]:
            return f"{cause}, {self.moved()} changes by about {amount}: up in some rows, down in others."
        return f"{cause}, {self.moved()} is about {amount} {self._way(effect['change'])}."

    def contrast(self, effect: Entry, kind: str) -> str:
        if "step" in effect:
            return f"{duration(effect['step'])} later" if kind == "date" else f"{number(effect['step'])} higher"
        ends = (named(end) if kind == "text" else number(end, 12) for end in (effect["to"], effect["from"]))
        return " rather than ".join(ends)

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
        return number(size, 2) + " levels" if self.kind == "ordered" else number(size, digits)

    def value(self, response: float) -> str:
        return date(response) if self.kind == "date" else number(response, 6)

    def direction(self, driver: Entry) -> str:
        effect = driver["terms"][0]["effect"]
        if driver["kind"] == "text":
            return "levels"
        return "both" if effect["both_ways"] or effect["change"] == 0 else "up" if effect["change"] > 0 else "down"

    def confidence(self, driver: Entry) -> str:
        if driver["forced"]:
            return "On request"
        if driver["frequency"] is None:
            return ""
        clear = any(term["lower"] > 0 or term["upper"] < 0 for term in driver["terms"])
        return (
            "Firm"
            if driver["frequency"] >= FIRM and clear
            else "Likely"
            if driver["frequency"] >= LIKELY
            else "Tentative"
        )

    def sureness(self) -> str:
        count, nearly = self.summary["validation"]["resamples"], self.summary["nearly_selected"]
        if not count:
            return "Not measured: this run skipped the refits that test the choice of columns."
        text = f"The analysis was repeated {count:,} times, each on a different part of the rows."
        if any(not driver["forced"] for driver in self.summary["drivers"]):
            text += " The more often a column is chosen again, the surer it is."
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
        elif self.kind == "binary":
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
        rival = max(("least_squares", "lasso"), key=self.gain)
        if self.gain(rival) > max(gain, 0) + max(WORTH_SAYING, 0.05 * (1 - gain)):
            text += f" A standard method ({METHODS[rival].lower()}) did better here: it removes {percent(self.gain(rival))}."
        return text

    def error(self, method: str) -> float | None:
        """The held-out error that methods are compared by. For chances it is the Brier score."""
        scores = self.held_out["methods"][method]
        return scores and (scores["rmse"] ** 2 if self.kind == "binary" else scores["mae"])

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
