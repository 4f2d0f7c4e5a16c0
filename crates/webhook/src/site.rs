//! The site policy, kept in step with its file.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kfpod_document::{Fault, Faults, Text};
use kfpod_policy::SitePolicy;
use tokio::sync::watch;

use crate::WebhookOptions;
use crate::metrics::Metrics;

/// The first rules of a file that is still being written are a valid policy. So a change counts
/// once two looks in a row have seen it.
const POLL: Duration = Duration::from_millis(400);

/// A file's bytes, or why they cannot be read.
type Content = Result<Vec<u8>, String>;

pub(crate) struct Current {
    options: watch::Sender<Arc<WebhookOptions>>,
    first_read: Option<Content>,
}

impl Current {
    pub(crate) async fn load(mut options: WebhookOptions) -> io::Result<Self> {
        let mut first_read = None;
        if let Some(path) = &options.site_file {
            let content = first_read.insert(read(path).await);
            options.site = Some(parse(path, content).map_err(io::Error::other)?);
        }
        Ok(Self { options: watch::Sender::new(Arc::new(options)), first_read })
    }

    pub(crate) fn get(&self) -> Arc<WebhookOptions> {
        self.options.borrow().clone()
    }

    /// Goes on for as long as there is a file. While that is broken, the last good policy stays.
    pub(crate) async fn reload_on_change(&self, metrics: &Metrics) {
        let (Some(path), Some(mut handled)) =
            (self.get().site_file.clone(), self.first_read.clone())
        else {
            return;
        };
        let mut previous = handled.clone();
        loop {
            tokio::time::sleep(POLL).await;
            let now = read(&path).await;
            if now == previous && now != handled {
                let site = parse(&path, &now);
                metrics.policy_reloaded(site.is_ok());
                match site {
                    Ok(site) => {
                        let rules = site.written_rules().len();
                        self.options.send_replace(Arc::new(WebhookOptions {
                            site: Some(site),
                            ..WebhookOptions::clone(&self.get())
                        }));
                        tracing::info!(rules, "policy reloaded");
                    }
                    Err(error) => tracing::warn!(
                        error,
                        "the new policy cannot be used, and the last good one stays"
                    ),
                }
                handled = now.clone();
            }
            previous = now;
        }
    }
}

async fn read(path: &Path) -> Content {
    tokio::fs::read(path).await.map_err(|error| format!("{}: {error}", path.display()))
}

fn parse(path: &Path, content: &Content) -> Result<SitePolicy, String> {
    let (name, bytes) = (path.display().to_string(), content.as_ref()?);
    SitePolicy::read(&name, bytes).map_err(|Faults(faults)| {
        let text = Text::decode(bytes).ok();
        let with_line = |fault: &Fault| match text.as_ref().zip(fault.span.as_ref()) {
            Some((text, span)) => format!("{name}:{}: {fault}", text.position(span.start).0),
            None => format!("{name}: {fault}"),
        };
        faults.iter().map(with_line).collect::<Vec<_>>().join("; ")
    })
}
