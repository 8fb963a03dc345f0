from pydantic import BaseModel, Field, ValidationError


class Room(BaseModel):
    number: str = Field(regex=r"^\d{3}$")


def main(ctx):
    assert Room(number="101").number == "101"
    try:
        Room(number="attic")
    except ValidationError:
        return
    raise AssertionError("It took a number that does not match.")
