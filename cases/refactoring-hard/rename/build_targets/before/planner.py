"""Which targets are out of date, and in what order to make them."""

from targets import job_for


class Cycle(Exception):
    pass


def in_order(targets, goal):
    """The goal and all that it needs, each after what it needs."""
    ordered = []

    def visit(name, trail):
        if name in trail:
            raise Cycle(" -> ".join([*trail, name]))
        if targets[name] not in ordered:
            for need in targets[name].needs:
                visit(need, [*trail, name])
            ordered.append(targets[name])

    visit(goal, [])
    return ordered


def plan(targets, goal, times):
    """The jobs to run, given when each file that exists was last changed."""
    jobs = {}
    for target in in_order(targets, goal):
        missing = [path for path in target.inputs if path not in times]
        if missing:
            raise FileNotFoundError(f"{target.name}: missing inputs: {', '.join(missing)}")
        job = job_for(target)
        if target.name not in times or any(
            path in jobs or times[path] > times[target.name] for path in job.inputs
        ):
            jobs[job.name] = job
    return list(jobs.values())


def batches(jobs):
    """Group the jobs so that those in one group can run side by side."""
    level = {}
    groups = []
    for item in jobs:
        depth = max((level[path] + 1 for path in item.inputs if path in level), default=0)
        level[item.name] = depth
        if depth == len(groups):
            groups.append([])
        groups[depth].append(item.name)
    return groups


def goals(targets):
    """The targets that nothing else needs."""
    needed = {need for target in targets.values() for need in target.needs}
    return [name for name in targets if name not in needed]


def script(jobs):
    """A shell script that does the same as the plan."""
    lines = ["set -e"]
    for job in jobs:
        lines.append(f"# {job.name}, from {len(job.inputs)} inputs")
        lines.append(job.line)
    return lines


def watched(targets, goal):
    """The files whose change should start a new build."""
    return sorted({path for item in in_order(targets, goal) for path in item.inputs})
