//! Metropolis annealing with linear cooling, for any system that can propose a move.

use rand::RngExt;

use crate::error::require;
use crate::rng::Generator;
use crate::{Interrupt, Result};

/// A state with an objective to lower.
pub trait System {
    /// What [`apply`](Self::apply) needs to know of a proposal.
    type Move;

    /// Draws a move without making it, and gives it with the rise of the objective that it would
    /// cause, or `None` for a move that cannot be made. A rise above `allowance` will be rejected,
    /// so a costly proposal may give up as soon as it foresees one.
    fn propose(&mut self, allowance: f64, rng: &mut Generator) -> Option<(Self::Move, f64)>;

    /// Makes the move that was proposed last.
    fn apply(&mut self, proposal: Self::Move);
}

/// A temperature that falls linearly, in the units of the objective.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cooling {
    /// The number of proposals.
    pub n_moves: usize,
    /// The temperature of the first proposal.
    pub first: f64,
    /// The temperature of the last proposal.
    pub last: f64,
}

impl Cooling {
    fn temperature(&self, step: usize) -> f64 {
        let done = step as f64 / (self.n_moves - 1).max(1) as f64;
        self.first + (self.last - self.first) * done
    }
}

/// Anneals `system`, and counts the accepted moves. A move that raises the objective by `Δ` is
/// accepted with probability `min(1, exp(−Δ / T))`.
pub fn anneal(
    system: &mut impl System,
    cooling: Cooling,
    rng: &mut Generator,
    interrupt: &Interrupt,
) -> Result<usize> {
    let Cooling { first, last, .. } = cooling;
    require!(
        first.is_finite() && first >= last && last >= 0.0,
        "annealing must cool from a finite temperature to one of 0 or more, not {first} to {last}"
    );
    let mut accepted = 0;
    for step in 0..cooling.n_moves {
        interrupt.check()?;
        // Δ ≤ −T ln u is the Metropolis test, with its random number drawn before the move.
        let allowance = cooling.temperature(step) * rng.sample::<f64, _>(rand_distr::Exp1);
        if let Some((proposal, rise)) = system.propose(allowance, rng)
            && rise <= allowance
        {
            system.apply(proposal);
            accepted += 1;
        }
    }
    Ok(accepted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::stream;

    /// Two levels, one unit apart.
    #[derive(Default)]
    struct Switch {
        is_up: bool,
        steps_up: usize,
    }

    impl System for Switch {
        type Move = ();

        fn propose(&mut self, _: f64, _: &mut Generator) -> Option<((), f64)> {
            self.steps_up += usize::from(self.is_up);
            Some(((), if self.is_up { -1.0 } else { 1.0 }))
        }

        fn apply(&mut self, (): ()) {
            self.is_up = !self.is_up;
        }
    }

    fn share_up(first: f64, last: f64) -> Result<f64> {
        let (mut switch, n_moves) = (Switch::default(), 200_000);
        let cooling = Cooling {
            n_moves,
            first,
            last,
        };
        anneal(
            &mut switch,
            cooling,
            &mut stream(0, 0),
            &Interrupt::default(),
        )?;
        Ok(switch.steps_up as f64 / n_moves as f64)
    }

    fn boltzmann(temperature: f64) -> f64 {
        1.0 / (1.0 + (1.0 / temperature).exp())
    }

    #[test]
    fn a_steady_temperature_gives_the_boltzmann_distribution() {
        assert!((share_up(0.8, 0.8).unwrap() - boltzmann(0.8)).abs() < 0.004);
    }

    #[test]
    fn cooling_is_linear() {
        let mean = (0..1000).map(|step| boltzmann(0.002 * (f64::from(step) + 0.5)));
        assert!((share_up(2.0, 0.0).unwrap() - mean.sum::<f64>() / 1000.0).abs() < 0.004);
    }

    #[test]
    fn heating_is_refused() {
        assert!(share_up(1.0, 2.0).is_err());
    }
}
