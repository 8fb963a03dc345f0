import pytest
from line import Product, Scale, adjustment, pallet_line, shift_summary, spot_check, trial_fill
from scale import ScaleFault

HONEY = Product("Honey", nominal_g=340, jar_g=180, lid_g=10)


def test_light_jars_are_rejected():
    scale = Scale([532, 519, 0, 520])
    assert shift_summary(scale, HONEY) == "2 good, 1 light, 2 g given away"


def test_a_trial_fill_takes_two_weighings():
    assert trial_fill(Scale([180, 515])) == 335
    with pytest.raises(ScaleFault):
        trial_fill(Scale([180]))


def test_the_filler_is_adjusted_to_the_label():
    assert adjustment(Scale([180, 515, 181, 514]), HONEY, trials=2) == 6
    assert adjustment(Scale([180, 519]), HONEY, trials=1) == 0


def test_a_spot_check():
    assert spot_check(HONEY, 533) == 3


def test_a_delivery_note_starts_with_the_gross_weight():
    assert pallet_line(HONEY, [6460, 6470], tray_g=100).startswith("Honey: gross 12930 g")
