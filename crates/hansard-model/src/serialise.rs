//! Helpers for writing the shared types as text, and reading them back.

/// Serialises a type through its `Display` and `FromStr`.
macro_rules! written_as_string {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

/// Reads an enum from the name of a variant, in any letter case. The error lists the names.
#[macro_export]
macro_rules! read_as_word {
    ($name:ident) => {
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let all = <Self as strum::VariantArray>::VARIANTS;
                let word = text.trim().replace(['-', ' '], "_");
                let found = all.iter().find(|variant| variant.to_string().eq_ignore_ascii_case(&word));
                found.copied().ok_or_else(|| {
                    let names: Vec<String> = all.iter().map(ToString::to_string).collect();
                    format!("`{text}` is not one of {}", names.join(", "))
                })
            }
        }
    };
}

/// For leaving a field out of its JSON when it has its default value.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
