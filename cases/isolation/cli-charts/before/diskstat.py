import sys

from textcharts import bars

if __name__ == "__main__":
    pairs = (argument.split("=") for argument in sys.argv[1:])
    print(bars({name: float(used) for name, used in pairs}))
