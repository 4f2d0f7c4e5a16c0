//! The objects of a JSON stream of any size, one at a time.

use std::fmt;
use std::io::BufRead;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

type Take<'a> = &'a mut dyn FnMut(Value) -> Result<(), String>;

/// Hands over each object, with each `List` opened. `is_unused` gets the key above a key, which is empty
/// in a list, and that key; what it chooses is skipped.
pub(super) fn each_object(
    reader: impl BufRead,
    is_unused: fn(&str, &str) -> bool,
    take: Take,
) -> serde_json::Result<()> {
    let mut stream = serde_json::Deserializer::from_reader(reader);
    while stream.end().is_err() {
        let document =
            Pruned { above: "", is_unused, take: Some(&mut *take) }.deserialize(&mut stream)?;
        if !document.is_null() {
            take(document).map_err(Error::custom)?;
        }
    }
    Ok(())
}

/// Reads a value without its unused keys. With `take`, a list is handed over and reads as null.
struct Pruned<'a> {
    above: &'a str,
    is_unused: fn(&str, &str) -> bool,
    take: Option<Take<'a>>,
}

impl<'de> DeserializeSeed<'de> for Pruned<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident: $type:ty),+) => {$(
        fn $visit<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )+};
}

impl<'de> Visitor<'de> for Pruned<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Value, A::Error> {
        let (mut kept, is_unused) = (Vec::new(), self.is_unused);
        while let Some(item) =
            items.next_element_seed(Pruned { above: "", is_unused, take: None })?
        {
            match &mut self.take {
                Some(take) => take(item).map_err(Error::custom)?,
                None => kept.push(item),
            }
        }
        Ok(if self.take.is_some() { Value::Null } else { kept.into() })
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Value, A::Error> {
        let (mut kept, mut is_list, is_unused) = (Map::new(), false, self.is_unused);
        while let Some(key) = entries.next_key::<String>()? {
            if is_unused(self.above, &key) {
                entries.next_value::<IgnoredAny>()?;
                continue;
            }
            let take =
                self.take.as_mut().filter(|_| key == "items").map(|take| &mut **take as Take);
            let is_items = take.is_some();
            let value = entries.next_value_seed(Pruned { above: &key, is_unused, take })?;
            is_list |= is_items && value.is_null();
            kept.insert(key, value);
        }
        Ok(if is_list { Value::Null } else { kept.into() })
    }
}
