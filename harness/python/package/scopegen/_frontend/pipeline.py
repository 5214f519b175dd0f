"""Loops over `pipelined(...)`.

One trip is recorded as it is written. Its instructions then tell the scheduler what each step does, and which
*buffers* it reads and writes: shared arrays, and the values that pass from one step to another. Wherever the
schedule has a step, its instructions are repeated with that trip's *slot* of each buffer.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from scopegen import _native
from scopegen._errors import Refused
from scopegen._frontend.code import Instruction, Item, flatten
from scopegen._frontend.flow import Flow, Trip
from scopegen._frontend.operations import written_operand
from scopegen._frontend.scalars import rebuilt
from scopegen._frontend.values import Matrix, Operand, Range, Root, Size, Tensor, Unreadable, Value
from scopegen._types import OPERATIONS, PLAIN_U32, TYPES, U32, Type

_PRODUCTS = ("mma", "matrix_mul_add")
_EXTENSIONS = ("copy_async", "load_tiles", "store_tiles", "mma")
_MOVES = ("local", "copy", "cast", "matrix_cast")
_MOST_INSTRUCTIONS = 4096


class Pipelined:
    """What `pipelined(...)` gives."""

    def __init__(self, trips: Size, stages: int) -> None:
        if not 1 <= stages <= 8:
            raise Refused("a pipeline has 1 to 8 stages")
        self.trips = trips
        self.stages = stages


def _name(instruction: Instruction) -> str:
    return instruction[0].partition(".")[0]


def _only_computes(instruction: Instruction) -> bool:
    return OPERATIONS[_name(instruction)].effect in ("Pure", "Declares", "Control")


class Step:
    """A step's instructions, and what they touch."""

    def __init__(self, name: str, code: list[Instruction], roots: dict[int, Root]) -> None:
        self.name = name
        self.code = code
        self.defined = {it[1] for it in code if it[2] is not None}
        self.assigned = {it[1] for it in code if it[1]} - self.defined
        self.used = {operand for it in code for operand in it[3] if isinstance(operand, int)} - self.defined
        self.copies = [it for it in code if _name(it) == "copy_async"]
        self.read: list[Root] = []
        self.written: list[Root] = []
        for it in code:
            op = OPERATIONS.get(_name(it))
            is_extension = op is None or op.effect.startswith("Extension") and op.name not in _EXTENSIONS
            if (
                op is None
                or is_extension
                or op.name in ("barrier", "barrier_arrive", "barrier_wait", "early_return")
            ):
                raise Refused(
                    f"a step cannot have `{_name(it)}`: the scheduler places the barriers and waits", it[4]
                )
            for at, operand in enumerate(() if _only_computes(it) else it[3]):
                if operand in roots:
                    (self.written if at == written_operand(op.name) else self.read).append(roots[operand])

    def work(self) -> tuple[str, int]:
        """Its kind, and its instructions of that kind."""
        kinds = {
            "copy": len(self.copies),
            "shared store": sum(root.space == "shared" for root in self.written),
            "matrix": sum(_name(it) in _PRODUCTS for it in self.code),
            "global store": sum(root.space == "global" for root in self.written),
            "global load": sum(root.space == "global" for root in self.read),
            "shared load": 0 if self.assigned else sum(root.space == "shared" for root in self.read),
            "vector": max(len(self.code), 1),
        }
        return next((kind, min(count, _MOST_INSTRUCTIONS)) for kind, count in kinds.items() if count)


class Buffer:
    """`variables` are what has a local for each slot."""

    def __init__(self, name: str, readers: Iterable[Step], writers: Iterable[Step], is_single: bool) -> None:
        self.name = name
        self.readers = list(readers)
        self.writers = list(writers)
        self.is_single = is_single
        self.shared_bytes: int | None = None
        self.variables: list[int] = []
        # The declaration of a shared array that each trip has one of.
        self.declaration: Instruction | None = None


class Pipeline:
    def __init__(self, flow: Flow, loop: Pipelined, chip: str) -> None:
        self.flow = flow
        self.code = flow.code
        self.loop = loop
        self.chip = chip
        self.trip = Value(PLAIN_U32, self.code.fresh())
        # What comes before the first step, and is repeated before each.
        self.preamble: list[Instruction] = []
        self.steps: list[Step] = []
        self.buffers: list[Buffer] = []

    def record(
        self,
        assigned: Iterable[Hashable],
        run_preamble: Callable[[Value], None],
        steps: Sequence[tuple[str, Callable[[], None]]],
    ) -> str:
        """Records the loop, and gives its timeline."""
        numbers, tag = self.flow.numbers, self.code.tag
        trips = self.loop.trips
        if isinstance(trips, Value) and trips.type.kind == "signed":
            trips = numbers.convert(numbers.apply("max", trips.type, trips, 0), U32)
        count = numbers.assignable(trips, U32).operand
        parts: list[list[Item]] = []

        def record_trip(trip: Trip) -> None:
            parts.clear()
            for run in (lambda: run_preamble(self.trip), *(run for _, run in steps)):
                with self.flow.scope() as items:
                    run()
                    self._write_back(trip)
                parts.append(items)

        _, set_up = self.flow.repeat(assigned, record_trip)
        self.preamble, *codes = _without_dead_code([flatten(items) for items in parts])
        self.steps = [Step(name, code, self.code.roots) for (name, _), code in zip(steps, codes, strict=True)]
        self._check_preamble()
        self._find_memory()
        self._find_values()
        schedule = self._schedule()
        self.code.items.append(set_up)
        self.code.items.append(
            ("pipeline", self.trip.serial, None, (count, schedule, self._issues(schedule)), tag)
        )
        if any(buffer.shared_bytes is not None for buffer in self.buffers):
            self.code.emit("barrier")
        return schedule.timeline()

    def _write_back(self, trip: Trip) -> None:
        """Ends a step by putting the carried variables in their locals. Other names for those get copies."""
        state = self.flow.state
        heads = {
            it.operand
            for head in trip.heads.values()
            for it in _flat(head)
            if isinstance(it, (Value, Matrix))
        }

        def detach(value: Any) -> Any:
            if type(value) is tuple:
                return rebuilt(value, tuple(map(detach, value)))
            if isinstance(value, Range) and (bounds := detach(value.bounds)) is not value.bounds:
                return Range(value.serial, *bounds)
            if isinstance(value, Tensor) and (offset := detach(value.offset)) is not value.offset:
                return Tensor(value.serial, value.array, value.shape, value.strides, offset, value.is_inside)
            is_head = (
                isinstance(value, (Value, Matrix))
                and value.serial > self.trip.serial
                and value.operand in heads
            )
            return self.code.copy(value) if is_head else value

        carried = {key: head for key, head in trip.heads.items() if _is_held(head)}
        state.update({key: detach(value) for key, value in state.items() if key not in carried})
        trip.edges.append(self.flow.edge())
        state.update(carried)

    def _check_preamble(self) -> None:
        preamble, carried = Step("", self.preamble, {}), {it for step in self.steps for it in step.assigned}
        for it in self.preamble:
            if (
                not _only_computes(it)
                or it[1] in preamble.assigned
                or carried.intersection(it[3])
                or _name(it) == "local_array"
            ):
                raise Refused(
                    "before its first step, a pipelined loop can only declare shared arrays and compute new variables from the trip",
                    it[4],
                )
        if not self.steps:
            raise Refused("a pipelined loop needs at least one `with step():`")

    def _find_memory(self) -> None:
        """Adds a buffer for each array that the loop writes."""
        staged = {self.code.roots[it[1]]: it for it in self.preamble if _name(it) == "shared"}
        written = dict.fromkeys([*staged, *(root for step in self.steps for root in step.written)])
        for root in written:
            users = [step for step in self.steps if root in step.read or root in step.written]
            writers = [step for step in users if root in step.written]
            if root in staged and users[:1] != writers[:1]:
                raise Refused("a trip reads this array before it has written it", staged[root][4])
            # A write may leave some of an array as it is, so it also counts as a read, but for a trip's first.
            buffer = Buffer(
                root.name, users[1:] if root in staged else users, writers, is_single=root not in staged
            )
            if root in staged:
                buffer.declaration = staged[root]
                buffer.shared_bytes = _slot_items(staged[root]) * _item_bytes(staged[root])
            elif root.space == "shared":
                buffer.shared_bytes = 0
            self.buffers.append(buffer)
        for step in self.steps:
            if step.copies:
                self._check_copy(step, written)

    def _check_copy(self, step: Step, written: Iterable[Root]) -> None:
        """A chip that copies through registers runs the step twice: to load them, and later to store them."""
        changing = {it for other in self.steps for it in (*other.assigned, *other.defined)}
        scopes: list[str] = []
        for it in step.code:
            name = _name(it)
            scopes = (
                scopes[:-1] if name == "end" else [*scopes, name] if name in ("if", "loop", "for") else scopes
            )
            if name == "copy_async" and set(scopes) - {"if"}:
                raise Refused("a step's loop of copies must be over `unroll(...)`", it[4])
            is_idle = _only_computes(it) or name in ("load", "copy_async")
            if not is_idle or step.used & changing or step.assigned or set(step.read) & set(written):
                raise Refused(
                    "a step that copies can do nothing else, and use nothing that the loop changes", it[4]
                )

    def _find_values(self) -> None:
        """Adds a buffer for all the variables that have the same readers and writers."""
        groups: dict[Hashable, Buffer] = {}
        for step in self.steps:
            for variable in sorted(step.assigned | step.defined):
                is_carried = variable in step.assigned
                writers = tuple(it for it in self.steps if variable in it.assigned) or (step,)
                readers = tuple(it for it in self.steps if variable in it.used or variable in it.assigned)
                if not readers:
                    continue
                if variable not in self.code.types:
                    raise Refused(
                        f"an array made in the step at {step.name} is used in another: make it before the first"
                    )
                if step.work()[0] in ("copy", "shared store"):
                    raise Refused(
                        f"the step at {step.name} writes shared memory, so it cannot also set variables for others"
                    )
                name = f"the variables set at {writers[0].name}"
                group = groups.setdefault(
                    (readers, writers, is_carried), Buffer(name, readers, writers, is_carried)
                )
                if not is_carried:
                    group.variables.append(variable)
        self.buffers += groups.values()

    def _schedule(self) -> _native.Schedule:
        copiers = [step for step in self.steps if step.copies]
        vias = {step: len(self.buffers) + number for number, step in enumerate(copiers)}
        self.buffers += [Buffer(f"the copies at {step.name}", (), (), is_single=False) for step in copiers]
        rows = []
        for step in self.steps:
            reads = [number for number, buffer in enumerate(self.buffers) if step in buffer.readers]
            writes = [number for number, buffer in enumerate(self.buffers) if step in buffer.writers]
            rows.append((step.name, *step.work(), reads, writes, vias.get(step)))
        # A chip copies no less than a word directly.
        sizes = [self._copied(it).bits * self._copied(it).width for step in copiers for it in step.copies]
        buffers = [(buffer.name, buffer.shared_bytes, buffer.is_single) for buffer in self.buffers]
        return _native.Schedule(self.chip, self.loop.stages, min(sizes, default=32) >= 32, buffers, rows)

    def _copied(self, copy: Instruction) -> Type:
        return self.code.array_types[copy[3][0]]

    def _issues(self, schedule: _native.Schedule) -> list[list[Instruction]]:
        """Declares the slots, and gives the code for each place where the schedule has a step."""
        code, slots, issues = self.code, schedule.slots(), schedule.issues()
        preamble, locals = self._with_slots(slots), {}
        for buffer, count in zip(self.buffers, slots, strict=True):
            for variable in buffer.variables:
                locals[variable] = [code.local(code.types[variable]) for _ in range(count)]
        copiers = [step for step in self.steps if step.copies]
        vias = {step: len(self.buffers) - len(copiers) + number for number, step in enumerate(copiers)}
        in_transit = {
            step: [[code.local(self._copied(it)) for it in step.copies] for _ in range(slots[vias[step]])]
            for step in copiers
            if any(part != "whole" for _, part, _ in issues)
        }
        bodies = []
        for number, part, register_slots in issues:
            step = self.steps[number]
            held = {
                variable: locals[variable][slot]
                for buffer, slot in zip(self.buffers, register_slots, strict=True)
                for variable in buffer.variables
            }
            renamed: dict[Operand, Operand] = {it: held[it].operand for it in step.used & held.keys()}
            body = [
                (op, to, type, tuple(renamed.get(it, it) for it in of), tag)
                for op, to, type, of, tag in step.code
            ]
            if part != "whole":
                body = _through_registers(body, part, in_transit[step][register_slots[vias[step]]])
            with code.into([]) as moves:
                for variable in sorted(step.defined & held.keys()):
                    code.move(held[variable], variable)
            bodies.append([*preamble, *body, *flatten(moves)])
        return bodies

    def _with_slots(self, slots: list[int]) -> list[Instruction]:
        """The preamble, with each shared array as the trip's part of a larger one, which this declares."""
        code = self.code
        counts = {
            it.declaration: count for it, count in zip(self.buffers, slots, strict=True) if it.declaration
        }
        items: list[Item] = []
        for it in self.preamble:
            if it not in counts:
                items.append(it)
                continue
            spelling, array, item, [(_, length)], tag = it
            whole = code.define(
                spelling,
                code.array_types[array],
                self.flow.numbers.operand(counts[it] * _slot_items(it), U32),
            )
            with code.into(items):
                slot = code.value("rem", U32, self.trip.operand, ("u32", counts[it]))
                start = code.value("mul", U32, slot.operand, ("u32", _slot_items(it)))
                end = code.value("add", U32, start.operand, ("u32", length))
            items.append(("slice.unchecked", array, item, (whole, start.operand, end.operand), tag))
        return flatten(items)


def _without_dead_code(parts: list[list[Instruction]]) -> list[list[Instruction]]:
    """A join keeps every variable, and one that nothing reads must not tie two steps together."""
    while True:
        every = [it for part in parts for it in part]
        used = {operand for it in every for operand in it[3] if isinstance(operand, int)}
        unread = {it[1] for it in every if it[2] is not None} - used
        kept = [[it for it in part if it[1] not in unread or it[0] not in _MOVES] for part in parts]
        if sum(map(len, kept)) == len(every):
            return parts
        parts = kept


def _item_bytes(declaration: Instruction) -> int:
    item = TYPES[declaration[2] or ""]
    return item.bits * item.width // 8


def _slot_items(declaration: Instruction) -> int:
    """The items from one slot of a shared array to the next, so that each is aligned as the first is."""
    spelling, _, _, [length], tag = declaration
    if not isinstance(length, tuple):
        raise Refused("a shared array in a pipelined loop has a constant size", tag)
    multiple = (1024 if spelling.endswith("aligned") else 32) // _item_bytes(declaration)
    return int(-(length[1] // -multiple) * multiple)


def _through_registers(
    body: list[Instruction], part: str, registers: Sequence[Value | Matrix]
) -> list[Instruction]:
    """A step with each copy as its load, or as its store."""
    each, halves = iter(registers), []
    for it in body:
        if _name(it) == "copy_async":
            spelling, _, _, (to, to_index, source, source_index), tag = it
            register = next(each).serial
            load: Instruction = (
                spelling.replace("copy_async", "load"),
                register,
                None,
                (source, source_index),
                tag,
            )
            it = load if part == "load" else ("store", 0, None, (to, to_index, register), tag)
        halves.append(it)
    return halves


def _flat(value: object) -> list[object]:
    return [leaf for item in value for leaf in _flat(item)] if isinstance(value, tuple) else [value]


def _is_held(head: object) -> bool:
    """Whether a variable's whole value is there at the start of a trip."""
    return not any(isinstance(leaf, Unreadable) for leaf in _flat(head))
