//! Reading nodes and pods, and placing those pods on those nodes.
#![no_main]

use kfpod_cluster::{Occupants, PlaceOptions, Placements, read_nodes, read_pods};
use kfpod_document::Text;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Occupants::read_json(text.as_bytes());
    let Some((nodes, pods)) = text.split_once("\n===\n") else { return };
    let (Ok(nodes), Ok(pods)) = (Text::decode(nodes.as_bytes()), Text::decode(pods.as_bytes()))
    else {
        return;
    };
    let (Ok(nodes), Some(Ok(to_place))) = (read_nodes(&nodes), read_pods(&pods)) else { return };

    let options =
        PlaceOptions { occupants: Some(Occupants::read(&pods).unwrap()), ..Default::default() };
    let placements = Placements::new(&to_place, &nodes, &options);
    for (_, placement) in &placements.tasks {
        assert_eq!(placement.fits.len() + placement.rejected.len(), nodes.len());
    }
    assert!(!placements.to_string().is_empty());
});
