//! The server's settings.

use std::io;
use std::num::NonZeroUsize;
use std::time::Duration;

use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

/// The server's limits and its TLS.
#[derive(Clone)]
pub struct ServerOptions {
    /// The largest request, once it is unpacked. A larger one gets `OUT_OF_RANGE`.
    pub max_message_bytes: usize,
    /// How many small calls run at once. Unset is one for each core, and one more.
    pub workers: Option<NonZeroUsize>,
    /// How many large calls run beside them. Each can take several hundred MiB.
    pub large_workers: NonZeroUsize,
    /// How many small calls may wait for a worker, and how many large ones. Further ones get
    /// `RESOURCE_EXHAUSTED`.
    pub max_queued: usize,
    /// How long a call may take to arrive, wait and run. A client can ask for less. It then has as
    /// long again to take the response, or loses its connection.
    pub deadline: Duration,
    /// Unset serves plain text.
    pub tls: Option<Tls>,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            max_message_bytes: 16 << 20,
            workers: None,
            large_workers: NonZeroUsize::MIN,
            max_queued: 256,
            deadline: Duration::from_secs(30),
            tls: None,
        }
    }
}

/// Certificates and a key, in PEM.
#[derive(Clone)]
pub struct Tls {
    identity: Identity,
    client_authorities: Option<Certificate>,
}

impl Tls {
    /// The server's certificate chain and its private key.
    pub fn new(certificate: &[u8], key: &[u8]) -> Self {
        Self { identity: Identity::from_pem(certificate, key), client_authorities: None }
    }

    /// Admits only clients with a certificate from one of these authorities.
    #[must_use]
    pub fn require_clients_of(self, authorities: &[u8]) -> Self {
        Self { client_authorities: Some(Certificate::from_pem(authorities)), ..self }
    }

    /// Takes two steps, since tonic's error does not say which part is at fault.
    pub(crate) fn secure(self, server: Server) -> io::Result<Server> {
        let config = ServerTlsConfig::new().identity(self.identity);
        let server = server
            .tls_config(config.clone())
            .map_err(|error| with_causes("the certificate or key cannot be used", &error))?;
        let Some(authorities) = self.client_authorities else { return Ok(server) };
        server
            .tls_config(config.client_ca_root(authorities))
            .map_err(|error| with_causes("the clients' authorities cannot be used", &error))
    }
}

/// tonic's errors say only "transport error" until their sources are read.
pub(crate) fn with_causes(what: &str, error: &dyn std::error::Error) -> io::Error {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    io::Error::other(causes.fold(what.to_owned(), |message, cause| format!("{message}: {cause}")))
}
