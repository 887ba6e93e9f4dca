//! The potential whose minima are the chains that have a given contact map.

use crate::Result;
use crate::error::require;

/// The range of the distance between residues `i` and `i + 2`: angles of about 85° to 145°.
pub(super) const BEND_NM: [f64; 2] = [0.51, 0.725];
/// The volume that a turn keeps when there is no native structure: half that of an α helix.
pub(super) const TURN_VOLUME_NM3: f64 = 0.02;

/// The constants of the graph-restraining potential (doi 10.1021/acs.jcim.6c01905, equation 7).
///
/// Every term is its stiffness times the square of the amount by which a quantity leaves its range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Restraint {
    /// Holds neighbours at their native distance, or at 0.38 nm. In kJ/mol/nm².
    pub bond_stiffness: f64,
    /// Holds each pair with `|i − j| ≥ 2` on its side of the cutoff. In kJ/mol/nm².
    pub contact_stiffness: f64,
    /// The distance below which a pair is in contact.
    pub cutoff_nm: f64,
    /// The least distance of a pair in contact.
    pub core_nm: f64,
    /// How far from the cutoff pairs are held.
    pub margin_nm: f64,
    /// Holds residues `i` and `i + 2` between 0.51 and 0.725 nm apart. In kJ/mol/nm².
    pub bend_stiffness: f64,
    /// Where `i` and `i + 3` are in contact, also in the native structure, holds the triple product
    /// of their three bonds beyond half its native value. Without a native structure it is held
    /// above 0.02 nm³, a right-handed turn. In kJ/mol/nm⁶.
    pub handedness_stiffness: f64,
}

impl Restraint {
    /// Constants that give sound chains.
    pub const DEFAULT: Self = Self {
        bond_stiffness: 5000.0,
        contact_stiffness: 1000.0,
        cutoff_nm: 0.8,
        core_nm: 0.42,
        margin_nm: 0.02,
        bend_stiffness: 2000.0,
        handedness_stiffness: 1e5,
    };

    /// The constants as published.
    pub const PAPER: Self = Self {
        bond_stiffness: 115.6,
        contact_stiffness: 1000.0,
        cutoff_nm: 0.8,
        core_nm: 0.2,
        margin_nm: 0.0,
        bend_stiffness: 0.0,
        handedness_stiffness: 0.0,
    };

    /// The least and the greatest distance of a pair.
    #[inline(always)]
    pub(super) fn range_nm(&self, is_contact: bool) -> [f64; 2] {
        if is_contact {
            [self.core_nm, self.cutoff_nm - self.margin_nm]
        } else {
            [self.cutoff_nm + self.margin_nm, f64::INFINITY]
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let values = [
            self.bond_stiffness,
            self.contact_stiffness,
            self.cutoff_nm,
            self.core_nm,
            self.margin_nm,
            self.bend_stiffness,
            self.handedness_stiffness,
        ];
        require!(
            values.iter().all(|value| (0.0..1e12).contains(value))
                && self.contact_stiffness > 0.0
                && self.core_nm + self.margin_nm < self.cutoff_nm,
            "a restraint needs finite constants of 0 or more, a contact stiffness, and a core and \
             margin that fit within the cutoff, not {self:?}"
        );
        Ok(())
    }
}
