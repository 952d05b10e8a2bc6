from typing import Annotated, TypeAlias

Seconds: TypeAlias = Annotated[float, "s"]

def select(rlist: object, wlist: object, xlist: object, timeout: Seconds = ..., /) -> object: ...

class poll:
    def poll(self, timeout: Annotated[float, "ms"] = ..., /) -> object: ...

class epoll:
    def poll(self, timeout: Seconds = ..., maxevents: int = ...) -> object: ...
