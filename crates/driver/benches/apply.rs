//! Times decode, apply and write beside the floor: the same decode and write with no driver between.
//!
//! The arguments are a config and a file of its inputs. `make bench` gives those in bench/.

use std::error::Error;
use std::hint::black_box;
use std::io::Write;
use std::time::Instant;
use std::{env, fs, io};

use kfpod_document::{Text, codec};
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::{Options, Parameters, Settings};
use kfpod_types::KubernetesExecutorConfig as Config;
use kfpod_types::prost::Message;
use serde_json::json;

/// The binary's, for the driver and the floor alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 101;
const CALLS_IN_A_ROUND: u32 = 500;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let paths: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [config, inputs] = paths.as_slice() else {
        return Err("give a config and a file of its inputs, or run make bench".into());
    };
    let bytes = codec::decode::<Config>(&fs::read(config)?, None)?.message.encode_to_vec();
    let mut values = Parameters::default();
    for document in Text::decode(&fs::read(inputs)?)?.documents()? {
        document
            .entries()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| values.set_input(name, value.to_json()));
    }
    values.set_task_output("make-claim", "name", "run-data".into());
    let base: PodTemplateSpec = serde_json::from_value(
        json!({"spec": {"containers": [{"name": "main", "image": "trainer"}]}}),
    )?;

    let applied = || -> Outcome<PodTemplateSpec> {
        let mut pod = base.clone();
        Settings::resolve(Config::decode(black_box(bytes.as_slice()))?, &values)
            .apply(&mut pod, &Options::default())?;
        Ok(pod)
    };
    let finished = applied()?;
    let driver = || Ok(serde_json::to_vec(&applied()?)?);
    let floor = || {
        black_box(Config::decode(black_box(bytes.as_slice()))?);
        Ok(serde_json::to_vec(black_box(&finished))?)
    };

    // What any driver pays that owns its result: a pod's allocations, with no check and no merge.
    let copy = || {
        black_box(Config::decode(black_box(bytes.as_slice()))?);
        Ok(serde_json::to_vec(&black_box(&finished).clone())?)
    };

    // Rounds alternate, so that a change in the machine's load meets all three.
    let (mut drivers, mut floors, mut copies) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        drivers.push(micros(driver)?);
        floors.push(micros(floor)?);
        copies.push(micros(copy)?);
    }
    Ok(writeln!(
        io::stdout(),
        "{}",
        json!({"driver_micros": median(drivers), "floor_micros": median(floors), "copy_micros": median(copies)})
    )?)
}

fn micros(work: impl Fn() -> Outcome<Vec<u8>>) -> Outcome<f64> {
    let started = Instant::now();
    for _ in 0..CALLS_IN_A_ROUND {
        black_box(work()?);
    }
    Ok(started.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS_IN_A_ROUND))
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
