//! A rendering as a Kubernetes `List`.

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_driver::k8s_openapi::serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Rendering;

/// A `v1` `List`. Claims come first, so that `kubectl create` makes them before their pods.
impl Serialize for Rendering {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let items: Vec<Item> =
            self.claims.iter().map(Item::Claim).chain(self.pods.iter().map(Item::Pod)).collect();
        let mut list = serializer.serialize_struct("List", 3)?;
        list.serialize_field("apiVersion", "v1")?;
        list.serialize_field("kind", "List")?;
        list.serialize_field("items", &items)?;
        list.end()
    }
}

enum Item<'a> {
    Claim(&'a PersistentVolumeClaim),
    Pod(&'a Pod),
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Claim(claim) => claim.serialize(serializer),
            Self::Pod(pod) => pod.serialize(serializer),
        }
    }
}
