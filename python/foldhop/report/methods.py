"""The section that goes into a paper: how the numbers were made, and what to cite."""

from collections.abc import Iterable

from foldhop.report.blocks import Block, Command, Section

REFERENCES = {
    "gds": "A Simulation-Free Topological Basis for Building Compact Koopman Models of Protein "
    "Folding. J. Chem. Inf. Model., doi 10.1021/acs.jcim.6c01905",
    "go": "Clementi, Nymeyer and Onuchic. J. Mol. Biol. 298, 937 (2000)",
    "openmm": "Eastman et al. OpenMM 8. J. Phys. Chem. B 128, 109 (2024)",
    "mbar": "Shirts and Chodera. J. Chem. Phys. 129, 124105 (2008)",
    "tram": "Wu, Paul, Wehmeyer and Noé. Proc. Natl. Acad. Sci. USA 113, E3221 (2016)",
    "shots": "Hummer. J. Chem. Phys. 120, 516 (2004)",
    "koopman": "Wu et al. J. Chem. Phys. 146, 154104 (2017)",
    "deeptime": "Hoffmann et al. Deeptime. Mach. Learn.: Sci. Technol. 3, 015009 (2022)",
}


class Citations:
    """Numbers the `REFERENCES` in the order in which they are first cited."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def __call__(self, key: str) -> str:
        return f"[{self._numbers.setdefault(key, len(self._numbers) + 1)}]"

    def listed(self) -> list[str]:
        return [f"[{number}] {REFERENCES[key]}." for key, number in self._numbers.items()]


def methods_section(paragraph: str, command: str, references: Iterable[str]) -> Section:
    """The paragraph, the ``command`` that repeats the run, and the references."""
    blocks: list[Block] = [paragraph, "To repeat this, from the folder in which it was run:"]
    blocks += [Command(command), "Please cite foldhop, with its version, and:", *references]
    return Section("Methods", blocks)
