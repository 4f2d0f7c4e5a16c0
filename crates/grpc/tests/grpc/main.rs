//! Tests of the server on loopback, with a module for each concern.
#![cfg(test)]

mod calls;
mod discovery;
mod edits;
mod http;
mod limits;
mod memory;
mod newer_clients;
mod rejections;
mod site;
mod stop;
mod support;
mod tls;
