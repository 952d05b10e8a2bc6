from typing import Annotated, TypeAlias

Seconds: TypeAlias = Annotated[float, "s"]

def urlopen(
    url: object, data: object = ..., timeout: Seconds = ..., **kwargs: object
) -> object: ...
