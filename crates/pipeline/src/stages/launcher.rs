//! KFP's launcher, which fills in a task's command and starts it.

use kfpod_driver::k8s_openapi::api::core::v1::Container;
use serde_json::Value;

use super::Workflow;
use crate::compose::{Composer, command};

pub(crate) fn set_command(
    c: &mut Composer,
    _: &Workflow,
    main: &mut Container,
    task_config: &Value,
) {
    command::set(c, main, task_config);
}
