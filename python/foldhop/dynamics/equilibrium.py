"""The thermodynamics of folding, from umbrellas."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike
from scipy.special import expit

from foldhop.dynamics.dispatch import TARGET_ERROR, check_error, dispatching
from foldhop.dynamics.engine import Engine, can_reweight
from foldhop.dynamics.phi import Conformations, phi_values
from foldhop.dynamics.umbrellas import LEAST_PASSAGES, TRUSTED_PASSAGES, Umbrellas
from foldhop.errors import warn_all
from foldhop.estimates import Estimate
from foldhop.findings import Finding, Reported, Wording, outcomes_of
from foldhop.mechanism.profile import Profile
from foldhop.native import Ends
from foldhop.native.diffusion import FALSE_FOLDS
from foldhop.native.ends import FOLDED, UNFOLDED
from foldhop.thermodynamics import Melting

if TYPE_CHECKING:
    from distributed import Client

_UNRESOLVED = Wording(
    "umbrellas-unresolved",
    "the free energies have not converged: the walkers passed between unfolded and folded "
    "{n} times, and {least} are the least that give a barrier, a stability or a rate; "
    "give a larger --budget",
)
_NO_END = Wording(
    "umbrellas-unresolved",
    "even under the umbrella Q stayed between {low:.2f} and {high:.2f}, so the chain does not "
    "reach both core sets ({ends}), and has no barrier or rate between them; give --ends within "
    "that range, or --reduce if disulfides hold it",
)
_UNMIXED = Wording(
    "umbrellas-unmixed",
    "the free energies have not converged: the walkers passed between unfolded and folded only "
    "{n} times, so the barrier, the stability and the rates may be off by more than their errors; "
    "give a larger --budget",
)
_STARTS = (
    "the stability is {unfolded:.2f} kT from the walkers that began unfolded, and {folded:.2f} kT "
    "from those that began folded, a difference of {score:.1f} errors"
)
_starts = outcomes_of("starting structures", "starts")
_DISAGREE = _starts(f"the free energies have not converged: {_STARTS}; give a larger --budget")
_AGREE = _starts(_STARTS + ", after {n:,} passages from end to end", "passed")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Equilibrium(Reported):
    """Folding at one temperature, as far as free energies tell it."""

    temperature: float
    ends: Ends
    profile: Profile
    """F(Q) and its barrier."""
    stability_kt: Estimate
    """ln(folded / unfolded). The barrier divides the two, and a mirror image is not folded."""
    melting: Melting | None
    unfolded: Conformations | None
    """This and the next two are ``None`` where no walker came."""
    transition: Conformations | None
    """The top of the barrier along Q."""
    folded: Conformations | None
    phi: Estimate | None
    """(N,) from those three: see `phi_values`."""
    n_passages: int
    """From end to end, by all walkers under the umbrella."""
    stability_by_start: Estimate
    """(2,) ln(folded / unfolded) from the walkers that began unfolded, and from the others."""
    n_frames_simulated: int

    @property
    def population(self) -> Estimate:
        """The folded share."""
        return self.stability_kt.map(expit)

    @property
    def is_resolved(self) -> bool:
        """Whether the walkers crossed often enough for the free energies to be quoted at all."""
        return self.n_passages >= LEAST_PASSAGES

    def __repr__(self) -> str:
        return f"<Equilibrium at {self.temperature:g}, from {self.n_passages:,} passages>"


def sample_equilibrium(
    engine: Engine,
    intermediates_nm: ArrayLike | None = None,
    *,
    seek_midpoint: bool = False,
    ends: Ends | None = None,
    target_error: float = TARGET_ERROR,
    max_frames: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Equilibrium:
    """Sample under umbrellas until the stability has the error ``target_error``, in kT.

    The other arguments are those of `sample_folding`.
    """
    check_error(target_error)
    with dispatching(engine, max_frames, seed, threads, client) as dispatcher:
        umbrellas = Umbrellas(dispatcher, intermediates_nm, ends, seek_midpoint=seek_midpoint)
        umbrellas.refine(lambda: umbrellas.stability_error / target_error, dispatcher.budget)
        result = describe_equilibrium(umbrellas)
    warn_all(result.warnings)
    return result


def describe_equilibrium(umbrellas: Umbrellas) -> Equilibrium:
    """What the frames so far give."""
    weighted, engine = umbrellas.weighted, umbrellas.dispatcher.engine
    sides = weighted.record.sides(weighted.ends).ravel()
    unfolded, transition, folded = (
        Conformations.drawn(weighted.record.ca_nm, frames, among, umbrellas.random)
        for frames, among in (
            (weighted.frames, sides == UNFOLDED),
            (umbrellas.top, weighted.bottleneck[weighted.q_bins] > 0),
            (weighted.frames, sides == FOLDED),
        )
    )
    melting = phi = None
    if can_reweight(engine):
        melting = weighted.around().melting_along_q(weighted.profile_bins, weighted.diffusion)
    if unfolded and transition and folded:
        phi = phi_values(engine.q, engine.contacts, unfolded, transition, folded)
    return Equilibrium(
        temperature=weighted.temperature,
        ends=weighted.ends,
        profile=Profile(shares=weighted.shares[:FALSE_FOLDS], ends=weighted.ends),
        stability_kt=weighted.stability_kt,
        melting=melting,
        unfolded=unfolded,
        transition=transition,
        folded=folded,
        phi=phi,
        n_passages=umbrellas.n_passages,
        stability_by_start=umbrellas.stability_by_start,
        n_frames_simulated=umbrellas.dispatcher.spent,
        findings=(_convergence(umbrellas),),
    )


def _convergence(umbrellas: Umbrellas) -> Finding:
    n, score = umbrellas.n_passages, umbrellas.disagreement
    unfolded, folded = umbrellas.stability_by_start.value
    if umbrellas.lacks_an_end:
        q = umbrellas.walkers.record.q
        return _NO_END(low=q.min(), high=q.max(), ends=str(umbrellas.ends))
    if n < LEAST_PASSAGES:
        return _UNRESOLVED(n=n, least=LEAST_PASSAGES)
    if umbrellas.starts_agree and n < TRUSTED_PASSAGES:
        return _UNMIXED(n=n)
    wording = _AGREE if umbrellas.starts_agree else _DISAGREE
    return wording(unfolded=unfolded, folded=folded, score=score, n=n)
