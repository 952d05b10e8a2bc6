from typing import Annotated, TypeAlias

Seconds: TypeAlias = Annotated[float, "s"]

def wait(object_list: object, timeout: Seconds = ...) -> object: ...

class Connection:
    def poll(self, timeout: Seconds = ...) -> bool: ...
