//! Holds 64 clients on a real `kfpod serve`: `cargo bench --bench serve [-- CALLS]`.
//!
//! It fails on any error or wrong answer, and when the server's memory grows. Health checks over
//! the same connections show what the transport alone allows on the machine at that moment.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use kfpod_grpc::tonic::transport::{Channel, Endpoint};
use kfpod_grpc::{PodServiceClient, v1};
use serde_json::Value;
use tokio::task::JoinSet;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const KFPOD: &str = env!("CARGO_BIN_EXE_kfpod");
const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/apply/config.binpb");
const POD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/apply/pod.yaml");
const PLACEHOLDER: &str = "the-secret";
const CLIENTS: usize = 64;
const WARM_UP_CALLS: usize = 10_000;
/// The rate of `Apply` as a share of that of health checks. A miss is printed and is no failure,
/// since a busy machine can cause one.
const TARGET_RATIO: f64 = 0.35;
/// Room for the allocator's noise. Over 100,000 calls, a leak of 42 bytes a call exceeds it.
const MAX_GROWTH_KIB: u64 = 4096;

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, but without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let calls = match env::args().skip(1).find(|argument| argument != "--bench") {
        Some(count) => count
            .parse()
            .ok()
            .filter(|&count| count > 0)
            .ok_or("CALLS must be a positive number")?,
        None => 100_000,
    };
    tokio::runtime::Runtime::new()?.block_on(measure(calls))
}

async fn measure(calls: usize) -> Result<()> {
    let apply = Apply::of_example()?;
    let (server, endpoint) = Server::start()?;
    let mut channels = Vec::new();
    for _ in 0..CLIENTS {
        channels.push(endpoint.connect().await?);
    }
    let warm_up = load(&channels, WARM_UP_CALLS, apply.clone()).await?;
    let warm = server.resident_kib()?;
    let applies = load(&channels, calls, apply).await?;
    let end = server.resident_kib()?;
    let checks = load(&channels, calls, Health).await?;

    let mut out = io::stdout();
    writeln!(out, "{CLIENTS} clients, {calls} calls after {WARM_UP_CALLS} to warm up")?;
    writeln!(out, "Apply:  {applies}\nHealth: {checks}")?;
    let ratio = applies.rate() / checks.rate();
    let verdict = if ratio >= TARGET_RATIO { "met" } else { "missed" };
    writeln!(out, "Apply / Health: {ratio:.3}, target at least {TARGET_RATIO:.2}, {verdict}")?;
    writeln!(out, "Server RSS: {warm} KiB after warm-up, {end} KiB at the end")?;
    if let Some(error) = [warm_up, applies, checks].iter().find_map(|run| run.errors.first()) {
        return Err(format!("a call failed: {error}").into());
    }
    if end > warm + MAX_GROWTH_KIB {
        return Err(format!("the server grew by {} KiB", end - warm).into());
    }
    Ok(())
}

/// One call on a channel, by its number.
trait Call: Clone + Send + 'static {
    fn make(&self, channel: Channel, number: usize) -> impl Future<Output = Result<()>> + Send;
}

/// Each call names a secret of its own, so that an answer sent to the wrong client shows.
#[derive(Clone)]
struct Apply {
    request: v1::ApplyRequest,
    /// What the command line prints for [`PLACEHOLDER`].
    expected: String,
}

impl Apply {
    fn of_example() -> Result<Self> {
        let parameter = format!("secret={PLACEHOLDER}");
        let printed = Command::new(KFPOD)
            .args(["apply", CONFIG, POD, "-o", "json", "-p", &parameter])
            .output()?;
        let config = kfpod_document::codec::decode(&fs::read(CONFIG)?, None)?.message;
        Ok(Self {
            request: v1::ApplyRequest {
                config: Some(config),
                pod: fs::read_to_string(POD)?,
                ..Default::default()
            },
            expected: serde_json::from_slice::<Value>(&printed.stdout)?.to_string(),
        })
    }
}

impl Call for Apply {
    async fn make(&self, channel: Channel, number: usize) -> Result<()> {
        let secret = format!("secret-{number}");
        let expected = self.expected.replace(PLACEHOLDER, &secret);
        let mut request = self.request.clone();
        request.values.get_or_insert_default().inputs.insert("secret".into(), secret.into());
        let answer = PodServiceClient::new(channel).apply(request).await?.into_inner();
        if answer.pod_json != expected || !answer.diagnostics.is_empty() {
            return Err(format!("wrong answer: {answer:?}").into());
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Health;

impl Call for Health {
    async fn make(&self, channel: Channel, _: usize) -> Result<()> {
        let answer = HealthClient::new(channel).check(HealthCheckRequest::default()).await?;
        match answer.get_ref().status() {
            ServingStatus::Serving => Ok(()),
            status => Err(format!("wrong answer: {status:?}").into()),
        }
    }
}

/// Each client makes one call after another, until `calls` are made or one of its own fails.
async fn load(channels: &[Channel], calls: usize, call: impl Call) -> Result<Run> {
    let next = Arc::new(AtomicUsize::new(0));
    let started = Instant::now();
    let mut clients = JoinSet::new();
    for channel in channels {
        let (channel, next, call) = (channel.clone(), next.clone(), call.clone());
        clients.spawn(async move {
            let (mut latencies, mut error) = (Vec::new(), None);
            while error.is_none()
                && let number = next.fetch_add(1, Ordering::Relaxed)
                && number < calls
            {
                let sent = Instant::now();
                error = call.make(channel.clone(), number).await.err();
                latencies.push(sent.elapsed());
            }
            (latencies, error)
        });
    }
    let mut run = Run::default();
    while let Some(client) = clients.join_next().await {
        let (latencies, error) = client?;
        run.latencies.extend(latencies);
        run.errors.extend(error.map(|error| error.to_string()));
    }
    run.elapsed = started.elapsed();
    run.latencies.sort_unstable();
    Ok(run)
}

#[derive(Default)]
struct Run {
    elapsed: Duration,
    /// Shortest first.
    latencies: Vec<Duration>,
    errors: Vec<String>,
}

impl Run {
    fn rate(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    fn percentile(&self, percent: usize) -> Duration {
        self.latencies.get(self.latencies.len() * percent / 100).copied().unwrap_or_default()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rate, p50, p99) = (self.rate(), self.percentile(50), self.percentile(99));
        write!(out, "{rate:.0} calls/s, p50 {p50:.2?}, p99 {p99:.2?}, {} errors", self.errors.len())
    }
}

struct Server(Child);

impl Server {
    /// With its default settings, so it logs every call.
    fn start() -> Result<(Self, Endpoint)> {
        let mut server = Self(
            Command::new(KFPOD)
                .args(["serve", "--listen", "127.0.0.1:0"])
                .stderr(Stdio::piped())
                .spawn()?,
        );
        let mut log = BufReader::new(server.0.stderr.take().ok_or("the server has no log")?);
        let mut line = String::new();
        log.read_line(&mut line)?;
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        let first: Value = serde_json::from_str(&line).unwrap_or_default();
        let address =
            first["address"].as_str().ok_or(format!("the server did not start: {line}"))?;
        let endpoint = Endpoint::from_shared(format!("http://{address}"))?;
        Ok((server, endpoint.timeout(Duration::from_secs(60))))
    }

    /// From `/proc` where there is one, since small Linux images lack `ps`.
    fn resident_kib(&self) -> Result<u64> {
        let id = self.0.id().to_string();
        if let Ok(status) = fs::read_to_string(format!("/proc/{id}/status")) {
            let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
            return Ok(words.nth(1).ok_or("the server has ended")?.parse()?);
        }
        let listed = Command::new("ps").args(["-o", "rss=", "-p", &id]).output()?;
        Ok(String::from_utf8(listed.stdout)?.trim().parse()?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
