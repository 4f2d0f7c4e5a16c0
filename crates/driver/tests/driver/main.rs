//! The driver's tests: named cases of YAML in and YAML out, and seeded properties.
#![cfg(test)]

mod env;
mod generate;
mod init_containers;
mod manifests;
mod parameters;
mod patch;
mod pod;
mod properties;
mod scheduling;
mod security;
mod support;
mod text;
mod volumes;
