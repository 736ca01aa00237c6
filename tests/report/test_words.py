import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdex.core.validation.results import Errors
from rankdex.report.summary import Alternates, Caution, Effect, Stretch
from rankdex.report.terminal import MOST_LINES, answer_text
from rankdex.report.wording.accuracy import Accuracy
from rankdex.report.wording.effects import EffectWording
from rankdex.report.wording.opening import Opening
from rankdex.report.wording.units import Units
from rankdex.report.words import alike, cell, date, duration, fixed, number, percent, plain, position, short
from tests.report import harness
from tests.report.harness import KINDS, UNCHECKED, analyse, typed


def changed(record, **fields):
    return record.model_copy(update=fields)


def with_confidence(summary, *words):
    drivers = [changed(driver, confidence=word) for driver, word in zip(summary.drivers, words, strict=True)]
    return changed(summary, drivers=drivers)


def verdict(summary, forward=False, **maes):
    methods = {name: Errors(mae=mae, rmse=mae) for name, mae in maes.items()}
    return plain(Accuracy(summary, changed(summary.validation.held_out, methods=methods, forward=forward)).verdict())


def test_figures_read_as_a_person_writes_them():
    assert [number(each) for each in (1234567, -0.012345, 99.96, -0.0, 3e-9)] == [
        "1,230,000",
        "−0.0123",
        "100",
        "0",
        "3e-09",
    ]
    assert (number(4, 2, sign=True, zeros=True), fixed(-0.001)) == ("+4.0", "0.00")
    assert [percent(each) for each in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [duration(each) for each in (730, 30, 1, 0.25)] == ["2 years", "30 days", "1 day", "6 hours"]
    assert [cell(each) for each in (1985, 99999, 250000, -0.5)] == ["1985", "99999", "250,000", "−0.5"]
    assert alike([20.314, 18.11, 22.52], sign=True) == ["+20.3", "+18.1", "+22.5"]
    assert alike([-4321, -29876, 21234]) == ["−4,000", "−30,000", "21,000"]
    assert (date(position("2024-02-29 13:30")), position("1970-01-02T02:00+02:00")) == ("2024-02-29 13:30", 1)
    assert short("a question, asked at length, in wave 2", 21) == "a question, a… wave 2"


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_figure_keeps_its_digits(value):
    assert float(number(value).replace(",", "").replace("−", "-")) == pytest.approx(value, rel=0.00501, abs=0)


@pytest.mark.parametrize(
    ("kind", "column", "start", "end"),
    [
        ("linear", "a", "When a is 50 higher (from", "higher."),
        ("linear", "b", "When b is 1 higher (from", "lower."),
        ("linear", "shop", "When shop is south (", "higher."),
        ("linear", "opened", "When opened is 1 year later (from 202", "higher."),
        ("linear", "flag", "When flag is 1 rather than 0, y is about", "higher."),
        ("binary", "b", "the chance that y is yes is about", "percentage points lower."),
        ("ordered", "a", "the chance that y is 良い or above is", "percentage points higher."),
        ("censored", "a", "the chance that y exceeds", "percentage points higher."),
        ("dated", "a", "y is about", "days later."),
        ("spread", "a", "the range that holds 9 in 10 values of y", "wider."),
        ("counts", "a", "the rate of y per unit of years is about", "higher."),
        ("curved", "a", "As a increases, y rises quickly until a is about", "then levels off."),
        ("curved", "b", "As b increases, y falls until b is about", "then rises."),
        ("gapped", "lab", "When lab is missing (", "makes no clear difference."),
        ("gapped", "age", "When age is 99999, which looks like a code (", "higher."),
        ("seasonal", "when", "y follows the time of year of when", "higher in July than in January."),
        ("forced", "c", "When c is 1 higher", "cannot tell that from no effect."),
    ],
)
def test_an_effect_is_worded_for_its_kind_of_column_and_response(analysis, kind, column, start, end):
    summary = typed(analysis(kind))
    sentences = [plain(each.sentence) for each in EffectWording(summary).statements(summary.driver(column))]
    assert any(start in sentence and sentence.endswith(end) for sentence in sentences), sentences


@pytest.mark.parametrize(
    ("kind", "ratio", "words"),
    [
        ("linear", 1.09, "or +9.0% (+6.8% to +11.2%)"),
        ("linear", 3.0, "or ×3.00 (2.94 to 3.06)"),
        ("binary", 0.5, "odds ratio 0.50 (0.49 to 0.51)"),
        ("censored", 2.0, "hazard ratio 2.00 (1.96 to 2.04)"),
        ("counts", 1.5, "rate ratio 1.50 (1.47 to 1.53)"),
    ],
)
def test_a_ratio_is_written_as_its_field_writes_it(analysis, kind, ratio, words):
    summary = typed(analysis(kind))
    effect = changed(summary.drivers[0].effects[0], ratio=ratio, ratio_lower=0.98 * ratio, ratio_upper=1.02 * ratio)
    assert Units(summary).estimate(effect).endswith(words)


def test_a_nearly_straight_curve_gets_one_percentage_only_if_it_holds_throughout(analysis):
    summary = typed(analysis("linear"))

    def sentence(*ratios):
        ends = zip((8, 12), (12, 16), ratios, strict=True)
        effects = [Effect(column="a", start=a, end=b, estimate=200, ratio=r, kind="stretch") for a, b, r in ends]
        shape = [Stretch(start=8, end=16, trend="rises", pace="steady")]
        driver = changed(summary.drivers[0], form="curve", effects=effects, shape=shape)
        return plain(EffectWording(summary).statements(driver)[0].sentence)

    assert sentence(1.09**4, 1.09**4).endswith("rises steadily, by about 50 (9%) for each 1 more from 8 to 16.")
    assert "%" not in sentence(20, 1.5)


def test_the_answer_says_when_the_fit_took_a_sample(analysis):
    summary = typed(analysis("linear"))
    sampled = changed(summary, index=changed(summary.index, form={"rows": 1_500_000}))
    assert "an even sample of 1,500,000" in " ".join(answer_text(sampled).split())
    assert "sample" not in answer_text(summary)


def test_a_pair_is_said_in_words(analysis):
    summary = typed(analysis("paired"))
    (pair,) = Opening(summary).pairs
    slopes = [effect.estimate / (effect.end - effect.start) for effect in pair.effects]
    assert summary.pairs == [("a", "team")]
    assert dict(zip(pair.second_values, slopes, strict=True)) == pytest.approx({"red": 3, "blue": 1}, abs=0.2)
    assert plain(EffectWording(summary).pair(pair)).startswith("The effect of a depends on team.")
    alike_effects = changed(pair, effects=[pair.effects[0], changed(pair.effects[0], estimate=pair.effects[0].upper)])
    assert "depends a little" in EffectWording(summary).pair(alike_effects)


def test_the_headline_claims_no_more_than_the_repeats_show(analysis):
    def headline(summary):
        return plain(Opening(summary).headline())

    summary = typed(analysis("binary"))
    assert headline(summary) == "y is firmly linked to 2 of the 5 columns examined: a and b."
    assert headline(with_confidence(summary, "firm", "likely")).startswith(
        "y is firmly linked to a, and less surely to b"
    )
    assert headline(with_confidence(summary, "likely", "tentative")).startswith("y appears to be linked to 2 of")
    assert "appears" in headline(typed(analysis("skewed")))
    assert headline(typed(analysis("empty"))).startswith("None of the 5 columns")
    assert headline(typed(analysis("forced"))).endswith("only c, included on request. c shows no clear link with y.")
    assert headline(typed(analysis("linear"))).startswith("y is firmly linked to a, b and shop. Together they give 9")


def test_a_forced_column_comes_first_but_a_panels_units_are_not_the_question(analysis):
    opening = Opening(typed(analysis("panel")))
    assert [driver.column for driver in opening.leading + opening.folded] == ["treated", "a"]
    assert plain(opening.headline()).startswith("treated")
    assert "Evidence is counted by 'firm'" in " ".join(opening.counting())


def test_an_unstable_choice_is_said_first_with_the_columns_that_take_turns(analysis):
    summary = with_confidence(typed(analysis("binary")), "tentative", "tentative")
    turns = [Alternates(columns=["a", "c"], frequency=0.9)]
    text = answer_text(changed(summary, validation=changed(summary.validation, unstable=True, alternates=turns)))
    assert text.startswith("The choice of columns is unstable")
    assert "take turns: a or c (one of them in 90% of repeats)" in " ".join(text.split())


def test_a_baseline_that_predicts_better_is_admitted(analysis):
    summary = typed(analysis("linear"))
    assert "did better" not in verdict(summary, constant=10, sparse_index=6, lasso=5.9)
    assert "did better" not in verdict(summary, constant=10, sparse_index=1e-9, least_squares=1e-15)
    assert "remove 40% of the error. Gradient boosting did better, and missed by 4.00." in verdict(
        summary, constant=10, sparse_index=6, boosting=4, lasso=5
    )
    forward = verdict(summary, forward=True, constant=10, sparse_index=6, naive=2)
    assert forward.startswith("On later rows")
    assert forward.endswith("The naive guess, the last value, did better, and missed by 2.00.")


def test_an_empty_answer_is_not_called_a_result_when_a_baseline_finds_signal(analysis):
    summary = typed(analysis("empty"))
    methods = {name: Errors(mae=mae, rmse=mae) for name, mae in {"constant": 9, "sparse_index": 9, "lasso": 5}.items()}
    beaten = changed(summary.validation, held_out=changed(summary.validation.held_out, methods=methods))
    assert "not a fault" in Opening(summary).note()
    assert "may hold some signal" in Opening(changed(summary, validation=beaten)).note()
    drifting = changed(beaten, held_out=changed(beaten.held_out, forward=True))
    assert "not a fault" in Opening(changed(summary, validation=drifting)).note()


def test_each_field_gets_its_own_measure_of_prediction(analysis):
    table, _ = harness.binary()
    binary, censored = (" ".join(str(analysis(kind)).split()) for kind in ("binary", "censored"))
    assert "the AUC was 0.8" in binary
    assert f"The base rate is {(table.y == 'yes').mean():.0%}" in binary
    assert "the concordance was 0.8" in censored


def test_the_answer_says_what_the_weights_meant(analysis):
    assert "read as counts" in str(analysis("weighted"))
    assert "read as sampling weights" in str(analyse(harness.weighted()[0], {"columns.weights": "times"} | UNCHECKED))


@pytest.mark.parametrize("width", [60, 120])
@pytest.mark.parametrize("kind", KINDS)
def test_the_terminal_gives_the_answer_in_bounded_space(analysis, kind, width):
    summary = typed(analysis(kind))
    printed = answer_text(summary, width)
    text = " ".join(printed.split())
    assert len(printed.splitlines()) <= MOST_LINES
    assert "\u2068" not in printed
    assert all(warning.message in text for warning in summary.warnings[:1])
    assert all(name[:10] in text for name in summary.headline[:7])
    assert ("Held-out error" in text) == (summary.validation.resamples > 0)


def test_warnings_that_do_not_fit_in_the_terminal_are_counted(analysis):
    warnings = [Caution(code="leak", message=f"Warning {each}.", columns=[], figures={}) for each in range(50)]
    text = answer_text(changed(typed(analysis("linear")), warnings=warnings))
    assert text.endswith(f"with {50 - text.count('Warning ')} more warnings.")
