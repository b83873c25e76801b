//! The colours. The palette is Okabe and Ito's colour-blind-safe one, with its lightness fitted to each background.

use super::figure::{Color, Theme};
use crate::error::{Result, fault};
use plotters::style::RGBColor;

pub const PALETTE_SIZE: usize = 8;

pub struct Colors {
    pub ink: RGBColor,
    pub muted: RGBColor,
    palette: [u32; PALETTE_SIZE],
    /// From the most negative, through zero, to the most positive.
    diverging: [u32; 7],
}

const LIGHT: Colors = Colors {
    ink: rgb(0x24292f),
    muted: rgb(0x656d76),
    palette: [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x24292f, 0xb5a900],
    diverging: [0x0b3d78, 0x3783bb, 0xa7cfe4, 0xf6f6f4, 0xf7b799, 0xd0573f, 0x7a0f1f],
};

const DARK: Colors = Colors {
    ink: rgb(0xe6edf3),
    muted: rgb(0x9aa4af),
    palette: [0x409ce6, 0xf57d35, 0x1fc496, 0xe093bf, 0xf5b83d, 0x9ad8fa, 0xe6edf3, 0xf0e442],
    diverging: [0xb5e0ff, 0x4496d6, 0x24507a, 0x1d2128, 0x753526, 0xdb6a3e, 0xffd0ad],
};

const fn rgb(hex: u32) -> RGBColor {
    RGBColor((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Theme {
    pub fn colors(self) -> &'static Colors {
        match self {
            Theme::Light => &LIGHT,
            Theme::Dark => &DARK,
        }
    }
}

impl Colors {
    pub fn resolve(&self, color: &Color) -> Result<RGBColor> {
        match color {
            Color::Palette(index) => Ok(rgb(self.palette[index % PALETTE_SIZE])),
            Color::Named(name) if name == "ink" => Ok(self.ink),
            Color::Named(name) if name == "muted" => Ok(self.muted),
            Color::Named(name) => name
                .strip_prefix('#')
                .filter(|digits| digits.len() == 6)
                .and_then(|digits| u32::from_str_radix(digits, 16).ok())
                .map(rgb)
                .ok_or_else(|| fault!(InvalidOption, "color \"{name}\" is not \"ink\", \"muted\" or \"#rrggbb\"")),
        }
    }

    /// The colour at a `level` from −1 to 1; grey for NaN.
    pub fn diverging(&self, level: f64) -> RGBColor {
        if level.is_nan() {
            return self.muted;
        }
        let place = (level.clamp(-1.0, 1.0) + 1.0) * 3.0;
        let index = (place as usize).min(5);
        let (from, to) = (rgb(self.diverging[index]), rgb(self.diverging[index + 1]));
        let mix = |a: u8, b: u8| (f64::from(a) + (f64::from(b) - f64::from(a)) * (place - index as f64)).round() as u8;
        RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
    }
}
