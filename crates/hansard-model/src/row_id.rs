//! The numbers by which one store knows its rows. Unlike a [`Uid`](crate::Uid), they mean nothing on another machine.

/// Defines a number type that cannot be mixed up with that of another table.
macro_rules! row_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl From<$name> for i64 {
            fn from(id: $name) -> Self {
                id.0.into()
            }
        }

        #[cfg(feature = "sql")]
        impl rusqlite::ToSql for $name {
            fn to_sql(&self, parameter: rusqlite::types::Assign<'_>) -> rusqlite::Result<()> {
                self.0.to_sql(parameter)
            }
        }

        #[cfg(feature = "sql")]
        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                u32::column_result(value).map(Self)
            }
        }
    };
}

row_id! {
    /// A session.
    SessionId
}

row_id! {
    /// A session's main conversation, or that of one of its subagents.
    ThreadId
}

row_id! {
    /// A remote or a folder at which history was recorded.
    AddressId
}

row_id! {
    /// A project. It has the number of the lowest of its addresses, so it can change when projects are joined.
    ProjectId
}

impl ProjectId {
    /// The project in which `lowest` is the lowest address.
    pub fn led_by(lowest: AddressId) -> Self {
        Self(lowest.0)
    }

    pub fn lowest_address(self) -> AddressId {
        AddressId(self.0)
    }
}
