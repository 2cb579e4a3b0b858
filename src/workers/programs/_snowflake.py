"""What Snowflake's module of this name gives a handler."""

from collections.abc import Callable
from typing import Any


def vectorized(input: type, max_batch_size: int | None = None) -> Callable[[Any], Any]:
    def mark(handler: Any) -> Any:
        handler._sf_vectorized_input = input
        handler._sf_max_batch_size = max_batch_size
        return handler

    return mark


def __getattr__(name: str) -> Any:
    raise AttributeError(f"Firn does not support _snowflake.{name}.")
