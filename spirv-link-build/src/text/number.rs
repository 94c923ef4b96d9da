//! Numeric literals of every width, in both directions.

/// The type of a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Integer { width: u32, signed: bool },
    Float(Format),
}

/// The sizes of a float's fields, in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    exponent: u32,
    fraction: u32,
}

const SINGLE: Format = Format::new(8, 23);
const DOUBLE: Format = Format::new(11, 52);

impl Number {
    pub const WORD: Self = Self::integer(32, false);
    pub const FLOAT: Self = Self::Float(SINGLE);

    pub const fn integer(width: u32, signed: bool) -> Self {
        Self::Integer { width, signed }
    }

    /// Reads the operands of an `OpTypeFloat` that follow its id.
    pub fn float(operands: &[u32]) -> Option<Self> {
        use spirv::FPEncoding::*;
        let (exponent, fraction) = match *operands {
            [16] => (5, 10),
            [32] => (8, 23),
            [64] => (11, 52),
            [_, encoding] => match spirv::FPEncoding::from_u32(encoding)? {
                BFloat16KHR => (8, 7),
                Float8E4M3EXT => (4, 3),
                Float8E5M2EXT => (5, 2),
            },
            _ => return None,
        };
        Some(Self::Float(Format { exponent, fraction }))
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Integer { width, .. } => width,
            Self::Float(format) => 1 + format.exponent + format.fraction,
        }
    }

    pub fn words(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    pub fn describe(self) -> String {
        let kind = match self {
            Self::Integer { signed: true, .. } => "signed integer",
            Self::Integer { .. } => "unsigned integer",
            Self::Float(_) => "float",
        };
        format!("a {}-bit {kind}", self.width())
    }

    /// The bits of `text`, if it is a number of this type. A narrow signed integer is extended.
    pub fn parse(self, text: &str) -> Option<u64> {
        let negative = text.starts_with('-');
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            || hexadecimal.is_some_and(|rest| rest.starts_with('+'))
        {
            return None;
        }
        match self {
            Self::Float(format) => {
                let magnitude = hexadecimal
                    .map_or_else(|| format.decimal(digits), |rest| format.hexadecimal(rest))?;
                Some(magnitude | u64::from(negative) << (self.width() - 1))
            }
            Self::Integer { width, signed } => {
                let (digits, radix) = match hexadecimal {
                    Some(digits) => (digits, 16),
                    None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
                };
                let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
                let value = if negative { -magnitude } else { magnitude };
                // Hexadecimal gives the bits, so it may set the sign bit.
                let end = 1_i128 << (width - u32::from(signed && radix != 16));
                let start = if signed { -(1_i128 << (width - 1)) } else { 0 };
                let fits = (start..end).contains(&value);
                fits.then(|| extend(value as u64, width, signed))
            }
        }
    }

    /// `None` if no text of this type stands for exactly these words.
    pub fn print(self, words: &[u32]) -> Option<String> {
        let bits = match (self.words(), words) {
            (1, &[low]) => u64::from(low),
            (2, &[low, high]) => u64::from(high) << 32 | u64::from(low),
            _ => return None,
        };
        let signed = matches!(self, Self::Integer { signed: true, .. });
        let value = extend(bits, self.width(), signed);
        (extend(value, words.len() as u32 * 32, false) == bits).then(|| match self {
            Self::Integer { signed: true, .. } => value.cast_signed().to_string(),
            Self::Integer { .. } => value.to_string(),
            Self::Float(format) => format.print(bits),
        })
    }
}

/// Sign-extends or zero-extends the low `width` bits.
fn extend(bits: u64, width: u32, signed: bool) -> u64 {
    let (high, unused) = (bits << (64 - width), 64 - width);
    if signed {
        (high.cast_signed() >> unused).cast_unsigned()
    } else {
        high >> unused
    }
}

impl Format {
    const fn new(exponent: u32, fraction: u32) -> Self {
        Self { exponent, fraction }
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn decimal(self, digits: &str) -> Option<u64> {
        if self == DOUBLE {
            let double: f64 = digits.parse().ok()?;
            return double.is_finite().then_some(double.to_bits());
        }
        let single = digits.parse::<f32>().ok().filter(|it| it.is_finite())?;
        let (mantissa, power) = SINGLE.split(single.to_bits().into());
        let bits = self.join(mantissa.into(), power)?;
        // E4M3 has no infinity, and keeps only its last value for NaN.
        let first_special = match self.exponent {
            4 => 0x7F,
            _ => ((1 << self.exponent) - 1) << self.fraction,
        };
        (bits < first_special).then_some(bits)
    }

    /// Infinity and NaN are written as if the highest exponent were an ordinary one.
    fn hexadecimal(self, text: &str) -> Option<u64> {
        let (digits, power) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut power = i64::from(power.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut mantissa = 0_u128;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u128::from(digit.to_digit(16)?);
            if mantissa >> 100 == 0 {
                mantissa = mantissa << 4 | digit
            } else {
                power += 4
            }
        }
        self.join(mantissa, power)
            .filter(|_| whole.len() + fraction.len() > 0)
    }

    /// The magnitude of `bits` as a mantissa and a power of two.
    fn split(self, bits: u64) -> (u64, i64) {
        let exponent = extend(bits >> self.fraction, self.exponent, false);
        let mantissa =
            extend(bits, self.fraction, false) | u64::from(exponent != 0) << self.fraction;
        let power = exponent.max(1) as i64 - self.bias() - i64::from(self.fraction);
        (mantissa, power)
    }

    /// The inverse of `split`. It rounds towards zero, as `spirv-as` does.
    fn join(self, mantissa: u128, power: i64) -> Option<u64> {
        let Some(top) = mantissa.checked_ilog2() else {
            return Some(0);
        };
        let exponent = (i64::from(top) + power + self.bias()).max(1);
        if exponent >> self.exponent != 0 {
            return None;
        }
        let shift = exponent - self.bias() - i64::from(self.fraction) - power;
        let kept = if shift < 0 {
            mantissa << -shift
        } else {
            mantissa >> shift.min(127)
        };
        Some((((exponent - 1) as u64) << self.fraction) + kept as u64)
    }

    fn print(self, bits: u64) -> String {
        let is_negative = bits >> (self.exponent + self.fraction) != 0;
        let sign = if is_negative { "-" } else { "" };
        let single = f32::from_bits(bits as u32).abs();
        let double = f64::from_bits(bits).abs();
        let (mantissa, power) = self.split(bits);
        let magnitude = match (self, mantissa.checked_ilog2()) {
            (SINGLE | DOUBLE, None) => "0".to_owned(),
            (SINGLE, _) if single.is_normal() => general(single.into(), 9),
            (DOUBLE, _) if double.is_normal() => general(double, 17),
            (_, None) => "0x0p+0".to_owned(),
            (_, Some(top)) => {
                let digits = format!(".{:016x}", mantissa << (63 - top) << 1);
                format!("0x1{}p{:+}", trim_zeros(&digits), power + i64::from(top))
            }
        };
        format!("{sign}{magnitude}")
    }
}

/// Formats like C's `%.{digits}g`.
fn general(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.0$e}", digits - 1);
    let (mantissa, power) = scientific.split_once('e').unwrap_or_default();
    match power.parse::<isize>().unwrap_or(0) {
        power @ -4.. if power < digits as isize => {
            let decimals = (digits as isize - 1 - power) as usize;
            trim_zeros(&format!("{value:.decimals$}")).to_owned()
        }
        power => format!("{}e{power:+03}", trim_zeros(mantissa)),
    }
}

fn trim_zeros(number: &str) -> &str {
    if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_float_survives_printing() {
        for operands in [&[16][..], &[16, 0], &[8, 4214], &[8, 4215]] {
            let number = Number::float(operands).unwrap();
            for bits in 0..1 << operands[0] {
                let text = number.print(&[bits]).unwrap();
                assert_eq!(number.parse(&text), Some(bits.into()), "{text}");
            }
        }
    }

    #[test]
    fn numbers_that_do_not_fit_are_refused() {
        let byte = |signed| Number::Integer { width: 8, signed };
        assert_eq!(byte(true).parse("-128"), Some(-128_i64 as u64));
        assert_eq!(byte(true).parse("0xff"), Some(u64::MAX));
        let half = Number::float(&[16]).unwrap();
        let refused = [
            (byte(true), "128"),
            (byte(false), "-1"),
            (byte(false), "256"),
            (half, "65536"),
            (half, "inf"),
        ];
        for (number, text) in refused {
            assert_eq!(number.parse(text), None, "{text}");
        }
    }
}
