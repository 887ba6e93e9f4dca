use crate::Result;
use crate::error::require;
use crate::maps::ContactMaps;

pub(super) fn check_same_chain(
    a: &ContactMaps<impl AsRef<[u64]>>,
    b: &ContactMaps<impl AsRef<[u64]>>,
) -> Result<()> {
    require!(
        a.breaks() == b.breaks(),
        "the maps must be of the same chains, but have the breaks {:?} and {:?}",
        a.breaks(),
        b.breaks()
    );
    let (a, b) = (a.n_residues(), b.n_residues());
    require!(
        a == b,
        "the maps must be of one chain, but have {a} and {b} residues"
    );
    Ok(())
}

pub(super) fn check_output(length: usize, rows: usize, columns: usize) -> Result<()> {
    require!(
        Some(length) == rows.checked_mul(columns),
        "the output must hold {rows} × {columns} values, not {length}"
    );
    Ok(())
}
