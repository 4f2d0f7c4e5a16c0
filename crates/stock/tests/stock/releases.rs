//! The release table, and the manual's page that is generated from it.

use std::path::Path;
use std::{env, fs};

use kfpod_stock::{Feature, Release};

fn release(text: &str) -> Release {
    text.parse().unwrap()
}

#[test]
fn a_release_is_parsed_or_refused() {
    for text in ["2.5", "v2.5.0", " 2.5.0 "] {
        assert_eq!(release(text).to_string(), "2.5.0");
    }
    for text in ["", "2", "1.8.5", "2.9.0", "2.5.x", "2.5.0.1"] {
        assert!(text.parse::<Release>().is_err(), "{text}");
    }
}

#[test]
fn a_feature_can_come_and_go() {
    let feature = Feature::SkipsUnknownConfigFields;
    let with_it: Vec<Release> = Release::all().filter(|release| release.has(feature)).collect();
    assert_eq!(with_it, [release("2.4.1"), release("2.5.0")]);
    let changes = ["2.0.0", "2.4.1", "2.14.0"].map(|text| release(text).next_change(feature));
    assert_eq!(changes, [Some(release("2.4.1")), Some(release("2.14.0")), None]);
}

const INTRO: &str = "\
# KFP releases

<!-- Generated from crates/stock/src by `KFPOD_REGENERATE=1 cargo test --test stock`. -->

`--backend` takes the version of the cluster's KFP, which is not the SDK's: the backend after 2.5.0 is 2.14.0. The tables
list what differs between releases, and ranges include both ends. 2.17.1 and 2.18.0 are inferred from KFP's history after 2.17.0,
and from the SDK. A newer release is checked as 2.18.0.
";

fn range(feature: Feature) -> String {
    let with_it: Vec<Release> = Release::all().filter(|release| release.has(feature)).collect();
    let (first, last) = (with_it[0], with_it[with_it.len() - 1]);
    match (Some(first) == Release::all().next(), last == Release::default()) {
        (false, true) => format!("from {first}"),
        (true, false) => format!("up to {last}"),
        _ if first == last => first.to_string(),
        _ => format!("{first} to {last}"),
    }
}

#[test]
fn the_page_of_releases_is_fresh() {
    let (mut page, mut heading) = (INTRO.to_owned(), "");
    for (section, feature, text) in Feature::table() {
        if std::mem::replace(&mut heading, section) != section {
            page += &format!("\n## {section}\n\n| Releases | What the backend does |\n|---|---|\n");
        }
        page += &format!("| {} | {text} |\n", range(feature));
    }
    page += "\n## Distributions\n\n`--backend` takes these names too. OpenShift AI runs a fork of the release in its row, and kfpod knows which later\nchanges each version has taken over.\n\n| KFP | Names |\n|---|---|\n";
    for release in Release::all() {
        let names: Vec<String> = kfpod_stock::distributions()
            .filter(|(_, shipped)| shipped.upstream() == release)
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        if !names.is_empty() {
            page += &format!("| {release} | {} |\n", names.join(", "));
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/releases.md");
    if env::var_os("KFPOD_REGENERATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let is_fresh = fs::read_to_string(path).unwrap() == page;
    assert!(
        is_fresh,
        "docs/releases.md is stale; run `KFPOD_REGENERATE=1 cargo test --test stock`"
    );
}
