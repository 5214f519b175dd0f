//! The core through its public interface, in one program so that it is linked once.

mod builder;
mod names;
mod numbers;
mod pipeline;
mod printing;
mod samples;
mod scope;
#[cfg(feature = "serde")]
mod serialized;
mod support;
mod text_errors;
mod text_expressions;
mod text_form;
mod uniformity;
mod verifier;
mod vocabulary;
