//! Geometry in CSS pixels. plotters works in integers and pulls far points to the edge, so paths are cut here first.

pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn height(&self) -> f64 {
        self.bottom - self.top
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    /// Sutherland and Hodgman's clipping. What lay outside runs along the edge, so the edge must be out of sight.
    pub fn cut(&self, mut path: Vec<Point>, is_closed: bool) -> Vec<Point> {
        for (axis, edge, inward) in
            [(0, self.left, 1.0), (0, self.right, -1.0), (1, self.top, 1.0), (1, self.bottom, -1.0)]
        {
            let is_inside = |point: &Point| (point[axis] - edge) * inward >= 0.0;
            let mut kept = Vec::with_capacity(path.len());
            for (i, to) in path.iter().enumerate() {
                let from = &path[if i == 0 && is_closed { path.len() - 1 } else { i.saturating_sub(1) }];
                if is_inside(from) != is_inside(to) {
                    let part = (edge - from[axis]) / (to[axis] - from[axis]);
                    kept.push([0, 1].map(|k| from[k] + part * (to[k] - from[k])));
                }
                if is_inside(to) {
                    kept.push(*to);
                }
            }
            path = kept;
        }
        path
    }
}

/// Of each run of points in one column of `pixel` width, keeps the first, last, highest and lowest, which look the same.
pub fn thin(path: &[Point], pixel: f64) -> Vec<Point> {
    let mut kept = Vec::new();
    for run in path.chunk_by(|a, b| share_column(a, b, pixel)) {
        let (mut top, mut bottom) = (0, 0);
        for (i, point) in run.iter().enumerate() {
            top = if point[1] < run[top][1] { i } else { top };
            bottom = if point[1] > run[bottom][1] { i } else { bottom };
        }
        kept.extend([0, top.min(bottom), top.max(bottom), run.len() - 1].map(|i| run[i]));
    }
    kept.dedup();
    kept
}

/// The outline of a band through upright spans. Spans in one column of `pixel` width merge, since zigzags fill slowly.
pub fn envelope(spans: &[[Point; 2]], pixel: f64) -> Vec<Point> {
    let (mut tops, mut bottoms) = (Vec::new(), Vec::new());
    for run in spans.chunk_by(|a, b| share_column(&a[0], &b[0], pixel)) {
        let (x, heights) = (run[0][0][0], run.as_flattened().iter().map(|end| end[1]));
        tops.push([x, heights.clone().fold(f64::MAX, f64::min)]);
        bottoms.push([x, heights.fold(f64::MIN, f64::max)]);
    }
    tops.into_iter().chain(bottoms.into_iter().rev()).collect()
}

fn share_column(a: &Point, b: &Point, pixel: f64) -> bool {
    (a[0] / pixel).floor() == (b[0] / pixel).floor()
}
