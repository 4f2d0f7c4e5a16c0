//! Kubeconfigs as sites have them, against stand-ins for an API server and a proxy on loopback.
#![cfg(test)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::{fs, thread};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use kfpod_cluster::{Cluster, ConnectOptions};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Serves one connection.
fn listen(serve: impl FnOnce(TcpStream) + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || serve(listener.accept().unwrap().0));
    address
}

fn answer(mut stream: TcpStream, code: u16) {
    BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
    let body = json!({"kind": "Status", "status": "Failure", "code": code}).to_string();
    write!(stream, "HTTP/1.1 {code} No\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
}

/// A server that answers with this status. With 403, the connection counts as made.
fn server(code: u16) -> Value {
    json!({"server": format!("http://{}", listen(move |stream| answer(stream, code)))})
}

async fn connect(cluster: Value, user: Value) -> Result<(), String> {
    let kubeconfig = json!({
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
    });
    let folder = TempDir::new().unwrap();
    let mut options = ConnectOptions::default();
    fs::write(options.kubeconfig.insert(folder.path().join("config")), kubeconfig.to_string())
        .unwrap();
    Cluster::connect(&options).await.map(drop).map_err(|error| error.to_string())
}

async fn assert_fails(cluster: Value, user: Value, ending: &str) {
    let message = connect(cluster, user).await.unwrap_err();
    assert!(message.ends_with(ending) && !message.contains("hunter2"), "{message}");
}

fn plugin(command: &str, arguments: &[&str]) -> Value {
    json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": command,
        "args": arguments,
        "interactiveMode": "Never",
        "installHint": "Install it\nwith your package manager.",
    }})
}

#[tokio::test]
async fn a_missing_plugin_is_named_with_its_hint() {
    let ending = "the kubeconfig's credential plugin \"kfpod-no-such-plugin\" is not installed, \
        or not on PATH. Install it with your package manager.";
    assert_fails(server(403), plugin("kfpod-no-such-plugin", &[]), ending).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_that_fails_is_named_and_its_output_is_not_quoted() {
    let failing = plugin("sh", &["-c", "echo hunter2; echo 'log in first' >&2; exit 3"]);
    let ending = "the credential plugin \"sh\" failed with exit status: 3: \"log in first\"";
    assert_fails(server(403), failing, ending).await;
    let ending = "the credential plugin did not print an ExecCredential with a status";
    assert_fails(server(403), plugin("sh", &["-c", "echo '[hunter2'"]), ending).await;
}

#[tokio::test]
async fn an_oidc_token_is_said_to_have_expired_only_if_it_has() {
    let user = |expiry: i64| {
        let claims = URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string());
        let config = json!({"id-token": format!("e30.{claims}.hunter2")});
        json!({"auth-provider": {"name": "oidc", "config": config}})
    };
    let ending = "your OIDC token expired at 2020-09-13T12:26:40Z, and kfpod does not renew it; \
        run `kubectl version`, which does, or log in again";
    assert_fails(server(401), user(1_600_000_000), ending).await;
    assert_fails(server(401), user(99_000_000_000), "log in again, or pick another context").await;
}

#[tokio::test]
async fn a_socks_proxy_carries_the_connection() {
    let proxy = listen(|mut stream| {
        let (mut greeting, mut request) = ([0; 3], [0; 10]);
        stream.read_exact(&mut greeting).unwrap();
        stream.write_all(&[5, 0]).unwrap();
        stream.read_exact(&mut request).unwrap();
        assert_eq!(request[..8], [5, 1, 0, 1, 127, 0, 0, 1]);
        stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
        answer(stream, 403);
    });
    // Without the proxy, the answer would be 401.
    let mut cluster = server(401);
    cluster["proxy-url"] = format!("socks5://{proxy}").into();
    assert_eq!(connect(cluster, json!({})).await, Ok(()));
}

#[tokio::test]
async fn a_proxy_that_fails_is_named_without_its_password() {
    for (scheme, ending) in [
        ("socks5", "(kfpod sends no user name or password to a SOCKS proxy)"),
        ("socks4", "the proxy's scheme must be http, https, socks5 or socks5h"),
    ] {
        let (mut cluster, proxy) = (server(403), listen(drop));
        cluster["proxy-url"] = format!("{scheme}://me:hunter2@{proxy}").into();
        let message = connect(cluster, json!({})).await.unwrap_err();
        assert!(message.contains(&format!(" through the proxy {proxy}: ")), "{message}");
        assert!(message.ends_with(ending) && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test]
async fn a_client_certificate_of_version_1_is_named() {
    let key = rcgen::KeyPair::generate().unwrap().serialize_pem();
    let user = json!({
        "client-certificate-data": STANDARD.encode(include_str!("version-1.crt")),
        "client-key-data": STANDARD.encode(key),
    });
    let message = connect(server(403), user).await.unwrap_err();
    assert!(
        message.contains("client certificate is X.509 version 1, and kfpod needs"),
        "{message}"
    );
}
