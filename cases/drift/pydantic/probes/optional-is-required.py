from typing import Optional

from pydantic import BaseModel


class Person(BaseModel):
    age: Optional[int]


def main(ctx):
    assert Person().age is None
