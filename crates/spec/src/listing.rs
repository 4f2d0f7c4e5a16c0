//! A file with several versions or runs, or with a run that only refers to its version.

use std::sync::Arc;

use kfpod_document::{Fault, Faults, Node, Text};

use crate::Spec;
use crate::file::records::{Page, Record, RecordKind, Records, at};
use crate::file::{File, Format};

/// The items of a file that [`Spec::read`] cannot take as one pipeline.
#[derive(Debug)]
pub struct Listing {
    /// The text in which every span counts.
    pub text: Arc<Text>,
    /// The versions and runs, in the file's order.
    pub items: Vec<Item>,
    /// The pages that they came on.
    pub pages: Vec<Page>,
}

/// One version or run of a [`Listing`].
#[derive(Debug)]
pub struct Item {
    /// What KFP knows of it.
    pub record: Record,
    text: Arc<Text>,
    node: Node,
}

impl Listing {
    /// `None` for a file of any other kind.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let text = Arc::new(Spec::text_of(bytes)?);
        let documents = text.documents().ok()?;
        let records = Records::of(&documents);
        let is_list = records.is_list();
        let item = |(record, node): (Record, &Node)| Item {
            record,
            text: text.clone(),
            node: node.clone(),
        };
        let items: Vec<Item> = records.all.into_iter().map(item).collect();
        // A bare pipeline among the records would be left out.
        let is_whole = !documents.iter().any(|document| document.get("root").is_some());
        (is_whole && (is_list || items.iter().any(Item::lacks_spec))).then_some(Self {
            text,
            items,
            pages: records.pages,
        })
    }
}

impl Item {
    fn lacks_spec(&self) -> bool {
        ["pipelineSpec", "spec", "root"].iter().all(|field| at(&self.node, &[field]).is_none())
    }

    /// Whether it is a run that has its pipeline from a version.
    pub fn is_reference(&self) -> bool {
        let Record { kind, pipeline_id, version_id, .. } = &self.record;
        *kind != RecordKind::Version
            && (pipeline_id.is_some() || version_id.is_some())
            && self.lacks_spec()
    }

    /// The pipeline that it holds.
    pub fn spec(&self) -> Result<Spec, Faults> {
        if self.lacks_spec() {
            let cause =
                "has no pipeline_spec; fetch it by its id, or save the site with kfpod.export";
            return Err(Fault::new(cause).at(self.record.span.clone()).into());
        }
        let mut file =
            File::from_documents(self.text.clone(), vec![self.node.clone()], Format::Text)?;
        file.record = Some(self.record.clone());
        Spec::from_file(file)
    }

    /// The values that a run gives the inputs.
    pub fn run_inputs(&self) -> impl Iterator<Item = (&str, &Node)> {
        at(&self.node, &["runtimeConfig", "parameters"])
            .and_then(Node::entries)
            .into_iter()
            .flatten()
    }
}
