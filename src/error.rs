//! The one error type of the library.

use std::path::{Path, PathBuf};

/// A setting that a remedy can ask for. Each front end has its own name for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Setting {
    AllSpeech,
    Alphabet,
    By,
    Channel,
    Codebook,
    Cues,
    Encoder,
    Force,
    Only,
    PhoneTable,
    Predictions,
    Sensors,
    SpeakerBy,
    TextGrid,
    Tier,
    Tokens,
}

impl Setting {
    /// Its name in lower case, with underscores.
    pub fn name(self) -> &'static str {
        match self {
            Self::AllSpeech => "all_speech",
            Self::Alphabet => "alphabet",
            Self::Channel => "channel",
            Self::Codebook => "codebook",
            Self::Cues => "cues",
            Self::Encoder => "encoder",
            Self::Predictions => "predictions",
            Self::By => "by",
            Self::Only => "only",
            Self::Force => "force",
            Self::PhoneTable => "phone_table",
            Self::Sensors => "sensors",
            Self::SpeakerBy => "speaker_by",
            Self::TextGrid => "textgrid",
            Self::Tier => "tier",
            Self::Tokens => "tokens",
        }
    }

    pub(crate) fn quoted(self) -> String {
        format!("`{}`", self.name())
    }
}

/// How a front end names the settings.
pub type Naming = fn(Setting) -> String;

/// What went wrong, as one line that names the file, the place in it and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused a read or a write.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The input is damaged, ambiguous or past a limit.
    #[error("{0}")]
    Invalid(String),
    /// Another error, whose remedy is a setting.
    #[error("{}", self.worded(Setting::quoted))]
    Advised {
        /// What is wrong.
        cause: Box<Error>,
        /// What to do, with `{}` where the setting's name belongs.
        advice: String,
        /// The setting.
        setting: Setting,
    },
    /// Another error, with the file that it concerns.
    #[error("{}: {cause}", path.display())]
    InFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<Error>,
    },
}

/// A result with this library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An [`Error::Invalid`] with this message.
    pub fn invalid(message: impl ToString) -> Self {
        Self::Invalid(message.to_string())
    }

    /// Adds a remedy. The first `{}` in `advice` stands for the setting.
    pub(crate) fn advise(self, advice: impl ToString, setting: Setting) -> Self {
        match self {
            Self::InFile { path, cause } => Self::InFile { path, cause: Box::new(cause.advise(advice, setting)) },
            cause => Self::Advised { cause: Box::new(cause), advice: advice.to_string(), setting },
        }
    }

    /// Names the file that the error concerns, unless it already names one.
    pub(crate) fn about(self, path: &Path) -> Self {
        match self {
            Self::InFile { .. } => self,
            cause => Self::InFile { path: path.to_owned(), cause: Box::new(cause) },
        }
    }

    /// The message, with a front end's own names for the settings.
    pub fn worded(&self, naming: Naming) -> String {
        match self {
            Self::Advised { cause, advice, setting } => {
                format!("{}; {}", cause.worded(naming), advice.replacen("{}", &naming(*setting), 1))
            }
            Self::InFile { path, cause } => format!("{}: {}", path.display(), cause.worded(naming)),
            Self::Io(_) | Self::Invalid(_) => self.to_string(),
        }
    }

    /// The operating system's reason, if the error has one.
    pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
        match self {
            Self::Io(error) => Some(error.kind()),
            Self::InFile { cause, .. } | Self::Advised { cause, .. } => cause.io_kind(),
            Self::Invalid(_) => None,
        }
    }
}

/// Names the file that an error concerns.
pub(crate) trait InFile<T> {
    /// Adds `path` to the error, unless it already names a file.
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().about(path))
    }
}

/// Returns an [`Error::Invalid`] with a formatted message unless the condition holds. After a semicolon come
/// the arguments of [`Error::advise`].
macro_rules! ensure {
    ($condition:expr, $problem:literal; $advice:expr, $setting:ident) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($problem)).advise($advice, $crate::Setting::$setting));
        }
    }};
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use ensure;
