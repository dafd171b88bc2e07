"""Learns which temperatures a model refuses."""

_MOST_REMEMBERED = 64


class RefusedTemperatures:
    """Kept value by value: one query's 2.0 must not cost every other query its own."""

    def __init__(self) -> None:
        self._refused: dict[float, None] = {}

    def allowed(self, temperature: float | None) -> float | None:
        return None if temperature in self._refused else temperature

    def learn(self, temperature: float | None, refusal: str) -> None:
        if temperature is not None and "temperature" in refusal:
            self._refused[temperature] = None
            if len(self._refused) > _MOST_REMEMBERED:
                del self._refused[next(iter(self._refused))]
