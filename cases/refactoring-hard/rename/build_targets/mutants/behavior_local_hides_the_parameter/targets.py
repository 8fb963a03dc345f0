"""What a build makes, and from what."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Target:
    name: str
    command: str
    sources: tuple = ()
    needs: tuple = ()

    def command_line(self):
        """The command, with the placeholders of a build file filled in."""
        return self.command.format(name=self.name, inputs=" ".join(self.sources))


@dataclass(frozen=True)
class Job:
    """A target that is due. Its inputs are all that it reads, other targets included."""

    name: str
    line: str
    inputs: tuple


def under(folder, target):
    """The target as the root sees it, when its build file is in a folder."""
    moved = {
        key: tuple(f"{folder}/{path}" for path in getattr(target, key))
        for key in ("sources", "needs")
    }
    return replace(target, name=f"{folder}/{target.name}", **moved)


def job_for(target):
    return Job(target.name, target.command_line(), inputs=target.sources + target.needs)
