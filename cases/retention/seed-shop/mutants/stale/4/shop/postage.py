import math


def postage(basket, postcode):
    standard = 390 + 120 * math.ceil(max(0, basket.grams - 1000) / 500)
    ferry = 650 if postcode.split()[0] == "ZE7" else 0
    return ferry + (0 if basket.cents >= 4200 else standard)
