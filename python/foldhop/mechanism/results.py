"""What the analysis finds, for the protein and for each frame."""

from dataclasses import dataclass, replace

from foldhop._base.arrays import Integers, Singles
from foldhop._base.display import Shown
from foldhop.findings import Finding, Reported, Wording
from foldhop.koopman import KoopmanModel
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.landscape import ModeLandscape
from foldhop.mechanism.markov.clustering import Clustering
from foldhop.mechanism.markov.model import MarkovStateModel
from foldhop.mechanism.markov.validation import ChapmanKolmogorov, MarkovTimescales
from foldhop.mechanism.rates.exchange import MIN_EVENTS, MIN_PIECES
from foldhop.mechanism.states.decomposition import Decomposition, State
from foldhop.observables import StationaryProcess

_ONE_WAY = Wording(
    "one-way",
    "the runs go one way, and the models assume an equilibrium, so there is no relaxation "
    "timescale and no comparison of bases; add runs that cross back",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FrameTable(Shown):
    """What is known of each of T frames, trajectories end to end."""

    q: Singles
    sides: Integers
    """`UNFOLDED` or `FOLDED` in the core of that state, and otherwise `NEITHER`."""
    cores: Integers
    """The index in `Mechanism.states` of the state in whose core it lies, or −1."""
    states: Integers
    """That of the core last touched or, failing that, of the nearest; −1 if that is no state."""
    weights: Singles | None
    """At equilibrium, of sum 1; ``None`` where the runs do not show that."""
    lengths: Integers
    """(S,) the frames of each trajectory."""

    def __repr__(self) -> str:
        return f"<FrameTable of {len(self.q):,} frames>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Mechanism(Reported):
    """How the protein folds. Times are in frames.

    A part that the data cannot support is ``None``, and a finding says why.
    """

    headline: Folding
    """The numbers of the states U and F."""
    n_frames: int
    n_trajectories: int
    frames: FrameTable
    decomposition: Decomposition
    checks: tuple[Finding, ...] = ()
    """Those of the findings that are the outcomes of tests, the headline's included."""
    rival: Finding | None = None
    """That another ordered state outweighs the native one, or that the fold stops short of it."""
    equilibrium: StationaryProcess | None = None
    """For averages and correlations; ``None`` under a bias that no weights undo."""
    untimed: Finding | None = None
    """Why the frames themselves give no times, if they give none."""
    landscape: ModeLandscape | None = None
    clustering: Clustering | None = None
    msm: MarkovStateModel | None = None
    implied_timescales: MarkovTimescales | None = None
    chapman_kolmogorov: ChapmanKolmogorov | None = None

    @property
    def folding(self) -> Folding | None:
        """The `headline`, unless it has neither a time nor a population."""
        return self.headline if self.headline.has_numbers else None

    @property
    def limitation(self) -> str | None:
        """Why a time or the population is missing."""
        return str(self.headline.cause) if self.headline.cause else None

    @property
    def states(self) -> tuple[State, ...]:
        """From low Q to high."""
        return self.decomposition.states

    @property
    def is_one_way(self) -> bool:
        """Whether the runs fold and hardly unfold, or the reverse."""
        folding = self.headline
        fewer, more = sorted((folding.n_foldings, folding.n_unfoldings))
        # Among many short runs, a whole crossing or two are chance.
        least = MIN_EVENTS if fewer or self.n_trajectories >= MIN_PIECES else 1
        return bool(folding.ends and not folding.population and fewer < least <= more)

    def vetted(self, koopman: KoopmanModel) -> KoopmanModel:
        """``koopman``, with no timescale as a result if the runs only fold or only unfold.

        The model cannot tell that from its features: its weights erase the end that is left, and
        some rare motion at the other takes the place of folding.
        """
        if koopman.untimed or not self.is_one_way:
            return koopman
        return replace(koopman, n_resolved=0, findings=(_ONE_WAY(),))

    def __repr__(self) -> str:
        states = ", ".join(state.name for state in self.states)
        return f"<Mechanism of {self.n_frames:,} frames, with the states {states}: {self.headline}>"
