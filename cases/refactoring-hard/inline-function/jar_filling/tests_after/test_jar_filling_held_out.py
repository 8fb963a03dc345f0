import calibration
import line
import pytest
import weights
from line import Product, Scale, adjustment, pallet_line, run_batch, spot_check, trial_fill
from scale import ScaleFault

HONEY = Product("Honey", nominal_g=340, jar_g=180, lid_g=10)


def test_each_jar_is_weighed_once():
    batch = run_batch(Scale([532, 4, 5, 519, 190, 520]), HONEY)
    assert (batch.accepted, batch.rejected, batch.gaps) == ([342, 330], [-185, 329], 2)


@pytest.mark.parametrize(
    "empty, full, fill", [(180, 515, 335), (180, 4, 0), (180, 2, 0), (180, 5, -175), (0, 340, 340)]
)
def test_a_trial_fill_reads_the_empty_jar_and_then_the_full_one(empty, full, fill):
    scale = Scale([empty, full, 999])
    assert trial_fill(scale) == fill
    assert scale.remaining == 1


def test_a_trial_fill_always_needs_two_weighings():
    with pytest.raises(ScaleFault):
        trial_fill(Scale([0]))


@pytest.mark.parametrize("full, grams", [(518, 0), (517, 3), (524, -4)])
def test_the_filler_has_its_own_noise_limit(full, grams):
    assert adjustment(Scale([180, full]), HONEY, trials=1) == grams
    assert (weights.NOISE_G, calibration.NOISE_G) == (5, 2)


@pytest.mark.parametrize(
    "weighings, text",
    [
        ([6460, 6470], "gross 12930 g, trays 200 g, net 8170 g"),
        ([6460, 4], "gross 6464 g, trays 200 g, net 4080 g"),
        ([5], "gross 5 g, trays 100 g, net -2375 g"),
        ([], "gross 0 g, trays 0 g, net 0 g"),
    ],
)
def test_a_delivery_note(weighings, text):
    assert pallet_line(HONEY, weighings, tray_g=100) == f"Honey: {text}"


@pytest.mark.parametrize("gross, over", [(533, 3), (5, -525), (4, -340)])
def test_a_spot_check(gross, over):
    assert spot_check(HONEY, gross=gross) == over


def test_interface_exports_all_but_the_inlined_function():
    assert set(line.__all__) == {
        "Product",
        "Scale",
        "adjustment",
        "pallet_line",
        "run_batch",
        "shift_summary",
        "spot_check",
        "trial_fill",
    }
    assert all(hasattr(line, name) for name in line.__all__)
    assert not hasattr(line, "contents")
