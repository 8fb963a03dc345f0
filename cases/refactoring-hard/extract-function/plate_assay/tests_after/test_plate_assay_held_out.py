import assay
import pytest
import signals
from assay import parse_plate, quantify, report, standards
from curve import Line

LINE = Line(slope=0.5, intercept=-0.25)


def plate(*wells, blank="0.25"):
    rows = [f"blank {blank}", *wells]
    return parse_plate("P1", "\n".join(f"A{i} {row}" for i, row in enumerate(rows)))


def test_standards_at_and_below_the_blank_are_kept():
    found = standards(plate("std:0 0.125", "std:1 0.25", "std:10 2.25", "std:2 0.75"))
    assert found == [(0.0, -0.125), (1.0, 0.0), (2.0, 0.5), (10.0, 2.0)]


def test_a_saturated_standard_is_passed_over_without_a_flag():
    tray = plate("std:1 OVER", "std:2 0.75", "std:2 OVER")
    assert standards(tray) == [(2.0, 0.5)]
    assert tray.flags == []


@pytest.mark.parametrize("reading, expected", [(0.125, 1.0), (0.25, 1.0), (0.75, 3.0)])
def test_a_sample_signal_is_never_negative(reading, expected):
    tray = plate(f"sample:a {reading}")
    assert quantify(tray, "sample:a", LINE, dilution=2) == expected
    assert tray.flags == []


def test_an_unknown_label_is_an_error():
    tray = plate(blank="OVER")
    with pytest.raises(KeyError, match="sample:z"):
        quantify(tray, "sample:z", LINE)
    assert tray.flags == []


def test_saturated_wells_need_no_blank():
    tray = plate("std:1 OVER", "sample:a OVER", blank="OVER")
    assert standards(tray) == []
    assert quantify(tray, "sample:a", LINE) is None
    assert tray.flags == ["sample:a: dilute and repeat"]


def test_replicates_are_flagged_even_when_the_blank_fails():
    tray = plate("sample:a 0.5", "sample:a 1.5", blank="OVER")
    with pytest.raises(ValueError, match="no usable blank"):
        quantify(tray, "sample:a", LINE)
    assert tray.flags == ["sample:a: replicates disagree"]


def test_each_disagreement_is_reported_once():
    tray = plate(
        "std:1 0.5", "std:1 1.0", "std:2 1.125", "std:2 1.375", "sample:a 0.5", "sample:a 1.5"
    )
    assert report(tray) == [
        "sample:a: 1.50 ng/ml",
        "std:1: replicates disagree",
        "sample:a: replicates disagree",
    ]


def test_interface_gives_the_mean_less_the_blank():
    tray = plate("low 0.125", "wide 0.5", "wide 1.5", "high OVER")
    assert signals.net_signal(plate=tray, label="low") == -0.125
    assert signals.net_signal(tray, "wide") == 0.75
    assert signals.net_signal(tray, "high") is None
    assert tray.flags == ["wide: replicates disagree"]


def test_interface_is_exported():
    assert assay.net_signal is signals.net_signal
    assert set(assay.__all__) == {
        "blank_level",
        "fit",
        "net_signal",
        "parse_plate",
        "quantify",
        "report",
        "standards",
    }
