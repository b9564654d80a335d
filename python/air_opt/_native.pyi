from collections.abc import Sequence

_Array = tuple[bytes, str, Sequence[int]]

version: str
job_flags: list[str]

def load_profile(argument: bytes, /) -> str: ...
def query_profile(adapter: str, /) -> str: ...

class Input:
    def __init__(self, data: bytes, helper: str, /) -> None: ...
    def entries(self) -> list[tuple[bytes, str, bytes]]: ...
    def warnings(self) -> list[bytes]: ...
    def compile(
        self,
        entry: bytes,
        flags: list[str],
        vertex_library: Input | None,
        timeout: float | None,
        remarks_filter: str,
        link_libraries: list[Input],
    ) -> tuple[bytes, bytes, bytes, bytes]: ...
    def compile_pipeline(
        self,
        description: bytes,
        flags: list[str],
        timeout: float | None,
        link_libraries: list[Input],
    ) -> tuple[list[tuple[str, bytes, bytes, bytes]], str]: ...
    def cache_key(
        self,
        entry: bytes,
        flags: list[str],
        vertex_library: Input | None,
        link_libraries: list[Input],
    ) -> str: ...
    def run(
        self,
        entry: bytes,
        flags: list[str],
        settings: list[tuple[str, _Array | None]],
        vertex_library: Input | None,
        vertex: bytes,
        object: bytes,
        link_libraries: list[Input],
    ) -> tuple[str, bytes, bytes, str, list[float], dict[str, _Array], dict[str, _Array]]: ...

class Buffer: ...
class Kernel: ...
class Dispatch: ...

class Device:
    def __init__(self, settings: list[tuple[str, _Array | None]], /) -> None: ...
    def name(self) -> str: ...
    def create_buffer(self, data: bytes, /) -> Buffer: ...
    def write(self, buffer: Buffer, data: bytes, /) -> None: ...
    def read(self, buffer: Buffer, /) -> bytes: ...
    def create_kernel(
        self,
        library: Input,
        entry: bytes,
        flags: list[str],
        settings: list[tuple[str, _Array | None]],
        link_libraries: list[Input],
        /,
    ) -> tuple[Kernel, bytes]: ...
    def create_dispatch(
        self,
        kernel: Kernel,
        settings: list[tuple[str, _Array | None]],
        buffers: dict[str, Buffer],
        /,
    ) -> Dispatch: ...
    def run(self, steps: list[Dispatch], repeats: int, /) -> list[float]: ...
