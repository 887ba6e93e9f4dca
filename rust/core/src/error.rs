/// Everything that can go wrong in this crate. Bad input never panics.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is malformed or out of range.
    #[error("{0}")]
    Input(String),
    /// The input is well formed but past a stated limit of size.
    #[error("{0}")]
    Limit(String),
    /// A simulation left the range in which its numbers mean anything.
    #[error("{0}")]
    Unstable(String),
    /// The job's [`Interrupt`](crate::Interrupt) was raised.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    };
}
pub(crate) use require;
