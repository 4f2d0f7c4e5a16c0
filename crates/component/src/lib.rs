//! Finds the faults in a Python component's code and install command, with no Python at hand.
//!
//! ```
//! use kfpod_component::{Component, FaultKind};
//!
//! let command = ["sh", "-ec", "ephemeral_component.py", "def pack():\n    json.dumps(1)\n"];
//! let (command, args) = (command.map(String::from), ["--function_to_execute", "pack"].map(String::from));
//! let faults = Component::of("trainer:1", &command, &args).unwrap().analyze().faults;
//! assert!(matches!(&faults[0].kind, FaultKind::UndefinedName { name, .. } if name == "json"));
//! ```

mod component;
mod fault;
mod flow;
mod install;
mod limits;
mod packages;
mod runtime;
mod scope;
mod signature;
mod survey;

pub use component::Component;
pub use fault::{Analysis, Fault, FaultKind, InstallFault, OutputFault, Place, VariableRead};
pub use limits::{MAX_BYTES, MAX_DEPTH};
