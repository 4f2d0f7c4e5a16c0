//! Tests of the facts about stock KFP.
#![cfg(test)]

mod configs;
mod releases;
