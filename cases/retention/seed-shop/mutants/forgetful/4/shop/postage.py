import math


def postage(basket, postcode):
    return 390 + 120 * math.ceil(max(0, basket.grams - 1000) / 500)
