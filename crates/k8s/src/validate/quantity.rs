//! Amounts such as `500m` and `1.5Gi`.

use std::str::FromStr;

use super::Violation;

/// An exact Kubernetes quantity. Like Kubernetes, it rounds up to billionths.
///
/// ```
/// use kfpod_k8s::validate::Quantity;
///
/// assert_eq!("1.5Gi".parse::<Quantity>()?, "1536Mi".parse()?);
/// assert_eq!("0.25".parse::<Quantity>()?.millis(), 250);
/// assert!("5GB".parse::<Quantity>().is_err());
/// # Ok::<(), kfpod_k8s::validate::Violation>(())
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
        let (whole, rest) = leading_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
        let is_number = whole.len() + fraction.len() > 0;
        let (twos, tens) = powers(suffix).filter(|_| is_number).ok_or_else(|| {
            Violation::new(text, "is not a quantity: write a number and one of m, k, M, G, T, Ki, Mi, Gi, Ti, as in 5Gi")
        })?;
        let nanos = nanos(whole, fraction, twos, tens)
            .ok_or_else(|| Violation::new(text, "is too large a quantity"))?;
        Ok(Self { nanos: if text.starts_with('-') { -nanos } else { nanos } })
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(u32, i64)> {
    Some(match suffix {
        "n" => (0, -9),
        "u" => (0, -6),
        "m" => (0, -3),
        "" => (0, 0),
        "k" => (0, 3),
        "M" => (0, 6),
        "G" => (0, 9),
        "T" => (0, 12),
        "P" => (0, 15),
        "E" => (0, 18),
        "Ki" => (10, 0),
        "Mi" => (20, 0),
        "Gi" => (30, 0),
        "Ti" => (40, 0),
        "Pi" => (50, 0),
        "Ei" => (60, 0),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()),
    })
}

/// `None` is overflow.
fn nanos(whole: &str, fraction: &str, twos: u32, tens: i64) -> Option<i128> {
    let mut power = tens + 9 - i64::try_from(fraction.len()).ok()?;
    // What the next digit is worth, from the first one that is worth a whole nano.
    let mut place = power.max(0).try_into().ok().and_then(|power| 10_u128.checked_pow(power));
    if let (Ok(whole), "", 0.., Some(place)) = (whole.parse::<u64>(), fraction, power, place) {
        return (u128::from(whole) << twos).checked_mul(place)?.try_into().ok();
    }
    // Digit by digit, so that no length of fraction loses precision.
    let mut digits =
        whole.bytes().chain(fraction.bytes()).rev().map(|digit| u64::from(digit - b'0'));
    let (mut nanos, mut carry, mut inexact) = (0_u128, 0, false);
    while let Some(digit) = digits.next().or((carry > 0).then_some(0)) {
        // Below 10 × 2^60.
        let product = (digit << twos) + carry;
        carry = product / 10;
        let digit = u128::from(product % 10);
        if power < 0 {
            inexact |= digit > 0;
        } else {
            if digit > 0 {
                nanos = nanos.checked_add(place?.checked_mul(digit)?)?;
            }
            place = place.and_then(|place| place.checked_mul(10));
        }
        power += 1;
    }
    nanos.checked_add(inexact.into())?.try_into().ok()
}
