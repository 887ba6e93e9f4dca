"""The public functions, called as a newcomer might."""

import numpy as np
import pytest

import foldhop
from foldhop import FoldhopWarning, InputError

LINE_NM = np.outer(np.arange(20), [0.38, 0, 0]).astype(np.float32)


def test_positions_from_a_misaligned_buffer_give_the_same_map():
    shifted = np.frombuffer(b" " + LINE_NM.tobytes(), np.float32, offset=1).reshape(-1, 3)
    assert foldhop.contact_maps(shifted) == foldhop.contact_maps(LINE_NM)


@pytest.mark.parametrize(
    "value", ["native.pdb", [LINE_NM, LINE_NM[:5]], foldhop.load_structure(LINE_NM)]
)
def test_what_is_not_positions_is_refused(value):
    with pytest.raises(InputError, match=r"one array of numbers.*\.ca_nm"):
        foldhop.contact_maps(value)


def test_a_cutoff_in_angstroms_is_pointed_out():
    with pytest.warns(FoldhopWarning, match="divide it by 10"):
        foldhop.contact_maps(LINE_NM, 8)


@pytest.mark.parametrize("index", [(0, 0), (slice(None), 0), None])
def test_maps_are_indexed_by_frame_alone(index):
    with pytest.raises(IndexError, match="one index, of frames"):
        foldhop.contact_maps(LINE_NM)[index]


def test_a_bare_pdb_code_is_told_its_prefix():
    with pytest.raises(InputError, match="write pdb:2HBA"):
        foldhop.load_structure("2HBA")


def test_a_trajectory_in_place_of_the_structure_is_told_the_order(tmp_path):
    (path := tmp_path / "run.xtc").touch()
    with pytest.raises(InputError, match="give the structure before any trajectory"):
        foldhop.load_structure(path)
