"""Probing each function once in a process, and telling a task of its callees from those probes."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import attrs

from unitsentinel.frontends.python.modules.disk import Disk
from unitsentinel.frontends.python.modules.project import Project
from unitsentinel.frontends.python.modules.scopes import Definition, Scope
from unitsentinel.frontends.python.modules.source import Parser
from unitsentinel.frontends.python.summaries.effects import Summary
from unitsentinel.frontends.python.summaries.other_files import OtherFiles
from unitsentinel.proof.result import Result
from unitsentinel.session.addresses import Address, Addresses
from unitsentinel.session.links import Search, links_in
from unitsentinel.session.probing import Mode, Probe, probe


class Probes:
    """All that the tasks of a process share in one run: parsed source, probes and links."""

    def __init__(self) -> None:
        self.parser = Parser()
        self.links_in = functools.cache(functools.partial(links_in, parser=self.parser))
        self._done = defaultdict[Mode, dict[Address, Probe]](dict)
        self._settled = defaultdict[Mode, dict[Address, Summary]](dict)
        """The summaries of the functions that lead to no cycle of calls between files."""

    def covering(self, first: Address, mode: Mode) -> Mapping[Address, Probe]:
        """Return probes that include this function's, and those of all that it leads to.

        A probe is made again if it assumed the wrong summary of a callee. One that leads to a cycle
        is not, as the outcome would depend on where the cycle was entered.
        """
        done, settled = self._done[mode], self._settled[mode]
        stack: dict[Address, tuple[Disk, Probe]] = {}

        def push(callee: Address, disk: Disk, assumed: Mapping[Address, Summary]) -> None:
            stack[callee] = disk, probe(callee, mode, self.parser, disk, assumed)

        if first not in done:
            push(first, Disk(mode.options.sites), {})
        while stack:
            callee, (disk, last) = next(reversed(stack.items()))
            if new := next((it for it in last.assumed if it not in done and it not in stack), None):
                push(new, Disk(mode.options.sites), {})
                continue
            stack.popitem()
            known = {it: settled[it] for it in last.assumed if it in settled}
            if len(known) == len(last.assumed) and known != last.assumed:
                push(callee, disk, known)
                continue
            done[callee] = last
            if last.summary and known == last.assumed:
                settled[callee] = last.summary
        return done


class Callees(OtherFiles):
    """What one task is told. The disk's answers behind it become the task's own."""

    def __init__(self, probes: Probes, mode: Mode, project: Project, own: Scope) -> None:
        self._probes, self._mode, self._project, self._own = probes, mode, project, own
        self._addresses = Addresses(project)
        self._search = Search(lambda path: probes.links_in(path, mode), project.disk)
        self._has_given_up = False
        self.followed: dict[Address, Probe] = {}
        """The probes of all that the task would otherwise have followed."""
        self.judged: dict[Address, Probe] = {}
        """The probes of all that it would have judged too."""
        self._behind: dict[Definition, dict[Address, Probe]] = {}

    def may_have_units(self, definition: Definition) -> bool | None:
        address = self._address_elsewhere(definition)
        return address and self._search.finds_units(address)

    def summary(self, callee: Definition) -> Summary | None:
        """Once a probe has failed, or assumed a wrong summary, the task follows its own callees."""
        if self._has_given_up or (address := self._address_elsewhere(callee)) is None:
            return None
        probes = self._probes.covering(address, self._mode)
        fresh = dict(_walk(address, probes, lambda it: it.assumed.keys(), self.followed))
        for it in fresh.values():
            self._project.disk.adopt(it.answers)
            is_right = all(probes[other].summary == taken for other, taken in it.assumed.items())
            self._has_given_up |= not (it.summary and is_right)
        if self._has_given_up:
            return None
        self.followed |= fresh
        return probes[address].summary

    def troubled(self, callee: Definition) -> list[Result | None]:
        probes = self._probes_behind(callee)
        self.judged |= probes
        return [result for it in probes.values() for result in it.troubled]

    def relied_on(self, callee: Definition) -> set[str]:
        """Return the addresses of the undeclared state that it or a callee relies on."""
        return set[str]().union(*(it.relied_on for it in self._probes_behind(callee).values()))

    def by_names(self) -> OtherFiles:
        mode = attrs.evolve(self._mode, is_thorough=False, by_names=True)
        return Callees(self._probes, mode, self._project, self._own)

    def _address_elsewhere(self, definition: Definition) -> Address | None:
        is_own = definition.scope.module is self._own
        return None if is_own else self._addresses.definition(definition)

    def _probes_behind(self, callee: Definition) -> dict[Address, Probe]:
        if callee not in self._behind:
            address = self._addresses.definition(callee)
            assert address is not None
            self._behind[callee] = dict(_walk(address, self.followed, lambda it: it.callees, {}))
        return self._behind[callee]


def _walk(
    first: Address,
    probes: Mapping[Address, Probe],
    leads_to: Callable[[Probe], Iterable[Address]],
    left_out: Mapping[Address, Probe],
) -> Iterator[tuple[Address, Probe]]:
    seen, pending = {first}, [first]
    while pending:
        if (callee := pending.pop()) not in left_out:
            yield callee, probes[callee]
            fresh = [it for it in leads_to(probes[callee]) if it not in seen]
            seen.update(fresh)
            pending += fresh
