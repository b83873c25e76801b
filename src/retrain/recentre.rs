//! A large gain or offset in a unit's inputs, as where the rig sets the targets and the unit's raw reading is the input.
//!
//! No linear step reaches far outside the reference's range. But the first layer can undo such a change exactly, so
//! the unit is retrained with its inputs brought back into that range, and the map is then folded into its weights.

use super::family::Readings;
use super::grid::spread_of;
use super::prior::input_gain_and_offset;
use super::reference::Reference;
use crate::linalg::{Matrix, add_scaled, square_norm};
use crate::model::{Scaling, to_own_units};
use crate::network::Network;

/// Inputs that moved less than this are left alone, and those that end farther than this were not merely moved.
const SLIGHT: f64 = 0.05;
const MATCHED: f64 = 0.15;
/// The map must cut the square error to this fraction. Other points of the same curve do not need it.
const EXPLAINS: f64 = 0.25;

/// For each input, the offset and the gain that take the unit's values to the reference's.
pub struct Recentring(Vec<Scaling>);

impl Recentring {
    /// The map and the unit's rows through it, if those are the reference's rows but for it.
    pub fn find(reference: &Reference, unit: &Readings) -> Option<(Self, Readings)> {
        let (own, points) = (&reference.data.inputs, &reference.points);
        if unit.inputs.rows() != own.rows()
            || unit.inputs == *own
            || reference.grid.is_within(SLIGHT, &unit.inputs, own)
        {
            return None;
        }
        let of_input = |input| {
            let (from, to) = (spread_of(&unit.inputs, input), spread_of(own, input));
            let scale = to.scale / from.scale;
            Scaling { offset: to.offset - scale * from.offset, scale }
        };
        let map = Self((0..own.columns()).map(of_input).collect());
        let inputs = Some(map.apply(&unit.inputs)).filter(|inputs| reference.grid.is_within(MATCHED, inputs, own))?;
        let outputs = points.network.topology.predict(&points.network.weights, &inputs);
        let moved = Readings { inputs, outputs, ..unit.clone() };
        (square_norm(&moved.residuals()) < EXPLAINS * square_norm(&unit.residuals())).then_some((map, moved))
    }

    pub fn apply(&self, inputs: &Matrix) -> Matrix {
        let mut moved = inputs.clone();
        to_own_units(&mut moved, &self.0);
        moved
    }

    /// Turns weights for the mapped inputs into weights for the unit's own.
    pub fn fold_into(&self, network: &mut Network) {
        for (input, Scaling { offset, scale }) in self.0.iter().enumerate() {
            let [by_gain, by_offset] = input_gain_and_offset(network, input);
            add_scaled(&mut network.weights, scale - 1.0, &by_gain);
            add_scaled(&mut network.weights, *offset, &by_offset);
        }
    }
}
