//! A file of pods, as kubectl prints them, for `check --policy`.

use kfpod_check::{Report, check_saved_pods};
use kfpod_document::{Fault, Node, objects};
use kfpod_pipeline::Site;

use crate::input::Input;
use crate::message::Error;

/// The objects of a file that holds a pod or a list of them, and nothing else.
fn pods_in(input: &Input) -> Option<Vec<&Node>> {
    let has_kind = |node: &Node, kind| node.get("kind").and_then(Node::as_text) == Some(kind);
    let mut pods = Vec::new();
    for document in input.documents().ok()?.iter().filter(|document| !document.is_null()) {
        let items = Vec::from_iter(objects(std::slice::from_ref(document)));
        // The API server leaves out the kind of each item.
        if !has_kind(document, "PodList") && !items.iter().all(|item| has_kind(item, "Pod")) {
            return None;
        }
        pods.extend(items);
    }
    Some(pods).filter(|pods| !pods.is_empty())
}

pub(crate) fn holds_pods(input: &Input) -> bool {
    pods_in(input).is_some()
}

pub(crate) fn check(input: &Input, site: &Site) -> Result<Report, Error> {
    let refuse = |fault: Fault| input.refuse(fault).into_unusable();
    let policy = site.policy.as_ref().ok_or_else(|| {
        refuse(Fault::new(
            "holds pods and no pipeline; to check them against a site policy, give --policy",
        ))
    })?;
    let text = input.text().as_ref().map_err(|fault| refuse(fault.clone()))?;
    match check_saved_pods(text, &pods_in(input).unwrap_or_default(), policy, site)
        .map_err(refuse)?
    {
        (0, _) => Err(refuse(Fault::new("holds no pod of a KFP 2 run"))),
        (count, findings) => Ok(Report::of_pods(&input.name, count, findings)),
    }
}
