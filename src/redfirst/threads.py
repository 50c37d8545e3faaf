"""One call on a thread of its own. `concurrent.futures` imports `logging`, which a repeated check cannot afford."""

import threading
from collections.abc import Callable


def beside[T](work: Callable[[], T]) -> Callable[[], T]:
    """Start `work`. Calling the result waits for it, and returns or raises what it did."""
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    def wait() -> T:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run)
    thread.start()
    return wait
