from frost.readings import parse


def append(path, readings):
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{r.at.isoformat()} {r.sensor} {r.celsius}\n" for r in readings)


def load(path):
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [parse(line) for line in lines]
