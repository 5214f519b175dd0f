"""Chooses a kernel's constants by timing it."""

from __future__ import annotations

from itertools import product

from scopegen._errors import CompileError, LaunchError
from scopegen._kernel import Kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

    from scopegen._kernel import Grid


class TunedKernel(Kernel):
    """A kernel whose launches leave out some constants. The first with each key times all their candidates.

    `timings[key]` has, for each of `candidates`, its seconds or the error that ruled it out.
    `choices[key]` is the number of the fastest. A key starts with the device's name.
    """

    def __init__(
        self, kernel: Kernel, candidates: list[dict[str, object]], key: Iterable[str] | None
    ) -> None:
        if type(kernel) is not Kernel:
            raise TypeError("`autotune` goes directly above `kernel`")
        super().__init__(kernel._definition)
        self.__doc__ = kernel.__doc__
        uses = self._definition.uses
        self._tuned = frozenset(name for candidate in candidates for name in candidate)
        for name in self._tuned:
            if uses.get(name) != "constant":
                raise ValueError(f"`{name}` is no constant of `{self.name}`")
        if key is None:
            key = [name for name, use in uses.items() if use in ("read", "written", "constant")]
        self._key_names = frozenset([key] if isinstance(key, str) else key) - self._tuned
        for name in self._key_names - uses.keys():
            raise ValueError(f"`{name}` is no parameter of `{self.name}`")
        self._over = self._over_tuned
        self.candidates = tuple(candidates)
        self.timings: dict[Hashable, list[float | CompileError | LaunchError]] = {}
        self.choices: dict[Hashable, int] = {}

    def _over_tuned(self, grid: Grid) -> Callable[..., None]:
        grids = [grid] * len(self.candidates)
        return lambda *arguments, **keywords: self._launch(grids, arguments, keywords)

    def _candidates(self) -> Sequence[Mapping[str, object]]:
        return self.candidates

    def _launch_among(self, grids: Sequence[Grid], arguments: Mapping[str, object]) -> None:
        self._launch(grids, (), arguments)

    def _launch(
        self, grids: Sequence[Grid], arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> None:
        for name in self._tuned.intersection(keywords):
            raise LaunchError(f"`{name}` is tuned, so a launch cannot give it")
        key = self._launcher.describe(self._key_names, *arguments, **keywords, **self.candidates[0])
        choice = self.choices.get(key)
        if choice is None:
            choice = self._tune(key, grids, arguments, keywords)
        self._launcher.over(grids[choice])(*arguments, **keywords, **self.candidates[choice])

    def _tune(
        self,
        key: Hashable,
        grids: Sequence[Grid],
        arguments: Sequence[object],
        keywords: Mapping[str, object],
    ) -> int:
        timings: list[float | CompileError | LaunchError] = []
        for grid, candidate in zip(grids, self.candidates, strict=True):
            try:
                timings.append(self._launcher.over(grid).time(*arguments, **keywords, **candidate))
            except (CompileError, LaunchError) as error:
                # Its traceback would keep the arrays alive.
                error.__context__ = None
                timings.append(error.with_traceback(None))
        usable = [(seconds, number) for number, seconds in enumerate(timings) if isinstance(seconds, float)]
        if not usable:
            errors = [error for error in timings if isinstance(error, Exception)]
            # A candidate that compiles says more about what is wrong than one that does not.
            raise next((error for error in errors if isinstance(error, LaunchError)), errors[0])
        self.timings[key] = timings
        # Of threads that tune at once, all go by the first to finish.
        return self.choices.setdefault(key, min(usable)[1])


def autotune(
    candidates: Iterable[Mapping[str, object]] = ({},),
    /,
    *,
    key: Iterable[str] | None = None,
    **values: Iterable[object],
) -> Callable[[Kernel], TunedKernel]:
    """Tunes a kernel over sets of constants: each of `candidates`, with each combination of `values`.

    `key` names the parameters whose shapes or values call for tuning again. By default those are the
    arrays and the other constants.
    """
    combinations = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    every = [{**candidate, **combination} for candidate in candidates for combination in combinations]
    if not any(every):
        raise ValueError("`autotune` needs constants to choose among, as in `autotune(BLOCK=[128, 256])`")
    return lambda kernel: TunedKernel(kernel, every, key)
