from datetime import date

from checkweigher import Batch
from labels import Label, reasons_to_hold
from weights import Product

HONEY = Product("Honey", nominal_g=340, jar_g=180, lid_g=10)


def test_an_export_label_gives_ounces():
    lines = Label(HONEY, date(2025, 2, 1)).lines(export=True)
    assert lines == ["Honey", "340 g (12.0 oz)", "Best before 02/2026", "L25032"]


def test_a_light_batch_is_held():
    assert reasons_to_hold(Batch([341, 339]), HONEY) == []
    assert reasons_to_hold(Batch([341, 338]), HONEY) == ["light on average"]
