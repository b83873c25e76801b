//! What `JSON.parse` gives, read into any type that derives `Deserialize`. serde-wasm-bindgen does that too, but lets a
//! misspelt name pass.
//!
//! Each generic method is compiled once for every such type, so all that can be is kept out of them.

mod mismatch;

use js_sys::{Array, JSON, JsString, Object};
use mismatch::Mismatch;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use wasm_bindgen::{JsCast, JsValue};

type Result<T> = std::result::Result<T, Mismatch>;

pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    T::deserialize(&Value::parse(json)?)
}

enum Value {
    Null,
    Flag(bool),
    Number(f64),
    Text(String),
    /// A string with half a surrogate pair in it, which Rust would hold as another.
    BrokenText,
    List(Array),
    Object(Object),
}

impl Value {
    #[inline(never)]
    fn parse(json: &str) -> Result<Self> {
        let refusal = |thrown: JsValue| Mismatch::custom(String::from(js_sys::Error::from(thrown).message()));
        JSON::parse(json).map(Self::new).map_err(refusal)
    }

    fn new(value: JsValue) -> Self {
        if let Some(number) = value.as_f64() {
            Self::Number(number)
        } else if let Some(text) = value.as_string() {
            let is_whole = !text.contains(char::REPLACEMENT_CHARACTER) || JsString::from(value).is_valid_utf16();
            if is_whole { Self::Text(text) } else { Self::BrokenText }
        } else if value.is_array() {
            Self::List(value.unchecked_into())
        } else if value.is_object() {
            Self::Object(value.unchecked_into())
        } else {
            value.as_bool().map_or(Self::Null, Self::Flag)
        }
    }

    fn whole_number(&self) -> Option<u64> {
        let &Self::Number(number) = self else { return None };
        // A large float stands for the digits that were written, as a seed does in Rust.
        if f64::from(number as u32) == number { Some(number as u64) } else { number.to_string().parse().ok() }
    }

    fn text(&self) -> Result<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.is_not("a string")) }
    }

    #[inline(never)]
    fn items(&self) -> Result<Items> {
        let Self::List(list) = self else { return Err(self.is_not("an array")) };
        Ok(Items::new(list.clone(), None))
    }

    #[inline(never)]
    fn fields(&self) -> Result<Items> {
        let Self::Object(object) = self else { return Err(self.is_not("an object")) };
        Ok(Items::new(Object::values(object), Some(Object::keys(object))))
    }

    #[cold]
    #[inline(never)]
    fn is_not(&self, expected: &str) -> Mismatch {
        let found = match self {
            Self::Null => Unexpected::Unit,
            Self::Flag(flag) => Unexpected::Bool(*flag),
            Self::Number(number) => Unexpected::Float(*number),
            Self::Text(text) => Unexpected::Str(text),
            Self::BrokenText => Unexpected::Other("one with half a character in it"),
            Self::List(_) => Unexpected::Seq,
            Self::Object(_) => Unexpected::Map,
        };
        Mismatch::invalid_type(found, &expected)
    }
}

impl<'de> Deserializer<'de> for &Value {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Value::Null => visitor.visit_unit(),
            Value::Flag(flag) => visitor.visit_bool(*flag),
            Value::Number(_) if self.whole_number().is_some() => self.deserialize_u64(visitor),
            Value::Number(_) => self.deserialize_f64(visitor),
            Value::Text(_) | Value::BrokenText => self.deserialize_string(visitor),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Object(_) => visitor.visit_map(&mut self.fields()?),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match *self {
            // The host reads 1e999 as infinity.
            Value::Number(number) if number.is_finite() => visitor.visit_f64(number),
            _ => Err(self.is_not("a number")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.whole_number().ok_or_else(|| self.is_not("a whole number from 0"))?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Value::Null = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(&mut self.items()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let mut items = self.items()?;
        if items.count as usize != length {
            return Err(Mismatch::invalid_length(items.count as usize, &visitor));
        }
        visitor.visit_seq(&mut items)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_map(&mut self.fields()?)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(StrDeserializer::new(self.text()?))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 f32 char str bytes byte_buf unit unit_struct tuple_struct map identifier
    }
}

/// A walk through an array, or through an object's values with their names.
struct Items {
    values: Array,
    names: Option<Array>,
    count: u32,
    taken: u32,
    name: String,
    value: Value,
}

impl Items {
    fn new(values: Array, names: Option<Array>) -> Self {
        Self { count: values.length(), values, names, taken: 0, name: String::new(), value: Value::Null }
    }

    /// Returns whether there was another.
    #[inline(never)]
    fn advance(&mut self) -> bool {
        if self.taken == self.count {
            return false;
        }
        if let Some(names) = &self.names {
            self.name = names.get(self.taken).as_string().unwrap_or_default();
        }
        self.value = Value::new(self.values.get(self.taken));
        self.taken += 1;
        true
    }
}

impl<'de> SeqAccess<'de> for Items {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.advance().then(|| seed.deserialize(&self.value)).transpose()
    }
}

impl<'de> MapAccess<'de> for Items {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.advance().then(|| seed.deserialize(StrDeserializer::new(&self.name))).transpose()
    }

    #[inline(never)]
    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        seed.deserialize(&self.value).map_err(|mismatch| mismatch.under(&self.name))
    }
}
