//! Diagnoses of small runs.
#![cfg(test)]

mod causes;
mod logs;
mod runs;
mod support;
