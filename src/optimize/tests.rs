//! The methods on standard test functions (Moré, Garbow and Hillstrom 1981), and single steps worked by hand.

use super::delta_bar_delta::Pace;
use super::line_search::{LOOSE, TIGHT, search};
use super::quickprop::jump;
use super::{GaussNewton, Method, Objective, Point, Settings};
use crate::linalg::{Matrix, dot, moved, square_norm};

/// Half the sum of the squares of residuals that are at most quadratic, so that differences of any width are exact.
struct Squares(fn(&[f64]) -> Vec<f64>);

const ROSENBROCK: Squares = Squares(|x| vec![10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0]]);
/// Its Hessian is singular at the minimum.
const POWELL: Squares = Squares(|x| {
    let (third, fourth) = ((x[1] - 2.0 * x[2]).powi(2), (x[0] - x[3]).powi(2));
    vec![x[0] + 10.0 * x[1], 5f64.sqrt() * (x[2] - x[3]), third, 10f64.sqrt() * fourth]
});
/// A bowl with the curvatures 1, 9 and 100.
const BOWL: Squares = Squares(|x| vec![x[0], 3.0 * x[1], 10.0 * x[2]]);
/// Minima at (±1, 0), and a saddle between them.
const SADDLE: Squares = Squares(|x| vec![x[0] * x[0] - 1.0, x[1]]);

fn axis(size: usize, index: usize) -> Vec<f64> {
    (0..size).map(|at| f64::from(at == index)).collect()
}

impl Squares {
    /// Jᵀ.
    fn slopes(&self, x: &[f64]) -> Matrix {
        let along = |index, length| self.0(&moved(x, length, &axis(x.len(), index)));
        let rows: Vec<_> = (0..x.len()).map(|index| moved(&along(index, 0.5), -1.0, &along(index, -0.5))).collect();
        Matrix::from_rows(&rows).unwrap()
    }
}

impl Objective for Squares {
    fn at(&self, weights: Vec<f64>) -> Point {
        let residuals = self.0(&weights);
        let error = 0.5 * square_norm(&residuals);
        let value = if error.is_finite() { error } else { f64::INFINITY };
        Point { gradient: self.slopes(&weights).times_vector(&residuals), weights, value, error }
    }

    fn hessian(&self, x: &[f64]) -> Matrix {
        let (slopes, residuals) = (self.slopes(x), self.0(x));
        Matrix::from_fn(x.len(), x.len(), |i, j| {
            let bends = moved(self.slopes(&moved(x, 1.0, &axis(x.len(), j))).row(i), -1.0, slopes.row(i));
            dot(slopes.row(i), slopes.row(j)) + dot(&bends, &residuals)
        })
    }

    fn hessian_diagonal(&self, x: &[f64]) -> Vec<f64> {
        self.hessian(x).diagonal().collect()
    }

    fn gauss_newton(&self, x: &[f64]) -> GaussNewton {
        GaussNewton::from_gram(self.slopes(x).gram(), 0.0)
    }

    fn bend(&self, x: &[f64], step: &[f64], _: &GaussNewton) -> Option<Vec<f64>> {
        let both_sides = moved(&self.0(&moved(x, 1.0, step)), 1.0, &self.0(&moved(x, -1.0, step)));
        Some(self.slopes(x).times_vector(&moved(&both_sides, -2.0, &self.0(x))))
    }

    fn rows(&self) -> usize {
        1
    }

    fn gradient_of_rows(&self, x: &[f64], _: &[usize]) -> Vec<f64> {
        self.at(x.to_vec()).gradient
    }
}

/// The start, and then each iteration's point.
fn path(method: Method, settings: Settings, objective: &Squares, start: &[f64]) -> impl Iterator<Item = Point> {
    let mut rule = method.rule(Settings { patterns: 1.0, ..settings });
    std::iter::successors(Some(objective.at(start.to_vec())), move |point| rule.step(objective, point))
}

#[test]
fn each_method_solves_each_function_within_its_budget() {
    use Method::*;
    let problems: [(_, _, &[f64]); 4] = [
        ("bowl", BOWL, &[1.0, 1.0, 1.0]),
        ("saddle", SADDLE, &[1e-3, 1.0]),
        ("Rosenbrock", ROSENBROCK, &[-1.2, 1.0]),
        ("Powell", POWELL, &[3.0, -1.0, 0.0, 1.0]),
    ];
    // The most iterations to bring the value below 1e-8.
    let budgets = [
        (GradientDescent, [800, 50, 16_000, 160_000]),
        (Momentum, [160, 30, 500, 2500]),
        (Quickprop, [10, 25, 17_000, 11_000]),
        (DeltaBarDelta, [40, 20, 15_000, 20_000]),
        (ConjugateGradient, [3, 6, 30, 150]),
        (MemorylessBfgs, [3, 6, 30, 200]),
        (Bfgs, [6, 6, 45, 45]),
        (Lbfgs, [15, 6, 45, 45]),
        (DiagonalNewton, [8, 5, 7000, 8000]),
        (Newton, [2, 20, 28, 20]),
        (LevenbergMarquardt, [2, 8, 10, 10]),
    ];
    assert_eq!(budgets.map(|(method, _)| method), Method::ALL);
    let mut misses = Vec::new();
    for (method, budgets) in budgets {
        for ((name, objective, start), budget) in problems.iter().zip(budgets) {
            let taken = path(method, Settings::default(), objective, start).take(200_000).position(|p| p.value < 1e-8);
            if taken.is_none_or(|taken| taken > budget) {
                misses.push(format!("{method:?} on {name}: {taken:?} iterations, over {budget}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
}

#[test]
fn momentum_ramps_up_from_zero() {
    // On ½ x², Δ ← α k / (k + 5) × Δ − ε x, with k updates behind it.
    let settings = Settings { learning_rate: Some(0.1), momentum: Some(0.6), ..Default::default() };
    for (method, expected) in
        [(Method::GradientDescent, [0.9, 0.81, 0.729]), (Method::Momentum, [0.9, 0.8, 0.72 - 0.12 / 7.0])]
    {
        let found = path(method, settings, &BOWL, &[1.0, 0.0, 0.0]).skip(1);
        found.zip(expected).for_each(|(point, expected)| assert_near(point.weights[0], expected));
    }
}

#[test]
fn quickprop_jumps_to_the_bottom_of_its_parabola() {
    // With no last step it descends the gradient.
    assert_near(jump(2.0, 2.0, 0.0, 0.1), -0.2);
    // The slope fell from 3 to 1 over a step of −1, so the bottom is half a step on; the gradient's step is added.
    assert_near(jump(1.0, 3.0, -1.0, 0.1), -0.5 - 0.1);
    // From 3 to −1, the bottom is a quarter of the step back, and nothing is added.
    assert_near(jump(-1.0, 3.0, -1.0, 0.1), 0.25);
    // A slope that flattens little, stays or steepens gives the most growth.
    for last_slope in [1.1, 1.0, 0.5] {
        assert_near(jump(1.0, last_slope, -1.0, 0.1), -1.75 - 0.1);
    }
    assert_eq!(jump(0.0, 0.0, 1.0, 0.1), 0.0);
}

#[test]
fn delta_bar_delta_adds_to_a_rate_and_multiplies_it_down() {
    let mut pace = Pace { rate: 0.1, mean_slope: 0.0 };
    // The slope; then the rate, and the running mean of the slopes. The last slope turns, but agrees with the mean.
    for (slope, rate, mean_slope) in [(2.0, 0.1, 0.6), (1.0, 0.2, 0.72), (-1.0, 0.14, 0.204), (1.0, 0.24, 0.4428)] {
        assert_near(pace.adapt(slope, 0.1), -rate * slope);
        assert_near(pace.mean_slope, mean_slope);
    }
}

#[test]
fn the_line_search_meets_wolfes_conditions_from_any_first_length() {
    let from = ROSENBROCK.at(vec![-1.2, 1.0]);
    let downhill = moved(&[0.0; 2], -1.0, &from.gradient);
    for flatness in [LOOSE, TIGHT] {
        for first in [1e-15, 1e-6, 1.0, 1e6] {
            let to = search(&ROSENBROCK, &from, &downhill, first, flatness).unwrap();
            assert!(to.value <= from.value + 1e-4 * dot(&moved(&to.weights, -1.0, &from.weights), &from.gradient));
            assert!(dot(&to.gradient, &downhill).abs() <= flatness * square_norm(&downhill), "from {first}");
        }
    }
    assert!(search(&ROSENBROCK, &from, &from.gradient, 1.0, LOOSE).is_none());
}
