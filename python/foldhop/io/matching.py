"""Matching the residues of a native structure to those of a simulated system, by sequence."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from foldhop.errors import InputError
from foldhop.findings import Finding, Wording
from foldhop.io.chains import Chain
from foldhop.io.residues import letter
from foldhop.structure import Structure

MIN_IDENTITY = 0.75
"""Admits the fast-folding variants that people simulate, such as NuG2 against protein G."""
MIN_COVERAGE = 0.7
"""Of the shorter chain."""
_MAX_MUTATED_END = 2
"""More unlike residues than this at an end are a different tail, such as a tag."""
_SIGNIFICANT_RUN = 5
"""Equal residues in a row that chance does not explain."""

_COPIES = Wording("copies", "{file} has {count} chains like the native one; reading chain {chain}")
_NAMELESS = Wording("nameless", "{file} matches {native} by {by}, for want of residue names")
_DIFFERS = Wording("other-residues", "{differences}")


@dataclass(frozen=True)
class Match:
    """Native residue i, for ``start <= i < stop``, is residue ``i + shift`` of ``chain``."""

    chain: Chain
    start: int
    stop: int
    shift: int
    findings: tuple[Finding, ...] = ()

    def residues(self, start: int, stop: int) -> Chain:
        """The counterpart of a stretch of the native structure."""
        return self.chain[start + self.shift : stop + self.shift]


def match_chain(native: Structure, chains: list[Chain]) -> Match:
    """The chain, and the stretch of it, that is the native protein. Another protein is refused."""
    sequence = "".join(map(letter, native.residue_names))
    in_order = sorted(chains, key=lambda chain: chain.name != native.chain)
    if _is_nameless(sequence, native.atoms is None) or all(map(_has_nameless_beads, chains)):
        return _match_by_position(native, in_order)
    alignments = [_align(native, sequence, chain) for chain in in_order]
    n_equal, match = max(alignments, key=lambda alignment: alignment[0])
    _check_no_indel(native, sequence, match)
    length = match.stop - match.start
    shorter = min(len(native), len(match.chain))
    if n_equal < MIN_IDENTITY * length or length < max(MIN_COVERAGE * shorter, min(len(native), 5)):
        raise InputError(
            f"{match.chain.source} is another protein than {native.name}: at best {n_equal} of "
            f"{len(native)} residues agree ({match.chain.sequence[:12]} against {sequence[:12]}); "
            "check the native structure, --chain and --top"
        )
    warnings = _describe(native, sequence, match)
    if (n_copies := sum(alignment[0] == n_equal for alignment in alignments)) > 1:
        warnings += (_COPIES(file=match.chain.source, count=n_copies, chain=match.chain.name),)
    return Match(match.chain, match.start, match.stop, match.shift, warnings)


def _is_nameless(sequence: str, is_beads: bool) -> bool:
    """Coarse-grained models often give every bead one name, or names of their own."""
    return is_beads and (len(set(sequence)) == 1 or sequence.count("X") > len(sequence) / 2)


def _has_nameless_beads(chain: Chain) -> bool:
    return _is_nameless(chain.sequence, all(len(bead.atoms) == 1 for bead in chain.residues))


def _match_by_position(native: Structure, chains: list[Chain]) -> Match:
    """Without names, equal lengths match, and so does a stretch that is numbered alike."""
    for chain in sorted(chains, key=lambda chain: len(chain) != len(native)):
        labels = tuple(residue.label for residue in chain.residues)
        names = tuple(residue.name for residue in chain.residues)
        if len(chain) == len(native):
            warning = _NAMELESS(file=chain.source, native=native.name, by="length")
            return Match(chain, 0, len(native), 0, (warning,) * (names != native.residue_names))
        shift = labels.index(native.labels[0]) if native.labels[0] in labels else 0
        stretch = slice(shift, shift + len(native))
        if (labels[stretch], names[stretch]) == (native.labels, native.residue_names):
            warning = _NAMELESS(file=chain.source, native=native.name, by="numbering")
            return Match(chain, 0, len(native), shift, (warning,))
    raise InputError(
        f"{chains[0].source} has {len(chains[0])} residues and {native.name} has {len(native)}, "
        "with no residue names to match them by; choose the simulated stretch with --residues"
    )


def _align(native: Structure, sequence: str, chain: Chain) -> tuple[int, Match]:
    """The best alignment without gaps, and its number of equal residues."""
    equal = np.equal.outer(
        *(np.frombuffer(s.encode(), np.uint8) for s in (sequence, chain.sequence))
    )

    def merit(shift: int) -> tuple[int, bool]:
        """Equal numbering settles a tie, as between the repeats of a designed peptide."""
        first = max(0, -shift)
        return equal.trace(shift), native.labels[first] == chain.residues[first + shift].label

    shift = max(range(1 - len(native), len(chain)), key=merit)
    agree = equal.diagonal(shift)
    head, tail = _unlike_end(agree), _unlike_end(agree[::-1])
    first = max(0, -shift)
    kept = agree[head : len(agree) - tail]
    return int(kept.sum()), Match(chain, first + head, first + head + len(kept), shift)


def _unlike_end(agree: np.ndarray) -> int:
    """The length of the leading run in which unequal residues most outnumber equal ones."""
    excess = np.cumsum(np.where(agree, -1, 1))
    return int(excess.argmax()) + 1 if excess.max() > _MAX_MUTATED_END else 0


def _check_no_indel(native: Structure, sequence: str, match: Match) -> None:
    """Refuse chains that go out of step in the middle, which no stretch of either can mend."""
    theirs = match.chain.sequence
    runs = SequenceMatcher(None, sequence, theirs, autojunk=False).get_matching_blocks()
    runs = [run for run in runs if run.size >= _SIGNIFICANT_RUN]
    shifts = {run.b - run.a for run in runs}
    in_step = sum(
        a == b
        for a, b in zip(
            sequence[match.start : match.stop],
            match.residues(match.start, match.stop).sequence,
            strict=True,
        )
    )
    if len(shifts) > 1 and sum(run.size for run in runs) > max(in_step, len(native) / 2):
        longest = max(runs, key=lambda run: run.size)
        first, last = native.labels[longest.a], native.labels[longest.a + longest.size - 1]
        raise InputError(
            f"{match.chain.source} has residues inserted or deleted inside the chain of "
            f"{native.name}; use a native structure of that variant, or --residues {first}-{last}"
        )


def _describe(native: Structure, sequence: str, match: Match) -> tuple[Finding, ...]:
    """What differs between the two chains, if anything does."""
    theirs = match.residues(match.start, match.stop)
    labels = native.labels[match.start : match.stop]
    span = f"{labels[0]}-{labels[-1]}"
    pairs = zip(sequence[match.start : match.stop], labels, theirs.sequence, strict=True)
    mutations = [f"{ours}{label}{other}" for ours, label, other in pairs if ours != other]
    details = [f"mutations {' '.join(mutations)}"] if mutations else []
    for count, owner in ((len(native), "native"), (len(match.chain), "simulated")):
        if count > len(labels):
            details.append(f"{count - len(labels)} of {count} {owner} residues left out")
    if not details and span == theirs.span:
        return ()
    matched = f"residues {span} of {native.name} match {theirs.span} of {match.chain.source}"
    return (_DIFFERS(differences="; ".join([matched, *details])),)
