"""The answer as a whole: which columns, how surely, and from which rows."""

from rankdex.core.validation.stability import FIRM, LIKELY
from rankdex.core.wording import counted, joined
from rankdex.report.summary import Driver, LadderStep, Summary
from rankdex.report.wording.accuracy import Accuracy
from rankdex.report.words import all_named, capital, named, number, percent

MOST_LEADING = 10  # columns that are told in full; a headline longer than this is no headline
MOST_FOLDED = 4  # so many of the others still get a plot, and a row in the terminal
MOST_UNFOLDED = 3  # a model so small is shown whole
LEAST_RUNGS = 3
MOST_PAIRS = 2
MOST_GROUPS = 3
BADGES = {"firm": "Firm", "likely": "Likely", "tentative": "Tentative", "forced": "On request", None: ""}


class Opening:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.data, self.response = summary, summary.data, named(summary.data.response)
        told = [driver for driver in summary.drivers if driver is not summary.unit_driver]
        self.leading = [driver for driver in told if driver.column in summary.headline][:MOST_LEADING]
        self.folded = [driver for driver in told if driver.column not in [each.column for each in self.leading]]
        leading = {driver.column for driver in self.leading}
        self.pairs = [
            pair
            for pair in summary.pair_effects
            if pair.is_marked and not leading.isdisjoint((pair.first, pair.second))
        ][:MOST_PAIRS]
        self.is_short = len(told) <= MOST_UNFOLDED
        self.shares = {step.column: step.share for step in summary.ladder}

    def rungs(self) -> list[LadderStep]:
        """The steps of the ladder that are named. The others share one, unless there is only one of them."""
        ladder = self.summary.ladder
        count = max(len(ladder) - len(self.folded), LEAST_RUNGS)
        return ladder[:count] if ladder[count + 1 :] else ladder

    def instability(self) -> str:
        """Said before anything else."""
        if not self.summary.validation.unstable:
            return ""
        shaky = [driver.column for driver in self.summary.drivers if driver.confidence == "tentative"]
        shaky = [column for column in shaky if column in self.summary.headline] or shaky
        were, them = ("were each", "them as examples") if shaky[1:] else ("was", "it as an example")
        text = (
            f"The choice of columns is unstable: {all_named(shaky, most=4)} {were} chosen in under {LIKELY:.0%} of the "
            f"repeats. Other choices would do about as well, so read {them}."
        )
        return f"{text} {self.turns()}".rstrip()

    def turns(self) -> str:
        groups = [
            f"{all_named(group.columns, 'or', most=5)} (one of them in {percent(group.frequency)} of repeats)"
            for group in self.summary.validation.alternates[:MOST_GROUPS]
        ]
        return f"Similar columns take turns: {'; '.join(groups)}." if groups else ""

    def headline(self) -> str:
        total = self.data.columns_used
        forced = [driver.column for driver in self.summary.drivers if driver.forced]
        found = [driver for driver in self.summary.drivers if not driver.forced]
        if not found and forced:
            verdict = self._question(adjusted=False) if self.summary.validation.resamples else ""
            return f"The model holds only {all_named(forced)}, included on request. {verdict}".rstrip()
        if not found:
            few = {1: "The column examined shows no", 2: "Neither of the two columns examined shows a"}
            none = few.get(total, f"None of the {total:,} columns examined shows a")
            return f"{none} clear link with {self.response}."
        question = self._question()
        answer = self._found([driver for driver in self.leading if not driver.forced], len(found))
        return f"{question} Beyond that, {answer}" if question else capital(answer)

    def _question(self, adjusted: bool = True) -> str:
        """Forced columns are usually what the analysis is about."""
        asked = [driver for driver in self.leading if driver.forced]
        clear = [driver.column for driver in asked if any(effect.is_clear for effect in driver.effects)]
        unclear = [driver.column for driver in asked if driver.column not in clear]
        if asked and not self.summary.validation.resamples:
            return f"{all_named([each.column for each in asked])} {'are' if asked[1:] else 'is'} included on request."
        verdicts = [
            f"{all_named(names)} {verbs[len(names) > 1]} {verdict} link with {self.response}"
            for names, verbs, verdict in ((clear, ("has", "have"), "a clear"), (unclear, ("shows", "show"), "no clear"))
            if names
        ]
        return f"{'With the other columns allowed for, ' * adjusted}{', and '.join(verdicts)}." if asked else ""

    def _found(self, leading: list[Driver], chosen: int) -> str:
        if not leading:
            return f"the model holds {counted(chosen, 'column')} that add{'s' * (chosen == 1)} little."
        subject = f"the scatter of {self.response}" if self.summary.effect_on.measure == "spread" else self.response
        names = [driver.column for driver in leading]
        firm = [driver.column for driver in leading if driver.confidence == "firm"]
        linked = "is firmly linked" if firm == names else "is linked" if firm else "appears to be linked"
        if len(leading) == chosen and firm in (names, []):
            return f"{subject} {linked} to {self._of_all(chosen)}: {all_named(names, most=8)}."
        text = f"{subject} {linked} to {all_named(names, most=8)}."
        if firm and firm != names and firm == names[: len(firm)]:
            text = f"{subject} is firmly linked to {all_named(firm, most=8)}, and less surely to "
            text += f"{all_named(names[len(firm) :])}."
        share, size = self.shares[names[-1]], self._of_all(len(self.summary.selected))
        if share is None or len(leading) == chosen:
            return f"{text} The model holds {size}."
        they = "Together they give" if self.summary.headline[1:] else "That column alone gives"
        return f"{text} {they} {percent(min(share, 1))} of the gain of the whole model, which holds {size}."

    def _of_all(self, count: int) -> str:
        total = self.data.columns_used
        every = {1: "the one column", 2: "both columns"}.get(total, f"all {total:,} columns")
        return f"{every if count == total else f'{count:,} of the {total:,} columns'} examined"

    def note(self) -> str:
        summary = self.summary
        held_out = summary.validation.held_out
        # Going forward in time, a column that merely drifts can beat a constant by luck.
        if not summary.drivers and held_out and not held_out.forward and Accuracy(summary, held_out).loss():
            return (
                "Yet a method that uses every column predicts better than a constant, so the columns may hold some "
                "signal that is too spread out to pin on any one. To measure a column's effect, keep it (--keep)."
            )
        if not summary.drivers:
            return (
                "That is a result, not a fault: no column stands out by more than luck alone could produce. "
                f"What moves {self.response} may be missing from the table, or too weak to show in "
                f"{self.data.rows_used:,} rows."
            )
        notes = []
        if unit := summary.unit_driver:
            notes.append(f"Each {named(unit.column)} has its own level, so the effects compare rows within one.")
        if summary.effect_on.measure == "spread":
            notes.append(f"What changes is how widely {self.response} varies, and not how high it typically is.")
        elif summary.index.shape == "curved":
            notes.append(
                f"The link turns: as the columns add up, {self.response} rises over part of the range and falls over "
                "another, so more of a column is not simply better or worse."
            )
        return " ".join(notes)

    def evidence(self, driver: Driver) -> str:
        """What lies behind a column's badge."""
        if driver.frequency is None or driver.forced:
            return ""
        if driver.adjuster:
            return "in to adjust a forced column"
        clear = any(effect.is_clear or effect.both_ways for effect in driver.effects)
        unsure = driver.confidence == "firm" and not clear
        return f"chosen in {percent(driver.frequency)} of repeats" + "; size unsure" * unsure

    def sureness(self) -> str:
        checks, nearly = self.summary.validation, self.summary.nearly_selected
        if not checks.resamples:
            return "Not measured: this run skipped the refits that test the choice of columns and give the intervals."
        parts = [f"The analysis was repeated {counted(checks.resamples, 'time')}, each time on a part of the rows."]
        if any(not driver.forced for driver in self.summary.drivers):
            parts.append(
                f"A firm column was chosen again in at least {FIRM:.0%} of these repeats, and stands out from luck and "
                f"from similar columns; a likely one in at least {LIKELY:.0%}; a tentative one in fewer."
            )
        if checks.alternates:
            parts.append("" if checks.unstable else self.turns())
        elif nearly:
            names = joined([f"{named(name)} ({percent(share)})" for name, share in nearly.items()], most=4)
            parts.append(f"Left out here, but chosen in some repeats: {names}.")
        elif not self.summary.drivers:
            parts.append("No column was chosen with any regularity.")
        return " ".join(parts).rstrip()

    def rows(self) -> str:
        used, read = self.data.rows_used, self.data.rows_read
        text = f"All {read:,} rows were used." if used == read else f"{used:,} of the {read:,} rows were used."
        if fitted := self.summary.index.form.get("rows"):
            text += f" The model was fitted to an even sample of {fitted:,} of them."
        if censored := self.data.censored_rows:
            text += f" In {censored:,} of them, the true {self.response} lies beyond the recorded one."
        return text

    def counting(self) -> list[str]:
        """How the rows were counted as evidence: their weights, their unit and their order."""
        total = self.data.total_weight or 0
        weights = {
            "counts": [f"the weights were read as counts, so the rows stand for {number(total, 9)} observations."],
            "sampling": [
                f"the weights were read as sampling weights, worth {round(total):,} equally weighted rows. If they are "
                "frequencies, give them as counts (--counts)."
            ],
            None: [],
        }[self.data.weights]
        return [*map(capital, weights), *self.data.dependence]

    def notes(self) -> list[str]:
        return [note for note in self.data.notes if note not in self.data.dependence]

    def set_aside(self) -> list[tuple[list[str], str]]:
        """The columns that were not examined, gathered by reason."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.data.dropped_columns.items():
            by_reason.setdefault(reason, []).append(name)
        return [(names, reason) for reason, names in by_reason.items()]
