//! Says why a request or a connection failed, in terms of the kubeconfig and without its secrets.

use std::io::ErrorKind;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kfpod_driver::k8s_openapi::jiff::Timestamp;
use kube::client::AuthError;
use kube::{Config, Error};
use serde_json::Value;

/// rustls names this fault only in an error's text.
const OLD_CERTIFICATE: &str = "UnsupportedCertVersion";

/// The cause of any request's error.
pub(super) fn of_request(error: &Error) -> String {
    // A plugin that runs again to renew a token fails inside the HTTP stack.
    if let Some(cause) = chain(error).find_map(|cause| of_plugin(cause.downcast_ref()?)) {
        return cause;
    }
    match error {
        Error::Api(status) if status.code == 401 => {
            "the server refuses your credentials; log in again, or pick another context".to_owned()
        }
        Error::Api(status) => status.message.clone(),
        // Its text can quote the answer, which can be a secret.
        Error::SerdeError(_) => "the answer is not what Kubernetes sends".to_owned(),
        // Its text quotes the proxy's password.
        Error::ProxyProtocolUnsupported { .. } => {
            "the proxy's scheme must be http, https, socks5 or socks5h".to_owned()
        }
        Error::Auth(AuthError::ReadTokenFile(cause, file)) => {
            format!("the token file {} cannot be read: {cause}", file.display())
        }
        other => chain(other).last().map(ToString::to_string).unwrap_or_default(),
    }
}

/// The cause of an error in making a client from `config`, or in its first request.
pub(super) fn of_connection(error: &Error, config: &Config) -> String {
    let cause = of_request(error);
    let explained = match error {
        Error::Auth(AuthError::AuthExecStart(error)) => config.auth_info.exec.as_ref().map(|exec| {
            let fault = match error.kind() {
                ErrorKind::NotFound => "is not installed, or not on PATH".to_owned(),
                _ => format!("cannot be started: {error}"),
            };
            let command = exec.command.as_deref().unwrap_or_default();
            let hint = exec.install_hint.iter().flat_map(|hint| hint.split_whitespace());
            let hint: String = hint.flat_map(|word| [" ", word]).collect();
            let hint = if hint.is_empty() { hint } else { format!(".{hint}") };
            format!("the kubeconfig's credential plugin {command:?} {fault}{hint}")
        }),
        Error::Api(status) if status.code == 401 => oidc_expiry(config).map(|expiry| {
            format!(
                "your OIDC token expired at {expiry}, and kfpod does not renew it; \
                 run `kubectl version`, which does, or log in again"
            )
        }),
        Error::RustlsTls(_) if cause.contains(OLD_CERTIFICATE) => Some(
            "the kubeconfig's client certificate is X.509 version 1, and kfpod needs version 3; \
             have it issued again with an extension such as extendedKeyUsage=clientAuth, or use a token"
                .to_owned(),
        ),
        _ if cause.contains(OLD_CERTIFICATE) => {
            Some("the server's certificate is X.509 version 1, and kfpod needs version 3".to_owned())
        }
        Error::Service(_) if has_socks_password(config) => {
            Some(format!("{cause} (kfpod sends no user name or password to a SOCKS proxy)"))
        }
        _ => None,
    };
    explained.unwrap_or(cause)
}

/// The server, and the proxy before it without its password.
pub(super) fn route(config: &Config) -> String {
    let proxy =
        config.proxy_url.as_ref().and_then(|url| url.authority()?.as_str().rsplit('@').next());
    let through = proxy.map(|proxy| format!(" through the proxy {proxy}")).unwrap_or_default();
    format!("the API server at {}{through}", config.cluster_url)
}

/// kube's own texts quote the plugin's output, which holds the token.
fn of_plugin(error: &AuthError) -> Option<String> {
    match error {
        AuthError::AuthExecRun { cmd, out } => {
            let stderr = String::from_utf8_lossy(&out.stderr);
            let last_line = stderr.trim().lines().last();
            let reason = last_line.map(|line| format!(": {line:?}")).unwrap_or_default();
            Some(format!("the credential plugin {cmd:?} failed with {}{reason}", out.status))
        }
        AuthError::AuthExecParse(_) | AuthError::ExecPluginFailed => {
            Some("the credential plugin did not print an ExecCredential with a status".to_owned())
        }
        _ => None,
    }
}

/// When the token of the `oidc` provider expired, if it has.
///
/// kube can renew it, but does not save the new refresh token. Where the issuer takes each only
/// once, that would log kubectl out.
fn oidc_expiry(config: &Config) -> Option<Timestamp> {
    let token = config.auth_info.auth_provider.as_ref()?.config.get("id-token")?;
    let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let seconds = serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?;
    Timestamp::from_second(seconds).ok().filter(|expiry| *expiry < Timestamp::now())
}

fn has_socks_password(config: &Config) -> bool {
    config.proxy_url.as_ref().is_some_and(|url| {
        url.scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
            && url.authority().is_some_and(|authority| authority.as_str().contains('@'))
    })
}

fn chain(error: &Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source())
}
