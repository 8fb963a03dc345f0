import os

from pydantic import BaseSettings


class Settings(BaseSettings):
    port: int = 80


def main(ctx):
    os.environ["PORT"] = "8080"
    assert Settings().port == 8080
