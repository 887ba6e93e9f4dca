"""Files as the programs of protein design and of structure prediction write them."""

import numpy as np
import pytest

from foldhop import InputError
from input_files import PROTEIN_G, UBIQUITIN, beads, load, save
from remarks import codes, warning

BINDER = "awkward/rfdiffusion_binder.pdb"


def atom_lines(path):
    return [line for line in path.read_text().splitlines() if line.startswith("ATOM")]


def scored(path, lines, scores, scatter=0):
    """With the score of each residue, numbered from 1, for the B-factors of its atoms."""
    values = (scores[int(a[22:26]) - 1] - scatter * (a[13:15] != "CA") for a in lines)
    return save(path, [f"{a[:60]}{value:6.2f}" for a, value in zip(lines, values, strict=True)])


def test_sequence_probabilities_are_no_plddt(data):
    path = data / "awkward/ligandmpnn_backbone.pdb"
    structure = load(path)
    assert (len(structure), structure.disordered, structure.warnings) == (93, (), ())
    insisted = load(path, min_plddt=80)
    assert insisted.disordered == ()
    assert warning(insisted, "no-plddt")


@pytest.mark.parametrize("name", ["1UBQ", "1PGB"])
def test_probabilities_that_rise_in_the_core_are_no_plddt(data, tmp_path, name):
    source, random = data / f"structures/{name}.pdb", np.random.default_rng(0)
    ca_nm = load(source).ca_nm
    burial = (np.linalg.norm(ca_nm[:, None] - ca_nm, axis=2) < 1).mean(axis=1)
    for _ in range(10):
        chances = 0.8 * burial / burial.max() + random.normal(0, 0.15, len(burial))
        structure = load(scored(tmp_path / "a.pdb", atom_lines(source), chances.clip(0.05, 0.99)))
        assert (structure.disordered, structure.warnings) == ((), ())


def test_a_small_model_without_a_header(data, tmp_path):
    """One score a residue tells it from a crystal. Without that the user is asked."""
    lines = atom_lines(data / "structures/ww.pdb")
    scores = [58, 72, 84, 91, *[95] * 28, 92, 80, 66]
    assert load(scored(tmp_path / "a.pdb", lines, scores)).disordered == (0, 34)

    path = scored(tmp_path / "a.pdb", lines, [*[90] * 10, 80, 68, 65, 75, 85, *[90] * 20], 3)
    assert load(path).disordered == ()
    assert warning(load(path), "unclear-plddt", count=2)
    assert load(path, min_plddt=70).disordered == (11, 12)
    assert load(path, min_plddt=0).warnings == ()


def test_a_model_of_alpha_carbons_alone(data, tmp_path):
    """Its header settles it. Without one the user is asked."""
    source = data / "awkward/AF-P68431-F1-model_v6.pdb"
    lines = [a for a in source.read_text().splitlines() if a[:4] != "ATOM" or a[13:15] == "CA"]
    path, low = save(tmp_path / "a.pdb", lines), load(source).disordered
    assert load(path).disordered == low
    bare = save(tmp_path / "b.pdb", atom_lines(path))
    assert warning(load(bare), "unclear-plddt", count=37)
    assert (load(bare).disordered, load(bare, min_plddt=70).disordered) == ((), low)


def test_the_limit_is_out_of_100_whatever_the_scale_of_the_file(data, tmp_path):
    """ESMFold writes 0 to 1, and a limit on that scale would keep every contact."""
    source, path = data / "awkward/AF-P68431-F1-model_v6.pdb", tmp_path / "a.pdb"
    atoms = (line for line in source.read_text().splitlines(True) if line.startswith("ATOM"))
    path.write_text("".join(f"{a[:60]}{float(a[60:66]) / 100:6.2f}{a[66:]}" for a in atoms))
    assert len(load(path, min_plddt=70).disordered) == 37
    for limit in 0.7, -1, 101, "70":
        with pytest.raises(InputError, match="--min-plddt"):
            load(path, min_plddt=limit)


def test_merged_subunits_are_split(data):
    with pytest.raises(InputError, match=r"B \(440 residues, in the pieces B1,B2,B3,B4\)"):
        load(data / BINDER)
    whole = load(data / BINDER, "A,B")
    assert whole.chain_names == ("A", "B1", "B2", "B3", "B4")
    assert [len(chain) for chain in whole.chains] == [65, 110, 110, 110, 110]
    assert (whole.twins, whole.missing, whole.disordered) == ([[1, 2, 3, 4]], (), ())
    assert warning(whole, "merged-subunits", names="B1,B2,B3,B4")
    assert load(data / BINDER, "A,B2").labels[64:66] == ("A:65", "B2:176")
    assert len(load(data / BINDER, "B", "66-175")) == 110
    with pytest.raises(InputError, match="each chain once"):
        load(data / BINDER, "B,B1")


def test_copies_in_one_chain_are_split_unless_residues_lie_between(tmp_path):
    def two(first):
        rows = beads(PROTEIN_G) + beads(PROTEIN_G, first, origin=(2, 0, 8))
        return load(save(tmp_path / "a.pdb", rows))

    assert two(594).breaks == two(57).breaks == (56,)
    assert (two(67).breaks, len(two(67).missing)) == ((), 10)


@pytest.mark.parametrize("sequences", [(PROTEIN_G, UBIQUITIN), ("G" * 56, "G" * 56)])
def test_pieces_that_are_no_copies_are_split_on_request(tmp_path, sequences):
    path = save(tmp_path / "a.pdb", beads(sequences[0]) + beads(sequences[1], 57, origin=(2, 0, 0)))
    with pytest.raises(InputError, match="--chain A1,A2"):
        load(path)
    assert load(path, "A1,A2").breaks == (56,)


def test_a_declared_disulfide_that_is_stretched_is_named_and_can_be_closed(data):
    path, bpti = data / "awkward/typed/stretched_disulfide.pdb", load(data / "linked/5PTI.pdb")
    assert load(path).disulfides == bpti.disulfides[1:]
    remedy = warning(load(path), "open-disulfide", pairs="5–55").values["remedy"]
    closed = load(path, disulfides=remedy.partition("--disulfides=")[2])
    assert (closed.disulfides, closed.warnings) == (bpti.disulfides, ())
    assert load(path, reduce=True).warnings == ()


def test_given_disulfides_replace_those_that_are_found(data):
    one = load(data / "linked/5PTI.pdb", disulfides="55 – 5")
    assert one.links == ((4, 54),)
    assert {"disulfides", "reduced"} <= set(codes(one))
    assert load(data / "linked/3I40.pdb", disulfides="B:7-A:7").links == ((6, 27),)
    assert load(data / "linked/1SFI.cif", "I", disulfides="3-11").links == ((0, 13), (2, 10))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"disulfides": "5-56"}, "are 5, 14, 30, 38, 51, 55"),
        ({"disulfides": "5:55"}, "pairs of cysteines"),
        ({"disulfides": ""}, "pairs of cysteines"),
        ({"disulfides": "5-14"}, "nm apart"),
        ({"disulfides": "5-55,51-55"}, "twice"),
        ({"disulfides": "5-5"}, "twice"),
        ({"disulfides": "5-55", "reduce": True}, "give one"),
    ],
)
def test_bad_disulfides_are_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        load(data / "linked/5PTI.pdb", **options)
