//! From a native structure to folding paths and the values of a basis, without Python.

use foldhop_core::maps::ContactMaps;
use foldhop_core::metric::{gaussians, sch_matrix};
use foldhop_core::paths::{Preset, Settings, sample_paths};
use foldhop_core::{Interrupt, Point, Result};

const CUTOFF_NM: f32 = 0.8;
const N_RESIDUES: usize = 16;

/// Two pleated strands, side by side.
fn hairpin() -> Vec<Point> {
    let position = |residue: usize| {
        let along = residue.min(N_RESIDUES - 1 - residue);
        let gap = if along == N_RESIDUES / 2 - 1 {
            0.19
        } else {
            0.25
        };
        let side = if residue == along { -gap } else { gap };
        [0.33 * along as f32, side, 0.18 * (along % 2) as f32]
    };
    (0..N_RESIDUES).map(position).collect()
}

fn main() -> Result<()> {
    let interrupt = Interrupt::default();
    let settings = Settings {
        preset: Preset::Default,
        max_hop: 0.15,
    };
    let paths = sample_paths(&hairpin(), settings, 0, 0..2, &interrupt)?;

    // The maps of one path are the centres, and those of the other are the frames.
    let maps =
        |positions| ContactMaps::from_positions(positions, N_RESIDUES, CUTOFF_NM, &interrupt);
    let (centres, frames) = (maps(&paths[0].positions)?, maps(&paths[1].positions)?);
    let mut distances = vec![0.0; frames.len() * centres.len()];
    sch_matrix(&frames, &centres, &mut distances, &interrupt)?;
    let mut values = vec![0.0; distances.len()];
    gaussians(&distances, centres.len(), &[0.1], &mut values, &interrupt)?;

    println!("A row for each frame and a column for each centre, from extended to native:");
    for row in values.chunks(centres.len()) {
        println!("{row:.2?}");
    }
    Ok(())
}
