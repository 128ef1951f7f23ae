//! Running the library without the interpreter's lock, and handing back its results and errors.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use artinv::export::{Columns, Values};
use artinv::{Error, Note, Setting};
use numpy::PyArray1;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPool;

/// The most that the command line's `--threads` takes.
const MAX_THREADS: usize = 1024;

/// A pool of this many threads. A forked child has none of its parent's threads, so pools are kept by process;
/// rayon's global one would hang there.
fn pool(threads: Option<usize>) -> PyResult<Arc<ThreadPool>> {
    type Pools = BTreeMap<(u32, Option<usize>), Arc<ThreadPool>>;
    static POOLS: Mutex<Pools> = Mutex::new(BTreeMap::new());
    if threads.is_some_and(|threads| !(1..=MAX_THREADS).contains(&threads)) {
        return Err(PyValueError::new_err(format!("threads must be 1 to {MAX_THREADS}, or None for one a core")));
    }
    let (mut pools, key) = (POOLS.lock().unwrap_or_else(PoisonError::into_inner), (std::process::id(), threads));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool.clone());
    }
    let built = artinv::threads::pool(threads);
    let pool = built.map_err(|error| PyRuntimeError::new_err(format!("{error}; ask for fewer threads")))?;
    Ok(pools.entry(key).or_insert(Arc::new(pool)).clone())
}

/// Does some work while other Python threads run.
pub fn detached<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce() -> artinv::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(threads)?;
    py.detach(|| pool.install(work)).map_err(|error| exception(&error))
}

/// A setting as its keyword.
pub fn keyword(setting: Setting) -> String {
    match setting {
        Setting::AllSpeech | Setting::Tokens | Setting::Force | Setting::Encoder => {
            format!("`{}=True`", setting.name())
        }
        _ => format!("`{}=`", setting.name()),
    }
}

pub fn worded<'a>(notes: impl IntoIterator<Item = &'a Note>) -> Vec<String> {
    notes.into_iter().map(|note| note.worded(keyword)).collect()
}

/// A failed read is an `OSError`, and any other error a `ValueError`.
pub fn exception(error: &Error) -> PyErr {
    match error.io_kind() {
        Some(kind) => std::io::Error::new(kind, error.worded(keyword)).into(),
        None => PyValueError::new_err(error.worded(keyword)),
    }
}

/// Arrays of numbers and lists of texts, by name.
pub fn to_dict<'py>(py: Python<'py>, columns: &Columns) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for column in columns.iter() {
        match &column.values {
            Values::Numbers { values, .. } => dict.set_item(&column.name, PyArray1::from_slice(py, values))?,
            Values::Texts(texts) => dict.set_item(&column.name, texts)?,
        }
    }
    Ok(dict)
}
