//! A diagnosis as the page of `kfpod graph`, with each task's state and the causes marked.

use std::collections::HashMap;

use kfpod_graph::{Graph, Outcome, State};
use kfpod_spec::TaskPath;
use kfpod_stock::argo_names::{task_of, without_attempts};

use crate::diagnosis::Diagnosis;
use crate::run::RunObjects;
use crate::step::steps;

/// Why there is no page.
#[derive(Debug, thiserror::Error)]
pub enum PageError {
    /// The Workflow holds no pipeline that kfpod can read.
    #[error("the Workflow holds no pipeline that can be drawn")]
    NoPipeline,
    /// The picture would be too large.
    #[error(transparent)]
    Graph(#[from] kfpod_graph::Error),
}

impl Diagnosis {
    /// One HTML file that loads nothing. Of a pipeline that is too large to draw, it shows the causes' tasks.
    pub fn html(&self, objects: &RunObjects) -> Result<String, PageError> {
        let (pipeline, site) = objects.pipeline().ok_or(PageError::NoPipeline)?;
        let run = pipeline.compose(&Default::default(), site).map_err(|_| PageError::NoPipeline)?;
        let causes = self.causes.iter().map(|cause| kfpod_graph::Cause {
            text: cause.to_string(),
            tasks: cause.tasks.clone(),
        });
        let outcome = Outcome { states: states(objects), causes: causes.collect() };
        let page = |tasks: &[String]| Graph::new(&run, tasks)?.with_outcome(outcome.clone()).html();
        let mut stopped = Vec::from_iter(
            outcome
                .causes
                .iter()
                .flat_map(|cause| &cause.tasks)
                .map(|task| task.without_iterations().to_string()),
        );
        stopped.dedup();
        Ok(page(&[]).or_else(|error| page(&stopped).map_err(|_| error))?)
    }
}

fn states(run: &RunObjects) -> HashMap<TaskPath, State> {
    let mut states = HashMap::new();
    for node in run.workflow.status.nodes.values().filter(|node| node.r#type == "Skipped") {
        let name = without_attempts(&node.name, &run.workflow.metadata.name);
        // Argo skips the pod of a task whose result is in the cache.
        let is_cached = name.ends_with(".executor") && node.phase == "Skipped";
        if !name.ends_with("-driver") {
            states.insert(
                task_of(&name, false).into(),
                if is_cached { State::Succeeded } else { State::Skipped },
            );
        }
    }
    for step in steps(run).into_iter().filter(|step| !step.is_outdated) {
        let state = match step.phase() {
            // The task or the DAG itself comes next.
            "Succeeded" if !step.is_whole_task => continue,
            "Succeeded" => State::Succeeded,
            "Failed" | "Error" => State::Failed,
            "Running" => State::Running,
            _ => State::Pending,
        };
        states.insert(step.task, state);
    }
    states
}
