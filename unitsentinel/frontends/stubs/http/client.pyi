from typing import Annotated, TypeAlias

Seconds: TypeAlias = Annotated[float, "s"]

class HTTPConnection:
    def __init__(
        self,
        host: object,
        port: object = ...,
        timeout: Seconds = ...,
        *args: object,
        **kwargs: object,
    ) -> None: ...

class HTTPSConnection:
    def __init__(self, *args: object, timeout: Seconds = ..., **kwargs: object) -> None: ...
