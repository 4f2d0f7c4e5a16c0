//! What stock KFP and Argo put into every task's pod.

/// One of their volumes.
#[derive(Clone, Copy, Debug)]
pub struct Volume {
    /// Its name.
    pub name: &'static str,
    /// Where `main` mounts it.
    pub path: Option<&'static str>,
    /// It is Argo's secret, which is limited to some keys and is there only where logs are archived.
    /// Every other is an emptyDir.
    pub is_secret: bool,
}

const fn folder(name: &'static str, path: &'static str) -> Volume {
    Volume { name, path: Some(path), is_secret: false }
}

/// All but the workspace.
pub const VOLUMES: [Volume; 10] = [
    folder("kfp-launcher", "/kfp-launcher"),
    folder("gcs-scratch", "/gcs"),
    folder("s3-scratch", "/s3"),
    folder("minio-scratch", "/minio"),
    folder("dot-local-scratch", "/.local"),
    folder("dot-cache-scratch", "/.cache"),
    folder("dot-config-scratch", "/.config"),
    folder("var-run-argo", "/var/run/argo"),
    Volume { name: "tmp-dir-argo", path: None, is_secret: false },
    Volume { name: "mlpipeline-minio-artifact", path: None, is_secret: true },
];
