"""Decide where boxes go."""

# A box may be this much heavier than the one that it stands on.
OVERWEIGHT_KG = 2000


def choose_stack(stacks, box):
    """Return the stack that should take a box, or None if none can."""
    best = None
    for stack in stacks:
        if stack.feet != box.feet or stack.full:
            continue
        if box.reefer and not stack.powered:
            continue
        top = stack.top
        if top is not None:
            if top.dangerous or box.gross_kg > top.gross_kg + OVERWEIGHT_KG:
                continue
            if top.vessel == box.vessel:
                best = stack
                continue
        if best is None or len(stack.boxes) < len(best.boxes):
            best = stack
    return best


def receive(yard, box):
    """Place an arriving box, and return the line for the driver's slip."""
    stack = choose_stack(yard.stacks, box)
    if stack is None:
        yard.waiting.append(box)
        return f"{box.number} waits"
    joins = stack.top is not None and stack.top.vessel == box.vessel
    yard.put(box, stack)
    return f"{box.number} to {stack.name}" + ("" if joins else ", new pile")


def dig_out(yard, number):
    """Move aside whatever covers a box, and hand that box over."""
    source = yard.find(number)
    while source.top.number != number:
        box = source.top
        best = choose_stack([stack for stack in yard.stacks if stack is not source], box)
        if best is None:
            raise RuntimeError(f"nowhere to put {box.number}")
        yard.put(source.boxes.pop(), best)
    return source.boxes.pop()


def free_tiers(yard, feet):
    return sum(stack.tiers - len(stack.boxes) for stack in yard.stacks if stack.feet == feet)
