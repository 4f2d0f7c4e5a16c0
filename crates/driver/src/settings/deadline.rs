//! `activeDeadlineSeconds`.

use crate::field::At;
use crate::resolver::Resolver;
use crate::{Code, validate};

pub(super) fn resolve(r: &mut Resolver, seconds: i64) -> Option<i64> {
    let at = At::Top("activeDeadlineSeconds");
    if seconds < 0 {
        r.error(
            Code::NegativeDeadline,
            at,
            format!("{seconds} is negative: give 1 or more seconds, or 0 for no deadline"),
        );
    }
    if seconds <= 0 {
        return None;
    }
    r.whole(|r| r.check(at, validate::in_range(seconds, 1, i32::MAX.into()))).map(|()| seconds)
}
