//! Reads a run for `kfpod diagnose`: its Workflow, pods, events, claims and the ends of its logs.

use std::collections::HashSet;

use futures_util::AsyncReadExt;
use futures_util::future::join_all;
use kfpod_diagnose::{Claim, Event, LOG_BYTES, Pod, RunObjects, Workflow, failed_pods};
use kfpod_driver::MAIN;
use kfpod_driver::k8s_openapi::api::core::v1 as core;
use kfpod_k8s::validate;
use kfpod_stock::pod::RUN_ID_LABEL;
use kube::Api;
use kube::api::{ListParams, LogParams};
use kube::core::Request;
use serde::de::DeserializeOwned;

use super::{Cluster, ClusterError, causes, is_status};

const MAX_LOGS: usize = 50;
const LOG_LINES: i64 = 2000;

impl Cluster {
    /// Reads the run with this id or Workflow name. Only the Workflow is needed: whatever else
    /// cannot be read is named in [`RunObjects::unread`].
    pub async fn run(&self, name: &str) -> Result<RunObjects, ClusterError> {
        let mut run = RunObjects::new(self.workflow(name).await?)
            .map_err(|error| ClusterError(format!("the cluster {error}")))?;
        let mut unread = Vec::new();

        let mut of_run = ListParams::default().labels(&run.pod_selector());
        if !run.is_offloaded() {
            of_run = of_run.fields("status.phase!=Succeeded");
        }
        run.pods = self.kept("pods", of_run, |_: &Pod| true, &mut unread).await;
        let subjects = run.subjects();
        if !subjects.is_empty() {
            let is_ours = |event: &Event| subjects.contains(event.subject());
            let warnings = ListParams::default().fields("involvedObject.kind=Pod,type=Warning");
            run.events = self.kept("events", warnings, is_ours, &mut unread).await;
            if run.pods.iter().any(Pod::is_unscheduled) {
                let of_claims =
                    ListParams::default().fields("involvedObject.kind=PersistentVolumeClaim");
                run.events.extend(self.kept("events", of_claims, is_ours, &mut unread).await);
                let is_ours = |claim: &Claim| subjects.contains(claim.name());
                run.claims = self
                    .kept("persistentvolumeclaims", ListParams::default(), is_ours, &mut unread)
                    .await;
                match self.nodes(&|_| ()).await {
                    Ok(nodes) => run.nodes = nodes,
                    Err(error) => {
                        unread.push(format!("only the scheduler says why no node fits: {error}"))
                    }
                }
            }
        }

        let existing: HashSet<_> = run.pods.iter().map(Pod::name).collect();
        let mut failed = failed_pods(&run);
        failed.retain(|pod| run.pods.is_empty() || existing.contains(pod.as_str()));
        if failed.len() > MAX_LOGS {
            unread.push(format!(
                "{} pods failed, and the logs of {MAX_LOGS} were asked for",
                failed.len()
            ));
            failed.truncate(MAX_LOGS);
        }
        let logs = join_all(failed.iter().map(|pod| self.end_of_log(pod))).await;
        let mut failure = None;
        for (pod, log) in failed.into_iter().zip(logs) {
            match log {
                Ok(log) => _ = run.logs.insert(pod, log),
                Err(error) if is_status(&error, 404) => {}
                Err(error) if is_status(&error, 403) => {
                    failure = Some(self.forbidden("get", "pods/log"))
                }
                Err(error) => {
                    _ = failure.get_or_insert(format!(
                        "cannot read the log of {pod}: {}",
                        causes::of_request(&error)
                    ))
                }
            }
        }
        unread.extend(failure);
        unread.dedup();
        run.unread = unread;
        Ok(run)
    }

    async fn workflow(&self, name: &str) -> Result<Workflow, ClusterError> {
        let namespace = &self.namespace;
        validate::object_name(name)
            .map_err(|_| ClusterError(format!("{name:?} is no run's id and no Workflow's name")))?;
        let path = format!("/apis/argoproj.io/v1alpha1/namespaces/{namespace}/workflows");
        let failed =
            |error| ClusterError::new(format_args!("read the Workflows of {namespace}"), &error);
        let by_name =
            Request::new(&path).get(name, &Default::default()).map_err(kube::Error::BuildRequest);
        match self.client.request(by_name.map_err(failed)?).await {
            Err(error) if is_status(&error, 404) || is_status(&error, 403) => {}
            answer => return answer.map_err(failed),
        }
        let by_id = ListParams::default().labels(&format!("{RUN_ID_LABEL}={name}"));
        let add = |all: &mut Vec<Workflow>, page: Vec<Workflow>| all.extend(page);
        match self.list(path, by_id, add).await {
            Err(error) if is_status(&error, 404) => {
                Err(ClusterError("the cluster has no Argo Workflows; check the kubeconfig's context".into()))
            }
            answer => answer.map_err(failed)?.pop().ok_or_else(|| {
                ClusterError(format!(
                    "the namespace {namespace} has no run {name}; give its namespace with -n, and note that stock KFP deletes a Workflow a day after it ends"
                ))
            }),
        }
    }

    /// Those of the namespace's objects that `keep` chooses, or none if they cannot be listed.
    async fn kept<T: DeserializeOwned>(
        &self,
        plural: &str,
        params: ListParams,
        keep: impl Fn(&T) -> bool,
        unread: &mut Vec<String>,
    ) -> Vec<T> {
        let path = format!("/api/v1/namespaces/{}/{plural}", self.namespace);
        let add = |all: &mut Vec<T>, page: Vec<T>| all.extend(page.into_iter().filter(&keep));
        self.list(path, params, add).await.unwrap_or_else(|error| {
            unread.push(if is_status(&error, 403) {
                self.forbidden("list", plural)
            } else {
                format!("cannot list the {plural}: {}", causes::of_request(&error))
            });
            Vec::new()
        })
    }

    fn forbidden(&self, verb: &str, resource: &str) -> String {
        format!(
            "you may not {verb} {resource} in {}, so what only they show is missing",
            self.namespace
        )
    }

    /// The server's `limitBytes` would cut off the end, so the bytes are counted here.
    async fn end_of_log(&self, pod: &str) -> kube::Result<String> {
        let _turn = self.requests.acquire().await;
        let params = LogParams {
            container: Some(MAIN.into()),
            tail_lines: Some(LOG_LINES),
            ..Default::default()
        };
        let pods = Api::<core::Pod>::namespaced(self.client.clone(), &self.namespace);
        let mut stream = std::pin::pin!(pods.log_stream(pod, &params).await?);
        let mut end = Vec::new();
        loop {
            let read = (&mut stream).take(LOG_BYTES as u64).read_to_end(&mut end).await;
            end.drain(..end.len().saturating_sub(LOG_BYTES));
            if read.map_err(kube::Error::ReadEvents)? == 0 {
                return Ok(String::from_utf8_lossy(&end).into_owned());
            }
        }
    }
}
