"""Opening trajectories: which of their atoms are the native protein's, before any long read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np

from foldhop.errors import InputError
from foldhop.findings import Finding, Reported, Wording
from foldhop.io.chains import Chain, check_atom_order, find_chains, protein_residues
from foldhop.io.formats.binary import BinaryFile
from foldhop.io.matching import Match, match_chain
from foldhop.io.readers import Reader, has_topology, open_reader
from foldhop.io.residues import CAPS
from foldhop.io.structures import structure_of
from foldhop.io.systems import Source, System, bead_chain, beads_of, read_system
from foldhop.structure import Structure
from foldhop.times import Duration

_PART = Wording("part-of-topology", "the {count} atoms of {file} were taken for {part}")


@dataclass(frozen=True, kw_only=True, eq=False)
class OpenTrajectory:
    name: str
    source: Source
    reader: Reader
    chain: Chain
    """The residues that stand for those of the structure, one for one."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TrajectorySet(Reported):
    """Trajectories that are complete and hold the right protein, for `read_ca` to read."""

    structure: Structure
    """The native structure, cut to the stretch that every trajectory has."""
    members: tuple[OpenTrajectory, ...]
    dt: Duration | None
    stride: int
    skip: Duration | None = None

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(member.source for member in self.members)


def open_trajectories(
    sources: "Source | Sequence[Source]",
    native: "Structure | Source | None" = None,
    *,
    top: "Source | None" = None,
    chain: str | None = None,
    residues: str | tuple[int, int] | None = None,
    dt: str | Duration | None = None,
    stride: int = 1,
    skip: str | Duration | None = None,
) -> TrajectorySet:
    """Check trajectories and match them to a native structure, from their first and last frames.

    Parameters
    ----------
    sources
        Files, (F, N, 3) arrays in nm, mdtraj trajectories, or MDAnalysis universes or atom groups.
    native
        A structure, or whatever `load_structure` takes. With none, the first frame stands in.
    top
        The topology of the trajectories that have none of their own; by default ``native``.
    chain, residues
        As for `load_structure`. They apply to ``native``, or with none to the topology.
    dt
        The time between the frames of the files, such as ``"200ps"``. It overrides their stamps.
    stride
        Take every ``stride``-th frame of each trajectory.
    skip
        Leave out this much of the start of each trajectory, such as ``"100ns"`` or ``"50frames"``.
    """
    frame_time = _check_timing(dt, stride)
    listed = _as_list(sources)
    structure, native_system = _load_native(native, chain, residues)
    topology = native_system if top is None else read_system(top, "topology")
    names = [_name(source, index) for index, source in enumerate(listed)]
    readers = [open_reader(source) for source in listed]

    matches: list[Match] = []
    findings = [note for file in readers if isinstance(file, BinaryFile) for note in file.findings]
    by_atom_count: dict[int, Match] = {}
    for name, source, reader in zip(names, listed, readers, strict=True):
        is_own = has_topology(source)
        if not is_own and reader.n_atoms in by_atom_count:
            matches.append(by_atom_count[reader.n_atoms])
            continue
        if is_own:
            system = read_system(source)
        else:
            system, note = _fit_topology(name, reader, topology, structure)
            findings += note
        system = _with_first_frame(system, name, reader)
        chains = find_chains(system)
        for found in () if is_own else chains:
            check_atom_order(found)
        structure = structure or structure_of(system, chain, residues)
        matches.append(match_chain(structure, chains))
        if not is_own:
            by_atom_count[reader.n_atoms] = matches[-1]
    assert structure is not None

    start, stop = max(match.start for match in matches), min(match.stop for match in matches)
    if stop - start < 2:
        raise InputError(
            f"the trajectories share no stretch of {structure.name}; analyse them apart"
        )
    members = (
        OpenTrajectory(name=name, source=source, reader=reader, chain=match.residues(start, stop))
        for name, source, reader, match in zip(names, listed, readers, matches, strict=True)
    )
    findings += [warning for match in matches for warning in match.findings]
    return TrajectorySet(
        structure=structure.stretch(start, stop),
        members=tuple(members),
        dt=frame_time,
        stride=int(stride),
        skip=None if skip is None else Duration.parse(skip, "--skip"),
        findings=tuple(dict.fromkeys([*structure.findings, *findings])),
    )


def _check_timing(dt: str | Duration | None, stride: int) -> Duration | None:
    if not isinstance(stride, Integral) or stride < 1:
        raise InputError(f"--stride must be a whole number of at least 1, not {stride!r}")
    frame_time = None if dt is None else Duration.parse(dt, "--dt")
    if frame_time and frame_time.unit == "frames":
        raise InputError(f"--dt is the time between frames, not {dt}; write it as in 200ps")
    return frame_time


def _as_list(sources: "Source | Sequence[Source]") -> list[Source]:
    listed = list(sources) if isinstance(sources, list | tuple | Iterator) else [sources]
    if not listed:
        raise InputError("there are no trajectories; give at least one")
    return [Path(item) if isinstance(item, str | os.PathLike) else item for item in listed]


def _name(source: Source, index: int) -> str:
    return str(source) if isinstance(source, Path) else f"trajectory {index + 1}"


def _load_native(
    native: "Structure | Source | None", chain: str | None, residues: str | tuple[int, int] | None
) -> tuple[Structure | None, System | None]:
    if native is None:
        return None, None
    if not isinstance(native, Structure):
        system = read_system(native)
        return structure_of(system, chain, residues), system
    if chain is not None or residues is not None:
        raise InputError(
            "a loaded structure takes no chain or residues; give them to load_structure"
        )
    return native, beads_of(native)


def _fit_topology(
    name: str, reader: Reader, topology: System | None, native: Structure | None
) -> tuple[System, list[Finding]]:
    """The topology, or that part of it which a trajectory with fewer atoms must hold."""
    if topology is None:
        if isinstance(reader, BinaryFile):
            raise InputError(f"{name} does not name its atoms; give its topology with --top")
        return bead_chain(name, reader.n_atoms), []
    if reader.n_atoms == topology.n_atoms:
        return topology, []
    for description, part in _usual_parts(topology, native):
        if part.n_atoms == reader.n_atoms:
            return part, [_PART(count=part.n_atoms, file=name, part=description)]
    raise InputError(
        f"{name} has {reader.n_atoms} atoms but {topology.name} has {topology.n_atoms}; "
        "give the topology that the trajectory was written from with --top"
    )


def _usual_parts(topology: System, native: Structure | None) -> Iterator[tuple[str, System]]:
    """The selections that people save. A wrong one fails the check of the bond lengths later."""
    name = topology.name
    protein = protein_residues(topology)
    yield f"the Cα atoms of {name}", topology.subset(r.atoms["CA"] for r in protein)
    if native is not None:
        yield f"the Cα atoms of the chosen residues of {name}", beads_of(native)
    if native is not None and topology.xyz_nm is not None:
        for chain in find_chains(topology):
            if chain.name == native.chain:
                yield (
                    f"the Cα atoms of chain {chain.name} of {name}",
                    topology.subset(chain.ca_indices),
                )
    capped = protein + [residue for residue in topology.residues if residue.name in CAPS]
    yield f"the protein of {name}", topology.subset(i for r in capped for i in r.atoms.values())
    heavy = (i for residue in capped for i in residue.heavy_atoms.values())
    yield f"the protein's heavy atoms in {name}", topology.subset(heavy)


def _with_first_frame(system: System, name: str, reader: Reader) -> System:
    """Chains are told apart by their coordinates, which a topology need not have."""
    xyz_nm, box_nm, _ = reader[:1].read(np.arange(reader.n_atoms))
    return replace(
        system, name=name, xyz_nm=xyz_nm[0], box_nm=None if box_nm is None else box_nm[0]
    )
