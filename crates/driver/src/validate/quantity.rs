//! Amounts such as `500m` and `1.5Gi`.

use std::str::FromStr;

use super::Violation;

/// An exact Kubernetes quantity. Like Kubernetes, it rounds up to billionths.
///
/// ```
/// use kfpod_driver::validate::Quantity;
///
/// assert_eq!("1.5Gi".parse::<Quantity>()?, "1536Mi".parse()?);
/// assert_eq!("0.25".parse::<Quantity>()?.millis(), 250);
/// assert!("5GB".parse::<Quantity>().is_err());
/// # Ok::<(), kfpod_driver::validate::Violation>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    nanos: i128,
}

impl Quantity {
    /// The amount in thousandths, rounded away from zero.
    pub fn millis(self) -> i128 {
        self.nanos / 1_000_000 + (self.nanos % 1_000_000).signum()
    }
}

impl FromStr for Quantity {
    type Err = Violation;

    fn from_str(text: &str) -> Result<Self, Violation> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let number_end = unsigned
            .find(|next: char| !next.is_ascii_digit() && next != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let is_number = !fraction.contains('.') && whole.len() + fraction.len() > 0;
        let (twos, tens) = powers(suffix).filter(|_| is_number).ok_or_else(|| {
            Violation::new(text, "is not a quantity: write a number and one of m, k, M, G, T, Ki, Mi, Gi, Ti, as in 5Gi")
        })?;
        let nanos = nanos(whole, fraction, twos, tens)
            .ok_or_else(|| Violation::new(text, "is too large a quantity"))?;
        Ok(Self { nanos: if text.starts_with('-') { -nanos } else { nanos } })
    }
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(u32, i64)> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let decimal = DECIMAL
        .into_iter()
        .zip((-9..).step_by(3))
        .find(|(name, _)| *name == suffix)
        .map(|(_, tens)| (0, tens));
    let binary = || {
        BINARY
            .into_iter()
            .zip((10..).step_by(10))
            .find(|(name, _)| *name == suffix)
            .map(|(_, twos)| (twos, 0))
    };
    decimal
        .or_else(binary)
        .or_else(|| Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into())))
}

/// Works on decimal digits, so that no length of fraction loses precision. `None` is overflow.
fn nanos(whole: &str, fraction: &str, twos: u32, tens: i64) -> Option<i128> {
    let mut digits =
        whole.bytes().chain(fraction.bytes()).rev().map(|digit| u128::from(digit - b'0'));
    let mut power = tens + 9 - i64::try_from(fraction.len()).ok()?;
    let (mut nanos, mut carry, mut inexact) = (0_i128, 0_u128, false);
    while let Some(digit) = digits.next().or((carry > 0).then_some(0)) {
        let product = (digit << twos) + carry;
        carry = product / 10;
        let digit = i128::try_from(product % 10).ok()?;
        if digit > 0 && power < 0 {
            inexact = true;
        } else if digit > 0 {
            nanos = nanos
                .checked_add(10_i128.checked_pow(power.try_into().ok()?)?.checked_mul(digit)?)?;
        }
        power += 1;
    }
    nanos.checked_add(inexact.into())
}
