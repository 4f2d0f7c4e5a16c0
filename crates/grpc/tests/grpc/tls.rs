//! TLS and client certificates.

use std::error::Error;

use kfpod_grpc::{PodServiceClient, Tls};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::support::{Server, valid_apply};

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate for loopback, and its key.
    fn issue(&self) -> (String, String) {
        let key = KeyPair::generate().unwrap();
        let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        (params.signed_by(&key, &self.0).unwrap().pem(), key.serialize_pem())
    }

    fn server(&self) -> Tls {
        let (certificate, key) = self.issue();
        Tls::new(certificate.as_bytes(), key.as_bytes())
    }

    fn client(&self) -> Identity {
        let (certificate, key) = self.issue();
        Identity::from_pem(certificate, key)
    }

    fn trusted(&self) -> ClientTlsConfig {
        ClientTlsConfig::new().ca_certificate(Certificate::from_pem(self.0.pem()))
    }
}

async fn call(server: &Server, tls: ClientTlsConfig) -> Result<(), Box<dyn Error>> {
    let endpoint = Endpoint::from_shared(format!("https://{}", server.address))?.tls_config(tls)?;
    PodServiceClient::new(endpoint.connect().await?).apply(valid_apply()).await?;
    Ok(())
}

#[tokio::test]
async fn tls_refuses_plain_text_and_goes_on_serving() {
    let authority = Authority::new();
    let server = Server::with(|options| options.tls = Some(authority.server()));
    let plain = Endpoint::from_shared(format!("http://{}", server.address)).unwrap().connect_lazy();
    assert!(PodServiceClient::new(plain).apply(valid_apply()).await.is_err());
    let _silent = std::net::TcpStream::connect(server.address).unwrap();
    call(&server, authority.trusted()).await.unwrap();
}

#[tokio::test]
async fn only_clients_of_the_named_authority_are_admitted() {
    let (servers, clients) = (Authority::new(), Authority::new());
    let tls = servers.server().require_clients_of(clients.0.pem().as_bytes());
    let server = Server::with(|options| options.tls = Some(tls));
    assert!(call(&server, servers.trusted()).await.is_err());
    assert!(call(&server, servers.trusted().identity(servers.client())).await.is_err());
    call(&server, servers.trusted().identity(clients.client())).await.unwrap();
}

#[tokio::test]
async fn unusable_pem_stops_the_server_from_starting() {
    let authority = Authority::new();
    let ((certificate, _), (_, other_key)) = (authority.issue(), authority.issue());
    for (tls, expected) in [
        (Tls::new(certificate.as_bytes(), b"no key"), "the certificate or key cannot be used: "),
        (
            Tls::new(certificate.as_bytes(), other_key.as_bytes()),
            "the certificate or key cannot be used: ",
        ),
        (authority.server().require_clients_of(b""), "the clients' authorities cannot be used: "),
    ] {
        let mut server = Server::with(|options| options.tls = Some(tls));
        server.stop();
        let error = (&mut server.served).await.unwrap().unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
