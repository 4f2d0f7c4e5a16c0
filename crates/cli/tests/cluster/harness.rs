//! The control plane is the one that the driver's rules follow.

use crate::support::Namespace;

#[test]
fn the_api_server_is_kubernetes_1_34() {
    let version = Namespace::new("version").json("get --raw /version");
    assert_eq!((&version["major"], &version["minor"]), (&"1".into(), &"34".into()));
}
