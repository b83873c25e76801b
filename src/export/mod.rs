//! A model as C, as a blob for that C, as ONNX, and its predictions as CSV. `docs/firmware.md` is the manual.

mod blob;
mod c;
pub(crate) mod csv;
mod device;
mod file_names;
mod onnx;

pub use blob::BlobOptions;
pub use c::COptions;
pub use device::Precision;
pub use file_names::safe_file_names;
