//! The server's certificate, kept in step with its files.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum_server::tls_rustls::RustlsConfig;

use crate::metrics::Metrics;

/// The kubelet updates a mounted secret by swapping a symbolic link, which a watch on the file would miss.
const POLL: Duration = Duration::from_secs(1);

pub(crate) struct Certificate {
    pub(crate) config: RustlsConfig,
    paths: [PathBuf; 2],
    /// What the files last held, usable or not.
    last_read: (Vec<u8>, Vec<u8>),
}

impl Certificate {
    pub(crate) async fn load(certificate: &Path, key: &Path) -> io::Result<Self> {
        let paths = [certificate.to_owned(), key.to_owned()];
        let last_read = read(&paths).await?;
        let unusable = |error| {
            io::Error::other(format!(
                "{} and {} are no certificate and its key: {error}",
                certificate.display(),
                key.display()
            ))
        };
        Ok(Self {
            config: RustlsConfig::from_pem(last_read.0.clone(), last_read.1.clone())
                .await
                .map_err(unusable)?,
            paths,
            last_read,
        })
    }

    /// Never ends. While the files are unusable, as between the writes of the two, the old pair serves on.
    pub(crate) async fn reload_on_change(mut self, metrics: &Metrics) {
        loop {
            tokio::time::sleep(POLL).await;
            let Some(now) = read(&self.paths).await.ok().filter(|now| *now != self.last_read)
            else {
                continue;
            };
            self.last_read = now.clone();
            match self.config.reload_from_pem(now.0, now.1).await {
                Ok(()) => {
                    metrics.reloaded("loaded");
                    tracing::info!("certificate reloaded");
                }
                Err(error) => {
                    metrics.reloaded("failed");
                    tracing::warn!(%error, "the new certificate cannot be used");
                }
            }
        }
    }
}

async fn read([certificate, key]: &[PathBuf; 2]) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let read = async |path: &Path| {
        tokio::fs::read(path)
            .await
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
    };
    Ok((read(certificate).await?, read(key).await?))
}
