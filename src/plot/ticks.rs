//! Round values along an axis, and their labels. A value is digits times a power of ten, so labels are exact.

use super::scale::Scale;
use serde::Serialize;
use tsify::Tsify;

const ROUND_DIGITS: [i64; 3] = [1, 2, 5];
/// Numbers whose leading digit has one of these powers of ten are written out in full.
const PLAIN_POWERS: std::ops::RangeInclusive<i32> = -3..=5;

/// A labelled value on an axis.
#[derive(Clone, Serialize, Tsify)]
pub struct Tick {
    /// Where it stands, in the data's units.
    pub value: f64,
    /// As drawn, with "^" before a raised exponent.
    pub label: String,
}

/// The densest round ticks that keep `room(ticks)` pixels between neighbours.
pub fn choose(scale: &Scale, integer: bool, room: &dyn Fn(&[Tick]) -> f64) -> Vec<Tick> {
    let are_apart = |ticks: &[Tick], needed: f64| {
        ticks.array_windows().all(|[a, b]| (scale.to_pixel(b.value) - scale.to_pixel(a.value)).abs() >= needed)
    };
    // The first test spares measuring labels that cannot fit however short they are.
    let fits = |ticks: &[Tick]| are_apart(ticks, room(&[])) && are_apart(ticks, room(ticks));
    // No spacing finer than this can fit, so the searches start there.
    let most = (scale.length() / room(&[])).clamp(1.0, 100.0);
    if scale.log && scale.max / scale.min >= 8.0 {
        let decades = scale.max.log10() - scale.min.log10();
        let within_decades = (3.0 * decades <= most).then(|| logarithmic(scale, 1, &ROUND_DIGITS));
        let strides =
            [1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 500].into_iter().filter(|&n| f64::from(n) * most >= decades);
        let candidates = within_decades.into_iter().chain(strides.map(|stride| logarithmic(scale, stride, &[1])));
        let allowed = |ticks: Vec<Tick>| ticks.into_iter().filter(|tick| !integer || tick.value >= 1.0).collect();
        return densest(candidates.map(allowed), &fits);
    }
    let finest = ((scale.max - scale.min) / most).log10().floor() as i32;
    let finest = if integer { finest.max(0) } else { finest };
    let steps = (finest..finest + 4).flat_map(|power| ROUND_DIGITS.map(|step| (step, power)));
    densest(steps.map(|(step, power)| linear(scale, step, power)), &fits)
}

/// One tick gives no sense of scale, so the ends and the middle of a denser set are preferred to it.
fn densest(candidates: impl Iterator<Item = Vec<Tick>>, fits: &dyn Fn(&[Tick]) -> bool) -> Vec<Tick> {
    let mut denser: Vec<Tick> = Vec::new();
    for ticks in candidates {
        if ticks.len() < 2 && denser.len() >= 2 {
            let last = denser.len() - 1;
            let every = |stride: usize| denser.iter().step_by(stride).cloned().collect::<Vec<_>>();
            return if last.is_multiple_of(2) && fits(&every(last / 2)) { every(last / 2) } else { every(last) };
        }
        if fits(&ticks) {
            return ticks;
        }
        denser = ticks;
    }
    Vec::new()
}

/// The multiples of `step` × 10^`power`, all written to the same precision.
fn linear(scale: &Scale, step: i64, power: i32) -> Vec<Tick> {
    let size = value_of(step, power);
    let multiples = (scale.min / size).floor() as i64..=(scale.max / size).ceil() as i64;
    let digits: Vec<i64> = multiples.map(|n| n * step).filter(|&n| scale.contains(value_of(n, power))).collect();
    let leading = power + digits.iter().map(|n| n.abs().max(1).ilog10()).max().unwrap_or(0) as i32;
    // An exponent saves nothing once the digits reach the decimal point.
    let is_plain = PLAIN_POWERS.contains(&leading) || (leading > 0 && power <= 2);
    let label = |n: i64| match n {
        0 => "0".to_owned(),
        _ if is_plain => decimal(n, power),
        _ => format!("{}×10^{}", decimal(n, power - leading), decimal(leading.into(), 0)),
    };
    digits.into_iter().map(|n| Tick { value: value_of(n, power), label: label(n) }).collect()
}

/// Each of `digits` in every `stride`-th decade.
fn logarithmic(scale: &Scale, stride: i32, digits: &[i64]) -> Vec<Tick> {
    let powers = scale.min.log10().floor() as i32..=scale.max.log10().ceil() as i32;
    let marks: Vec<(i64, i32)> = powers
        .filter(|power| power % stride == 0)
        .flat_map(|power| digits.iter().map(move |&digit| (digit, power)))
        .filter(|&(digit, power)| scale.contains(value_of(digit, power)))
        .collect();
    let is_plain = marks.iter().all(|(_, power)| (-3..=4).contains(power));
    let label = |digit: i64, power: i32| match digit {
        _ if is_plain => decimal(digit, power),
        1 => power_of_ten(power),
        _ => format!("{digit}×{}", power_of_ten(power)),
    };
    marks.into_iter().map(|(digit, power)| Tick { value: value_of(digit, power), label: label(digit, power) }).collect()
}

/// Where a log axis has room for them, the unlabelled values that show it to be one.
pub fn minor(scale: &Scale) -> Vec<Tick> {
    let is_roomy = scale.log && (60.0..scale.length()).contains(&(scale.length() / (scale.max / scale.min).log10()));
    if is_roomy { logarithmic(scale, 1, &[2, 3, 4, 5, 6, 7, 8, 9]) } else { Vec::new() }
}

pub fn power_of_ten(power: i32) -> String {
    format!("10^{}", decimal(power.into(), 0))
}

/// Dividing by an exact power of ten rounds correctly, where multiplying by 0.1 does not.
fn value_of(digits: i64, power: i32) -> f64 {
    let shift = 10f64.powf(power.abs().into());
    if power < 0 { digits as f64 / shift } else { digits as f64 * shift }
}

/// `digits` × 10^`power` in full, with a true minus sign and, from five digits on, gaps between the thousands.
fn decimal(digits: i64, power: i32) -> String {
    let places = (-power).max(0) as usize;
    let mut text = format!("{:0width$}{}", digits.abs(), "0".repeat(power.max(0) as usize), width = places + 1);
    let whole = text.len() - places;
    if places > 0 {
        text.insert(whole, '.');
    }
    if whole > 4 {
        (1..whole).rev().filter(|at| (whole - at).is_multiple_of(3)).for_each(|at| text.insert(at, '\u{202f}'));
    }
    if digits < 0 { format!("−{text}") } else { text }
}
