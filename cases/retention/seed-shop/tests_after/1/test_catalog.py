import pytest
from shop.catalog import Item, parse_catalog


def test_lines_become_items():
    catalog = parse_catalog("PEA-01;Sugar pea;240;30\n\nRYE-02;Rye;95;500\n")
    assert list(catalog) == ["PEA-01", "RYE-02"]
    assert catalog["PEA-01"] == Item("PEA-01", "Sugar pea", 240, 30)


def test_a_repeated_sku_is_refused():
    with pytest.raises(ValueError):
        parse_catalog("PEA-01;Pea;240;30\nPEA-01;Bean;100;10")
