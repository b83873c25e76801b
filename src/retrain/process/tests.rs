//! Against the textbook's dense formulas, in another library's arithmetic.

use super::*;
use crate::linalg::Matrix;
use crate::random::Random;
use nalgebra::{DMatrix, DVector};

fn sites(count: usize, random: &mut Random) -> Sites {
    let [places, features, directions] =
        [2, 3, 2].map(|columns| Matrix::from_fn(count, columns, |_, _| random.normal()));
    Sites { places, features, directions }
}

fn kernel() -> Kernel {
    Kernel { lengths: vec![0.7, 2.0], constant: vec![0.5, 1.0, 0.1], smooth: vec![0.3, 0.05, 0.8], pilots: 1.5 }
}

fn dense(kernel: &Kernel, a: &Sites, b: &Sites) -> DMatrix<f64> {
    DMatrix::from_fn(a.count(), b.count(), |i, j| {
        let square: f64 = (0..2).map(|k| ((a.places[(i, k)] - b.places[(j, k)]) / kernel.lengths[k]).powi(2)).sum();
        let matern = (1.0 + (5.0 * square).sqrt() + 5.0 * square / 3.0) * (-(5.0 * square).sqrt()).exp();
        let feature =
            |k: usize| (kernel.constant[k] + kernel.smooth[k] * matern) * a.features[(i, k)] * b.features[(j, k)];
        let direction = |k| kernel.pilots * a.directions[(i, k)] * b.directions[(j, k)];
        (0..3).map(feature).chain((0..2).map(direction)).sum()
    })
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-7 * expected.abs().max(1.0), "{found} against {expected}");
}

#[test]
fn the_posterior_is_the_textbooks() {
    let (mut random, kernel, count) = (Random::new(1), kernel(), 45);
    let (own, others) = (sites(count, &mut random), sites(7, &mut random));
    let values: Vec<f64> = (0..count).map(|at| 3.0 * own.features[(at, 1)] + 0.3 * random.normal()).collect();
    let noise: Vec<f64> = (0..count).map(|_| 0.5 + random.fraction()).collect();
    let prior = Hyperprior { noise: 0.05, readings: 4.0, firmness: 0.3, may_shrink: true };
    let design = Design::new(kernel.covariance(&own, &own), noise.clone(), prior);
    let query = Query::new(kernel.covariance(&others, &own), kernel.variances(&others));

    // The cost, the noise, the means and the variances at a ratio t, on some of the values.
    let solve = |kept: &[usize], t: f64, at: &Sites| {
        let (from, d) = (own.select(kept), DVector::from_iterator(kept.len(), kept.iter().map(|&i| values[i])));
        let c = t * dense(&kernel, &from, &from)
            + DMatrix::from_diagonal(&DVector::from_fn(kept.len(), |i, _| noise[kept[i]]));
        let (inverse, cross) = (c.clone().try_inverse().unwrap(), t * dense(&kernel, at, &from));
        let (misfit, freedom) =
            (prior.readings * prior.noise + d.dot(&(&inverse * &d)), kept.len() as f64 + prior.readings);
        let cost = freedom * misfit.ln() + c.determinant().ln() + prior.firmness * (t * prior.noise).ln().powi(2);
        let left = t * dense(&kernel, at, at) - &cross * &inverse * cross.transpose();
        (cost, misfit / freedom, cross * inverse * d, left.diagonal() * misfit / freedom)
    };
    for left_out in [vec![], vec![30, 4]] {
        let kept: Vec<usize> = (0..count).filter(|at| !left_out.contains(at)).collect();
        let ladder = (-8..8).map(|rung| 3f64.powi(rung) / prior.noise);
        let t = ladder.min_by(|&a, &b| solve(&kept, a, &others).0.total_cmp(&solve(&kept, b, &others).0)).unwrap();
        let ((_, variance, means, variances), posterior) =
            (solve(&kept, t, &others), design.condition(&values, left_out, None).unwrap());
        assert_close(posterior.noise, variance);
        posterior.means(&query).iter().zip(&means).for_each(|(found, expected)| assert_close(*found, *expected));
        posterior
            .variances(&design, &query)
            .iter()
            .zip(&variances)
            .for_each(|(found, expected)| assert_close(*found, *expected));

        // Leaving one more out, by solving again.
        for ((at, score), (_, changes)) in posterior.studentised().zip(posterior.influences(&design, &query)).step_by(9)
        {
            let rest: Vec<usize> = kept.iter().copied().filter(|&other| other != at).collect();
            let (_, own_noise, mean, own_variance) = solve(&rest, t, &own.select(&[at]));
            assert_close(score, (values[at] - mean[0]) / (own_variance[0] + own_noise * noise[at]).sqrt());
            let (_, _, new_means, new_variances) = solve(&rest, t, &others);
            for (point, [shift, added]) in changes.into_iter().enumerate() {
                assert_close(means[point] + shift, new_means[point]);
                assert_close((variances[point] + added) / variance, new_variances[point] / own_noise);
            }
        }
    }
}

#[test]
fn the_likelihoods_gradient_is_that_of_its_differences() {
    let mut random = Random::new(2);
    let [values, noise] = [0.0, 1.0].map(|least| (0..20).map(|_| least + random.fraction()).collect());
    let sample = Sample { sites: sites(20, &mut random), values, noise };
    let cost = |changed: usize, factor: f64, gradient: &mut [f64]| {
        let (mut kernel, mut noise) = (kernel(), [0.1, 0.02]);
        let parts = kernel.lengths.iter_mut().chain(&mut kernel.constant).chain(&mut kernel.smooth);
        *parts.chain([&mut kernel.pilots]).chain(&mut noise).nth(changed).unwrap() *= factor;
        tuning::cost(&kernel, &noise, &sample, gradient).unwrap().0
    };
    let mut gradient = [0.0; 11];
    cost(0, 1.0, &mut gradient);
    for (at, slope) in gradient.into_iter().enumerate() {
        let [up, down] = [1e-4, -1e-4].map(|step: f64| cost(at, step.exp(), &mut [0.0; 11]));
        assert_close(slope, (up - down) / 2e-4);
    }
}
